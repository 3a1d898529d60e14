"""Base classes of kernels that have a bandwidth."""

import copy
import math
import warnings
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels import span
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.geometry import Geometry, Metric, RadialForm
from kernellearn.kernels.support import ColumnHint, Scope, Support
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
            if type(value) is float and value >= 0:  # This spares long vectors the slow checks.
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
        self.gram(x[:1], x[:1])  # This refuses points that the kernel cannot take.
        return np.ones(len(x))

    def column_bandwidths(self, width: int, of: str = "points") -> Floats:
        """The bandwidth of each of `width` columns."""
        if isinstance(self.bandwidth, Sequence) and len(self.bandwidth) != width:
            raise InputError(
                f"bandwidth has {len(self.bandwidth)} entries but the {of} have {width} columns. "
                "Give one number, or one for each column; a 1-D array counts as one column."
            )
        return np.broadcast_to(self.bandwidth, width)

    def spectral_bandwidths(self, width: int) -> Floats:
        """`column_bandwidths`, unless one is 0 or infinite: those have no spectral density."""
        lengths = self.column_bandwidths(width, of="frequencies")
        if np.isin(lengths, (0, math.inf)).any():
            raise InputError(
                f"{self!r} has no spectral density: at bandwidth 0 it is not continuous, and at "
                "infinity its spectrum is a point mass. Use a finite bandwidth above 0."
            )
        return lengths

    def column_hints(self) -> list[ColumnHint]:
        return [len(self.bandwidth)] if isinstance(self.bandwidth, Sequence) else []

    def spectral_support(self, scope: Scope) -> Support:
        lengths = self.column_bandwidths(len(scope.columns))
        seen = replace(scope, columns=tuple(np.extract(lengths < math.inf, scope.columns).tolist()))
        if not seen.columns:
            reason = f"{self!r} is constant."
            return Support.bounded(seen, reason, sees_mass=reason, finite_rank=True)
        if lengths.all():
            return self._support_between_limits(seen)
        return Support.bounded(
            seen,
            f"{self!r} is 0 between points that differ at all in a column of bandwidth 0, so it "
            "confuses all continuous distributions. For discrete columns, use Delta.",
        )

    @property
    def _has_full_support(self) -> bool:
        """Whether the spectrum is known to be supported on the whole space."""
        return False

    @property
    def _has_full_rank(self) -> bool:
        """Whether the Gram matrix has full rank on any points that the kernel tells apart."""
        return self._has_full_support

    def _support_between_limits(self, scope: Scope) -> Support:
        """`spectral_support` on the columns whose bandwidth is neither 0 nor infinite."""
        if not self._has_full_support:
            return super().spectral_support(scope)
        return Support.everywhere(
            scope,
            f"The support of the spectrum of {self!r} is the whole space, so it is strictly "
            "positive definite.",
        )

    def function_basis(self, points: Sample) -> Floats:
        if not self._has_full_rank:
            return super().function_basis(points)
        # At bandwidth 0 the kernel is 1 between the points that it cannot tell apart, and else 0.
        limits = np.where(np.isinf(self.bandwidth), np.inf, 0).tolist()
        return span.of_classes(replace(self, bandwidth=limits).gram(points, points).argmax(axis=1))


@dataclass(frozen=True)
class Radial(Scaled):
    """profile(distance / bandwidth). A subclass defines `profile`, which must be 1 at 0.

    Attributes:
        metric: "euclidean" or "manhattan".
        gaussian_mixture: Set it if the profile is a mixture of Gaussians' profiles, that is, if
            the kernel is positive definite in every dimension. `Bandwidths` can then certify its
            answer. The claim is checked numerically, and set aside with a warning if it fails.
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
        # Each unit is made at least 1, so that dividing by it cannot make a distance overflow.
        shortest = float(lengths.min())
        if ((lengths == 0) | (lengths == math.inf)).all():
            units, shortest = np.where(lengths == 0, 1, np.inf), 0.0
        elif shortest > 0:
            with np.errstate(over="ignore"):
                units = lengths / shortest
        else:
            return None
        return self._form(Geometry(type(self).metric, tuple(units.tolist())), shortest)

    def _form(self, geometry: Geometry, length: float) -> RadialForm:
        return RadialForm(geometry, length, self.profile, self._is_mixture)

    @property
    def _is_mixture(self) -> bool:
        """`gaussian_mixture`, unless a caller's subclass claims it and the profile refutes it."""
        if not self.gaussian_mixture or not self._is_callers:
            return self.gaussian_mixture
        shape = copy.copy(self)
        shape._set(bandwidth=1.0)  # All bandwidths then share one check.
        try:
            return _claim_stands(shape)
        except TypeError:  # The kernel cannot be hashed, so its check cannot be remembered.
            return _claim_stands.__wrapped__(shape)

    @property
    def _is_callers(self) -> bool:
        return not type(self).__module__.startswith("kernellearn.")

    def gram(self, x: Sample, y: Sample) -> Floats:
        if (form := self.radial_form()) is not None:
            return form.at(form.geometry.distances(x, y))
        # Some columns must match exactly, and the others are measured as usual.
        exact = np.array(self.bandwidth) == 0
        matching = replace(self, bandwidth=np.where(exact, 0, np.inf).tolist())
        measured = replace(self, bandwidth=np.where(exact, np.inf, self.bandwidth).tolist())
        return matching.gram(x, y) * measured.gram(x, y)

    @property
    def _has_full_support(self) -> bool:
        # A mixture of Gaussians has full support, unless all of them are infinitely wide.
        form = self.radial_form()
        if form is None or form.geometry.metric != "euclidean" or form.geometry.views:
            return False
        return form.gaussian_mixture and bool(form.at(np.array([math.inf]))[0] < 1)

    @property
    def _has_full_rank(self) -> bool:
        return self._is_mixture

    def _support_between_limits(self, scope: Scope) -> Support:
        if not (self.gaussian_mixture and self._is_callers):
            return super()._support_between_limits(scope)
        claim = f"{self!r} is declared to be a mixture of Gaussians"
        if not self._is_mixture:
            return Support.unknown(scope, f"{claim}, but a numerical check shows that it is not.")
        if not self._has_full_support:
            return super()._support_between_limits(scope)
        return Support.everywhere(
            scope,
            f"{claim}, which a numerical check bears out but cannot prove. The spectrum of such "
            "a mixture has full support, so it is strictly positive definite.",
        )


@lru_cache(maxsize=256)
def _claim_stands(kernel: Radial) -> bool:
    """Whether the profile passes for positive definite in every dimension. Warns if it does not.

    By Schoenberg's theorem it is so exactly when it is a completely monotone function g of the
    squared Euclidean distance, or of the Manhattan distance. By Bernstein's and Widder's, that is
    when g falls and every matrix g(sᵢ + sⱼ) is positive semidefinite.
    """
    power = Geometry(type(kernel).metric).power
    steps = np.append(0, np.geomspace(1e-10, 1e10, 200))
    with np.errstate(all="ignore"):
        values = kernel.profile(np.add.outer(steps, steps) ** (1 / power))
    # A profile's formula may overflow far out, where its true value is 0.
    values = np.nan_to_num(np.asarray(values, np.float64), posinf=0, neginf=0)
    tolerance = 1e-9 * abs(values[0, 0])
    if np.diff(values[0]).max() <= tolerance and np.linalg.eigvalsh(values)[0] >= -tolerance:
        return True
    warnings.warn(
        f"{type(kernel).__name__} sets gaussian_mixture, but its profile is not positive definite "
        "in every dimension, so nothing is certified from that. Unset it, or correct the profile.",
        stacklevel=2,
    )
    return False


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
        lengths = self.column_bandwidths(x.width)
        with np.errstate(over="ignore", under="ignore"):
            for left, right, length in zip(x.numbers.T, y.numbers.T, lengths, strict=True):
                if length == 0:
                    values *= np.equal.outer(left, right)
                elif length < math.inf:
                    t = np.abs(np.subtract.outer(left, right)) / length
                    values *= self.factor(np.minimum(t, 1e300))
        return values

    def log_spectral_density(self, frequencies: Floats) -> Floats:
        lengths = self.spectral_bandwidths(frequencies.shape[1])
        with np.errstate(divide="ignore", over="ignore"):
            omega = np.minimum(np.abs(frequencies) * lengths, 1e300)
            logs: Floats = (self.log_factor_density(omega) + np.log(lengths)).sum(axis=1)
        return logs
