"""The groups of one table: rows that would vouch for each other if a model were tested on them."""

from typing import NamedTuple

import numpy as np

from kernellearn.messages import counted, quoted
from kernellearn.resampling.blocks import choose_length
from kernellearn.resampling.copies import copies_in_one
from kernellearn.resampling.near_copies import linked, near_pairs, standardized
from kernellearn.resampling.subjects import Ids, find_subjects
from kernellearn.resampling.timeline import Track, memory_of
from kernellearn.samples import Floats, Indices, Sample

_LEAST_GROUPS = 10


class Groups(NamedTuple):
    """Each row's group, numbered from 0, and a sentence on each kind of group that was found."""

    labels: Indices
    notes: tuple[str, ...]


def find_groups(values: Floats, ids: Ids | None = None) -> Groups | None:
    """Group the copies, the near copies and the rows that share an ID; None if there are none.

    Args:
        values: Rows of numbers in any units, with NaN where one is missing.
        ids: From the name of each ID column to its label in each row.
    """
    values, rows = standardized(values), np.arange(len(values))
    points, links, notes = Sample(values), [], []
    if (subjects := find_subjects(ids or {}, [Track(points)], np.zeros_like(rows))) is not None:
        firsts = np.unique(subjects.codes, return_index=True)[1]
        if len(firsts) >= _LEAST_GROUPS // 2:
            links.append((rows, firsts[subjects.codes]))
            notes.append(f"Column {quoted(subjects.name)} marks {len(firsts):,} groups of rows.")
    if (originals := copies_in_one([points])) is not None:
        links.append((rows, originals))
        notes.append(f"Found {counted(int(np.sum(originals != rows)), 'copied row')}.")
    if (near := near_pairs(values)) is not None:
        links.append(near)
        notes.append(f"Found {counted(len(np.unique(near[1])), 'row')} that nearly copy another.")
    return Groups(linked(links, len(rows)), tuple(notes)) if links else None


def find_stretches(values: Floats) -> Groups | None:
    """Group neighbouring rows; None if they are independent, or merely sorted.

    Args:
        values: Rows of numbers in any units, with NaN where one is missing.
    """
    memory, rows = memory_of(standardized(values)), np.arange(len(values))
    if memory.runs is not None:
        labels = np.searchsorted(memory.runs, rows, "right") - 1
        return Groups(labels, (f"Rows come in {len(memory.runs):,} runs of similar rows.",))
    gap = len(rows) if memory.slow.any() else memory.gap
    if (length := choose_length(gap, np.array([len(rows)]), len(rows), _LEAST_GROUPS)) == 1:
        return None
    note = "Neighbouring rows resemble each other (autocorrelation)."
    return Groups(rows * (len(rows) // length) // len(rows), (note,))
