"""Classifiers that learn their kernel, as scikit-learn estimators."""

from kernellearn.classifiers.parzen import ParzenClassifier
from kernellearn.classifiers.svm import HardMarginSVM, SoftMarginSVM

__all__ = ["HardMarginSVM", "ParzenClassifier", "SoftMarginSVM"]
