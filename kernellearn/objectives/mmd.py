"""The MMD² between two classes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kernellearn.families.base import Family
from kernellearn.objectives.base import Objective
from kernellearn.objectives.target import Target
from kernellearn.pairs.functional import LinearFunctional, quadratic_form
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample


@dataclass(frozen=True)
class MMD(Objective):
    """The biased MMD² between two classes, as in `generalized_mmd`.

    It is linear in the kernel, so every family that certifies `generalized_mmd` certifies it, and
    no Gram matrix is held. It favours narrow and large kernels, and is a poor guide to prediction.
    """

    concave: ClassVar[bool] = True

    def check(self, family: Family, target: Target) -> None:
        target.require_classes(self, most=2)

    def value(self, gram: Floats, target: Target) -> float:
        witness = self._witness(target)
        return float(witness @ gram @ witness)

    def slope(self, gram: Floats, target: Target) -> Floats:
        witness = self._witness(target)
        return np.outer(witness, witness)

    def as_functional(self, points: Sample, target: Target, runner: Runner) -> LinearFunctional:
        return quadratic_form(points, self._witness(target), runner)

    def _witness(self, target: Target) -> Floats:
        """Each row's share of its class, with the class's sign."""
        codes = target.require_classes(self, most=2)
        return np.asarray(
            (2 * codes - 1) * target.weights / np.bincount(codes, target.weights)[codes]
        )
