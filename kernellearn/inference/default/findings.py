"""From all candidates of all searches to the few subsets that are reported."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kernellearn.inference.default.columns import tail_evidence
from kernellearn.inference.default.ranks import CODE_SCORES, ByteRanks, cuts_at
from kernellearn.inference.default.regions import locate
from kernellearn.inference.default.search import Search, box_evidence, chi_square_evidence
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.driver import adjusted_pvalues
from kernellearn.inference.fused import TOLERANCE
from kernellearn.inference.subsets import Formula, Subset
from kernellearn.pairs.boxes import Singles
from kernellearn.pairs.cells import Grid
from kernellearn.samples import Floats

MOST_SUBSETS = 20
# A subset must have this many times the evidence of its parts together, or they explain it.
_GAIN = 1.25
# A formula is harder to act on than plain columns, so its score must be this many times theirs.
_HANDICAPS = {"relation": 1.25, "direction": 2.5}
# Evidence below this comes by chance once in twenty.
_CHANCE = 3
_CUTS = cuts_at(0.01, 0.04, 0.12, 0.2, 0.28, 0.39, 0.5, 0.61, 0.72, 0.8, 0.88, 0.96, 0.99)

_Columns = frozenset[int]


class Finding(NamedTuple):
    """A significant candidate.

    Attributes:
        score: Its evidence, less the cost of searching for it.
        involved: Its columns, and any others that its formula gives some weight to.
    """

    pvalue: float
    score: float
    kind: str
    columns: tuple[int, ...]
    formula: Formula | None
    involved: frozenset[int]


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
    for finding in findings:
        if finding.formula is None:
            best = plain.setdefault(columns := frozenset(finding.columns), finding)
            # A box is the plainer account, if it is nearly as good.
            if finding.kind == "box" and 1.5 * finding.score >= best.score:
                plain[columns] = best._replace(kind="box")
    evidence = _evidence(view, searches, [min(columns) for columns in plain if len(columns) == 1])

    # A subset that its significant parts do not explain takes their place.
    needed = {columns for columns in plain if not _explained(view, columns, plain, evidence)}
    needed -= {part for columns in needed for part in _parts(columns)}
    # A column that differs by itself also moves every formula that it is in.
    singles = {min(columns): plain[columns].pvalue for columns in needed if len(columns) == 1}
    formulas = [
        finding
        for finding in findings
        if finding.formula and all(singles.get(c, 2) > finding.pvalue for c in finding.involved)
    ]
    rivals = [plain[columns] for columns in needed] + [_as_relation(f, formulas) for f in formulas]
    differing = {column for columns in needed for column in columns}

    kept: list[Finding] = []
    for finding in sorted(rivals, key=lambda f: (-f.score / _HANDICAPS.get(f.kind, 1), f.columns)):
        retold = any(_retells(finding, earlier) for earlier in kept)
        if not retold and not _leans_on(view, finding, differing - finding.involved):
            kept.append(finding)
            differing.update(finding.columns)
        if len(kept) > MOST_SUBSETS:
            break
    notes = [f"Only the {MOST_SUBSETS} strongest subsets are listed."] * (len(kept) > MOST_SUBSETS)
    kept = sorted(kept[:MOST_SUBSETS], key=lambda f: f.pvalue)
    return [locate(view, f.kind, f.columns, f.formula, f.pvalue, weights) for f in kept], notes


def _significant(
    view: PooledView, searches: Sequence[Search], counted: int, least: float, alpha: float
) -> Iterator[Finding]:
    """The candidates whose score few splits reach with any candidate of any search."""
    maxima = np.max([search.score(search.largest) for search in searches], axis=0)[:counted]
    for search in searches:
        values = search.observed + search.priors
        pvalues = np.maximum(adjusted_pvalues(search.score(values), maxima, 10 * TOLERANCE), least)
        # Far beyond the splits, the fitted laws say less than the evidence itself.
        scores = values + math.log(search.weight)
        for at in np.flatnonzero(pvalues <= alpha).tolist():
            formula = search.formulas[at] if search.formulas else None
            columns = tuple(search.columns[at])
            involved = frozenset(columns)
            if formula:
                places = [view.places[label] for label in formula.columns]
                involved |= {
                    places[i] for i in formula.main_columns(places.index(columns[0]), 0.002)
                }
            yield Finding(
                float(pvalues[at]), float(scores[at]), search.kind, columns, formula, involved
            )


def _evidence(
    view: PooledView, searches: Sequence[Search], singles: list[int]
) -> dict[_Columns, float]:
    """The best evidence for each subset that was searched.

    The significant `singles` are also scanned as pairs are, since only like statistics can be
    compared far out in their tails.
    """
    best: dict[_Columns, float] = {}
    entries = [zip(s.columns, s.observed.tolist(), strict=True) for s in searches if not s.formulas]
    if singles:
        rescanned = _scan(view, view.ranks[np.array(singles)])
        entries.append(zip([[single] for single in singles], rescanned.tolist(), strict=True))
    for columns, value in (entry for search in entries for entry in search):
        key = frozenset(columns)
        best[key] = max(best.get(key, 0), value)
    return best


def _scan(view: PooledView, ranks: ByteRanks) -> Singles:
    """The observed evidence of each of some columns, from its cells and its ranges."""
    grid = Grid(ranks.levels(_CUTS), len(_CUTS) + 1, ends=True)
    cells, boxes = view.tally.scan(grid, np.arange(len(ranks))[:, None])
    return np.maximum(chi_square_evidence(cells), box_evidence(boxes))[:, 0]


def _leans_on(view: PooledView, finding: Finding, others: set[int]) -> bool:
    """Whether a formula owes most of its evidence to the slight weight that it gives to `others`.

    Rows that tie in its main columns, as in categories, are ranked by its lightest terms alone.
    """
    if not (formula := finding.formula):
        return False
    columns = np.array([view.places[label] for label in formula.columns])
    theirs = np.append(np.isin(columns, list(others)), False)[formula.terms].any(axis=1)
    if not theirs.any():
        return False
    factors = np.column_stack([formula.factors, formula.factors * ~theirs])
    ranks = view.derive(lambda rows: view.terms(formula, rows) @ factors)
    in_tails = tail_evidence(view, ranks, ranks.folded())[:, 0]
    whole, without = np.maximum(_scan(view, ranks), in_tails)
    return bool(without < max(whole / 2, _CHANCE))


def _parts(columns: _Columns) -> list[_Columns]:
    return [frozenset(c) for size in range(1, len(columns)) for c in combinations(columns, size)]


def _explained(
    view: PooledView,
    columns: _Columns,
    significant: dict[_Columns, Finding],
    evidence: dict[_Columns, float],
) -> bool:
    """Whether some part of `columns` is significant, and the whole adds little to its parts."""
    if not any(part in significant for part in _parts(columns)):
        return False

    def of_parts(whole: _Columns) -> float:
        return max((of(part) + of(whole - part) for part in _parts(whole)), default=0)

    def of(whole: _Columns) -> float:
        # Evidence has a mean of 1 where nothing differs.
        return max(evidence.get(whole, 0) - 1, of_parts(whole))

    # The best of many further columns adds about the log of their number by chance.
    beyond_chance = evidence[columns] - _CHANCE - math.log(view.width)
    gain = min(beyond_chance, evidence[columns] / _GAIN) / max(of_parts(columns), 1e-9)
    if gain <= 1:
        return True
    # A change in one column is clearer beside a correlated one, by the factor 1 / (1 - r²).
    scores = CODE_SCORES[view.ranks.codes[sorted(columns)]]
    scores -= scores.mean(axis=1, keepdims=True)
    scores /= np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-9)
    return bool(gain * np.linalg.det(scores @ scores.T) <= 1)


def _as_relation(finding: Finding, formulas: Sequence[Finding]) -> Finding:
    """A direction within the columns of a broken relation is that relation, seen more sharply."""
    relations = (other for other in formulas if other.kind == "relation")
    same = [other for other in relations if set(finding.columns) <= set(other.columns)]
    if finding.kind == "direction" and same:
        return same[0]._replace(score=max(finding.score, same[0].score))
    return finding


def _retells(finding: Finding, earlier: Finding) -> bool:
    """Whether two findings share so many columns that they are likely one and the same."""
    shared = len(finding.involved & earlier.involved)
    return shared >= (1 if finding.formula or earlier.formula else 2)
