"""The rows that a model learns from."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.regression.repeats import without_copies
from kernellearn.samples import Floats, Indices, Sample

# Up to so many rows, so many folds are used, of so many in all.
_FOLDS = (5000, 6, 6), (100_000, 4, 8), (np.inf, 2, 20)


class Training(NamedTuple):
    """The rows to learn from, in random order.

    Attributes:
        y: A class's code, or a row of numbers, for each.
        weights: All above 0, with a mean of 1.
        priority: The rows in the order in which they join a subsample.
        classes: How many there are, though a subsample may lack some; 0 for numbers.
        origins: The position that each had among the caller's rows.
        groups: If rows vouch for each other, a number for each. Equal ones are held out together.
    """

    points: Sample
    y: NDArray[Any]
    weights: Floats
    priority: Indices
    classes: int
    origins: Indices
    groups: Indices | None = None

    @classmethod
    def of(cls, points: Sample, y: NDArray[Any], weights: Floats) -> "Training":
        """From rows that are in random order already."""
        # A weight that is next to nothing must still be something to divide by.
        classes = int(y.max()) + 1 if y.ndim == 1 else 0
        weights = (weights / weights.mean()).clip(1e-12)
        return cls(points, y, weights, _priority(y), classes, np.arange(len(y)))

    @classmethod
    def shuffled(
        cls, points: Sample, y: NDArray[Any], weights: Floats, rng: np.random.Generator
    ) -> "Training":
        """From rows in any order, with weights above 0. Copies are merged."""
        kept = np.arange(len(y))
        if points.is_numeric or "unread" not in (points.kinds or ["unread"]):
            kept, weights = without_copies(
                points.coded, y.reshape(len(y), -1), weights, points.is_code
            )
        shuffle = rng.permutation(len(kept))
        rows = kept[shuffle]
        return cls.of(points[rows], y[rows], weights[shuffle])._replace(origins=rows)

    @property
    def units(self) -> Indices:
        """Each row's group, which may be the row alone."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @property
    def are_classes(self) -> bool:
        """Whether `y` holds classes."""
        return self.y.ndim == 1

    @property
    def outputs(self) -> Floats:
        """The numbers, or the classes in one-hot columns. Of two classes, the second is enough."""
        if not self.are_classes:
            return self.y
        columns: Floats = np.eye(self.classes)[self.y]
        return columns[:, 1:] if columns.shape[1] == 2 else columns

    @property
    def mean(self) -> Floats:
        """The weighted mean of the outputs, which is exact if they are constant."""
        outputs = self.outputs
        return np.asarray(outputs[0] + np.average(outputs - outputs[0], 0, self.weights))

    @property
    def varies(self) -> bool:
        """Whether there is anything to learn."""
        return bool(np.ptp(self.y, axis=0).any())

    def overcount(self, errors: Floats) -> float:
        """How many rows count as one, since their `errors` go together within their groups."""
        return max(
            float(np.sum(np.bincount(self.units, errors) ** 2) / (errors @ errors + 1e-300)), 1
        )

    def take(self, rows: Indices) -> "Training":
        """Some rows, still in random order."""
        rows = np.sort(rows)
        return Training.of(self.points[rows], self.y[rows], self.weights[rows])._replace(
            classes=self.classes,
            origins=self.origins[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def subsample(self, most: int) -> "Training":
        """At most so many rows."""
        return self if len(self.y) <= most else self.take(self.priority[:most])

    def folds(self) -> list[Indices]:
        """The sets of rows that are held out in turn. Each class is dealt out evenly.

        Few rows are all held out once. Of many, a part is enough to judge by.
        """
        _, used, parts = next(plan for plan in _FOLDS if len(self.y) <= plan[0])
        return dealt(self.units, self.y if self.are_classes else None, parts)[:used]


def dealt(units: Indices, classes: Indices | None, most: int) -> list[Indices]:
    """Rows that are in random order, dealt out to at `most` so many parts in whole units."""
    _, firsts, units = np.unique(units, return_index=True, return_inverse=True)
    keys = (firsts,) if classes is None else (firsts, classes[firsts])
    parts = np.argsort(np.lexsort(keys))[units] % most
    return [np.flatnonzero(parts == at) for at in range(min(most, len(firsts)))]


def _priority(y: NDArray[Any]) -> Indices:
    """An order in which a class comes as often as the root of its size, so rare ones are seen."""
    if y.ndim > 1:
        return np.arange(len(y))
    sizes, by_class = np.bincount(y), np.argsort(y, kind="stable")
    places = np.arange(len(y)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return by_class[np.argsort(places / np.sqrt(sizes[y[by_class]]), kind="stable")]
