"""The changes in one column that follows its own past, and what is left of it for the kernels."""

from typing import NamedTuple

import numpy as np

from kernellearn.arrays import Floats
from kernellearn.streams.segmenting.breaks import BreakFit, best_fit, tested
from kernellearn.streams.segmenting.cleaning import despiked, evened
from kernellearn.streams.segmenting.pieces import visible_cuts
from kernellearn.streams.segmenting.search import Cut, all_ranked, block_edges, block_means, search
from kernellearn.streams.segmenting.terms import CosineSeries

MOST_BLOCKS = 1000
_WANDERS = 0.6
# A step in a series that wanders counts only from this many of its standard deviations on.
_PLAIN_STEP = 0.7
# Moves whose size or drift is slower to fade than this are not those of one steady walk.
_LONGEST_SPELL = 0.9


class ColumnOutcome(NamedTuple):
    """What one column showed.

    Attributes:
        wanders: Whether it has no level or trend that it returns to.
        is_described: Whether the cuts are the turns of a plot, and share the p-value of the whole.
    """

    cuts: list[Cut]
    wanders: bool
    is_described: bool = False


def changes_in(
    column: Floats, plain: Floats, alpha: float, rng: np.random.Generator
) -> ColumnOutcome:
    """The steps and bends of a series, which is `plain` without its calendar's pattern.

    A long one is judged by the means of blocks.
    """
    values, edges = evened(plain), block_edges(len(column), MOST_BLOCKS)
    # A trace of noise keeps the likelihood finite where a series has none.
    means = block_means(values, edges)
    means = despiked(means + 1e-5 * (means.std() or 1) * rng.normal(size=len(means)))
    fit, pvalues = tested(best_fit(means), alpha)
    cuts = {}
    for term, pvalue in pvalues.items():
        (first, last), row, block = fit.span(term), int(edges[int(term.place)]), int(edges[1])
        row = located(values, row, block) if term.kind == "step" else row
        early, late = min(int(edges[first]), row) - block, max(int(edges[last]), row) + block
        has_height = term.kind == "step" and values is plain
        height = fit.height(term) * means.std() / (column.std() or 1) if has_height else None
        cuts[term] = Cut(row, pvalue, early, late, height=height)
    if fit.wandering <= _WANDERS:
        return ColumnOutcome([*cuts.values()], wanders=False)

    # Such a series is a curve, to which ever more bends could be fitted. Only plain ones count.
    kept = [cuts[t] for t in cuts if t.kind == "step" and abs(fit.height(t)) > _PLAIN_STEP]
    unconfirmed = []
    for turn in edges[visible_cuts(means[:, None])].tolist():
        near = [cut for cut in cuts.values() if abs(cut.position - turn) <= len(values) / 10]
        if not near:
            unconfirmed.append(turn)
        elif {*near}.isdisjoint(kept):
            # A turn is placed by the break that confirms it, unless several round it off.
            kept.append(
                near[0] if len(near) == 1 else Cut(turn, min(c.pvalue for c in near), turn, turn)
            )
    moves = all_ranked(np.diff(fit.without_seasons())[:, None])
    if not (unconfirmed and (uneven := search(moves, alpha, rng, longest=_LONGEST_SPELL))):
        return ColumnOutcome(kept, wanders=True)
    pvalue = min(cut.pvalue for cut in uneven)
    turns = [Cut(turn, pvalue, turn, turn) for turn in unconfirmed]
    return ColumnOutcome(kept + turns, wanders=True, is_described=True)


def located(values: Floats, near: int, block: int) -> int:
    """The row of a step that blocks of this size have placed `near` it."""
    while block > 1:
        start = max(near - 6 * block, 0)
        edges = block_edges(len(around := values[start : near + 6 * block]), MOST_BLOCKS // 4)
        if len(edges) < 10:
            break
        place = BreakFit(CosineSeries(block_means(around, edges)), []).proposal("step").place
        near, block = start + int(edges[int(place)]), int(edges[1])
    return near
