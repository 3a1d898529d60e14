"""The signed difference of two samples' means under their design, with its interval."""

from collections import defaultdict

import numpy as np

from kernellearn.inference.linear_model import LinearModel, means_by
from kernellearn.resampling.design import Design
from kernellearn.samples import Floats

LEVEL = 0.95


def mean_differences(values: Floats, design: Design, terms: Floats | None = None) -> Floats:
    """For each column: y's mean less x's, and the ends of its interval. NaN where there is none.

    This is least squares on the units' means, with a level for each stratum and a slope for each
    of the `terms`. A column's blanks are passed over.
    """
    found, alike = np.full((values.shape[1], 3), np.nan), defaultdict(list)
    for at, column in enumerate(values.T):
        if not np.isinf(column).any():
            alike[np.packbits(np.isnan(column)).tobytes()].append(at)
    for columns in alike.values():
        if len(rows := np.flatnonzero(~np.isnan(values[:, columns[0]]))):
            present, units = np.unique(design.units[rows], return_inverse=True)
            own = None if terms is None else means_by(units, terms[rows])
            model, cells = LinearModel.of(design.strata[present], own), values[rows][:, columns]
            # Squares of the numbers themselves might overflow.
            scale = 2.0 ** np.frexp(np.abs(cells).max(axis=0))[1].clip(-1000, 1000)
            are_shares = ((cells == 0) | (cells == 1)).all(axis=0) & (np.ptp(cells, axis=0) > 0)
            scale[are_shares] = 1
            means = means_by(units, (cells - cells[0]) / scale)
            with np.errstate(over="ignore"):
                found[columns] = (
                    _fit(means, ~design.in_x[present], model, are_shares) * scale[:, None]
                )
    return np.where(np.isfinite(found), found, np.nan)


def _fit(means: Floats, in_y: np.ndarray, model: LinearModel, are_shares: np.ndarray) -> Floats:
    """The interval allows for unequal variances. It is Welch's for plain rows, and the paired t's.

    Each squared residual is raised by its leverage, as in MacKinnon and White ("Some
    Heteroskedasticity-Consistent Covariance Matrix Estimators with Improved Finite Sample
    Properties").
    """
    from scipy.special import stdtrit

    contrast = model.residuals(in_y.astype(float))
    if (information := contrast @ contrast) < 1e-6:
        return np.full((means.shape[1], 3), np.nan)
    weights, left = contrast / information, model.residuals(means)
    effects, free = weights @ left, 1 - model.leverages - contrast * weights
    if model.freedom < 2 or min(in_y.sum(), (~in_y).sum()) < 2:
        return np.column_stack([effects, effects * np.nan, effects * np.nan])
    squares = (left - np.outer(contrast, effects)) ** 2 / np.maximum(free, 1e-9)[:, None]
    # The terms were chosen for their fit to these very rows, so their leverage counts twice.
    squares /= np.maximum(1 - (model.axes**2).sum(axis=1, keepdims=True), 0.1)
    variances, freedoms = [], []
    for side in (in_y, ~in_y):
        shares = weights[side] ** 2
        variance = shares @ squares[side]
        # No case among 100 does not prove that there are none. This term is Agresti and Caffo's.
        unseen = shares.sum() * np.maximum(shares.sum() - 6 * variance, 0)
        variances.append(variance + are_shares * unseen)
        freedoms.append(max(shares.sum() ** 2 / (shares @ shares) - 1, 1))
    total = np.sum(variances, axis=0)
    freedom = 1 / ((1 / np.array(freedoms)) @ (np.array(variances) / (total + 1e-300)) ** 2 + 1e-9)
    reach = stdtrit(np.minimum(freedom, model.freedom - 1), (1 + LEVEL) / 2) * np.sqrt(total)
    return np.column_stack([effects, effects - reach, effects + reach])
