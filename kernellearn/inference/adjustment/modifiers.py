"""Features for a dependence that the covariates modify, as when its sign changes with age."""

from dataclasses import replace

import numpy as np

from kernellearn.inference.hsic.features import Features
from kernellearn.inference.linear_model import LinearModel
from kernellearn.samples import Floats

_SHARE, _MOST_LEVELS, _MOST_LINES = 0.2, 3, 12


def adjusted_features(features: Features, model: LinearModel, lines: Floats) -> Features:
    """What the `model` leaves of a variable's `features`, and of its levels times the covariates.

    `lines` is an orthonormal basis of the covariates. Only one variable may get such products. Those
    of both would share their factors in the observed order alone, and so raise false alarms.
    """
    left, main = features.without(model), int(features.shares.argmax())
    levels = np.argsort(-left.weights[main], kind="stable")[:_MOST_LEVELS]
    levels = levels[left.weights[main, levels] >= 0.1 * left.weights[main].max()]
    # A bounded modifier keeps the few rows in a covariate's tail from deciding.
    modifiers = np.tanh(2 * np.sqrt(len(lines)) * lines[:, :_MOST_LINES])
    products = (left.values[:, levels, None] * modifiers[:, None]).reshape(len(modifiers), -1)
    if not (count := products.shape[1]):
        return left
    modified = Features(
        products, np.ones((1, count)), np.array([_SHARE * left.shares.sum()]),
        [left.kernels[main]], np.full(count, _SHARE / count),
        np.repeat(left.columns[levels], modifiers.shape[1]), left.lost,
    )  # fmt: skip
    return replace(Features.joined([left, modified.without(model)]), notes=left.notes)
