"""Subjects: the rows that share a value of an ID column."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import is_missing
from kernellearn.resampling.timeline import Timeline, Track
from kernellearn.samples import Indices

Ids = Mapping[str, Any]
"""From the name of each ID column to its label in each pooled row. A label may be missing."""

# With this many subjects in each sample, grouping costs little even if it was not needed.
_ENOUGH = 8
_STEM = re.compile(r"(.+)[-_./: ][^-_./: ]+")
_CLEAR = 1e-3


class Subjects(NamedTuple):
    """An ID column, and each row's subject as a number from 0. A row without an ID is its own."""

    name: str
    codes: Indices


def find_subjects(ids: Ids, variables: Sequence[Track], sides: Indices) -> Subjects | None:
    """The ID whose rows depend on each other. Of several, the coarsest that leaves enough units."""
    best, best_rank = None, (False, False, -len(sides) - 1)
    for subjects, is_guess in _candidates(ids):
        codes = subjects.codes
        cells, firsts = np.unique(codes * (sides.max() + 1) + sides, return_index=True)
        counts = np.bincount(sides[firsts])
        if counts.max() == 1:
            # One value for a whole sample is only that sample's name.
            continue
        enough = bool(counts.min() >= _ENOUGH)
        if len(cells) == len(codes):
            alike = usable = _are_pairs(codes, variables, sides)
        else:
            alike = _lined_up(codes, variables, sides).is_dependent(_CLEAR)
            usable = (alike and enough) if is_guess else (alike or enough)
        if usable and (rank := (enough, alike, -len(cells))) > best_rank:
            best, best_rank = subjects, rank
    return best


def _candidates(ids: Ids) -> Iterator[tuple[Subjects, bool]]:
    """Each ID that repeats; and, as a guess, the stems of IDs such as 309_1 and 309_2."""
    for name, column in ids.items():
        labels = np.asarray(column, object).tolist()
        if (codes := _numbered(labels)).max() + 1 < len(labels):
            yield Subjects(name, codes), False
        if isinstance(labels[0], str):
            stems = [m[1] if (m := _STEM.fullmatch(str(label))) else None for label in labels]
            if (coarser := _numbered(stems)).max() < codes.max():
                yield Subjects(name, coarser), True


def _numbered(labels: list[Any]) -> Indices:
    numbers: dict[Any, int] = {}
    keys = (object() if is_missing(label) else label for label in labels)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _lined_up(codes: Indices, variables: Sequence[Track], sides: Indices) -> Timeline:
    """Each subject's rows side by side, with nothing left of the order in which they came."""
    rng = np.random.default_rng(0)
    places = rng.permutation(codes.max() + 1)[codes]
    order = np.lexsort((rng.random(len(codes)), places, sides))
    order = order[np.bincount(codes)[codes[order]] > 1]
    return Timeline(variables, order, sides[order])


def _are_pairs(codes: Indices, variables: Sequence[Track], sides: Indices) -> bool:
    """Whether IDs that stand once in each sample mark the same subject, or only count the rows."""
    if not _lined_up(codes, variables, np.zeros_like(sides)).is_dependent(_CLEAR):
        return False
    # If both samples are sorted, their tenth rows are alike too, and so are all rows near those.
    in_step = (np.diff(codes[sides == 1]) > 0).all()
    return not (in_step and Timeline(variables, np.arange(len(sides)), sides).is_dependent(_CLEAR))


def may_swap_within(codes: Indices, sides: Indices) -> NDArray[np.bool_]:
    """For each subject, whether it has rows in several samples, and is compared with itself.

    The other subjects change sides with each other. If one sample has hardly any of those, the
    other's would never move, and new subjects would go untested. Some shared ones then join them.
    """
    present = np.zeros((sides.max() + 1, codes.max() + 1), bool)
    present[sides, codes] = True
    shared = present.sum(axis=0) > 1
    alone = present[:, ~shared].sum(axis=1)
    wanted = min(int(shared.sum()), int(alone.max()))
    if 2 * alone.min() < wanted:
        joining = np.random.default_rng(0).permutation(np.flatnonzero(shared))
        shared[joining[: wanted - alone.min()]] = False
    return np.asarray(shared)
