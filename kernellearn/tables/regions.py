"""The test's subsets of the encoded matrix, told in the table's own columns and units."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.columns.column import Column
from kernellearn.inference.subsets import Subset
from kernellearn.inference.wording import NamedColumn, region_words, with_shares
from kernellearn.samples import Floats
from kernellearn.tables.changes import is_concentrated
from kernellearn.tables.preparation import Encoded


class Region(NamedTuple):
    """Columns that differ together, and the rows where they do.

    Attributes:
        inside: Which pooled rows lie in the region.
        context: Which meet its conditions on any columns after the first two.
        title: Those conditions in words, or else the two columns.
        shares: The share of x's rows, and of y's, that lie in the region.
        share: The gap between those, or 0 if it is only a slight drift of many rows.
    """

    columns: tuple[str, ...]
    pvalue: float
    description: str
    inside: NDArray[np.bool_]
    context: NDArray[np.bool_]
    title: str
    shares: tuple[float, float]
    share: float


def regions(
    subsets: Sequence[Subset], columns: Mapping[str, Column], encoded: Encoded, sides: Sequence[str]
) -> list[Region]:
    """A region for each subset, strongest first. None has all the columns of another."""
    owners: dict[Any, str] = {at: name for name, own in encoded.positions.items() for at in own}

    def read(at: Any) -> Floats:
        return encoded.matrix[:, at]

    def source_of(at: Hashable) -> NamedColumn:
        name, column = owners[at], columns[owners[at]]
        if column.kind in ("embedding", "text"):
            return NamedColumn(name, np.where(column.missing, np.nan, 0))
        is_amount = column.kind in ("number", "date")
        return NamedColumn(
            name, (column if is_amount else column.as_categories()).values, column.kind == "date"
        )

    def region(subset: Subset) -> Region:
        names, shares = tuple(dict.fromkeys(owners[at] for at in subset.columns)), subset.shares
        words = region_words(subset.kind, subset.columns, subset.conditions, read, source_of)
        inside, title = subset.contains(read), " and ".join(names[:2])
        if rest := [c for c in subset.conditions if owners[c.column] in names[2:]]:
            title = (
                f"Rows with {region_words('box', [c.column for c in rest], rest, read, source_of)}"
            )
        context = np.all([np.ones_like(inside), *(c.holds(read) for c in rest)], axis=0)
        share = abs(shares[0] - shares[1]) * (subset.kind == "values" or is_concentrated(*shares))
        description = with_shares(words, shares, sides)
        return Region(names, subset.pvalue, description, inside, context, title, shares, share)

    # A column may be spread over several of the matrix, so two subsets can have the same owners.
    named: dict[frozenset[str], Subset] = {}
    for subset in subsets:
        named.setdefault(frozenset(owners[at] for at in subset.columns), subset)
    return [region(one) for key, one in named.items() if not any(other < key for other in named)]
