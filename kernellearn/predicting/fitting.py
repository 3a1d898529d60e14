"""A model for a table, and its test on rows that it has not seen."""

from typing import Any

import numpy as np

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.encoding import Encoding
from kernellearn.columns.for_models import encoding_for_models
from kernellearn.estimators.classifier import KernelClassifier
from kernellearn.estimators.regressor import KernelRegressor
from kernellearn.estimators.strays import far_out, without_strays
from kernellearn.predicting.assessment import Assessment
from kernellearn.predicting.holdout import choose_holdout
from kernellearn.predicting.leaks import leaking_columns
from kernellearn.predicting.scores import Chances, PredictedAmounts
from kernellearn.predicting.task import Task

_LEAST_ROWS = 10


def fit_and_assess(task: Task, confidence_level: float, seed: int, **settings: Any) -> Assessment:
    """Fit a model to all rows, and others like it to all but some, which they then predict.

    `settings` are the estimator's arguments for its threads and its executor.
    """
    encoding, matrix, _ = encoding_for_models(task.features, task.hints)
    codes = np.unique(task.y, return_inverse=True)[1]
    holdout = choose_holdout(task, encoding, matrix, np.random.default_rng(seed))
    is_tested = np.full(len(codes), len(codes) >= _LEAST_ROWS)
    if not task.are_classes:
        # A mistyped target would ruin the score, as it would have ruined the model.
        is_tested &= (
            without_strays(task.features, task.y[:, None], np.ones(len(codes)), task.hints)[0] > 0
        )
    parts = [part[is_tested[part]] for part in holdout.parts]
    holdout = holdout._replace(parts=[part for part in parts if len(part)])
    leaks = leaking_columns(encoding, matrix, codes, task.are_classes, holdout.parts)
    settings |= {
        "random_state": seed,
        "missing": task.hints.codes or None,
        "dayfirst": task.hints.dayfirst,
    }
    # In the order of their time, the model can see that neighbouring rows depend on each other.
    model = _fitted(task.take(holdout.order), types=dict(task.hints.kinds) or None, **settings)
    turns = []
    for part in holdout.parts:
        known = task.take(holdout.order[~np.isin(holdout.order, part)])
        rival = _fitted(known, **settings | _settled(task, encoding)) if _varies(known) else None
        turns.append(_tested(rival, known, task, part, confidence_level))
    ours, plain = (_joined([turn[at] for turn in turns]) for at in (0, 1))
    return Assessment(task, model, holdout, confidence_level, ours, plain, leaks)


def _varies(task: Task) -> bool:
    return len(np.unique(task.y)) > 1


def _settled(task: Task, encoding: Encoding) -> dict[str, Any]:
    """What all rows show of the columns, which some of the rows might not."""
    fields = encoding.schema.fields
    kinds = {n: f.kind for n, f in fields.items() if f.kind in ("category", "text") and not f.is_id}
    orders = {field.dayfirst for field in fields.values()} - {None}
    dayfirst = orders.pop() if len(orders) == 1 else task.hints.dayfirst
    return {"types": kinds | dict(task.hints.kinds), "dayfirst": dayfirst}


def _fitted(task: Task, **settings: Any) -> Any:
    estimator = (KernelClassifier if task.are_classes else KernelRegressor)(**settings)
    groups = task.groups if task.groups is not None and len(set(task.groups)) > 1 else None
    return estimator.fit(task.features, task.y, groups=groups)


def _tested(
    model: Any, known: Task, task: Task, rows: Indices, confidence_level: float
) -> tuple[PredictedAmounts, PredictedAmounts] | tuple[Chances, Chances]:
    """The predictions of a model that has seen the `known` rows, and those of a plain baseline.

    That is the same for every row: the mean, or the classes' shares. It also stands in for the
    model, if the known rows left nothing to learn.
    """
    later = task.take(rows)
    if not task.are_classes:
        sound = np.delete(known.y, far_out(known.y))
        ends = np.quantile(sound, [(1 - confidence_level) / 2, (1 + confidence_level) / 2])
        plain = PredictedAmounts(later.y, *(np.full(len(rows), at) for at in (sound.mean(), *ends)))
        found = model and model._forecast(model._points(later.features), confidence_level)
        return PredictedAmounts(later.y, *found) if found else plain, plain
    classes = np.unique(task.y)
    counts = np.bincount(np.searchsorted(classes, known.y), minlength=len(classes))
    shares: Floats = np.tile(counts / counts.sum(), (len(rows), 1))
    probabilities, codes = shares.copy(), np.searchsorted(classes, later.y)
    if model:
        probabilities[:, counts > 0] = model.predict_proba(later.features)
    return Chances(codes, probabilities), Chances(codes, shares)


def _joined(turns: list[Any]) -> Any:
    return type(turns[0])(*map(np.concatenate, zip(*turns, strict=True))) if turns else None
