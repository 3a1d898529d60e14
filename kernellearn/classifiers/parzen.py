"""The Parzen window classifier: the sign of the MMD's witness."""

import numpy as np

from kernellearn.classifiers.base import PairwiseClassifier
from kernellearn.classifiers.rule import Pair, Rule
from kernellearn.classifiers.selection import by_mmd
from kernellearn.columns.hints import Missing, Types
from kernellearn.families.base import Family
from kernellearn.kernels.base import Kernel


class ParzenClassifier(PairwiseClassifier):
    """Gives a point the class whose training points are, on average, most similar to it.

    Among the functions of norm 1, this rule has the least linear risk, which is minus the MMD
    between the classes. Classes count equally, whatever their sizes.

    Args:
        kernel: A kernel, or a family whose kernel with the largest unbiased MMD is taken. None
            means all Gaussian bandwidths. A kernel from `AffineHull(psd="sample")` may be
            indefinite on new points: predictions are still defined, but the theory is not.
        types: As in `compare`: the kind of any column, in place of a guess.
        missing: As in `compare`: further codes for a missing value.
        dayfirst: Whether 01/02/2024 is in February, where no date shows that.

    Attributes:
        classes_: The sorted labels.
        kernel_: The kernel in use. With more than two classes, a tuple with one for each pair of
            classes, in the order (0, 1), (0, 2), ..., (1, 2), ...
        weights_: Of shape (members,), or (pairs, members) with more than two classes. Anything
            but a hull counts as one member.
        columns_: The kind of each column of X.
        notes_: What was guessed in reading X.
    """

    def __init__(
        self,
        kernel: Kernel | Family | None = None,
        *,
        types: Types = None,
        missing: Missing = None,
        dayfirst: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.types = types
        self.missing = missing
        self.dayfirst = dayfirst

    def _learn(self, kernel: Kernel | Family, pair: Pair) -> Rule:
        signs = pair.signs
        class_sizes = np.where(signs > 0, np.sum(signs > 0), np.sum(signs < 0))
        return Rule(by_mmd(kernel, pair), np.arange(len(signs)), signs / class_sizes)
