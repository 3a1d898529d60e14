"""Matching the columns of two tables, by name or else by position."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from kernellearn.errors import InputError
from kernellearn.io.table import SPELLINGS, Table
from kernellearn.messages import counted, listed, quoted


def match_columns(x: Table, y: Table, notes: list[str]) -> tuple[Table, Table]:
    """The tables, with one name for each column that they share."""
    # A frame whose numbered columns were only reordered is still matched by name.
    if not (x.has_header and y.has_header) and x.columns.keys() != y.columns.keys():
        return _by_position(x, y, notes)
    in_x = _partners(y.columns, x.columns)
    if not in_x:
        raise InputError(
            f"{x.name} and {y.name} have no column in common: the first has "
            f"{listed(x.columns, 4)}, the second {listed(y.columns, 4)}. Give the columns the "
            "same names, or check --separator and --header."
        )
    if respelled := [(a, b) for b, a in in_x.items() if a != b]:
        notes.append(
            f"{counted(len(respelled), 'column name')} matched in another spelling, such as "
            f"{' and '.join(map(quoted, respelled[0]))}."
        )
    return x, replace(y, columns={in_x.get(name, name): c for name, c in y.columns.items()})


def _by_position(x: Table, y: Table, notes: list[str]) -> tuple[Table, Table]:
    if len(x.columns) != len(y.columns):
        raise InputError(
            f"Columns without names are matched by position, but {x.name} has "
            f"{len(x.columns)} and {y.name} has {len(y.columns)}. Give both the same columns, "
            "or a header each."
        )
    if x.has_header or y.has_header:
        notes.append("Only one table names its columns, so they were matched by position.")
    names = list((y if y.has_header else x).columns)
    x, y = (replace(t, columns=dict(zip(names, t.columns.values(), strict=True))) for t in (x, y))
    return x, y


def _partners(first: Collection[str], second: Collection[str]) -> dict[str, str]:
    """Pairs of names, found by ever looser spellings wherever those leave no choice."""
    partners: dict[str, str] = {}
    for spelling in SPELLINGS:
        candidates: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (names, taken) in enumerate([(first, partners), (second, {*partners.values()})]):
            for name in names:
                if name not in taken:
                    candidates[spelling(name)][side].append(name)
        partners |= {a[0]: b[0] for a, b in candidates.values() if len(a) == len(b) == 1}
    return partners
