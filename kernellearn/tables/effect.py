"""The size of a difference: how well classifiers tell rows apart that they have not learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernellearn.inference.inputs import Inputs
from kernellearn.resampling.study import Study
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices
from kernellearn.tables.auc import Half, split
from kernellearn.tables.parzen import ParzenWindows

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
# For the learned classifier: the most rows a side, and the rank beyond which it is approximated.
_MOST_TO_LEARN, _RANK = 2000, 1000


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
    column_aucs: dict[str, float]
    notes: Sequence[str] = ()


def held_out_effect(
    given: Inputs, study: Study, rng: np.random.Generator, runner: Runner, *, learn: bool
) -> Effect:
    """Train on half of the pooled rows and score the others; in small tables, both ways round.

    Rows are held out by the test's own design: whole groups, whole small strata or whole blocks.
    With `learn`, the slower classifiers compete too: the learned one, and a window on two columns.
    """
    matrix, columns = study.points.numbers, given.columns
    most = min(MOST_ROWS, _MOST_CELLS // (4 * matrix.shape[1]))
    first, second = (
        half[half.at_most(most)] for half in split(matrix, given.positions, study.design, rng)
    )
    if not len(first) or not len(second):
        notes = ["There are too few rows to hold some out, so the AUC is a placeholder of 0.5."]
        return Effect(
            0.5, (0.0, 1.0), np.empty(0, int), np.empty(0), dict.fromkeys(columns, 0.5), notes
        )
    notes = [
        f"The AUC comes from a random {len(first):,} training rows and {len(second):,} "
        f"held-out rows, of {len(matrix):,} in all."
    ] * (len(first) + len(second) < len(matrix))
    is_large = len(second) >= min(_ENOUGH_ROWS, _ENOUGH_CELLS / matrix.shape[1])
    folds = [(first, second)] if is_large else [(first, second), (second, first)]
    effects = [_one_fold(given, study, *fold, runner, learn) for fold in folds]
    # The folds' errors go together, so their mean is given an interval as wide as theirs.
    auc, low, high = np.mean([(e.auc, *e.interval) for e in effects], axis=0).round(12).tolist()
    return Effect(
        auc,
        (low, high),
        study.rows[np.concatenate([effect.positions for effect in effects])],
        np.concatenate([effect.witness for effect in effects]),
        {name: sum(e.column_aucs[name] for e in effects) / len(folds) for name in columns},
        notes,
    )


def _one_fold(
    given: Inputs,
    study: Study,
    training: Half,
    held_out: Half,
    runner: Runner,
    learn: bool,
) -> Effect:
    rows, known = np.r_[training.positions, held_out.positions], len(training)
    points, windows = study.points[rows].numbers, ParzenWindows(training, len(held_out))
    alone, single, slow = {}, {}, set(study.slow)
    for (name, column), positions in zip(given.columns.items(), given.positions, strict=True):
        # A column that wanders would tell any two tables apart. The points hold it constant.
        if column.kind in ("embedding", "text") or not slow.isdisjoint(positions):
            alone[name] = windows.on_many(points[:, positions], runner).round(12)
        else:
            single[name] = column.take(study.rows[rows])
    fitted = list(windows.on_columns([*single.values()]))
    alone |= {name: own.scores[known:] for name, own in zip(single, fitted, strict=True)}

    clear = [marginal for marginal in fitted if marginal.evidence >= _CLEAR]
    points = np.column_stack([points, *(m.scores for m in clear if m.by_value)])
    candidates = [windows.on_many(points, runner)]
    if strongest := clear or sorted(fitted, key=lambda marginal: marginal.evidence)[-1:]:
        candidates.append(np.sum([marginal.scores[known:] for marginal in strongest], axis=0))
    learn = learn and max(held_out.auc(scores) for scores in candidates) < _NEARLY_PERFECT
    if learn and 1 < points.shape[1] <= _MOST_COLUMNS_FOR_PAIRS:
        candidates.append(windows.on_pair(points).scores[known:])
    if learn and known >= _FEWEST_TO_LEARN:
        candidates.insert(0, _learned(points, training))
    witness = _validated(candidates, held_out)
    aucs = dict(zip(alone, held_out.aucs(np.array([*alone.values()])).tolist(), strict=True))
    return Effect(
        held_out.auc(witness), held_out.auc_interval(witness), held_out.positions, witness, aucs
    )


def _learned(points: Floats, training: Half) -> Floats:
    """The log odds of x at the held-out rows, which follow the training rows in `points`."""
    # Imported here, since scikit-learn takes a second to load and is often not needed.
    from kernellearn.estimators.classifier import KernelClassifier

    rows = training[some := training.to_learn_from(_MOST_TO_LEARN)]
    weights = np.abs(rows.signed) * len(rows) / 2
    model = KernelClassifier(max_rank=_RANK).fit(points[some], rows.from_x, weights)
    return model.decision_function(points[len(training) :])


def _validated(candidates: list[Floats], held_out: Half) -> Floats:
    """Each half of the held-out rows, scored by the candidate that does best on the other half.

    No row then has a say in how it is scored, and none is lost to training or to the AUC.
    """
    # Equal rows must tie, whatever the order in which their sums were rounded.
    scores = np.array(candidates).round(12)
    scores /= np.sqrt(np.mean(scores**2, axis=1, keepdims=True)) + 1e-9
    folds, witness = held_out.folds(2), scores[0].copy()
    for fold in (0, 1):
        others = np.flatnonzero(folds != fold)
        if len(judges := others[held_out[others].signed != 0]):
            best = np.argmax(list(map(held_out[judges].auc, scores[:, judges])))
            witness[folds == fold] = scores[best, folds == fold]
    return np.asarray(witness)
