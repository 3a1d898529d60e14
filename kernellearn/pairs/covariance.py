"""A weighted sum of kernels plus noise, factorised as LDLᵀ: by recursion if it can be, or densely.

The recursion takes time linear in the rows. It needs every term to be semiseparable along the
same column.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kernellearn.kernels.base import Kernel, unwrapped
from kernellearn.kernels.temporal import FIRST_COLUMN, Factors, Temporal, labels_of, times_of
from kernellearn.pairs import recursions
from kernellearn.pairs.gram import gram_matrix
from kernellearn.runtime.memory import DENSE_LIMIT, require_memory
from kernellearn.samples import Floats, Indices, Sample

T = TypeVar("T")

# A search changes one term at a time, so the other terms' matrices are worth keeping.
_TERMS_KEPT, _BYTES_KEPT = 16, 4e8
# On so few rows, making a Gram matrix in strips would take longer than making it whole.
_FEW_ROWS = 300


def is_semiseparable(terms: Sequence[Kernel]) -> bool:
    """Whether the recursion can solve a sum of these terms."""
    cores = [unwrapped(term) for term in terms]
    clocks = {views for _, views in cores}
    return len(clocks) == 1 and all(isinstance(core, Temporal) for core, _ in cores)


class Semiseparable(NamedTuple):
    """The factors of several terms side by side, for rows in time order.

    Attributes:
        order: The rows in that order.
        gaps: The time since the row before; infinite where another series starts.
        owners: The term that each column of the factors belongs to.
    """

    order: Indices
    gaps: Floats
    later: Floats
    earlier: Floats
    rates: Floats
    owners: Indices

    def forwards(self, earlier: Floats, columns: Floats, solves: bool) -> Floats:
        """`recursions.sweep`, with other factors for the earlier rows."""
        columns = np.ascontiguousarray(columns)
        return recursions.sweep(self.gaps, self.rates, self.later, earlier, columns, solves)

    def backwards(self, earlier: Floats, columns: Floats, solves: bool) -> Floats:
        """The same for the transposed matrix."""
        left, right, columns = _flipped(earlier, self.later, columns)
        return recursions.sweep(self.gaps_back, self.rates, left, right, columns, solves)[::-1]

    @property
    def gaps_back(self) -> Floats:
        """The `gaps` in reverse order of time."""
        return np.append(0.0, self.gaps[:0:-1])

    def unsorted(self, rows: Floats) -> Floats:
        """Rows in time order, put back into the order of the points."""
        result = np.empty_like(rows)
        result[self.order] = rows
        return result


def _flipped(*arrays: Floats) -> list[Floats]:
    return [np.ascontiguousarray(array[::-1]) for array in arrays]


class Covariance(ABC):
    """LDLᵀ, where L is unit lower triangular once the rows are in some order of its own.

    Attributes:
        variances: D, in that order.
    """

    variances: Floats

    @abstractmethod
    def whiten(self, columns: Floats) -> Floats:
        """D^(-1/2) L⁻¹ `columns`: each row's error, given those before it, in deviations."""

    @abstractmethod
    def unwhiten(self, errors: Floats) -> Floats:
        """The transpose of `whiten`."""

    @abstractmethod
    def precisions(self) -> Floats:
        """The diagonal of the inverse."""

    def solve(self, columns: Floats) -> Floats:
        """The inverse times `columns`."""
        return self.unwhiten(self.whiten(columns))


class Recursive(Covariance):
    """The covariance of semiseparable terms."""

    def __init__(self, form: Semiseparable, weights: Floats, noises: Floats) -> None:
        self.form, noises = form, noises[form.order]
        self._ahead, self._links = recursions.factorise(
            form.gaps, form.rates, form.later, form.earlier, weights[form.owners], noises
        )
        self.variances = self._ahead + noises

    @cached_property
    def _gains(self) -> Floats:
        return self._links / self.variances[:, None]

    def whiten(self, columns: Floats) -> Floats:
        errors = self.form.forwards(self._gains, columns[self.form.order], True)
        return np.asarray(errors / np.sqrt(self.variances)[:, None])

    def unwhiten(self, errors: Floats) -> Floats:
        scaled = errors / np.sqrt(self.variances)[:, None]
        return self.form.unsorted(self.form.backwards(self._gains, scaled, True))

    def precisions(self) -> Floats:
        return self.form.unsorted((1 + self._hindsight() / self.variances) / self.variances)

    def doubts(self) -> Floats:
        """The variance of the function at each row, given all rows."""
        own = self._ahead**2 / self.variances
        # What the later rows say of a row is partly said by that row itself.
        share = 1 - self._ahead / self.variances
        return self.form.unsorted(np.maximum(self._ahead - own - share**2 * self._hindsight(), 0))

    def _hindsight(self) -> Floats:
        flipped = _flipped(self.form.later, self._links, 1 / self.variances)
        return recursions.hindsight(self.form.gaps_back, self.form.rates, *flipped)[::-1]


class Dense(Covariance):
    """The covariance of any terms. It raises `LinAlgError` if rounding has made it indefinite."""

    def __init__(self, gram: Floats, noises: Floats) -> None:
        from scipy.linalg import cholesky

        gram.flat[:: len(gram) + 1] += noises
        self._root = cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        self.variances = self._root.diagonal() ** 2

    def whiten(self, columns: Floats) -> Floats:
        return self._solve(columns, "N")

    def unwhiten(self, errors: Floats) -> Floats:
        return self._solve(errors, "T")

    def precisions(self) -> Floats:
        from scipy.linalg.lapack import dtrtri

        return np.asarray(np.sum(dtrtri(self._root, lower=True)[0] ** 2, axis=0))

    def _solve(self, columns: Floats, trans: str) -> Floats:
        from scipy.linalg import solve_triangular

        return np.asarray(solve_triangular(self._root, columns, trans, True, check_finite=False))


class Covariances:
    """Makes covariances on the same points, and keeps the work that they share."""

    def __init__(self, points: Sample) -> None:
        self._points, self._clocks = points, dict[tuple[Any, ...], _Clock]()
        self._kept: dict[tuple[str, Kernel], Any] = {}
        self._latest: tuple[Sequence[Kernel], Semiseparable] | None = None

    def of(self, terms: Sequence[Kernel], weights: Floats, noises: Floats) -> Covariance:
        """Σ weightsₜ Kₜ + diag(noises)."""
        if form := self._semiseparable(terms):
            return Recursive(form, weights, noises)
        require_memory(
            40.0 * len(noises) ** 2,
            f"A Gaussian process on {len(noises):,} rows, with kernels that are not all along one "
            "column,",
            "Learn the kernel on a subsample; it then applies to all rows.",
            DENSE_LIMIT,
        )
        gram = np.zeros((len(noises), len(noises)))
        for term, weight in zip(terms, weights, strict=True):
            gram += weight * self._remembered(term, self._gram, gram.nbytes)
        return Dense(gram, noises)

    def product(self, term: Kernel, columns: Floats) -> Floats:
        """The Gram matrix of a semiseparable `term` times `columns`."""
        form = self._joined([term], [self._factors(term)])
        columns = columns[form.order]
        total = np.vecdot(form.later, form.earlier)[:, None] * columns
        total += form.forwards(form.earlier, columns, False)
        return form.unsorted(total + form.backwards(form.earlier, columns, False))

    def _semiseparable(self, terms: Sequence[Kernel]) -> Semiseparable | None:
        if self._latest is None or self._latest[0] != terms:
            if not is_semiseparable(terms):
                return None
            size = 1000 * len(self._points)
            parts = [self._remembered(term, self._factors, size) for term in terms]
            self._latest = terms, self._joined(terms, parts)
        return self._latest[1]

    def _joined(self, terms: Sequence[Kernel], parts: list[Factors]) -> Semiseparable:
        _, order, gaps = self._clocks[unwrapped(terms[0])[1]]
        owners = np.arange(len(terms)).repeat([len(part.rates) for part in parts])
        return Semiseparable(order, gaps, *Factors.of_sum(parts), owners)

    def _remembered(self, term: Kernel, make: Callable[[Kernel], T], size: float) -> T:
        """`make(term)`, which takes about `size` bytes. The longest unused ones are forgotten."""
        key = make.__name__, term
        found: T = self._kept.pop(key) if key in self._kept else make(term)
        self._kept[key] = found
        if len(self._kept) > min(_TERMS_KEPT, _BYTES_KEPT / size):
            del self._kept[next(iter(self._kept))]
        return found

    def _gram(self, term: Kernel) -> Floats:
        if len(self._points) <= _FEW_ROWS:
            return term.require_finite(term.gram(self._points, self._points))
        return gram_matrix(term, self._points)

    def _factors(self, term: Kernel) -> Factors:
        core, views = unwrapped(term)
        assert isinstance(core, Temporal)
        if views not in self._clocks:
            self._clocks[views] = _Clock.of(self._points, views, core)
        return core.factors(self._clocks[views].times)


class _Clock(NamedTuple):
    """The `times` in the recursion's `order` of the rows, and the `gaps` between them."""

    times: Floats
    order: Indices
    gaps: Floats

    @classmethod
    def of(cls, points: Sample, views: Sequence[Any], reader: Kernel) -> "_Clock":
        labels = np.zeros((len(points), 0))
        for view in views:
            labels, points = labels_of(points) if view == FIRST_COLUMN else labels, view(points)
        times = times_of(points, reader)
        order = np.lexsort([times, *labels.T])
        gaps = np.diff(times[order], prepend=times[order[0]])
        gaps[1:][(labels[order[1:]] != labels[order[:-1]]).any(axis=1)] = np.inf
        return cls(times[order], order, gaps)
