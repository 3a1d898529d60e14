"""What a classifier learns for two classes: a weighted sum of kernels, whose sign decides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.svm_problem import EPSILON

_TILE = 1024


@dataclass(frozen=True)
class Choice:
    """A kernel from a family.

    Attributes:
        weights: One for each member of a hull; a single 1 for other families.
        gap: How far the SVM's objective may be above the hull's least, as a share of it. None
            unless the margin was maximised over a hull.
    """

    kernel: Kernel
    weights: Floats
    gap: float | None = None


@dataclass(frozen=True)
class Rule:
    """f = Σ coefficientsᵢ k(·, xᵢ) + intercept, over the training points at `rows`."""

    choice: Choice
    rows: Indices
    coefficients: Floats
    intercept: float = 0.0
    margin: float | None = None


def coefficient_table(rules: Sequence[Rule]) -> tuple[Indices, Floats]:
    """The training rows that any rule uses, in order, and each rule's coefficients on them."""
    rows = np.unique(np.concatenate([rule.rows for rule in rules]))
    table = np.zeros((len(rules), len(rows)))
    for line, rule in zip(table, rules, strict=True):
        line[np.searchsorted(rows, rule.rows)] = rule.coefficients
    return rows, table


def decisions(rules: Sequence[Rule], training: Sample, points: Sample) -> Floats:
    """Each rule's f at each point, of shape (points, rules). Rules with one kernel share work."""
    sharing = defaultdict(list)
    for at, rule in enumerate(rules):
        sharing[id(rule.choice.kernel)].append(at)
    values = np.empty((len(points), len(rules)))
    for group in sharing.values():
        rows, table = coefficient_table([rules[at] for at in group])
        values[:, group] = _weighted_sums(
            rules[group[0]].choice.kernel, training[rows], table, points
        )
    values += [rule.intercept for rule in rules]
    return values


def _weighted_sums(kernel: Kernel, centres: Sample, table: Floats, points: Sample) -> Floats:
    sums, sizes = np.zeros((2, len(points), len(table)))
    for here in _tiles(len(points)):
        for there in _tiles(len(centres)):
            gram = kernel.require_finite(kernel.gram(points[here], centres[there]))
            sums[here] += gram @ table[:, there].T
            sizes[here] += np.abs(gram) @ np.abs(table[:, there].T)
    # A tie must come out as 0, whatever the order of summation.
    return np.where(np.abs(sums) <= 2 * EPSILON * sizes, 0.0, sums)


def _tiles(count: int) -> list[slice]:
    return [slice(start, start + _TILE) for start in range(0, count, _TILE)]
