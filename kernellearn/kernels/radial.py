"""Base classes of kernels that have a bandwidth."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry, Metric, RadialForm
from kernellearn.samples import Floats, Sample


@dataclass(frozen=True)
class Scaled(Kernel):
    """A kernel with a `bandwidth`, which is 1 between a point and itself.

    Attributes:
        bandwidth: A length, or one for each column. 0 and infinity mean the limits: 1 only
            between equal points, and 1 everywhere.
    """

    bandwidth: float | Sequence[float] = 1.0

    def __post_init__(self) -> None:
        def length(value: object) -> float:
            if type(value) is float and value >= 0:  # spares long vectors the slow checks
                return value
            return arguments.non_negative("bandwidth", value, allow_infinity=True)

        given = (
            self.bandwidth.tolist() if isinstance(self.bandwidth, np.ndarray) else self.bandwidth
        )
        if isinstance(given, str) or not isinstance(given, Iterable):
            self._set(bandwidth=length(given))
        elif lengths := tuple(map(length, given)):
            self._set(bandwidth=lengths)
        else:
            raise InputError("bandwidth is empty. Give one number, or one for each column.")

    def with_bandwidth(self, bandwidth: float) -> Kernel:
        if not isinstance(self.bandwidth, Sequence):
            return replace(self, bandwidth=bandwidth)
        # A column that is ignored, or must match exactly, stays so at every factor.
        return replace(
            self, bandwidth=[h if h in (0, math.inf) else h * bandwidth for h in self.bandwidth]
        )

    def diagonal(self, x: Sample) -> Floats:
        self.gram(x[:1], x[:1])  # refuses points that this kernel cannot take
        return np.ones(len(x))


@dataclass(frozen=True)
class Radial(Scaled):
    """profile(distance / bandwidth). A subclass defines `profile`, which must be 1 at 0.

    Attributes:
        metric: "euclidean" or "manhattan".
        gaussian_mixture: Set it if the profile is a mixture of Gaussians' profiles, that is, if
            the kernel is positive definite in every dimension. `Bandwidths` can then certify its
            answer.
    """

    metric: ClassVar[Metric] = "euclidean"
    gaussian_mixture: ClassVar[bool] = False

    @abstractmethod
    def profile(self, r: Floats) -> Floats:
        """The kernel's value at distances `r`, measured in bandwidths."""

    def radial_form(self) -> RadialForm | None:
        if not isinstance(self.bandwidth, Sequence):
            return self._form(Geometry(type(self).metric), self.bandwidth)
        lengths = np.array(self.bandwidth)
        # Units of at least 1 cannot make a separation overflow.
        shortest = float(lengths.min())
        if np.isin(lengths, (0, math.inf)).all():
            units, shortest = np.where(lengths == 0, 1, np.inf), 0.0
        elif shortest > 0:
            with np.errstate(over="ignore"):
                units = lengths / shortest
        else:
            return None
        return self._form(Geometry(type(self).metric, tuple(units.tolist())), shortest)

    def _form(self, geometry: Geometry, length: float) -> RadialForm:
        return RadialForm(geometry, length, self.profile, self.gaussian_mixture)

    def gram(self, x: Sample, y: Sample) -> Floats:
        if (form := self.radial_form()) is not None:
            return form.at(form.geometry.distances(x, y))
        # Some columns must match exactly, and the others are measured as usual.
        exact = np.array(self.bandwidth) == 0
        matching = replace(self, bandwidth=np.where(exact, 0, np.inf).tolist())
        measured = replace(self, bandwidth=np.where(exact, np.inf, self.bandwidth).tolist())
        return matching.gram(x, y) * measured.gram(x, y)
