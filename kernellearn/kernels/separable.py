"""Base class of kernels that are a product over the columns."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from kernellearn.errors import InputError
from kernellearn.kernels.radial import Scaled
from kernellearn.samples import Floats, Sample


def column_bandwidths(kernel: Scaled, width: int) -> list[float]:
    """The kernel's bandwidth for each of `width` columns."""
    lengths = np.array(kernel.bandwidth)
    if lengths.ndim and len(lengths) != width:
        raise InputError(
            f"bandwidth has {len(lengths)} entries but the points have {width} columns. Give one "
            "number, or one for each column."
        )
    return [float(length) for length in np.broadcast_to(lengths, width)]


@dataclass(frozen=True)
class Separable(Scaled):
    """The product over columns of factor(|x - y| / bandwidth)."""

    @abstractmethod
    def factor(self, t: Floats) -> Floats:
        """One column's value at differences `t` ≥ 0, measured in bandwidths. It is 1 at 0."""

    @abstractmethod
    def log_factor_density(self, omega: Floats) -> Floats:
        """The logarithm of `factor`'s spectral density."""

    def gram(self, x: Sample, y: Sample) -> Floats:
        values = np.ones((len(x), len(y)))
        lengths = column_bandwidths(self, x.width)
        with np.errstate(over="ignore", under="ignore"):
            for left, right, length in zip(x.numbers.T, y.numbers.T, lengths, strict=True):
                if length == 0:
                    values *= np.equal.outer(left, right)
                elif length < math.inf:
                    t = np.abs(np.subtract.outer(left, right)) / length
                    values *= self.factor(np.minimum(t, 1e300))
        return values

    def log_spectral_density(self, frequencies: Floats) -> Floats:
        lengths = np.array(column_bandwidths(self, frequencies.shape[1]))
        if not ((lengths > 0) & np.isfinite(lengths)).all():
            raise InputError(
                f"{self!r} has no spectral density. Use a bandwidth between 0 and infinity."
            )
        with np.errstate(divide="ignore", over="ignore"):
            omega = np.minimum(np.abs(frequencies) * lengths, 1e300)
            logs: Floats = (self.log_factor_density(omega) + np.log(lengths)).sum(axis=1)
        return logs
