"""How a linear functional of a radial kernel changes as the points move."""

from collections.abc import Callable

import numpy as np

from kernellearn.kernels.geometry import Geometry, RadialForm
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.tiling import share_out, unpack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

# Tiles of this side stay in the processor's cache.
_SIDE = 160
_PAIRS_PER_JOB = 1e6
# The step, in the logarithm of the distance, by which the profile is differentiated.
_STEP = 1e-7

_Shared = tuple[LinearFunctional, Floats, Geometry, Callable[[Floats], Floats]]


def position_gradient(
    functional: LinearFunctional, form: RadialForm, positions: Floats
) -> tuple[float, Floats]:
    """The functional's value if its points lie at `positions`, and its gradient in them.

    The positions are centred, and measured in bandwidths: of `form`, only the profile and the
    kind of metric count. The gradient in any parameters of a metric follows by the chain rule.
    """
    rows, tiles = functional.tiling.rows, functional.tiling.tiles(_SIDE)
    shared = (
        functional,
        positions[rows],
        Geometry(form.geometry.metric),
        form._replace(length=1).at,
    )
    runner = Runner(functional.runner.n_jobs, False)
    # A radial kernel is 1 on the diagonal.
    value, gradient = float(functional.diagonal.sum()), np.zeros_like(positions)
    for part, pushes in runner.map(_on_tiles, shared, share_out(tiles, _PAIRS_PER_JOB), "pairs"):
        value += part
        gradient[rows] += pushes
    return value, gradient


def _on_tiles(shared: _Shared, tiles: Indices) -> tuple[float, Floats]:
    functional, positions, geometry, profile = shared
    value, gradient = 0.0, np.zeros_like(positions)
    for tile in unpack(tiles):
        left, right = positions[tile.left], positions[tile.right]
        separations = geometry.separations(Sample(left), Sample(right))
        distances = np.sqrt(separations) if geometry.power == 2 else separations
        coefficients, gram = functional.on_tile(tile), profile(distances)
        value += float(np.vdot(coefficients, gram))
        # This is r·φ'(r) for each pair, which the division turns into φ'(r) / r, or into φ'(r).
        pull = coefficients * (profile(distances * (1 + _STEP)) - gram) / _STEP
        np.divide(pull, separations, out=pull, where=separations > 0)
        if geometry.power == 2:
            gradient[tile.left] += pull.sum(axis=1)[:, None] * left - pull @ right
            gradient[tile.right] += pull.sum(axis=0)[:, None] * right - pull.T @ left
            continue
        for column in range(positions.shape[1]):
            signed = pull * np.sign(left[:, column, None] - right[:, column])
            gradient[tile.left, column] += signed.sum(axis=1)
            gradient[tile.right, column] -= signed.sum(axis=0)
    return value, gradient
