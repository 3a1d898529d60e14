"""Scores for the very rows that a classifier learns from, without the optimism of its fit."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from kernellearn.arrays import Floats, Mask

_TREES, _LEAF, _MOST_ROWS_A_TREE = 60, 4, 30_000


def out_of_bag_chances(features: Floats, labels: Mask, rng: np.random.Generator) -> Floats:
    """Each row's chance of a true label, by the random trees that did not see that row."""
    if labels.all() or len(labels) < 4 * _LEAF or not labels.any():
        return np.full(len(labels), 0.5)
    forest = ExtraTreesClassifier(
        _TREES, min_samples_leaf=_LEAF, max_features=0.5, bootstrap=True, oob_score=True,
        max_samples=min(len(labels), _MOST_ROWS_A_TREE), random_state=rng.integers(2**31),
    )  # fmt: skip
    return np.asarray(forest.fit(features, labels).oob_decision_function_[:, 1])
