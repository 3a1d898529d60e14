"""What the classifiers share: scikit-learn's protocol, and one rule for each pair of classes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from kernellearn.classifiers.inputs import (
    checked_labels,
    checked_points,
    class_factors,
    later_points,
)
from kernellearn.classifiers.parameters import KernelHolder
from kernellearn.classifiers.rule import Pair, Rule, decisions
from kernellearn.errors import InputError, NotSeparableError
from kernellearn.families.bandwidths import Bandwidths
from kernellearn.families.base import Family
from kernellearn.families.single import as_family
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.objectives.target import checked_weights
from kernellearn.samples import Floats, SampleLike


class PairwiseClassifier(ClassifierMixin, KernelHolder, ABC):  # type: ignore[misc]
    """Base of the classifiers. A subclass learns the rule for two classes in `_learn`."""

    @abstractmethod
    def _learn(self, kernel: Kernel | Family, pair: Pair) -> Rule:
        """The rule that tells the pair's two classes apart."""

    def _describe(self, rules: Sequence[Rule]) -> None:
        """Set the fitted attributes that users read."""
        self.kernel_ = one_or_all(tuple(rule.choice.kernel for rule in rules))
        self.weights_ = one_or_all(np.array([rule.choice.weights for rule in rules]))

    def fit(self, X: SampleLike, y: Any) -> Self:
        """Choose the kernel and learn the rule, for each pair of classes.

        Args:
            X: An (n, d) array, a data frame, or a list of objects that the kernel understands.
            y: A label for each row, of two or more classes.
        """
        return self._fit(X, y)

    def _fit(
        self, X: SampleLike, y: Any, sample_weight: Any = None, class_weight: Any = None
    ) -> Self:
        kernel = Bandwidths(Gaussian()) if self.kernel is None else self.kernel
        as_family(kernel, "kernel")
        points = checked_points(X, self._hints())
        classes, codes = checked_labels(y, len(points))
        weights = checked_weights(sample_weight, len(points))
        costs = weights * class_factors(class_weight, classes, codes, weights)[codes]
        # A class without weight is left out, as if its rows had not been given.
        present = np.unique(codes[costs > 0])
        if len(present) < 2:
            raise InputError("Only one class has rows with a weight above 0. Give weight to two.")
        rules = []
        for pair in combinations(present, 2):
            rows = np.flatnonzero(np.isin(codes, pair) & (costs > 0))
            signs = np.where(codes[rows] == pair[1], 1.0, -1)
            try:
                rule = self._learn(kernel, Pair(points[rows], signs, weights[rows], costs[rows]))
            except NotSeparableError as error:
                first, second = classes[list(pair)].tolist()
                raise NotSeparableError(f"Classes {first!r} and {second!r}: {error}") from None
            rules.append(replace(rule, rows=rows[rule.rows]))

        # A copy, so that the caller may go on to change X.
        self._training = points[np.arange(len(points))]
        self._rules = rules
        self.classes_ = classes[present]
        self._describe_columns(points)
        self._describe(rules)
        return self

    def decision_function(self, X: SampleLike) -> Floats:
        """With two classes, f at each row: positive for `classes_[1]`.

        With more, an (n, classes) array: the pairs that each class wins, plus less than 1/3 that
        grows with how clearly it does.
        """
        check_is_fitted(self)
        points = later_points(self._training, X, self)
        values = decisions(self._rules, self._training, points)
        return values[:, 0] if len(self._rules) == 1 else _votes(values, len(self.classes_))

    def predict(self, X: SampleLike) -> NDArray[Any]:
        """The class of each row. A tie goes to the class that sorts first."""
        scores = self.decision_function(X)
        winners = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[winners])


def one_or_all(values: Any) -> Any:
    """What was learned for each pair of classes; with only one pair, that pair's."""
    return values[0] if len(values) == 1 else values


def _votes(values: Floats, class_count: int) -> Floats:
    wins, strength = np.zeros((2, len(values), class_count))
    for value, (first, second) in zip(values.T, combinations(range(class_count), 2), strict=True):
        wins[:, first] += value <= 0
        wins[:, second] += value > 0
        strength[:, first] -= value
        strength[:, second] += value
    return np.asarray(wins + strength / (3 * (1 + np.abs(strength))))
