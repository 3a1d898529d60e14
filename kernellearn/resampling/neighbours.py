"""Allows for rows that depend on their neighbours: by runs, by blocks, or with fewer columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.messages import counted, listed, option, quoted
from kernellearn.resampling.blocks import Blocks, choose_length, cut_blocks
from kernellearn.resampling.sizes import thinned
from kernellearn.resampling.study import IF_INDEPENDENT, Study
from kernellearn.resampling.timeline import Memory, Timeline, Track
from kernellearn.samples import Indices

_TOO_SHORT = "too short for its own memory, as a random walk or a running total is"
_REMEDY = "Test the differences between neighbouring rows, or use more rows."
_MOST_ROWS_CHECKED = 10_000
# Ten pairs allow 1,024 splits, about as many as six blocks a side do.
_PAIRS_OF_BLOCKS = 10
_LONGEST_STEP = 8


def in_order(study: Study, variables: Sequence[Track], blocks: Blocks, least: int) -> Study:
    """`study` in runs or in blocks, if neighbours depend on each other or the caller asks.

    The test needs `least` blocks in each sample. Without either reason, this is `study` itself.
    """
    line = _Line.of(study, variables, in_time_order=blocks is not None)
    if study.clock is not None and line.memory.is_found:
        note = f"Rows were taken in the order of column {quoted(study.clock.name)}."
        line = line._replace(study=study.noting(note))
    elif study.clock is not None:
        line = _Line.of(study._replace(clock=None), variables, in_time_order=False)
    if blocks is not None and not isinstance(blocks, str):
        return _in_given_blocks(line, int(blocks))
    if line.memory.is_found and not least and (pairs := _side_by_side(line)) is not None:
        line = pairs
    if not line.memory.is_found:
        return study if blocks is None else study._replace(block_length=1)
    return _allowing_for_memory(line, least).able_to_reject("Neighbouring rows resemble each other")


class _Line(NamedTuple):
    """A study's units in their order. `units` has, by sample if they are paired, each place's."""

    study: Study
    timeline: Timeline
    units: Indices
    memory: Memory

    @classmethod
    def of(cls, study: Study, variables: Sequence[Track], *, in_time_order: bool) -> "_Line":
        timeline, units = study.timeline(variables)
        return cls(study, timeline, units, timeline.memory(in_time_order=in_time_order))


def _side_by_side(line: _Line) -> _Line | None:
    """Samples that run in parallel, as pairs of rows at equal shares of their lengths."""
    study, counts = line.study, np.bincount(line.study.sides)
    is_plain = len(counts) > 1 and study.has_single_rows and not study.strata.any()
    if not (is_plain and line.timeline.runs_in_parallel()):
        return None
    places, strata = np.arange(counts.min()), np.full(len(study.sides), -1)
    for side, count in enumerate(counts):
        own = line.units[0, study.sides[line.units[0]] == side]
        strata[own[places * count // len(places)]] = places
    note = "The samples rise and fall together, so they were compared stretch by stretch."
    if lost := int(np.sum(strata < 0)):
        note += f" Making them equally long leaves out {counted(lost, 'row')}."
    paired = study.regrouped(np.where(strata < 0, -1, study.units), strata).noting(note)
    pairs = _Line.of(paired, line.timeline.variables, in_time_order=True)
    return None if (pairs.memory.slow & ~line.memory.slow).any() else pairs


def _allowing_for_memory(line: _Line, least: int) -> Study:
    study, timeline, units, memory = line
    if memory.runs is not None:
        runs = np.searchsorted(memory.runs, np.arange(len(timeline.rows)), "right")
        study = _merged(line, runs).noting(
            f"Rows come in {len(memory.runs):,} runs of similar rows, as if from one subject each. "
            "The rows of a run move together, and the p-value is approximate."
        )
        return _without_shared_runs(study, timeline, len(study.rows))
    if memory.slow.any():
        study = _without_slow_columns(study, timeline.variables, memory)
    piece = int(np.median(np.unique(timeline.pieces, return_counts=True)[1]))
    least = max(least, _PAIRS_OF_BLOCKS) if len(units) > 1 else least
    if (length := choose_length(memory.gap, np.bincount(study.sides), piece, least)) == 1:
        return study
    subject = "Neighbouring rows resemble each other (autocorrelation), so they"
    study = _in_blocks(line._replace(study=study), length, subject)
    return _without_shared_runs(study, timeline, min(2 * (memory.gap or 0) + 2, _LONGEST_STEP))


def _without_shared_runs(study: Study, timeline: Timeline, step: int) -> Study:
    """`study` with rows `step` apart in each unit, if two variables share runs.

    Two rows of one run are alike in both variables. Within a unit that holds several runs, as a
    block does, or a run whose border was missed, that would look like a link.
    """
    reason = "Both variables jump between the same rows, and keeping rows apart"
    return thinned(study, step, reason) if timeline.shares_runs() else study


def _without_slow_columns(study: Study, variables: Sequence[Track], memory: Memory) -> Study:
    variable, slow = variables[memory.variable], np.flatnonzero(memory.slow).tolist()
    points, subject = variable.points, "The series"
    if variable.has_columns and points.width == len(memory.slow) > 1:
        names = listed(map(points.column_label, slow))
        subject = f"Column {names}" if len(slow) == 1 else f"Each of the columns {names}"
        subject += f" of {'xy'[memory.variable]}" * (len(variables) > 1)
        study = study._replace(slow=tuple(slow), slow_variable=memory.variable)
        rest = study.held(points[study.rows[:: 1 + len(study.rows) // _MOST_ROWS_CHECKED]])
        if np.ptp(Track(rest, variable.family).numbers(np.arange(len(rest))), axis=0).any():
            return study.noting(f"{subject} is {_TOO_SHORT}, and was not tested. {_REMEDY}")
    elif points.width == 1 and points.names:
        subject = f"Column {quoted(points.names[0])}"
    raise InputError(
        f"{'Each of x and y' if len(variables) > 1 else subject} is {_TOO_SHORT}. No test can tell "
        f"a real effect from such wandering. {_REMEDY} If the rows come from a few subjects, name "
        f"those by {option('groups')}. {IF_INDEPENDENT}"
    )


def _in_given_blocks(line: _Line, length: int) -> Study:
    study, memory, cut = line.study, line.memory, _in_blocks(line, length, "Rows")
    if np.bincount(cut.sides).min() < 2:
        whole = "no" if np.bincount(study.sides).min() < length else "only one"
        raise InputError(
            f"With {length} rows to a block, a sample has {whole} whole block, and a test needs "
            "several. Use shorter blocks, or leave their length to the test."
        )
    if memory.slow.any() or 2 * (memory.gap or 0) > length:
        return cut.noting(
            "The dependence lasts too long for blocks of this length, so the p-value may be too "
            "small. Use longer blocks, or leave their length to the test."
        )
    return cut


def _in_blocks(line: _Line, length: int, subject: str) -> Study:
    study, timeline, _, memory = line
    gap = length // 3 if memory.gap is None and memory.slow.all() else memory.gap or 0
    cut = _merged(line, cut_blocks(timeline.pieces, length, min(gap, length // 3)))
    size = f"{length:,}" + " subjects" * (not study.has_single_rows)
    note = f"{subject} were resampled in blocks of {size}, and the p-value is approximate."
    if lost := len(study.rows) - len(cut.rows):
        note += f" Gaps that keep the blocks apart leave out {counted(lost, 'row')}."
    return cut._replace(block_length=length).noting(note)


def _merged(line: _Line, labels: Indices) -> Study:
    """Merge the units whose places in the timeline have one label. A label of -1 drops its unit."""
    study, merged = line.study, np.empty(len(line.study.sides), np.intp)
    merged[line.units] = labels
    rows = merged[study.units]
    units = np.where(rows < 0, -1, study.sides[study.units] * (labels.max() + 1) + rows)
    # A run of pairs becomes one stratum, in which the samples' runs may swap.
    return study.regrouped(units, rows if len(line.units) > 1 else None)
