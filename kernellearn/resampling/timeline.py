"""What the order of the rows means: nothing, runs of subjects, or a series with a memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.families.base import Family
from kernellearn.resampling.memory import needed_gap
from kernellearn.resampling.moves import jump_together, move_together
from kernellearn.resampling.parallel import run_in_parallel
from kernellearn.resampling.renewals import renews
from kernellearn.resampling.runs import find_runs
from kernellearn.resampling.series import Series
from kernellearn.resampling.sorting import Sorting, find_sorting
from kernellearn.resampling.steps import cut_at_steps
from kernellearn.resampling.totals import running_totals
from kernellearn.resampling.wandering import wandering
from kernellearn.samples import Floats, Indices, Sample

LEVEL = 0.01
"""The chance that independent rows, if they are many, are taken for dependent ones."""

# In fewer rows, a memory that is strong enough to matter leaves weaker evidence. So the level rises
# in proportion, up to a limit. A mistake costs little, as weak evidence buys only short blocks.
_AMPLE_ROWS, _MOST_LENIENT = 450, 8
# Where the caller has said that the rows are in time order, a hint of dependence is enough.
_HINT_LEVEL = 0.25
# Of two variables both must seem dependent, so either needs less evidence.
_LEVEL_OF_EACH = 0.1
_CELLS_AT_A_GLANCE, _CELLS_IN_DEPTH = 1 << 14, 1 << 20
_LEAST_ROWS, _STRETCHES = 256, 4
_KERNELS, _LANDMARKS = 4, 4
_MOST_SORTED_PIECES = 200
# From this many pieces a sample on, each can be a block by itself, however it wanders.
_MANY_PIECES = 6
_ENDLESS = 2**31


class Track(NamedTuple):
    """Points, and the kernels that the caller named for them, which decide what is alike."""

    points: Sample
    family: Family | None = None

    @property
    def has_columns(self) -> bool:
        """Whether the points can be examined column by column, without a kernel."""
        return self.points.is_numeric or self.points.width > 1

    def coded(self) -> Sample:
        """The points as finite numbers, in which equal cells stay equal."""
        points = self.points
        if points.is_numeric and not points.faults:
            return points
        if not self.has_columns:
            # Any other object than a label is equal only to itself.
            cells, codes = points.cells.ravel().tolist(), dict[object, int]()
            keys = (cell if isinstance(cell, str | int | float) else id(cell) for cell in cells)
            return Sample(np.array([[codes.setdefault(key, len(codes))] for key in keys], float))
        values = np.nan_to_num(points.coded)
        for column in np.flatnonzero(points.is_code):
            values[:, column] = np.unique(values[:, column], return_inverse=True)[1]
        return Sample(values)

    def numbers(self, rows: Indices) -> Floats:
        """The columns; under a family, some of its kernels between each row and a few others."""
        if self.family is None and self.points.is_numeric and 2 * len(rows) > len(self.points):
            return self.coded().numbers.take(rows, axis=0)
        points = self.points[rows]
        if self.family is None:
            return Track(points).coded().numbers
        kernels = self.family.representatives(points[:: -(-len(points) // 48)], _KERNELS)
        kernels = kernels[:: -(-len(kernels) // _KERNELS)]
        landmarks = points[:: -(-len(points) * len(kernels) // (_KERNELS * _LANDMARKS))]
        return np.hstack([kernel(points, landmarks) for kernel in kernels])


class Memory(NamedTuple):
    """What a design must allow for. The defaults stand for independent rows.

    Attributes:
        gap: How many rows must lie between two blocks to make them nearly independent.
        runs: The places in the timeline at which the rows of a new subject start.
        slow: For each column of `variable`, whether it is too short for its own memory.
        variable: Of two variables, the one whose memory this is.
    """

    gap: int | None = None
    runs: Indices | None = None
    slow: NDArray[np.bool_] = np.zeros(1, bool)
    variable: int = 0

    @property
    def is_found(self) -> bool:
        """Whether the rows depend on each other at all."""
        return self.gap is not None or self.runs is not None or bool(self.slow.any())

    def as_gap(self) -> int | None:
        """The `gap`, or one that would keep the rows of a run out of two blocks."""
        return self.gap if self.runs is None else int(np.diff(self.runs).max())


@dataclass(frozen=True)
class Timeline:
    """Rows lined up in pieces, such as one for each sample, that may be in time order.

    Attributes:
        variables: One, or the two of a test of independence. That test is exact if either is free
            of dependence, so the one with the shorter memory decides.
        rows: Their rows, one piece after another.
        pieces: The piece at each place of `rows`, in rising order.
        partners: In a paired design, the row that each of `rows` is compared with. Only the
            differences within pairs matter then.
        samples: How many samples share the pieces.
    """

    variables: Sequence[Track]
    rows: Indices
    pieces: Indices
    partners: Indices | None = None
    samples: int = 1

    def is_dependent(self, level: float = LEVEL) -> bool:
        """Whether neighbours are alike in every variable. This quick look settles most tables."""
        level = max(level, _LEVEL_OF_EACH) if len(self.variables) > 1 else level
        views = [view for _, view in self._views(_CELLS_AT_A_GLANCE)]
        return len(self.rows) > 3 and all(
            any(view._series(variable).is_dependent(level / len(views)) for view in views)
            for variable in self.variables
        )

    def memory(self, *, in_time_order: bool = False) -> Memory:
        """The rows' dependence. Unless they are said to be `in_time_order`, they may be sorted."""
        leniency = min(max(_AMPLE_ROWS / len(self.rows), 1), _MOST_LENIENT)
        level = _HINT_LEVEL if in_time_order else LEVEL * leniency
        if not self.is_dependent(level):
            return Memory()
        # Columns are examined as they are, so that they can be named. But a single one may hold
        # the rows' numbers, by which a kernel looks up what it knows of them.
        variables = [
            Track(v.points) if v.has_columns and (v.points.width > 1 or not in_time_order) else v
            for v in self.variables
        ]
        (stride, whole), *stretches = replace(self, variables=variables)._views(_CELLS_IN_DEPTH)
        level = max(level, _LEVEL_OF_EACH) if len(variables) > 1 else level
        found = whole._examine(level, in_time_order)
        if not stretches:
            return found
        if (gap := found.as_gap()) is not None:
            return found._replace(gap=stride * gap, runs=None)
        # A memory that is shorter than the stride shows only between true neighbours.
        return found._replace(gap=stretches[0][1]._examine(level, in_time_order).as_gap())

    def runs_in_parallel(self) -> bool:
        """Whether the pieces rise and fall together."""
        (_, view), *_ = self._views(_CELLS_IN_DEPTH)
        return run_in_parallel(view._series(self.variables[0]))

    def shares_runs(self) -> bool:
        """Whether there are two variables, and they jump between the same rows without a link."""
        if len(self.variables) == 1:
            return False
        _, view = self._views(_CELLS_IN_DEPTH)[-1]
        each = [view._series(variable) for variable in self.variables]
        return jump_together(*each) and not move_together(*each)

    def _examine(self, level: float, in_time_order: bool) -> Memory:
        """Try the explanations in turn, from the one that costs the test least."""
        each = [self._series(variable) for variable in self.variables]
        series = each[0].holding(np.hstack([one.values for one in each]))
        totals = running_totals(series)
        sorting = Sorting(np.zeros((len(series.starts), len(totals)), bool))
        if not in_time_order and len(series.starts) <= _MOST_SORTED_PIECES:
            sorting = find_sorting(series, totals, min(level, 2 * LEVEL) / 4)
        if sorting.explains:
            return Memory()
        series = _without(series, sorting.keys)
        if not (in_time_order or totals.any()) and (runs := find_runs(series)) is not None:
            return Memory(runs=runs)
        found, ends = [], np.cumsum([one.values.shape[1] for one in each])
        # To call a column wandering may end in a refusal, which takes more than weak evidence.
        may_wander = in_time_order or level <= LEVEL or self.is_dependent()
        may_wander &= len(each) == 1 or not move_together(*each)
        for at, own in enumerate(np.split(np.arange(len(totals)), ends[:-1])):
            columns = series.holding(series.values[:, own])
            gap, slow = self._memory_of(columns, sorting, level, may_wander=may_wander)
            if len(each) > 1 and sorting.keys[:, own].any():
                # Against a series, a sorted column is its time, and time never forgets.
                gap = _ENDLESS
            found.append(Memory(gap, None, slow | totals[own], at))
        usable = [memory for memory in found if memory.gap != _ENDLESS] or found
        return min(usable, key=lambda m: (m.slow.all(), m.slow.any(), m.gap is not None, m.gap))

    def _memory_of(
        self, series: Series, sorting: Sorting, level: float, *, may_wander: bool
    ) -> tuple[int | None, NDArray[np.bool_]]:
        """The gap that most columns need, and the others, which wander."""
        slow = np.zeros(series.values.shape[1], bool)
        if len(series.starts) < _MANY_PIECES * self.samples:
            # A real change is no memory.
            stepped = cut_at_steps(series, level)
            if may_wander:
                slow, rest = wandering(series, [stepped.starts, sorting.categories], self.samples)
                stepped = stepped.holding(rest)
                if slow.any() and renews(series.holding(series.values[:, slow])):
                    slow[:], stepped = False, series
            series = stepped
        return needed_gap(series.features(), level), slow

    def _views(self, cells: int) -> list[tuple[int, "Timeline"]]:
        """All rows; or of too many, every so many and then a few stretches. Each with its step."""
        width = max(p.width if f is None else _KERNELS * _LANDMARKS for p, f in self.variables)
        count, most = len(self.rows), max(_LEAST_ROWS, cells // width)
        if count <= 2 * most:
            return [(1, self)]
        stride, starts = -(-count // most), np.arange(_STRETCHES) * count // _STRETCHES
        stretches = np.add.outer(starts, np.arange(most // _STRETCHES)).ravel()
        return [(stride, self._at(np.arange(0, count, stride))), (1, self._at(stretches))]

    def _at(self, places: Indices) -> "Timeline":
        partners = None if self.partners is None else self.partners[places]
        return replace(self, rows=self.rows[places], pieces=self.pieces[places], partners=partners)

    def _series(self, variable: Track) -> Series:
        rows = self.rows if self.partners is None else np.append(self.rows, self.partners)
        values = variable.numbers(rows)
        if self.partners is not None:
            values = np.subtract(*np.split(values, 2))
        (changes,) = (self.pieces[1:] != self.pieces[:-1]).nonzero()
        return Series(values, np.concatenate([[0], changes + 1]))


def memory_of(values: Floats, *, in_time_order: bool = False) -> Memory:
    """The dependence between the rows of one table of finite numbers."""
    rows = np.arange(len(values))
    timeline = Timeline([Track(Sample(values))], rows, np.zeros_like(rows))
    return timeline.memory(in_time_order=in_time_order)


def _without(series: Series, cells: NDArray[np.bool_]) -> Series:
    """`series` with 0 in some `cells`, which are given by piece and column."""
    return series.holding(np.where(series.spread_out(cells), 0, series.values))
