"""Scores become probabilities that hold on new rows."""

import numpy as np
import pytest

from kernellearn.regression.calibration import Calibration


def log_loss(draw, count):
    calibration = Calibration.of(*draw(count), np.ones(count))
    scores, codes = draw(4000)
    return -calibration(scores)[np.arange(4000), codes].mean()


def test_a_class_is_known_by_the_other_classes_scores_too(rng):
    # The first two classes have the same scores of their own. Only the last two scores part them.
    typical = np.array([[4, 4, 2, 0], [4, 4, 0, 2], [0, 0, 10, 0], [0, 0, 0, 10]]) / 10

    def draw(count):
        codes = rng.integers(4, size=count)
        return typical[codes] + 0.04 * rng.normal(size=(count, 4)), codes

    # Guessing between the two would cost half of the rows log 2 each, or 0.35.
    assert log_loss(draw, 400) < 0.35 / 2


@pytest.mark.parametrize(("count", "classes"), [(60, 20), (90, 3), (40, 2)])
def test_scores_that_say_nothing_give_no_confidence(rng, count, classes):
    def draw(count):
        return rng.dirichlet(np.full(classes, 5), count), np.arange(count) % classes

    assert log_loss(draw, count) < np.log(classes) + 0.05
