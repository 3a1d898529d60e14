"""What a classifier learns for two classes: a weighted sum of kernels, whose sign decides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kernellearn.kernels.base import Kernel
from kernellearn.pairs.gram import gram_product
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Indices, Sample


class Pair(NamedTuple):
    """The training rows of two classes.

    Attributes:
        signs: +1 for the second class, and -1 for the first.
        weights: The caller's sample weights, all above 0.
        costs: The same, times the weight of each row's class.
    """

    points: Sample
    signs: Floats
    weights: Floats
    costs: Floats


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
        kernel = rules[group[0]].choice.kernel
        # A tie goes to the first class, so it must not depend on the order of summation.
        values[:, group] = gram_product(
            kernel, points, training[rows], table.T, Runner(), exact_ties=True
        )
    values += [rule.intercept for rule in rules]
    return values
