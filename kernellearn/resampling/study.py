"""The rows that a test uses, and which of them belong together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.messages import option
from kernellearn.resampling.design import Design, least_pvalue
from kernellearn.resampling.timeline import Timeline, Track
from kernellearn.samples import Floats, Indices, Sample

IF_INDEPENDENT = f"If the rows are independent, set {option('blocks')} to 1."


class Clock(NamedTuple):
    """A column of dates in whose order the rows do not stand, and each pooled row's rank in it."""

    name: str
    ranks: Indices

    @classmethod
    def of(cls, times: Mapping[str, Floats], study: "Study") -> "Clock | None":
        """The finest of the `times`, unless the rows of each sample already follow it."""
        if not times:
            return None
        name = max(times, key=lambda name: len(np.unique(times[name])))
        moves = np.diff(times[name])[np.diff(study.sides) == 0]
        if not (np.any(moves < 0) and np.any(moves > 0)):
            return None
        # Rows of one date come in a random order, so that no sorting shows through.
        lots = np.random.default_rng(0).random(len(study.rows))
        return cls(name, np.lexsort((lots, times[name])).argsort())


class Study(NamedTuple):
    """Rows form units, and each unit lies in one stratum and one sample. `plan` makes a study.

    Attributes:
        points: The rows in use: all, but for copies and the gaps between blocks.
        rows: Their positions among all pooled rows.
        units: Each row's unit: its group, its block, or itself.
        strata: Each unit's stratum.
        sides: Each unit's sample.
        notes: What was found in the rows and allowed for, in sentences.
        block_length: The rows from one block's start to the next, if there are blocks.
        slow: The columns that are too short for their own memory. `points` holds them constant.
        slow_variable: In a test of independence, the variable that has those columns.
        clock: What gives the rows' order in time, if their positions do not.
    """

    points: Sample
    rows: Indices
    units: Indices
    strata: Indices
    sides: Indices
    notes: tuple[str, ...] = ()
    block_length: int | None = None
    slow: tuple[int, ...] = ()
    slow_variable: int = 0
    clock: Clock | None = None

    @property
    def design(self) -> Design:
        """The first sample against the rest."""
        return Design(self.units, self.strata, self.sides == 0)

    @property
    def has_single_rows(self) -> bool:
        """Whether every unit is one row."""
        return len(self.sides) == len(self.rows)

    def noting(self, *notes: str) -> "Study":
        """This study with further notes."""
        return self._replace(notes=(*self.notes, *notes))

    def held(self, points: Sample) -> Sample:
        """`points` with the `slow` columns constant. All keep their places, for any kernel."""
        if not self.slow:
            return points
        cells = points.cells.copy()
        cells[:, self.slow] = cells[0, self.slow]
        return points.like(cells)

    def able_to_reject(self, finding: str) -> "Study":
        """This study, unless the units that a `finding` has left are too few for any verdict."""
        counts = np.bincount(self.sides)
        # Four units have 24 orders.
        enough = counts.min() >= (4 if len(counts) == 1 else 2)
        if not enough or (len(counts) > 1 and least_pvalue(self.sides, self.strata) > 0.05):
            raise InputError(
                f"{finding}, which leaves only {' and '.join(map(str, counts))} independent "
                f"groups: too few for a test to reach 0.05. Use more data. {IF_INDEPENDENT}"
            )
        return self

    def regrouped(self, units: Indices, strata: Indices | None = None) -> "Study":
        """This study with a new unit for each row, or -1 to drop it; and perhaps a new stratum."""
        kept = np.flatnonzero(units >= 0)
        _, firsts, numbers = np.unique(units[kept], return_index=True, return_inverse=True)
        strata = self.strata[self.units] if strata is None else strata
        return self._replace(
            points=self.points if len(kept) == len(units) else self.points[kept],
            rows=self.rows[kept],
            units=numbers,
            strata=np.unique(strata[kept[firsts]], return_inverse=True)[1],
            sides=self.sides[self.units[kept[firsts]]],
        )

    def only(self, units: Indices) -> "Study":
        """The study of some units."""
        return self.regrouped(np.where(np.isin(self.units, units), self.units, -1))

    def pair(self, first: int, second: int) -> "Study":
        """The study of two of the samples, with the rows of `first` in front."""
        both = self.only(np.flatnonzero((self.sides == first) | (self.sides == second)))
        sides = (both.sides == second).astype(np.intp)
        order = np.argsort(sides[both.units], kind="stable")
        return Study(both.points[order], both.rows[order], both.units[order], both.strata, sides)

    def matched(self) -> Indices | None:
        """If each stratum has one unit of each sample: those units, by sample and stratum."""
        samples, strata = self.sides.max() + 1, self.strata.max() + 1
        if samples == 1 or strata == 1 or samples * strata != len(self.sides):
            return None
        matched = np.full((samples, strata), -1)
        matched[self.sides, self.strata] = np.arange(len(self.sides))
        return None if matched.min() < 0 else matched

    def timeline(self, variables: Sequence[Track]) -> tuple[Timeline, Indices]:
        """The units in their order, each by its first row, and by sample the unit at each place.

        Each sample's part of a stratum is a piece. A paired design is one piece of pairs.
        """
        rows = np.empty_like(self.sides)
        rows[self.units[::-1]] = self.rows[::-1]
        times = rows if self.clock is None else self.clock.ranks[rows]
        if (matched := self.matched()) is not None:
            matched = matched[:, np.argsort(times[matched[0]])]
            one = np.zeros_like(matched[0])
            return Timeline(variables, rows[matched[0]], one, rows[matched[1]]), matched
        cells = self.sides * (self.strata.max() + 1) + self.strata
        order = np.lexsort((times, cells))
        timeline = Timeline(variables, rows[order], cells[order], None, self.sides.max() + 1)
        return timeline, order[None]
