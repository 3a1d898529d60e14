"""A kernel taken apart, so that rows are described once and then met with many others.

Radial terms that measure alike share their distances, and all terms share their views of the
points. A rough evaluation works in single precision, and reads profiles from a table.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.kernels.base import Kernel, Mapped
from kernellearn.kernels.geometry import Geometry, RadialForm
from kernellearn.pairs.table_loops import KNOTS, add_tabulated
from kernellearn.pairs.tiles import rough_separations
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample

Array = NDArray[Any]
Views = tuple[Callable[[Sample], Sample], ...]

# A tile of so many pairs stays in the processor's cache.
_TILE_CELLS = 1 << 16
_LEAST_HEIGHT = 64
# Tables are made of profiles whose lengths are within this factor of each other.
_WIDEST_RANGE = 100
_SERIAL = Runner(1, False)


@dataclass(frozen=True)
class Described:
    """Some rows, as each part of a kernel sees them."""

    parts: Sequence[Any]

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, rows: slice | Indices) -> "Described":
        return Described([part[rows] for part in self.parts])


class OnArrays(Kernel):
    """A kernel that works on plain arrays of numbers, in single precision too."""

    @abstractmethod
    def between(self, left: Array, right: Array) -> Array:
        """The Gram matrix, in the rows' own precision."""

    def gram(self, x: Sample, y: Sample) -> Floats:
        return self.between(x.numbers, y.numbers)


def tabulate(profile: Callable[[Floats], Floats]) -> Array:
    """A function of the distance, as `add_tabulated` reads it."""
    places = np.arange(KNOTS + 1) / KNOTS
    values = profile(places / (1 + 1e-12 - places))
    # Subnormal numbers are slow, and so are the products of very small ones.
    values = np.where(np.abs(values) < 1e-12 * np.abs(values).max(), 0, values)
    return np.column_stack([values, np.diff(values, append=values[-1])]).astype(np.float32)


@dataclass(frozen=True)
class _Radial:
    """The weighted radial terms of one geometry. Positions are measured from an `origin`."""

    geometry: Geometry
    terms: list[tuple[float, RadialForm]]
    origin: Floats
    rough: bool

    @property
    def views(self) -> Views:
        return self.geometry.views

    @cached_property
    def _unit(self) -> float:
        return float(np.exp(np.mean([np.log(form.length) for _, form in self.terms])))

    @cached_property
    def _table(self) -> Array | None:
        lengths = [form.length for _, form in self.terms]
        smooth = all(form.gaussian_mixture for _, form in self.terms)
        suits = self.rough and smooth and max(lengths) <= _WIDEST_RANGE * min(lengths)
        return tabulate(self._profile) if suits else None

    def _profile(self, distances: Floats) -> Floats:
        return np.asarray(sum(w * form.at(self._unit * distances) for w, form in self.terms))

    def describe(self, seen: Sample) -> Array:
        positions = self.geometry.coordinates(seen, self.origin) / self._unit
        if self._table is None:
            return np.ascontiguousarray(positions)
        return np.ascontiguousarray(positions.clip(-1e15, 1e15), np.float32)

    def add(self, total: Array, left: Array, right: Array) -> None:
        separations, squared = (
            rough_separations(self.geometry, left, right),
            self.geometry.power == 2,
        )
        if self._table is None:
            total += self._profile(np.sqrt(separations) if squared else separations)
        else:
            add_tabulated(total, separations, squared, self._table)

    def diagonal(self, left: Array) -> Floats:
        return np.full(len(left), sum(weight for weight, _ in self.terms))


@dataclass(frozen=True)
class _Other:
    """Any other term, behind its views."""

    weight: float
    kernel: Kernel
    views: Views
    dtype: type

    @classmethod
    def of(cls, weight: float, kernel: Kernel, dtype: type) -> "_Other":
        views: Views = ()
        while isinstance(kernel, Mapped) and type(kernel).gram is Mapped.gram:
            views, kernel = (*views, kernel.view), kernel.kernel
        return cls(weight, kernel, views, dtype)

    def describe(self, seen: Sample) -> Sample | Array:
        return np.array(seen.numbers, self.dtype) if isinstance(self.kernel, OnArrays) else seen

    def add(self, total: Array, left: Any, right: Any) -> None:
        kernel = self.kernel
        gram = (kernel.between if isinstance(kernel, OnArrays) else kernel.gram)(left, right)
        total += gram if self.weight == 1 else self.weight * gram

    def diagonal(self, left: Any) -> Floats:
        return self.weight * self.kernel.diagonal(
            Sample(left.astype(float)) if type(left) is np.ndarray else left
        )


class Prepared:
    """`kernel`, for rows that are like the `examples`."""

    def __init__(self, kernel: Kernel, examples: Sample, *, rough: bool = False) -> None:
        self.kernel, self.dtype = kernel, np.float32 if rough else np.float64
        self._parts: list[_Radial | _Other] = []
        radial: dict[Geometry, list[tuple[float, RadialForm]]] = {}
        for weight, term in [term for term in kernel.terms() if term[0]] or kernel.terms():
            form = term.radial_form()
            if form and not callable(form.geometry.metric) and 0 < form.length < np.inf:
                radial.setdefault(form.geometry, []).append((weight, form))
            else:
                self._parts.append(_Other.of(weight, term, self.dtype))
        for geometry, terms in radial.items():
            origin = np.median(geometry.look(examples[:31]).numbers, axis=0)
            self._parts.append(_Radial(geometry, terms, origin, rough))

    def describe(self, points: Sample) -> Described:
        """All that the kernel needs to know of these points."""
        known: dict[Views, Sample] = {(): points}

        def seen(views: Views) -> Sample:
            if (found := known.get(views)) is None:
                found = known[views] = views[-1](seen(views[:-1]))
            return found

        return Described([part.describe(seen(part.views)) for part in self._parts])

    def gram(
        self, left: Described, right: Described | None = None, runner: Runner = _SERIAL
    ) -> Array:
        """The Gram matrix. Without `right`, only one half of it is computed."""
        other = left if right is None else right
        height = max(_LEAST_HEIGHT, _TILE_CELLS // len(other))
        if len(left) <= height:
            return self._tile(left, other)
        gram = np.empty((len(left), len(other)), self.dtype)

        def fill(_: None, rows: slice) -> None:
            if right is None:
                gram[rows, : rows.stop] = tile = self._tile(left[rows], left[: rows.stop])
                gram[: rows.stop, rows] = tile.T
            else:
                gram[rows] = self._tile(left[rows], right)

        strips = [slice(start, start + height) for start in range(0, len(left), height)]
        list(runner.local().map(fill, None, strips, "Gram matrix"))
        return gram

    def _tile(self, left: Described, right: Described) -> Array:
        tile = np.zeros((len(left), len(right)), self.dtype)
        for part, x, y in zip(self._parts, left.parts, right.parts, strict=True):
            part.add(tile, x, y)
        return self.kernel.require_finite(tile)

    def diagonal(self, rows: Described) -> Floats:
        """k(x, x) for each row."""
        pairs = zip(self._parts, rows.parts, strict=True)
        return np.asarray(sum(part.diagonal(x) for part, x in pairs))
