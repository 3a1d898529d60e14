"""The subtest that finds a difference along a direction that is no column, such as two modes.

Almost every projection of many columns is nearly normal. One along which the samples differ in
shape is not, because the pooled rows are a mixture of the two. Projection pursuit finds such
directions without the labels, and they are then tested like columns.
"""

import math
from dataclasses import replace

import numpy as np

from kernellearn.inference.default.ranks import cuts_at
from kernellearn.inference.default.search import Search, chi_square_evidence
from kernellearn.inference.default.view import PooledView
from kernellearn.pairs.boxes import Singles
from kernellearn.pairs.cells import Grid
from kernellearn.pairs.nystroem import whitening
from kernellearn.samples import Floats

_MOST_AXES, _MOST_COLUMNS, _ROWS_PER_AXIS = 32, 128, 20
_STARTS, _STEPS, _KEPT = 32, 12, 3
_FREQUENCY = 2.0
_CUTS = cuts_at(0.03, 0.12, 0.25, 0.4, 0.6, 0.75, 0.88, 0.97)


def directions(view: PooledView) -> list[Search]:
    """A search of the few least normal directions."""
    scaling = view.scaling
    axes = min(_MOST_AXES, view.width, len(scaling.reference) // _ROWS_PER_AXIS)
    if axes < 2:
        return []
    columns = np.sort(view.rng.permutation(view.width)[:_MOST_COLUMNS])
    if axes < view.width:
        among = f"{len(columns)} random columns" if len(columns) < view.width else "the columns"
        view.notes.append(f"Directions were sought along the {axes} main axes of {among}.")
    basis = scaling.formula(
        columns, np.column_stack([np.arange(len(columns)), -np.ones_like(columns)])
    )

    some = view.rng.permutation(scaling.reference)[: max(2000, 200 * axes)]
    centred = view.terms(basis, some)
    centred -= centred.mean(axis=0)
    to_white = whitening(centred, 1e-6)[:, :axes]
    if to_white.shape[1] < 2:
        return []
    # Starts are drawn among the columns, since the signs of eigenvectors are arbitrary.
    starts = view.rng.normal(size=(min(_STARTS, 2 * axes + 4), len(columns)))
    starts = starts @ to_white / np.linalg.norm(to_white, axis=0)
    factors = to_white @ _pursue((centred @ to_white).astype(np.float32), starts).T

    projections = view.derive(lambda rows: view.terms(basis, rows) @ factors)
    grid = Grid(projections.levels(_CUTS), len(_CUTS) + 1)
    evidence = chi_square_evidence(view.tally.scan(grid, np.arange(len(projections))[:, None])[0])
    formulas = [replace(basis, factors=own) for own in factors.T]
    named = [columns[formula.main_columns()].tolist() for formula in formulas]
    return [Search.of(1, "direction", named, evidence, formulas=formulas)]


def _pursue(white: Singles, starts: Floats) -> Singles:
    """Distinct directions along which the `white` rows are least normal, as rows.

    The index is the distance of a projection's characteristic function from the normal one, at one
    frequency. The step is that of FastICA (Hyvärinen, "Fast and Robust Fixed-Point Algorithms for
    Independent FusedComponent Analysis"). Each start keeps the best direction that it has passed.
    """
    directions, columns = starts.astype(np.float32), np.ascontiguousarray(white.T)
    best, indices = directions.copy(), np.zeros(len(directions), np.float32)
    for _ in range(_STEPS):
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-20)
        angles = (_FREQUENCY * directions) @ columns
        cosines, sines = np.cos(angles), np.sin(angles)
        real, imaginary = cosines.mean(axis=1), sines.mean(axis=1)
        excess = real - math.exp(-(_FREQUENCY**2) / 2)
        index = excess**2 + imaginary**2
        better = index > indices
        best[better], indices[better] = directions[better], index[better]
        slopes = imaginary[:, None] * cosines - excess[:, None] * sines
        curvatures = -_FREQUENCY * (excess * real + imaginary**2)
        directions = slopes @ white / len(white) - curvatures[:, None] * directions

    chosen: list[int] = []
    for at in np.argsort(-indices, kind="stable").tolist():
        if len(chosen) < _KEPT and (np.abs(best[chosen] @ best[at]) < 0.8).all():
            chosen.append(at)
    return best[chosen]
