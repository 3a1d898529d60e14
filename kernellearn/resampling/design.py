"""A study's design: which rows move together, and which may change sides with each other."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import is_missing
from kernellearn.errors import InputError
from kernellearn.samples import Indices


@dataclass(frozen=True)
class Design:
    """Rows form units, units lie in strata, and each unit belongs to x or to y.

    Attributes:
        units: Each pooled row's unit: its group, or itself.
        strata: Each unit's stratum.
        in_x: Whether each unit is x's.
    """

    units: Indices
    strata: Indices
    in_x: NDArray[np.bool_]

    @classmethod
    def of(cls, m: int, n: int, groups: Any = None, strata: Any = None) -> "Design":
        """Check a caller's labels, one for each of x's `m` rows and then y's `n`."""
        units, unit_strata, sides = check_labels({"x": m, "y": n}, groups, strata)
        return cls(units, unit_strata, sides == 0)

    @property
    def marked(self) -> NDArray[np.bool_]:
        """The units that the observed split marks: those of the side with fewer."""
        return self.in_x if 2 * self.in_x.sum() <= len(self.in_x) else ~self.in_x

    @property
    def stratum_sizes(self) -> tuple[Indices, Indices]:
        """Each stratum's units, and its marked units."""
        sizes = np.bincount(self.strata)
        return sizes, np.bincount(self.strata[self.marked], minlength=len(sizes))

    def count_splits(self, at_most: int) -> int:
        """The number of splits that the design allows, or `at_most` if that is less."""
        count = 1
        sizes, marked = self.stratum_sizes
        for size, chosen in zip(sizes.tolist(), np.minimum(marked, sizes - marked), strict=True):
            # There are over 2^64 ways to choose 64 of 128 or more, so the cap changes no answer.
            count *= math.comb(size, min(int(chosen), 64))
            if count >= at_most:
                return at_most
        return count

    def starved(self, fraction: float) -> list[str]:
        """A note if visiting only a `fraction` of the pairs leaves the smaller side hardly any."""
        size = int(self.marked.sum())
        if size > 1 and fraction < 1 and (pairs := fraction * math.comb(size, 2)) < 10:
            return [
                f"max_pairs leaves about {pairs:.1f} pairs among the {size} "
                "points of the smaller side. The p-value is exact, but the MMD is noisy. Raise "
                "max_pairs, or test against a random part of the larger side."
            ]
        return []

    def warn_if_starved(self, fraction: float) -> None:
        """Give the note of `starved` as a warning to the caller of a test."""
        for note in self.starved(fraction):
            warnings.warn(note, stacklevel=3)


def least_pvalue(sides: Indices, strata: Indices) -> float:
    """The least p-value possible when units, on these `sides`, are dealt anew within `strata`."""
    counts = np.zeros((sides.max() + 1, strata.max() + 1), np.intp)
    np.add.at(counts, (sides, strata), 1)
    log_factorials = np.append(0, np.cumsum(np.log(np.arange(1, len(sides) + 1))))
    # Samples of one shape can trade all their units, which changes no statistic.
    alike = np.unique([hash(own.tobytes()) for own in counts], return_counts=True)[1]
    ties = log_factorials[alike].sum() + log_factorials[counts].sum()
    return min(math.exp(ties - log_factorials[counts.sum(axis=0)].sum()), 1.0)


def check_labels(
    sizes: dict[str, int], groups: Any, strata: Any
) -> tuple[Indices, Indices, Indices]:
    """Each row's unit, and each unit's stratum and sample. `sizes` has each sample's rows."""
    sides = np.repeat(np.arange(len(sizes)), list(sizes.values()))
    row_strata = np.zeros_like(sides) if strata is None else _number("strata", strata, sizes)[0]
    if groups is None:
        return np.arange(len(sides)), row_strata, sides
    units, names = _number("groups", groups, sizes)

    def of_units(values: NDArray[Any], fault: str) -> NDArray[Any]:
        per_unit = np.zeros(units.max() + 1, values.dtype)
        per_unit[units] = values
        if (mixed := per_unit[units] != values).any():
            raise InputError(f"Group {names[units[mixed.argmax()]]!r} has rows in {fault}")
        return per_unit

    several = "both " + " and ".join(sizes) if len(sizes) == 2 else "several samples"
    unit_sides = of_units(
        sides, f"{several}. A group has one side; for a subject measured on both, use strata."
    )
    unit_strata = of_units(row_strata, "several strata. Keep each group within one stratum.")
    return units, unit_strata, unit_sides


def _number(name: str, labels: Any, sizes: dict[str, int]) -> tuple[Indices, list[Any]]:
    """Each label's number, in order of first appearance, and the distinct labels."""
    is_list = hasattr(labels, "__len__") and not isinstance(labels, str)
    if not is_list or len(labels) != sum(sizes.values()):
        first, *others = (f"{sample}'s {size}" for sample, size in sizes.items())
        raise InputError(
            f"{name} must hold {sum(sizes.values())} labels, one for each of "
            f"{' and then '.join([f'{first} rows', *others])}; "
            f"got {len(labels) if is_list else labels!r}."
        )
    values = np.asarray(labels).tolist() if hasattr(labels, "__array__") else labels
    numbers: dict[Any, int] = {}
    try:
        codes = np.array([numbers.setdefault(label, len(numbers)) for label in values], np.intp)
    except TypeError:
        raise InputError(
            f"{name} must be a flat list of labels, such as numbers or text."
        ) from None
    for label, code in numbers.items():
        if is_missing(label):
            raise InputError(
                f"{name} has no label for row {np.argmax(codes == code)}; give it one."
            )
    return codes, list(numbers)
