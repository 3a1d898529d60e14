"""The law of a regression's errors, learned from those on the rows that were held out."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from kernellearn.learning.boosting import boost
from kernellearn.regression.errors import Cases, Errors, Shape, Size
from kernellearn.regression.training import Training, dealt
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats

_DEPTH, _FOLDS, _BLUR = 6, 4, 0.3
# To the trees, no error is more than this many times the mean one.
_WILDEST = 8
# Few errors are smaller than later ones, as all was chosen on them. A size that rests on n
# independent rows is enlarged by this number over n.
_LACKING_ROWS = 5
_POWERS = np.linspace(0, 1.3, 14)


@serial_blas()
def learn_errors(
    cases: Cases,
    errors: Floats,
    rows: Training,
    with_trees: bool,
    rng: np.random.Generator,
    runner: Runner,
) -> Errors:
    """From the `errors` of some `cases`, which have the weights and groups of the `rows`."""
    cases = cases._replace(means=_blurred(cases.means, errors, rng))
    size = Size.of(cases, errors, rows.weights)
    scaled = errors / size(cases)
    if with_trees and (mean := np.abs(scaled).mean()):
        ratios = np.abs(scaled).clip(max=_WILDEST * mean)
        training = Training.of(cases.as_table(), ratios[:, None] / ratios.mean(), rows.weights)
        folds = dealt(rows.units, None, _FOLDS)
        rules, shares = boost(_DEPTH, training, folds, math.inf, rng, runner)
        # The shape, too, must be that of errors which the trees have not seen.
        order, factors = np.concatenate(folds), Size.factors(shares[:, 0])
        power = _best_power(np.log(factors), ratios[order], rows.weights[order])
        scaled[order] /= factors**power
        size = size._replace(rules=rules, power=power)
    kinds = [np.ones(len(errors)), *cases.rare.T]
    worths = [max(kind.sum(), 1) / rows.overcount(kind * scaled) for kind in kinds]
    size = size.widened(*np.split(1 + _LACKING_ROWS / np.array(worths), [1]))
    unit = float(np.average(errors**2 / cases.variances, weights=rows.weights))
    return Errors(size, Shape.of(cases.means, scaled, rows.weights), unit)


def _blurred(means: Floats, errors: Floats, rng: np.random.Generator) -> Floats:
    """The means, with noise in proportion to the errors at similar means.

    Among rows that are alike, the one with the highest target gets the lowest prediction when it
    is left out. So the fine detail of these means gives their errors away, and must be hidden.
    """
    noise, sizes = _BLUR * rng.normal(size=(2, len(means))), np.abs(errors)
    # Which means count as similar must not rest on that detail either.
    order = np.argsort(means + sizes.mean() * noise[0])
    sizes[order] = uniform_filter1d(sizes[order], max(len(means) // 10, 20))
    return np.asarray(means + sizes * noise[1])


def _best_power(logs: Floats, sizes: Floats, weights: Floats) -> float:
    """The power of some factors, given by their `logs`, under which the `sizes` are likeliest.

    Trees that stop early fall short where the errors are largest, and a power above 1 makes up.
    """
    exponents = _POWERS[:, None] * logs
    losses = np.log(sizes * np.exp(-exponents) @ weights) + exponents @ weights / weights.sum()
    return float(_POWERS[losses.argmin()])
