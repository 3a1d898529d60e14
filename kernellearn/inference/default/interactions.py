"""The parts that search pairs and triples of columns, for a box or a changed dependence.

If columns depend on each other in one sample only, they do so, more weakly, in the pooled rows. So
a screen, which sees no labels, puts the most dependent first. They are searched if not all can be,
and they count for more.
"""

import numpy as np
from numpy.typing import NDArray

from kernellearn.inference.default import banks
from kernellearn.inference.default.ranks import even_cuts
from kernellearn.inference.default.search import Search, search
from kernellearn.inference.default.view import PooledView
from kernellearn.pairs.filters import Singles
from kernellearn.samples import Indices

# These cover all pairs of 65 columns, and all triples of 11.
MOST_PAIRS, _MOST_TRIPLES = 2100, 165


def pairs(view: PooledView) -> list[Search]:
    """Searches of pairs for a changed dependence, and for a bump."""
    columns, _, apart, sizes = view.dependence
    budget = min(max(view.rows**2 // 250, 28), MOST_PAIRS)
    chosen = _screen(view, "pairs", columns, sizes, np.triu(apart), budget)
    return _search(view, banks.on_planes(view.radix), chosen)


def triples(view: PooledView) -> list[Search]:
    """Searches of triples for a box, and of the most dependent also for a product of signs."""
    # The screen takes time as the cube of the columns.
    places = np.sort(view.dependence.leading(min(100, view.rows // 8)))
    apart = np.triu(view.dependence.apart[places][:, places])
    sizes, allowed = view.dependence.of_triples(places), apart[:, :, None] & apart[:, None] & apart
    budget = min(view.rows**2 // 800, _MOST_TRIPLES)
    chosen = _screen(view, "triples", view.dependence.columns[places], sizes, allowed, budget)
    boxes = _search(view, banks.on_cubes(3 if view.radix <= 8 else 7), chosen)
    return boxes + _search(view, banks.on_signs(), chosen[: _MOST_TRIPLES // 10])


def _search(view: PooledView, dictionary: banks.Dictionary, subsets: Indices) -> list[Search]:
    levels = view.ranks.levels(even_cuts(dictionary.filters.radix))
    favour = np.arange(1, len(subsets) + 1, dtype=float) ** -1.5
    return search(view, dictionary, range(view.width), levels, subsets, favour)


def _screen(
    view: PooledView,
    name: str,
    columns: Indices,
    sizes: Singles,
    allowed: NDArray[np.bool_],
    budget: int,
) -> Indices:
    """The `allowed` subsets of `columns` with the largest `sizes`, falling, within the `budget`."""
    strengths = sizes[allowed]
    # The less of all subsets the budget covers, the less one is worth that is in by chance.
    count = min(int(budget * max(budget / max(len(strengths), 1), 0.25)), len(strengths))
    some = np.flatnonzero(allowed & (sizes >= np.sort(strengths)[-count:].min(initial=np.inf)))
    chosen = some[np.argsort(-sizes.flat[some], kind="stable")[:count]]
    # Newton's identities count the subsets whose columns all have different sources.
    one, two, three = (np.sum(np.bincount(view.sources) ** power).item() for power in (1, 2, 3))
    total = (one**2 - two) // 2 if sizes.ndim == 2 else (one**3 - 3 * one * two + 2 * three) // 6
    if count < total:
        view.notes.append(
            f"The search covered {count:,} of the {total:,} {name} of columns: the "
            f"most dependent ones, among {len(columns):,} columns. That screen ignores the labels, "
            f"so the p-value holds, but a change that shows only in other {name} may be missed."
        )
    return np.asarray(columns[np.column_stack(np.unravel_index(chosen, sizes.shape))])
