"""Radial kernels whose spectral density is known, and is radial too."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.kernels.radial import Radial, Scaled
from kernellearn.samples import Floats

# Frequencies are held within these logarithms, so that they and their squares stay in float64.
LOG_FREQUENCIES = (-690.0, 345.0)


class Asymptote(NamedTuple):
    """exp(log_constant) · t^exponent, times log(1/t) if `logarithmic`."""

    log_constant: float
    exponent: float = 0.0
    logarithmic: bool = False


class Spectrum(NamedTuple):
    """A spectral density at bandwidth 1, as exp(-t^decay / decay) · slow(t), with t = ‖ω‖.

    The factors are kept apart because far in the tail the first would round the second away.

    Attributes:
        decay: 2 for a Gaussian tail, 1 for an exponential one, 0 for no such factor.
        log_slow: log slow(t), as a function of log t.
        at_zero: How slow(t) behaves as t → 0.
        at_infinity: How it behaves as t → ∞.
    """

    decay: int
    log_slow: Callable[[Floats], Floats]
    at_zero: Asymptote
    at_infinity: Asymptote

    def log_fast(self, log_t: Floats) -> Floats:
        """The logarithm of the first factor."""
        return -np.exp(self.decay * log_t) / self.decay if self.decay else np.zeros_like(log_t)


@dataclass(frozen=True)
class Isotropic(Radial):
    """A Euclidean kernel that is positive definite in every dimension, with a known `spectrum`."""

    gaussian_mixture: ClassVar[bool] = True

    @abstractmethod
    def spectrum(self, dim: int) -> Spectrum:
        """The spectral density in `dim` dimensions, at bandwidth 1."""

    def log_spectral_density(self, frequencies: Floats) -> Floats:
        lengths = spectral_lengths(self, frequencies.shape[1])
        spectrum = self.spectrum(len(lengths))
        with np.errstate(over="ignore", divide="ignore"):
            t = np.hypot.reduce(np.abs(frequencies * lengths), axis=1)
            log_t = np.clip(np.log(t), *LOG_FREQUENCIES)
        values = spectrum.log_fast(log_t) + spectrum.log_slow(log_t)
        if spectrum.at_zero.exponent < 0 or spectrum.at_zero.logarithmic:
            values[t == 0] = math.inf
        return np.asarray(values + np.log(lengths).sum())


def spectral_lengths(kernel: Scaled, dim: int) -> Floats:
    """The bandwidth of each of `dim` columns. Refuses the limits, which have no density."""
    lengths = np.asarray(kernel.bandwidth, np.float64)
    if lengths.ndim and len(lengths) != dim:
        raise InputError(
            f"bandwidth has {len(lengths)} entries but the frequencies have {dim} columns. Give "
            "one row for each frequency; a 1-D array counts as frequencies on the line."
        )
    if not ((lengths > 0) & (lengths < math.inf)).all():
        raise InputError(
            f"{kernel!r} has no spectral density: at bandwidth 0 it is not continuous, and at "
            "infinity its spectrum is a point mass. Use a finite bandwidth above 0."
        )
    return np.broadcast_to(lengths, dim)
