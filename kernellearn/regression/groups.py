"""What a ridge regression predicts for each group of rows when the whole group is left out."""

import numpy as np

from kernellearn.regression.local import LocalFit, local_fit
from kernellearn.regression.ridge import ExactFit, LeftOut
from kernellearn.regression.training import Training
from kernellearn.regression.variance import precision_root, variance_of
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices

_ROWS_AT_ONCE = 4096


def groups_left_out(
    fit: ExactFit | LocalFit, training: Training, rows: Indices, runner: Runner
) -> LeftOut:
    """For some `rows` of the folds, what the fit would say of each without its whole group."""
    if isinstance(fit, LocalFit):
        return _refitted(fit, training, rows, runner)
    everyone = _exactly(fit, training.outputs - training.mean, training.units)
    return LeftOut(*(part[rows] for part in everyone))


def _exactly(fit: ExactFit, outputs: Floats, groups: Indices) -> LeftOut:
    errors, variances = errors_by_group(precision_root(fit), fit.coefficients, groups)
    return LeftOut(outputs - errors, (variances - fit.ridge / fit.weights).clip(0) + fit.ridge)


def errors_by_group(root: Floats, coefficients: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """With P = RᵀR the covariance's inverse, a group G has the errors (P_GG)⁻¹ (PY)_G.

    Their variances come second.
    """
    errors, variances = np.empty(coefficients.shape), np.empty(len(groups))
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    # Groups of one size are solved together.
    for size in np.unique(sizes[sizes > 0]):
        rows = order[sizes[groups[order]] == size].reshape(-1, size)
        columns = root.T[rows]
        covariances = np.linalg.pinv(columns @ columns.mT, rtol=1e-14, hermitian=True)
        errors[rows] = covariances @ coefficients[rows]
        variances[rows] = covariances.diagonal(axis1=1, axis2=2)
    return errors, variances


def _refitted(fit: LocalFit, training: Training, rows: Indices, runner: Runner) -> LeftOut:
    """A fit at scale has no such inverse. So it is made twice more, each without some groups."""
    groups, outputs, layout = training.units, training.outputs - training.mean, fit.layout
    predictions, variances = np.empty((len(rows), outputs.shape[1])), np.empty(len(rows))
    for start in 0, 1:
        half = np.flatnonzero(np.isin(groups, np.unique(groups[rows])[start::2]))
        if (own := np.isin(rows, half)).any():
            kept, points = np.delete(np.arange(len(outputs)), half), training.points[rows[own]]
            problem = training.points[kept], outputs[kept], training.weights[kept], layout.ridge
            landmarks = training.take(kept).priority[: len(layout.basis.landmarks)]
            rest, _ = local_fit(layout.basis.kernel, *problem, landmarks, landmarks[:1], runner)
            batches = np.array_split(np.arange(len(points)), 1 + len(points) // _ROWS_AT_ONCE)
            variance = variance_of(rest)
            predictions[own] = np.concatenate([rest(points[batch]) for batch in batches])
            variances[own] = np.concatenate([variance(points[batch]) for batch in batches])
    return LeftOut(predictions, variances)
