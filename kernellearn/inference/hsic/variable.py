"""One of the two variables in a test of independence, and the features that it gets."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kernellearn.families.base import Family
from kernellearn.families.single import Single, as_family
from kernellearn.inference.driver import Options
from kernellearn.inference.hsic.features import Features, column_features, principal_features
from kernellearn.inference.hsic.neighbours import Neighbours
from kernellearn.inference.representatives import few_representatives
from kernellearn.inference.scaling import gaussians_for
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.delta import Delta
from kernellearn.samples import Floats, Indices, Sample

# From wide to narrow.
_GAUSSIAN_SHARES = np.array([0.1, 0.12, 0.14, 0.05])
_DEFAULT_RANK, _LEAST_RANK, _MOST_RANK = 40, 4, 256
_REPRESENTATIVES = 6
# One order costs the product of the rows and both ranks, which named kernels may take up to this.
_MOST_PRODUCTS = 1e8
_MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Variable:
    """Checked points, with the kernels that the caller named for them, if any."""

    name: str
    points: Sample
    family: Family | None

    @classmethod
    def of(cls, name: str, points: Sample, family: object, argument: str) -> "Variable":
        """Check the `family` that was passed as `argument`."""
        if family is not None:
            return cls(name, points, as_family(family, argument))
        return cls(name, points, Single(Delta()) if _are_labels(points) else None)

    @property
    def has_residuals(self) -> bool:
        """Whether its kernels can take a regression's residuals. Whole numbers may be codes."""
        if self.family is None or not self.points.is_numeric or self.points.faults:
            return self.family is None
        return bool((self.points.numbers % 1).any(axis=0).all())

    def features(self, strata: Indices, options: Options) -> Features:
        """The features of the family's representatives, or else of the default kernels."""
        points, how = self.points, (strata, options.rng, options.runner)
        if self.family is not None:
            kernels, notes = few_representatives(self.family, points, _REPRESENTATIVES)
            affordable = min(max(math.isqrt(int(_MOST_PRODUCTS / len(points))), 64), _MOST_RANK)
            rank = max(affordable // len(kernels), _LEAST_RANK)
            each = [principal_features(points, [kernel], rank, *how) for kernel in kernels]
            return replace(Features.joined(each), notes=tuple(notes))
        kernels = gaussians_for(points, len(_GAUSSIAN_SHARES))
        features = principal_features(points, kernels, _DEFAULT_RANK, *how)
        features = replace(features, shares=_GAUSSIAN_SHARES)
        if points.width > _MOST_COLUMNS:
            return features
        return Features.joined([features, column_features(points, strata, kernels[0])])

    def neighbours(
        self, other: Features, strata: Indices, rng: np.random.Generator
    ) -> Neighbours | None:
        """This variable's nearest neighbours, which only the default kernels include."""
        return Neighbours.of(self.points, other, strata, rng) if self.family is None else None

    def kernel_behind(self, features: Features, at: int) -> Kernel | None:
        """The member, or a Gaussian on the one column of several, that a feature is made from."""
        if self.family is not None:
            return features.kernels[int(features.weights[:, at].argmax())]
        if (column := int(features.columns[at])) < 0 or self.points.width == 1:
            return None
        return gaussians_for(self.points.select([column]), 1)[0].on(column)

    def shown(self, features: Features, at: int, rows: slice) -> tuple[str, Floats]:
        """A label and values that show a feature: its column if it has one, or else itself."""
        points, column = self.points, int(features.columns[at])
        if points.is_numeric and points.width == 1 and self.family is None:
            column = 0
        if column < 0:
            return f"{self.name}: kernel feature {at + 1}", features.values[rows, at].copy()
        unnamed = self.name if points.width == 1 else f"{self.name}, column {column}"
        label = unnamed if points.names is None else str(points.names[column])
        return label, points[rows].numbers[:, column].copy()

    def notes(self, features: Features, *, used: bool) -> list[str]:
        """What a user should know of the features, which the statistic may not have `used`."""
        if not features.values.any():
            return [f"{self.name} does not vary within any stratum, or its kernel sees no change."]
        if self.family is None and self.points.width > _MOST_COLUMNS:
            return [f"{self.name} has over {_MOST_COLUMNS:,} columns, so none was examined alone."]
        if not used or self.family is None or features.lost < 1e-3:
            return [*features.notes]
        return [
            *features.notes,
            f"The kernels see {self.name} through {len(features.priors)} features, which hold "
            f"{1 - features.lost:.1%} of its variance under them. The p-value stays exact, but the "
            "statistic leaves out the rest.",
        ]


def _are_labels(points: Sample) -> bool:
    """Whether the points are the indicators of one column of categories."""
    schema = getattr(points.reader, "schema", None)
    return schema is not None and [*schema.kinds.values()] == ["category"]
