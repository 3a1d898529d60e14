"""From the caller's design, and from what the rows show, to the study that a test is given.

Users cannot know that their rows depend on each other, so every test looks for it: for copies,
then for an ID that repeats, then at the order of the rows, and last for near copies. Where it finds
none of these, it is the exact test.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.messages import counted, quoted
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.copies import (
    copies_in_one,
    copies_of,
    copies_within,
    near_copies_within,
)
from kernellearn.resampling.design import check_labels
from kernellearn.resampling.near_copies import may_have_near_copies
from kernellearn.resampling.neighbours import in_order
from kernellearn.resampling.sizes import in_common_sizes, sizes_differ, with_even_sides
from kernellearn.resampling.study import Clock, Study
from kernellearn.resampling.subjects import Ids, Subjects, find_subjects, may_swap_within
from kernellearn.resampling.timeline import Timeline, Track
from kernellearn.samples import Floats, Indices, Sample

# A subject with more rows than this, such as a shop, swaps them one by one, so that a change of its
# own can show.
_FEW_ROWS = 40
# Fewer subjects than this would be too few to cut into blocks.
_SUBJECTS_IN_TIME = 100
_FEWEST_NEW_ROWS = 20
# The search for near copies holds the table, and its time grows with the square of the rows.
_MOST_NEAR_ROWS, _MOST_NEAR_CELLS = 50_000, 10_000_000


def plan(
    points: Sample,
    sizes: dict[str, int],
    groups: Any = None,
    strata: Any = None,
    blocks: Blocks = None,
    family: Family | Kernel | None = None,
    *,
    ids: Ids | None = None,
    times: Mapping[str, Floats] | None = None,
    least: int = 0,
    has_reference: bool = False,
) -> Study:
    """The study of the samples that `points` pools, which have these `sizes`.

    `ids` and `times` are columns that were left out of the points, and tell of the design.
    A test that estimates a variance, and does not swap, gives the `least` units that it needs in
    each sample. If it `has_reference`, the other samples get no credit for copying the first.
    """
    # The rows are read again and again, which is quicker from one array than from several.
    if family is None and points.is_numeric and len(points.runs()) == 1:
        points = points[np.arange(len(points))]
    study = Study(points, np.arange(len(points)), *check_labels(sizes, groups, strata))
    if not _may_guess(blocks, groups):
        return study._replace(block_length=1)
    variable = Track(points, None if family is None else as_family(family))
    if has_reference:
        study = _without_rows_of_reference(study, list(sizes), least)
    if groups is None:
        study = study._replace(clock=Clock.of(times or {}, study) if blocks is None else None)
        study = _Planner([variable], ids or {}, least).complete(study, blocks)
    study = study if least else with_even_sides(study)
    return study._replace(points=study.held(study.points))


def plan_independence(
    both: Sequence[tuple[Sample, Family | None]],
    groups: Any,
    strata: Any,
    blocks: Blocks,
    ids: Sequence[Ids] = ({}, {}),
) -> tuple[Study, list[Sample]]:
    """The study of two variables on the same rows, and each variable's points in it."""
    variables, (of_x, of_y), count = [Track(*one) for one in both], ids, len(both[0][0])
    study = Study(both[0][0], np.arange(count), *check_labels({"x": count}, groups, strata))
    if _may_guess(blocks, groups) and groups is None:
        merged = {**of_x, **{name + " of y" * (name in of_x): of_y[name] for name in of_y}}
        study = in_common_sizes(_Planner(variables, merged).complete(study, blocks))
    points = [variable.points[study.rows] for variable in variables]
    points[study.slow_variable] = study.held(points[study.slow_variable])
    return study, points


def _may_guess(blocks: Blocks, groups: Any) -> bool:
    """Check `blocks`, of which 1 asks for the caller's design and nothing else."""
    if isinstance(blocks, str):
        arguments.one_of("blocks, if not a number of rows,", blocks, ["auto"])
    elif blocks is not None and arguments.integer("blocks", blocks) == 1:
        return False
    if groups is not None and blocks is not None:
        raise InputError(
            "blocks cannot be combined with groups, unless it is 1. A group already moves as a "
            "whole, whatever the dependence within it; pass only one of the two."
        )
    return True


def _without_rows_of_reference(study: Study, names: list[str], least: int) -> Study:
    sides = study.sides[study.units]
    if not (copied := copies_of(Track(study.points).coded(), sides)).any():
        return study
    counts, totals = np.bincount(sides[copied], minlength=len(names)), np.bincount(sides)
    each = (f"{counts[s]:,} of the {totals[s]:,} rows of {names[s]}" for s in counts.nonzero()[0])
    finding = f"{' and '.join(each)} are copies of the reference's"
    if (totals - counts < np.clip(totals // 2, least, _FEWEST_NEW_ROWS))[counts > 0].any():
        raise InputError(
            f"{finding}, and too few remain to judge by. Pass rows that are new, or a reference "
            "that was held out."
        )
    study = study.regrouped(np.where(copied, -1, study.units))
    return study.noting(f"{finding}. A copy says nothing of new rows, so they were set aside.")


@dataclass(frozen=True)
class _Planner:
    """Finds the units of a study of single rows. The `variables` and `ids` keep all pooled rows."""

    variables: Sequence[Track]
    ids: Ids
    least: int = 0

    def complete(self, study: Study, blocks: Blocks) -> Study:
        """`study` with whatever its rows need."""
        study = self._without_copies(study)
        if blocks is None and self.ids:
            ids = {name: np.asarray(own, object)[study.rows] for name, own in self.ids.items()}
            if subjects := find_subjects(ids, self._in_use(study), study.sides):
                return self._by_subject(study, subjects)
        timed = in_order(study, self.variables, blocks, self.least)
        # Neighbours in time are near each other too, and blocks have allowed for that.
        return self._without_near_copies(study) if timed is study else timed

    def _in_use(self, study: Study) -> Sequence[Track]:
        if len(study.rows) == len(self.variables[0].points):
            return self.variables
        return [Track(points[study.rows], family) for points, family in self.variables]

    def _without_copies(self, study: Study) -> Study:
        tables = [variable.coded() for variable in self._in_use(study)]
        found = copies_in_one(tables) if len(tables) > 1 else copies_within(tables[0], study.sides)
        return _each_once(study, found, "Rows repeat more often than chance explains")

    def _without_near_copies(self, study: Study) -> Study:
        if len(study.rows) > min(_MOST_NEAR_ROWS, _MOST_NEAR_CELLS // study.points.width):
            return study
        tables = [v.coded() for v in self._in_use(study) if v.has_columns]
        if len(tables) < len(self.variables):
            return study
        points = tables[0] if len(tables) == 1 else Sample(np.hstack([t.numbers for t in tables]))
        if not may_have_near_copies(points, study.sides):
            return study
        found = near_copies_within(points.numbers, study.sides)
        return _each_once(study, found, "Some rows nearly copy others")

    def _by_subject(self, study: Study, subjects: Subjects) -> Study:
        """Subjects in several samples swap within themselves, and the others move whole."""
        codes = _combined(subjects.codes, study.strata)
        cells, swaps = _combined(codes, study.sides), may_swap_within(codes, study.sides)
        if self.least and len(swaps) * (study.sides.max() + 1) > cells.max() + 1:
            # A variance needs clusters of one kind, and still holds if a pair is taken for two.
            swaps[:] = False
        found = f"Column {quoted(subjects.name)} marks {counted(len(swaps), 'subject')}"
        whole = study.regrouped(cells).noting(f"{found}, and the rows of each move together.")
        are_many = np.bincount(whole.sides).min() >= _SUBJECTS_IN_TIME
        if are_many and 2 * swaps.sum() < len(swaps):
            timed = in_order(whole, self.variables, None, self.least)
            if timed is not whole:
                return timed
        if swaps.any():
            others = "" if swaps.all() else ", and the others move whole"
            whole = self._paired(study, codes, cells, swaps[codes]).noting(
                f"{found}. Across the samples, {swaps.sum():,} of them are compared with "
                f"themselves{others}."
            )
        if whole.matched() is not None and are_many:
            return in_order(whole, self.variables, None, self.least)
        return whole.able_to_reject(f"Rows with one {quoted(subjects.name)} resemble each other")

    def _paired(self, study: Study, codes: Indices, cells: Indices, swaps: Any) -> Study:
        """A stratum for each subject whose rows `swaps` marks. A cell is its rows in one sample."""
        strata = np.where(swaps, len(codes) + codes, study.strata)
        paired = study.regrouped(cells, strata)
        singly = swaps & ((np.bincount(codes)[codes] > _FEW_ROWS) | sizes_differ(paired))
        order = np.flatnonzero(singly)[np.argsort(cells[singly], kind="stable")]
        # If a subject's rows are a series, or share a level in each sample, they swap all at once.
        # That must show in every third of the subjects, or it is a change in a few of them.
        thirds = np.unique(codes[order], return_inverse=True)[1] % 3
        parts = (order[thirds == third] for third in np.unique(thirds))
        if all(Timeline(self.variables, study.rows[p], codes[p]).is_dependent(0.1) for p in parts):
            return paired
        return study.regrouped(np.where(singly, len(cells) + np.arange(len(cells)), cells), strata)


def _each_once(study: Study, originals: Indices | None, finding: str) -> Study:
    """`study` with one row for each of the `originals`."""
    if originals is None:
        return study
    # Equal rows of two strata are compared with different rows, and each stratum needs its own.
    kept = np.unique(_combined(originals, study.strata), return_index=True)[1]
    if not (copies := len(originals) - len(kept)):
        return study
    return study.only(kept).noting(
        f"{finding}, so each counts once. That sets aside {counted(copies, 'copied row')} of "
        f"{len(originals):,}."
    )


def _combined(first: Indices, second: Indices) -> Indices:
    """A number from 0 for each distinct pair of two codes."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
