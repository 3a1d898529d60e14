"""What the classifiers compute with a given kernel."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

import kernellearn as kl

XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1]


def classes(seed, count, class_count=2, spacing=1.0):
    labels = np.arange(count) % (class_count + 1) % class_count
    return np.random.default_rng(seed).normal(spacing * labels[:, None], 1, (count, 2)), labels


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10_000), count=st.integers(5, 40), class_count=st.integers(2, 5))
def test_parzen_picks_the_class_of_the_largest_mean_similarity(seed, count, class_count):
    points, labels = classes(seed, count, class_count)
    kernel, new = kl.Laplacian(2.0), classes(seed + 1, 30, class_count)[0]
    means = [kernel(new, points[labels == label]).mean(axis=1) for label in range(class_count)]
    predicted = kl.ParzenClassifier(kernel).fit(points, labels).predict(new)
    np.testing.assert_array_equal(predicted, np.argmax(means, axis=0))


def test_parzens_decision_is_the_witness_across_tiles():
    points, labels = classes(0, 1100)
    witness = kl.mmd(points[labels == 1], points[labels == 0], kl.Gaussian(1.0)).witness
    model = kl.ParzenClassifier(kl.Gaussian(1.0)).fit(points, labels)
    np.testing.assert_allclose(model.decision_function(points), witness(points), atol=1e-12)


def test_equal_classes_tie_everywhere():
    points, _ = classes(0, 7)
    doubled, labels = np.vstack([points, points[::-1], points]), np.repeat(["b", "a"], [14, 7])
    assert set(kl.ParzenClassifier(kl.Gaussian(1.0)).fit(doubled, labels).predict(points)) == {"a"}


@pytest.mark.parametrize("class_count", [2, 4])
def test_the_soft_margin_is_scikit_learns(class_count):
    points, labels = classes(1, 120, class_count)
    ours = kl.SoftMarginSVM(kl.Gaussian(1.0), C=3).fit(points, labels)
    theirs = SVC(gamma=0.5, C=3, tol=1e-9).fit(points, labels)
    new = classes(2, 50, class_count)[0]
    np.testing.assert_allclose(
        ours.decision_function(new), theirs.decision_function(new), atol=1e-4
    )
    np.testing.assert_array_equal(ours.support_, np.sort(theirs.support_))
    assert np.shape(ours.margin_) == (() if class_count == 2 else (6,))


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize(("bandwidth", "spacing"), [(0.2, 0), (1, 1.8), (10, 5), (1000, 5)])
def test_a_hard_margin_is_hard(bandwidth, spacing, fit_intercept):
    points, labels = classes(3, 100, spacing=spacing)
    kernel = kl.Gaussian(bandwidth)
    model = kl.HardMarginSVM(kernel, fit_intercept=fit_intercept).fit(points, labels)
    margins = (2 * labels - 1) * model.decision_function(points)
    assert margins.min() >= 1 - 1e-5
    np.testing.assert_allclose(margins[model.support_], 1, atol=1e-5)
    (coefficients,) = model.dual_coef_
    np.testing.assert_array_equal(coefficients > 0, labels[model.support_] == 1)
    squared_norm = coefficients @ kernel(points[model.support_]) @ coefficients
    assert model.margin_ == pytest.approx(squared_norm**-0.5, rel=1e-4)
    assert (model.intercept_[0] != 0) == fit_intercept


@pytest.mark.parametrize("unit", [1e-20, 1e-6, 1e6, 1e20])
def test_a_linear_margin_scales_with_the_points(unit):
    model = kl.HardMarginSVM(kl.Linear()).fit(unit * np.array([[3.0, 4], [-3, -4]]), [0, 1])
    assert model.margin_ == pytest.approx(5 * unit)


@pytest.mark.parametrize(
    ("kernel", "points", "labels"),
    [
        (kl.Linear(), *XOR),
        (None, [[0], [1], [2], [0]], [0, 0, 1, 1]),
        (kl.Gaussian(5.0), *classes(0, 600)),
    ],
    ids=["xor", "one point with both labels", "overlap"],
)
def test_inseparable_classes_point_to_the_soft_margin(kernel, points, labels):
    with pytest.raises(kl.NotSeparableError, match=r"Classes 0 and 1: .*Use SoftMarginSVM"):
        kl.HardMarginSVM(kernel).fit(points, labels)
    assert kl.SoftMarginSVM(kernel).fit(points, labels).margin_ > 0


@pytest.mark.parametrize("machine", [kl.HardMarginSVM, kl.SoftMarginSVM])
@pytest.mark.parametrize("select", ["mmd", "margin"])
def test_an_indefinite_kernel_is_named_with_its_eigenvalue(machine, select):
    indefinite = kl.Precomputed([[2, 4], [4, 2]])
    for kernel in (indefinite, kl.ConvexHull([kl.Delta(), indefinite])):
        with pytest.raises(kl.InputError, match=r"^Precomputed.*eigenvalue -2\b"):
            machine(kernel, select=select).fit([0, 1], [0, 1])


def test_a_gram_matrix_beyond_memory_is_refused():
    with pytest.raises(kl.InputError, match=r"GB.*ParzenClassifier"):
        kl.SoftMarginSVM().fit(*classes(0, 100_000))
