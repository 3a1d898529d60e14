"""Chooses the terms in the covariates that explain any of several targets.

What the terms leave of a confounder in both variables passes for a dependence. So a term is taken
if it explains either of them (Belloni, Chernozhukov and Hansen, "Inference on Treatment Effects
after Selection among High-Dimensional Controls"), and more terms are taken than prediction needs.
"""

import math
from typing import NamedTuple

import numpy as np

from kernellearn.inference.adjustment.shapes import (
    fixed_shapes,
    index_shape,
    kernel_shape,
    link_shape,
    principal_components,
    step_shape,
)
from kernellearn.inference.linear_model import LinearModel, sums_by
from kernellearn.samples import Floats, Indices

# A term must gain what Akaike's rule asks, and half as many again are taken in the end.
_COST, _SURPLUS = 2.0, 0.5
# Shapes compete by their gain for each term, as if they had this many more terms.
_PATIENCE = 4
_MOST_COLUMNS_FOR_INDEX = 30
# Padding leaves a share of the limit free for the terms that explain spreads.
_MOST_PADDED = 0.8


class _Shape(NamedTuple):
    """Orthonormal terms, and what it costs to have searched for them."""

    axes: Floats
    cost: float = 0.0


class Pursuit:
    """A growing orthonormal basis of functions of the standardised covariates `z`.

    Args:
        z: The covariates.
        strata: Each row's stratum, whose mean is taken out first.
        units: Each row's unit. Rows of one unit that err alike count for less.
        most: The limit on the number of terms.
        rng: Draws the kernel's landmarks.
    """

    def __init__(
        self, z: Floats, strata: Indices, units: Indices, most: int, rng: np.random.Generator
    ) -> None:
        self.model, self._z, self._units, self._most = LinearModel.of(strata), z, units, most
        # Many weak effects add up to a strong one, so lines and parabolas need not prove their use.
        self._add(z if z.shape[1] <= most else principal_components(z, most // 2))
        if z.shape[1] <= most / 6:
            self._add(z**2)
        self._surplus: list[Floats] = []
        self._kernel = self._shape(kernel_shape(z, rng))
        self._shapes = [*map(self._shape, fixed_shapes(z)), self._kernel]

    def explain(self, targets: Floats) -> None:
        """Add the terms that explain any column of `targets`."""
        for _ in range(2):
            left, width = self.model.residuals(targets).T, self._z.shape[1]
            # These were fitted to a target, and so gain something even from noise.
            fitted = [self._shape(step_shape(self._z, own), 6.0) for own in left]
            if 1 < width <= _MOST_COLUMNS_FOR_INDEX:
                fitted += [self._shape(index_shape(self._z, own), 10.0 + width) for own in left]
                fits = self.model.centred(targets).T - left
                fitted += [self._shape(link_shape(own)) for own in fits]
            if not self._pursue(targets, [*self._shapes, *fitted]):
                break
        while self._surplus:
            self._add(self._surplus.pop(0))

    def pad(self) -> None:
        """Add the kernel's components: from five covariates on, as many as there are terms.

        An effect that needed many terms is rough, and has many more that are too weak to be chosen.
        Together they would still confound. On two covariates, curves and surfaces leave none.
        """
        count, share = self.model.axes.shape[1], np.clip((self._z.shape[1] - 2) / 3, 0, 1)
        room = max(_MOST_PADDED * self._most - count, 0)
        self._add(self._kernel.axes[:, : int(min(share * count, room))])

    def _shape(self, terms: Floats, cost: float = 0.0) -> _Shape:
        return _Shape(_orthonormal(self.model.residuals(terms), terms), cost)

    def _pursue(self, targets: Floats, shapes: list[_Shape]) -> bool:
        """Take the best first terms of any shape, for as long as that pays. Was any taken?"""
        shapes = [shape for shape in shapes if shape.axes.shape[1]]
        search, before = 2 * math.log(len(shapes) * targets.shape[1] + 1), self.model.freedom
        floor = 1e-12 * (targets**2).sum(axis=0) + 1e-300
        taken = np.zeros(len(shapes), int)
        while shapes and self.model.axes.shape[1] < self._most:
            left, freedom = self.model.residuals(targets), self.model.freedom
            squares = [(own**2).sum(axis=0) for own in (left, sums_by(self._units, left))]
            noise = np.maximum(np.maximum(*squares), floor) / freedom
            offers = []
            for at, (axes, cost) in enumerate(shapes):
                gains = np.cumsum((axes.T @ left) ** 2 / noise - _COST, axis=0).max(axis=1)
                # What is left of a shape has already paid for its search.
                gains -= search / 2 if taken[at] else search + cost
                rates = gains / (np.arange(len(gains)) + _PATIENCE)
                offers += [(rates.max(), at, int(rates.argmax()) + 1)] if len(rates) else []
            rate, best, count = max(offers, default=(0, 0, 0))
            if rate <= 0:
                break
            self._add(shapes[best].axes[:, :count])
            rest, taken[best] = shapes[best].axes[:, count:], taken[best] + count
            shapes[best] = _Shape(_orthonormal(self.model.residuals(rest), rest))
        for at in np.flatnonzero(taken).tolist():
            self._surplus.append(shapes[at].axes[:, : 1 + math.ceil(_SURPLUS * taken[at])])
        return self.model.freedom < before

    def _add(self, terms: Floats) -> None:
        new = _orthonormal(self.model.residuals(self.model.residuals(terms)), terms)
        axes = np.hstack([self.model.axes, new])[:, : self._most]
        self.model = LinearModel(self.model.strata, axes)


def _orthonormal(parts: Floats, wholes: Floats) -> Floats:
    """Gram and Schmidt's basis of the `parts`, less those that are a trace of their `wholes`."""
    gram, least = parts.T @ parts, 1e-7 * np.einsum("ij,ij->j", wholes, wholes)
    mix, kept = np.eye(len(gram)), []
    for at in range(len(gram)):
        if gram[at, at] > least[at]:
            kept.append(at)
            row = gram[at] / gram[at, at]
            mix[:, at + 1 :] -= np.outer(mix[:, at], row[at + 1 :])
            mix[:, at] /= np.sqrt(gram[at, at])
            gram[at + 1 :, at + 1 :] -= np.outer(gram[at + 1 :, at], row[at + 1 :])
    return np.asarray(parts @ mix[:, kept])
