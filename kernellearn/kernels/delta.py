"""The kernel of equality, for labels and other discrete points."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from kernellearn.arrays import is_sequence
from kernellearn.errors import InputError
from kernellearn.kernels import span
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.support import Scope, Support
from kernellearn.samples import Floats, Indices, Sample


@dataclass(frozen=True)
class Delta(Kernel):
    """1 where two points are equal, else 0. Points are labels, or rows of numbers and labels."""

    def gram(self, x: Sample, y: Sample) -> Floats:
        seen: dict[Hashable, int] = {}
        return np.equal.outer(point_codes(x, seen), point_codes(y, seen)).astype(np.float64)

    def diagonal(self, x: Sample) -> Floats:
        return np.ones(len(x))

    def spectral_support(self, scope: Scope) -> Support:
        reason = "Delta() is strictly positive definite on a discrete space, such as labels."
        return Support.everywhere(scope, reason, space="discrete")

    def function_basis(self, points: Sample) -> Floats:
        return span.of_classes(point_codes(points, {}))


def point_codes(points: Sample, seen: dict[Hashable, int]) -> Indices:
    """A number for each point, shared by equal points. New points are added to `seen`."""
    keys = (tuple(point) if is_sequence(point) else point for point in points.objects)
    try:
        return np.array([seen.setdefault(key, len(seen)) for key in keys], np.intp)
    except TypeError as error:
        raise InputError(
            f"These points cannot be matched with each other ({error}). Make each a string, a "
            "number or a frozenset."
        ) from None
