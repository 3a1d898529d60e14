"""From all subsets of all searches to the few that are reported."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kernellearn.inference.default.ranks import CODE_SCORES
from kernellearn.inference.default.regions import locate
from kernellearn.inference.default.search import Search
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.driver import adjusted_pvalues
from kernellearn.inference.fused import TOLERANCE
from kernellearn.inference.subsets import Formula, Subset
from kernellearn.samples import Floats

MOST_SUBSETS = 20

_Columns = frozenset[int]


class Finding(NamedTuple):
    """A significant subset.

    Attributes:
        score: Its evidence, less the cost of searching for it.
        involved: Its columns, and all that its formula gives some weight to.
    """

    pvalue: float
    score: float
    kind: str
    variables: tuple[int | Formula, ...]
    involved: _Columns

    @property
    def is_plain(self) -> bool:
        """Whether it has no formula."""
        return not isinstance(self.variables[0], Formula)


def smallest_subsets(
    view: PooledView,
    searches: Sequence[Search],
    counted: int,
    pvalue: float,
    alpha: float,
    weights: Floats,
) -> tuple[list[Subset], list[str]]:
    """The subsets to report if the test's own `pvalue` counts so many splits; and any notes.

    The rows' signed `weights` give each subset's shares.
    """
    if pvalue > alpha:
        return [], []
    findings = sorted(_significant(view, searches, counted, pvalue, alpha), key=lambda f: -f.score)
    plain: dict[_Columns, Finding] = {}
    for finding in (one for one in findings if one.is_plain):
        best = plain.setdefault(finding.involved, finding)
        # A box is the plainer account, if it is nearly as good.
        if finding.kind == "box" and 1.5 * finding.score >= best.score:
            plain[finding.involved] = best._replace(kind="box")

    # A subset that its significant parts do not explain takes their place.
    needed = _unexplained(view, searches, set(plain))
    needed -= {part for columns in needed for part in _parts(columns)}
    # A column that differs by itself also moves every formula that it is in.
    singles = {min(columns): plain[columns].pvalue for columns in needed if len(columns) == 1}
    rivals = [plain[columns] for columns in sorted(needed, key=sorted)] + [
        finding
        for finding in findings
        if not finding.is_plain
        and all(singles.get(c, 2) > finding.pvalue for c in finding.involved)
    ]

    kept: list[Finding] = []
    # A formula is harder to act on than plain columns, so it needs a higher score to come first.
    handicaps = {"relation": 1.25, "direction": 2.5}
    for finding in sorted(rivals, key=lambda f: -f.score / handicaps.get(f.kind, 1)):
        # Two findings that share so many columns are likely one and the same.
        if len(kept) <= MOST_SUBSETS and all(
            len(finding.involved & one.involved) < 1 + (finding.is_plain and one.is_plain)
            for one in kept
        ):
            kept.append(finding)
    notes = [f"Only the {MOST_SUBSETS} strongest subsets are listed."] * (len(kept) > MOST_SUBSETS)
    kept = sorted(kept[:MOST_SUBSETS], key=lambda f: f.pvalue)
    return [locate(view, f.kind, f.variables, f.pvalue, weights) for f in kept], notes


def _significant(
    view: PooledView, searches: Sequence[Search], counted: int, least: float, alpha: float
) -> Iterator[Finding]:
    """The subsets whose score few splits reach with any subset of any search."""
    maxima = np.max([one.largest + math.log(one.weight) for one in searches], axis=0)[:counted]
    for one in searches:
        scores = one.scores
        pvalues = np.maximum(adjusted_pvalues(scores, maxima, 10 * TOLERANCE), least)
        for at in np.flatnonzero(pvalues <= alpha).tolist():
            variables = tuple(one.variables[place] for place in one.subsets[at].tolist())
            columns = columns_of(view, variables, 0)
            yield Finding(
                float(pvalues[at]), float(scores[at]), one.reading.kind, variables, columns
            )


def columns_of(
    view: PooledView, variables: Sequence[int | Formula], least: float = 0.1
) -> _Columns:
    """Those `variables` that are columns, and the `Formula.main_columns` of the others."""
    return frozenset(
        column
        for one in variables
        for column in (
            map(view.labels.index, one.main_columns(least)) if isinstance(one, Formula) else [one]
        )
    )


def _parts(columns: _Columns) -> list[_Columns]:
    return [frozenset(c) for size in range(1, len(columns)) for c in combinations(columns, size)]


def _unexplained(
    view: PooledView, searches: Sequence[Search], found: set[_Columns]
) -> set[_Columns]:
    """Those `found` that have no part among them, or clearly more evidence than their parts."""
    evidence: dict[_Columns, float] = {}
    for one in (one for one in searches if one.reading.kind not in ("relation", "direction")):
        subsets = np.array(one.variables)[one.subsets].tolist()
        for columns, value in zip(
            map(frozenset, subsets), one.evidence[:, 0].tolist(), strict=True
        ):
            evidence[columns] = max(evidence.get(columns, 0), value)

    @cache
    def of_parts(whole: _Columns) -> float:
        return max((of(part) + of(whole - part) for part in _parts(whole)), default=0)

    def of(whole: _Columns) -> float:
        # Evidence has a mean of 1 where nothing differs.
        return max(evidence.get(whole, 0) - 1, of_parts(whole))

    def adds(columns: _Columns) -> bool:
        # Chance adds 3 once in twenty, and the best of many columns the log of their number.
        own = min(evidence[columns] - 3 - math.log(view.width), evidence[columns] / 1.25)
        if own <= of_parts(columns):
            return False
        # A change in one column is clearer beside a correlated one, by the factor 1 / (1 - r²).
        correlations = np.corrcoef(CODE_SCORES[view.ranks.codes[sorted(columns)]])
        return bool(own * np.linalg.det(correlations) > of_parts(columns))

    return {columns for columns in found if found.isdisjoint(_parts(columns)) or adds(columns)}
