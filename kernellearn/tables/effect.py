"""The size of a difference: how well classifiers tell rows apart that they have not learnt from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kernellearn.io.table import Column
from kernellearn.resampling.design import Design
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices
from kernellearn.tables.auc import Rows, auc_of, auc_with_interval, split
from kernellearn.tables.encoding import Encoded
from kernellearn.tables.learned import learned_scores
from kernellearn.tables.marginal import Marginal, Marginals
from kernellearn.tables.parzen import parzen_scores

# The most rows a side in each half.
MOST_ROWS = 4000
_MOST_CELLS = 20_000_000
# From this many held-out rows or cells on, swapping the halves is not worth its time.
_ENOUGH_ROWS, _ENOUGH_CELLS = 2000, 200_000
# A column's own classifier has found something from this many standard errors on.
_CLEAR = 3.0
_MOST_COLUMNS_FOR_PAIRS = 100
# From fewer rows, learning a kernel gains nothing over choosing one.
_FEWEST_TO_LEARN = 100
_NEARLY_PERFECT = 0.98


@dataclass(frozen=True)
class Effect:
    """How well held-out rows were told apart.

    Attributes:
        positions: The pooled rows that were held out.
        witness: Their scores, which are positive where x is denser.
        column_aucs: The AUC that each column reaches by itself.
    """

    auc: float
    interval: tuple[float, float]
    positions: Indices
    witness: Floats
    column_aucs: dict[str, float] = field(default_factory=dict)


def held_out_effect(
    columns: Mapping[str, Column],
    encoded: Encoded,
    design: Design,
    rng: np.random.Generator,
    runner: Runner,
    notes: list[str],
    *,
    learn: bool,
) -> Effect:
    """Train on half of the pooled rows and score the others; in small tables, both ways round.

    With `learn`, the slower classifiers compete too: the learned one, and a window on two columns.
    """
    matrix = encoded.matrix
    most = min(MOST_ROWS, _MOST_CELLS // (4 * matrix.shape[1]))
    first, second = (half.at_most(most) for half in split(encoded, design, rng))
    if not len(first) or not len(second):
        notes.append("There are too few rows to hold some out, so the AUC is a placeholder of 0.5.")
        return Effect(0.5, (0.0, 1.0), np.empty(0, int), np.empty(0), dict.fromkeys(columns, 0.5))
    if len(first) + len(second) < len(matrix):
        notes.append(
            f"The AUC comes from a random {len(first):,} training rows and {len(second):,} "
            f"held-out rows, of {len(matrix):,} in all."
        )
    is_large = len(second) >= min(_ENOUGH_ROWS, _ENOUGH_CELLS / matrix.shape[1])
    turns = [(first, second)] if is_large else [(first, second), (second, first)]
    effects = [_one_turn(columns, encoded, *turn, runner, learn) for turn in turns]
    # The turns' errors go together, so their mean is given an interval as wide as theirs.
    auc, low, high = np.mean([(e.auc, *e.interval) for e in effects], axis=0).round(12).tolist()
    return Effect(
        auc,
        (low, high),
        np.concatenate([effect.positions for effect in effects]),
        np.concatenate([effect.witness for effect in effects]),
        {name: sum(e.column_aucs[name] for e in effects) / len(turns) for name in columns},
    )


def _one_turn(
    columns: Mapping[str, Column],
    encoded: Encoded,
    training: Rows,
    held_out: Rows,
    runner: Runner,
    learn: bool,
) -> Effect:
    rows, known = np.r_[training["position"], held_out["position"]], len(training)
    points, marginals = encoded.matrix[rows], Marginals(training, len(held_out))
    fitted: list[Marginal] = []
    alone: dict[str, Floats] = {}
    for name, positions in encoded.positions.items():
        if columns[name].kind in ("vectors", "free text"):
            alone[name] = parzen_scores(points[:, positions], training, runner).round(12)
        else:
            fitted.append(marginals.fit(columns[name].take(rows)))
            alone[name] = fitted[-1].scores[known:]

    clear = [marginal for marginal in fitted if marginal.evidence >= _CLEAR]
    points = np.column_stack([points, *(m.scores for m in clear if m.by_value)])
    candidates = [parzen_scores(points, training, runner)]
    if strongest := clear or sorted(fitted, key=lambda marginal: marginal.evidence)[-1:]:
        candidates.append(np.sum([marginal.scores[known:] for marginal in strongest], axis=0))
    learn = learn and max(auc_of(scores, held_out) for scores in candidates) < _NEARLY_PERFECT
    if learn and 1 < points.shape[1] <= _MOST_COLUMNS_FOR_PAIRS:
        candidates.append(marginals.fit_pair(points).scores[known:])
    if learn and known >= _FEWEST_TO_LEARN:
        candidates.insert(0, learned_scores(points, training))
    witness = _validated(candidates, held_out)
    aucs = {name: auc_of(scores, held_out) for name, scores in alone.items()}
    return Effect(*auc_with_interval(witness, held_out), held_out["position"], witness, aucs)


def _validated(candidates: list[Floats], held_out: Rows) -> Floats:
    """Each half of the held-out rows, scored by the candidate that does best on the other half.

    No row then has a say in how it is scored, and none is lost to training or to the AUC.
    """
    # Equal rows must tie, whatever the order in which their sums were rounded.
    scores = np.array(candidates).round(12)
    scores /= np.sqrt(np.mean(scores**2, axis=1, keepdims=True)) + 1e-9
    folds, witness = held_out.folds(2), scores[0].copy()
    for fold in (0, 1):
        judges = Rows(held_out.frame.reset_index(drop=True)[folds != fold]).at_most(len(held_out))
        if len(judges):
            best = np.argmax([auc_of(one[judges.frame.index], judges) for one in scores])
            witness[folds == fold] = scores[best, folds == fold]
    return np.asarray(witness)
