"""What a kernel is, and the kernels that its algebra makes: sums, products and views."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from numbers import Integral, Real
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels import span
from kernellearn.kernels.geometry import RadialForm
from kernellearn.kernels.radial_spectrum import RadialSpectrum
from kernellearn.kernels.support import ColumnHint, Scope, Support, SupportRules, supports
from kernellearn.samples import Floats, Sample, SampleLike, as_sample, matched

_DIAGONAL_BLOCK = 64
# The methods that state something proved of one particular formula.
_PROOFS = {
    "spectral_support",
    "_support_between_limits",
    "_has_full_support",
    "_has_full_rank",
    "function_basis",
    "finite_domain",
}


class Kernel(SupportRules, arguments.Frozen, ABC):
    """A positive definite function of two points.

    A subclass is a frozen dataclass that checks its fields in `__post_init__` and defines `gram`.
    `k1 + k2`, `k1 * k2` and `2.0 * k` are kernels too.
    """

    # This makes a NumPy scalar defer to `__rmul__`.
    __array_ufunc__ = None

    def __init_subclass__(cls) -> None:
        # A user's subclass of one of our kernels may change the formula, so it inherits only the
        # proofs that hold for the abstract class above that kernel.
        super().__init_subclass__()
        if not cls.__module__.startswith("kernellearn."):
            general = next(
                base
                for base in cls.__mro__[1:]
                if issubclass(base, Kernel) and inspect.isabstract(base)
            )
            for name in _PROOFS.intersection(dir(general)).difference(vars(cls)):
                setattr(cls, name, getattr(general, name))

    def __call__(self, x: SampleLike, y: SampleLike | None = None) -> Floats:
        """The float64 Gram matrix between the points of `x` and those of `y` (or of `x`)."""
        left, right = [as_sample(x, "x")] * 2 if y is None else matched(x, y)
        return self.require_finite(self.gram(left, right))

    def diag(self, x: SampleLike) -> Floats:
        """k(x, x) for each point, without the rest of the Gram matrix."""
        return self.require_finite(self.diagonal(as_sample(x, "x")))

    def on(self, columns: int | str | slice | Iterable[Hashable]) -> "Kernel":
        """This kernel on some columns only: positions, a slice, or names in a data frame."""
        return View(self, Columns.of(columns))

    def spectral_density(self, frequencies: SampleLike) -> Floats:
        """S(ω) = (2π)^-d ∫ k(t) exp(-i ω·t) dt of a shift-invariant kernel, for each row ω."""
        return np.exp(self.log_spectral_density(as_sample(frequencies, "frequencies").numbers))

    @abstractmethod
    def gram(self, x: Sample, y: Sample) -> Floats:
        """The Gram matrix of checked samples, as a new array that the caller may change."""

    def diagonal(self, x: Sample) -> Floats:
        """The diagonal of `gram(x, x)`. Override it where there is a shorter way."""
        blocks = (x[at : at + _DIAGONAL_BLOCK] for at in range(0, len(x), _DIAGONAL_BLOCK))
        return np.concatenate([self.gram(block, block).diagonal() for block in blocks])

    def log_spectral_density(self, frequencies: Floats) -> Floats:
        """The logarithm of `spectral_density` at checked frequencies, of shape (n, d)."""
        raise InputError(
            f"{self!r} has no known spectral density. Use a shift-invariant kernel, such as "
            "Gaussian()."
        )

    def radial_spectrum(self, dim: int) -> RadialSpectrum | None:
        """The spectral density at bandwidth 1 in `dim` dimensions, if it is known to be radial."""
        return None

    def coarse_rounding(self, points: Sample) -> float:
        """The relative rounding of values that were computed in less than float64, and else 0."""
        return max((part.coarse_rounding(points) for part in self.components()), default=0.0)

    def eigenvalue_error(self, points: Sample) -> float:
        """How far `coarse_rounding` can move an eigenvalue of the Gram matrix of `points`."""
        if not (rounding := self.coarse_rounding(points)):
            return 0.0
        # Entry (i, j) is off by a few roundings of √(kᵢᵢkⱼⱼ). The errors' signs are as good as
        # random, so the norm of their matrix is about that of its largest row.
        sizes = np.abs(self.diagonal(points))
        return 4 * rounding * float(np.sqrt(sizes.max()) * np.sqrt(sizes.sum()))

    def components(self) -> Sequence["Kernel"]:
        return ()

    def function_basis(self, points: Sample) -> Floats:
        """Orthonormal columns that span the values of this kernel's functions at `points`."""
        return span.of_gram(self.gram(points, points))

    def finite_domain(self) -> Sequence[Any]:
        """All points of a kernel that is known only by its values on them, and otherwise none."""
        return ()

    def trial_points(self, others: Sequence["Kernel"]) -> Sequence[SampleLike]:
        """Sets of points on which to look for a counterexample, if rows of numbers will not do.

        The `others` are the kernels that this one is combined with, and must take them too.
        """
        return [np.array(domain)] if (domain := self.finite_domain()) else []

    def with_bandwidth(self, bandwidth: float) -> "Kernel":
        """This kernel at another bandwidth; a vector of bandwidths is multiplied by it."""
        raise InputError(
            f"{self!r} has no bandwidth to vary. Use a kernel that has one, such as Gaussian(), "
            "or declare its parameters with Parametric."
        )

    def radial_form(self) -> RadialForm | None:
        """This kernel as a function of one distance, if it is one. Tests are faster if it is."""
        return None

    def terms(self) -> list[tuple[float, "Kernel"]]:
        """Weights and kernels whose weighted sum this is, none of them a sum itself."""
        return [(1.0, self)]

    def require_finite(self, values: Floats) -> Floats:
        """`values`, which this kernel gave, unless one of them is NaN or infinite."""
        if not np.isfinite(values).all():
            raise InputError(
                f"{self!r} is NaN or infinite on these points. Rescale them, or change its "
                "parameters."
            )
        return values

    def __add__(self, other: "Kernel") -> "Kernel":
        if not isinstance(other, Kernel):
            return NotImplemented
        weights, kernels = zip(*self.terms(), *other.terms(), strict=True)
        return Combination(kernels, weights)

    def __radd__(self, other: int) -> "Kernel":
        # The built-in `sum` starts from 0.
        return self if other == 0 else NotImplemented

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        if isinstance(other, Kernel):
            return Product(self, other)
        if not isinstance(other, Real):
            return NotImplemented
        if arguments.real("A kernel's factor", other) < 0:
            raise InputError(
                f"{other!r} times a kernel is not a kernel. For negative weights, use Combination."
            )
        weights, kernels = zip(*self.terms(), strict=True)
        return Combination(kernels, [float(other) * weight for weight in weights])

    def __rmul__(self, other: float) -> "Kernel":
        return self * other


def require_kernel(name: str, value: object) -> Kernel:
    """`value`, which must be one kernel."""
    if not isinstance(value, Kernel):
        raise InputError(
            f"{name} must be a kernel, such as Gaussian(1.0), got {value!r}. Wrap a function in "
            "Custom; for a family, select its kernel with generalized_mmd."
        )
    return value


def require_kernels(name: str, values: object) -> tuple[Kernel, ...]:
    """`values`, which must be one or more kernels in a list."""
    kernels = tuple(values) if isinstance(values, Iterable) else ()
    if not kernels:
        raise InputError(f"{name} must be a list of one or more kernels, got {values!r}.")
    return tuple(require_kernel(f"{name}[{at}]", kernel) for at, kernel in enumerate(kernels))


@dataclass(frozen=True)
class Combination(Kernel):
    """Σ weightsᵢ kernelsᵢ. With a negative weight it need not be positive definite."""

    kernels: Sequence[Kernel]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        kernels = require_kernels("kernels", self.kernels)
        if not isinstance(self.weights, Iterable) or len(given := list(self.weights)) != len(
            kernels
        ):
            raise InputError(
                f"weights must hold one number for each of the {len(kernels)} kernels, "
                f"got {self.weights!r}."
            )
        self._set(kernels=kernels, weights=tuple(arguments.real("A weight", w) for w in given))

    def terms(self) -> list[tuple[float, Kernel]]:
        return [
            (outer * inner, term)
            for outer, kernel in zip(self.weights, self.kernels, strict=True)
            for inner, term in kernel.terms()
        ]

    def gram(self, x: Sample, y: Sample) -> Floats:
        parts = (weight * term.gram(x, y) for weight, term in self.terms() if weight)
        return sum(parts, np.zeros((len(x), len(y))))

    def diagonal(self, x: Sample) -> Floats:
        parts = (weight * term.diagonal(x) for weight, term in self.terms() if weight)
        return sum(parts, np.zeros(len(x)))

    def spectral_density(self, frequencies: SampleLike) -> Floats:
        checked = as_sample(frequencies, "frequencies")
        parts = (weight * term.spectral_density(checked) for weight, term in self.terms() if weight)
        return sum(parts, np.zeros(len(checked)))

    def components(self) -> Sequence[Kernel]:
        return self.kernels

    def spectral_support(self, scope: Scope) -> Support:
        terms = [term.spectral_support(scope) for weight, term in self.terms() if weight]
        if any(weight < 0 for weight, _ in self.terms()):
            return Support.unknown(scope, "A negative weight may cancel what the other terms see.")
        if not terms:
            return Support.bounded(scope, "All its weights are 0.", finite_rank=True)
        return reduce(Support.plus, terms)

    def function_basis(self, points: Sample) -> Floats:
        terms = [term.function_basis(points) for weight, term in self.terms() if weight]
        together = span.of_columns(np.zeros((len(points), 1)), *terms)
        if all(weight >= 0 for weight, _ in self.terms()):
            return together
        # Negative weights may cancel some of the terms' functions, which the Gram matrix shows.
        return min(together, super().function_basis(points), key=lambda basis: basis.shape[1])


@dataclass(frozen=True, repr=False)
class Product(Kernel):
    """What `left * right` gives."""

    left: Kernel
    right: Kernel

    def __repr__(self) -> str:
        return f"({self.left!r} * {self.right!r})"

    def gram(self, x: Sample, y: Sample) -> Floats:
        return self.left.gram(x, y) * self.right.gram(x, y)

    def diagonal(self, x: Sample) -> Floats:
        return self.left.diagonal(x) * self.right.diagonal(x)

    def components(self) -> Sequence[Kernel]:
        return self.left, self.right

    def spectral_support(self, scope: Scope) -> Support:
        return self.left.spectral_support(scope).times(self.right.spectral_support(scope))

    def function_basis(self, points: Sample) -> Floats:
        return span.of_products(self.left.function_basis(points), self.right.function_basis(points))


@dataclass(frozen=True)
class Columns:
    """Picks columns from a sample. A slice is kept as its three fields, which can be hashed."""

    entries: tuple[Any, ...]
    is_slice: bool = False

    @classmethod
    def of(cls, columns: object) -> "Columns":
        """Check what a caller passed to `on`."""
        if isinstance(columns, slice):
            ends = (columns.start, columns.stop, columns.step)
            if all(end is None or isinstance(end, Integral) for end in ends) and ends[2] != 0:
                return cls(ends, is_slice=True)
        single = isinstance(columns, str) or not isinstance(columns, Iterable)
        entries: list[Any] = [columns] if single else list(columns)  # type: ignore[call-overload]
        if not entries or any(
            isinstance(entry, bool) or not isinstance(entry, str | Integral) for entry in entries
        ):
            raise InputError(
                f"columns must be positions, names or a slice of positions, got {columns!r}."
            )
        return cls(tuple(str(e) if isinstance(e, str) else int(e) for e in entries))

    @property
    def choice(self) -> slice | tuple[Any, ...]:
        """The slice, or the positions and names."""
        return slice(*self.entries) if self.is_slice else self.entries

    def __call__(self, points: Sample) -> Sample:
        return points.select(self.choice)

    def __repr__(self) -> str:
        return repr(self.choice if self.is_slice else list(self.entries))


class Mapped(Kernel):
    """Base of kernels that apply an inner `kernel` to what `view` makes of the points.

    A subclass is a frozen dataclass. Its `view` maps a sample to a sample, and must be hashable.
    """

    kernel: Kernel
    view: Any

    def gram(self, x: Sample, y: Sample) -> Floats:
        return self.kernel.gram(self.view(x), self.view(y))

    def diagonal(self, x: Sample) -> Floats:
        return self.kernel.diagonal(self.view(x))

    def function_basis(self, points: Sample) -> Floats:
        return self.kernel.function_basis(self.view(points))

    def coarse_rounding(self, points: Sample) -> float:
        return self.kernel.coarse_rounding(self.view(points[:2]))

    def radial_spectrum(self, dim: int) -> RadialSpectrum | None:
        return self.kernel.radial_spectrum(dim)

    def _around(self, kernel: Kernel) -> Kernel:
        return replace(self, kernel=kernel)  # type: ignore[type-var]

    def with_bandwidth(self, bandwidth: float) -> Kernel:
        return self._around(self.kernel.with_bandwidth(bandwidth))

    def radial_form(self) -> RadialForm | None:
        form = self.kernel.radial_form()
        return None if form is None else form._replace(geometry=form.geometry.behind(self.view))

    def terms(self) -> list[tuple[float, Kernel]]:
        return [(weight, self._around(term)) for weight, term in self.kernel.terms()]


def unwrapped(kernel: Kernel) -> tuple[Kernel, tuple[Any, ...]]:
    """The kernel inside any views, and those views, the outermost first."""
    views = []
    while isinstance(kernel, Mapped):
        views.append(kernel.view)
        kernel = kernel.kernel
    return kernel, tuple(views)


@dataclass(frozen=True, repr=False)
class View(Mapped):
    """What `kernel.on(columns)` gives."""

    kernel: Kernel
    view: Columns

    def __repr__(self) -> str:
        return f"{self.kernel!r}.on({self.view!r})"

    def components(self) -> Sequence[Kernel]:
        return [self.kernel]

    def column_hints(self) -> list[ColumnHint]:
        return self.kernel.column_hints() if self.view.choice == slice(None) else [self.view.choice]

    def spectral_support(self, scope: Scope) -> Support:
        if (inner := scope.select(self.view.choice)) is not None:
            return self.kernel.spectral_support(inner)
        # Whatever holds on any columns at all holds on these too.
        anywhere = [support for _, support in supports(self.kernel)]
        return Support.unknown(
            scope,
            f"Which columns .on({self.view!r}) picks is not known: pass dim, and pick columns "
            "either by name or by position throughout.",
            definite=all(support.definite for support in anywhere),
            finite_rank=all(support.finite_rank for support in anywhere),
            blind_spots=anywhere[-1].blind_spots,
        )
