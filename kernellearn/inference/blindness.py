"""Refuses a kernel that can have no power on some points, whatever their labels."""

import numpy as np

from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.families.single import as_family
from kernellearn.inference.driver import Evaluation
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.span import is_dissimilarity
from kernellearn.pairs.subsample import nearly_constant, subsample_rows
from kernellearn.samples import Floats, Sample

_POINTS = 48
# Below the first share of k(x, x), a kernel's value counts as 0. Within the second, two splits tie.
_NEGLIGIBLE, _TIED = 1e-9, 1e-12


def refuse_if_blind(
    family: Family | Kernel, chosen: Kernel, points: Sample, found: Evaluation
) -> None:
    """Refuse a test that could not have found a difference, whose large p-value means nothing.

    Args:
        family: What the test chose from.
        chosen: The kernel that it chose.
        points: The pooled points.
        found: The statistic in each resample.
    """
    cause = _cause(as_family(family), chosen, points, found.values)
    is_blurred = np.ravel(found.rounding)[0] > 0.02 * found.values.std()
    if not cause and is_blurred and nearly_constant(chosen, points, 1e-6):
        cause = (
            "is nearly the same for all these points, so that rounding ties many splits. Centre "
            "and scale the columns, or use a narrower kernel."
        )
    if cause:
        raise InputError(f"The test has no power, because {chosen!r} {cause}")


def _cause(family: Family, chosen: Kernel, points: Sample, values: Floats) -> str | None:
    size = abs(chosen.diag(points[:1])[0])
    ties = np.isclose(values, values[0], rtol=_TIED, atol=_TIED * size)
    form = chosen.radial_form()
    if ties.mean() < 0.25 and form is not None and form.gaussian_mixture:
        return None
    some = points[subsample_rows(points, size=_POINTS)]
    if is_dissimilarity(chosen(some)):
        return (
            "is a distance and not a kernel: it is smaller between a point and itself than between "
            "different points. Use ExpDistance or, for a matrix D of distances, "
            "Precomputed(np.exp(-D / bandwidth))."
        )
    if ties.mean() < 0.25:
        return None
    # Where the samples are alike, a family may well choose its narrowest kernel. That is no fault
    # as long as it holds others.
    grams = [kernel(some) for kernel in family.representatives(some, 8)]
    if all(map(_is_diagonal, grams)):
        return (
            "is 0 between nearly all different points, so that the splits tie. Scale the columns, "
            "use a wider bandwidth, or let Bandwidths(...) choose one."
        )
    points_vary = some.is_numeric and np.ptp(some.numbers, axis=0).any()
    if ties.all() and points_vary and not np.ptp(grams, axis=(1, 2)).any():
        return (
            "is the same for all these points, so that the splits tie. Use a narrower bandwidth, "
            "or check which columns it looks at."
        )
    return None


def _is_diagonal(gram: Floats) -> bool:
    between = np.abs(gram[np.triu_indices(len(gram), 1)])
    return bool(np.mean(between < _NEGLIGIBLE * np.abs(gram).max()) > 0.95)
