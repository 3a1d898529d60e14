"""The support vector machines."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from kernellearn import arguments
from kernellearn.classifiers.base import PairwiseClassifier, one_or_all
from kernellearn.classifiers.machine import not_separable, require_room, train
from kernellearn.classifiers.rule import Pair, Rule, coefficient_table
from kernellearn.classifiers.selection import by_margin, by_mmd
from kernellearn.columns.hints import Missing, Types
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel
from kernellearn.samples import SampleLike
from kernellearn.solvers.svm_problem import SVMProblem


class _SVM(PairwiseClassifier):
    select: str
    fit_intercept: bool
    class_weight: Any = None

    @abstractmethod
    def _cost(self) -> float:
        """The price of a point inside the margin."""

    def fit(self, X: SampleLike, y: Any, sample_weight: Any = None) -> Self:
        """Choose the kernel and train a machine, for each pair of classes.

        Args:
            X: An (n, d) array, a table, or a list of objects that the kernel understands.
            y: A label for each row, of two or more classes.
            sample_weight: A weight for each row, which multiplies its C and counts in the choice
                of the kernel. A row of weight 0 is left out.
        """
        return self._fit(X, y, sample_weight, self.class_weight)

    def _learn(self, kernel: Kernel | Family, pair: Pair) -> Rule:
        points, intercept = pair.points, arguments.flag("fit_intercept", self.fit_intercept)
        problem = SVMProblem(pair.signs, self._cost(), intercept, pair.costs)
        require_room(points)
        if arguments.one_of("select", self.select, ("mmd", "margin")) == "mmd":
            choice = by_mmd(kernel, pair)
        else:
            choice = by_margin(kernel, pair, problem)
        machine = train(choice.kernel, points, problem)
        if not machine.separable:
            raise not_separable(choice.kernel, problem)
        rows = np.flatnonzero(machine.coefficients)
        return Rule(choice, rows, machine.coefficients[rows], machine.intercept, machine.margin)

    def _describe(self, rules: Sequence[Rule]) -> None:
        super()._describe(rules)
        self.support_, self.dual_coef_ = coefficient_table(rules)
        self.intercept_ = np.array([rule.intercept for rule in rules])
        self.margin_ = one_or_all(np.array([rule.margin for rule in rules]))
        gaps = [rule.choice.gap for rule in rules if rule.choice.gap is not None]
        self.duality_gap_ = max(gaps, default=None)


class HardMarginSVM(_SVM):
    """The function of least norm with yᵢ f(xᵢ) ≥ 1 at every training point.

    `fit` raises `NotSeparableError` if there is none, or if its margin is below a millionth of
    the points' length in the kernel's space, where float64 cannot tell it from 0.

    Args:
        kernel: As for `SoftMarginSVM`, whose fitted attributes this has too.
        select: As for `SoftMarginSVM`.
        fit_intercept: Whether to add a free constant to f.
    """

    def __init__(
        self,
        kernel: Kernel | Family | None = None,
        *,
        select: str = "mmd",
        fit_intercept: bool = False,
        types: Types = None,
        missing: Missing = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.select = select
        self.fit_intercept = fit_intercept
        self.types = types
        self.missing = missing
        self.dayfirst = dayfirst

    def _cost(self) -> float:
        return math.inf


class SoftMarginSVM(_SVM):
    """The function with the least ½‖f‖² + C Σ max(0, 1 - yᵢ f(xᵢ)).

    Args:
        kernel: A kernel, or a family to choose one from. None means all Gaussian bandwidths. A
            kernel from `AffineHull(psd="sample")` may be indefinite on new points: predictions
            are still defined, but they are no longer distances to a hyperplane.
        C: The price of a point inside the margin.
        select: How to choose from a family. "mmd" takes the largest unbiased MMD between the
            classes. "margin" takes the least objective, with every member first divided by its
            mean k(x, x) on the training points; `Bandwidths` then needs a `low`.
        fit_intercept: Whether to add a free constant to f.
        class_weight: A factor on C for each class: a dict by label, or "balanced", which gives
            all classes the same total weight.
        types: As in `compare`: the kind of any column, in place of a guess.
        missing: As in `compare`: further codes for a missing value.
        dayfirst: Whether 01/02/2024 is in February, where no date shows that.

    Attributes:
        classes_: The sorted labels.
        kernel_: The kernel in use. With more than two classes, a tuple with one for each pair of
            classes, in the order (0, 1), (0, 2), ..., (1, 2), ...
        weights_: Of shape (members,), or (pairs, members) with more than two classes. Anything
            but a hull counts as one member.
        margin_: 1 / ‖f‖; an array with one for each pair if there are more than two classes.
        support_: The training rows that f depends on, in increasing order.
        dual_coef_: yᵢαᵢ, of shape (pairs, len(support_)); positive for a pair's second class.
        intercept_: Of shape (pairs,).
        duality_gap_: After `select="margin"` over a hull, how far the objective may be above the
            hull's least, as a share of it. Otherwise None.
        columns_: The kind of each column of X.
        notes_: What was guessed in reading X.
    """

    def __init__(
        self,
        kernel: Kernel | Family | None = None,
        *,
        C: float = 1.0,
        select: str = "mmd",
        fit_intercept: bool = True,
        class_weight: Any = None,
        types: Types = None,
        missing: Missing = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.class_weight = class_weight
        self.kernel = kernel
        self.C = C
        self.select = select
        self.fit_intercept = fit_intercept
        self.types = types
        self.missing = missing
        self.dayfirst = dayfirst

    def _cost(self) -> float:
        cost = arguments.non_negative("C", self.C, allow_infinity=True)
        if not 1e-30 <= cost <= 1e30:
            raise InputError(
                f"C must lie between 1e-30 and 1e30, got {self.C!r}. For an infinite C, use "
                "HardMarginSVM."
            )
        return cost
