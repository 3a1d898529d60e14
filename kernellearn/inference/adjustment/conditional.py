"""The statistic of independence at equal values of covariates."""

from dataclasses import replace

import numpy as np

from kernellearn.inference.adjustment.adjust import Adjusted
from kernellearn.inference.hsic.features import Features
from kernellearn.inference.hsic.statistic import HSIC
from kernellearn.inference.linear_model import LinearModel
from kernellearn.samples import Floats

_SHARE, _MOST_LEVELS, _MOST_LINES = 0.2, 3, 12
# The terms were chosen for levels and spreads, and miss a little of the other features. Without
# this margin, rough confounders raise false alarms in 8 to 9% of runs at a level of 5%.
_MARGIN = 0.94


def conditional_hsic(x: Features, y: Features, adjusted: Adjusted, width: int) -> HSIC:
    """The HSIC of what the terms in so many covariates leave of two variables' features."""
    assert adjusted.terms is not None
    units, cells = adjusted.study.units, adjusted.study.strata[adjusted.study.units]
    model = LinearModel.of(cells, adjusted.terms)
    x, y = _with_modified(x, model, adjusted.terms[:, :width]), y.without(model)
    # Residuals of one regression lie in one subspace, and so correlate more by chance than they do
    # in any other order.
    damping = _MARGIN * model.share_left(units) ** 0.5
    # The modified features see a changing sign better than each cell's own sums would.
    return HSIC(x, y, np.zeros_like(cells), damping=damping)


def _with_modified(features: Features, model: LinearModel, lines: Floats) -> Features:
    """What the `model` leaves of the `features`, and of the main ones times the covariates.

    Those show a dependence that the covariates modify, as when its sign changes with age.
    `lines` is an orthonormal basis of the covariates. One variable gets such products, since those
    of both would share their factors in the observed order alone.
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
