"""Each kernel against its formula or another library, and the inputs that it refuses."""

import math
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import BSpline
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import kernels as processes
from sklearn.metrics import pairwise

import kernellearn as kl

X, Y = np.split(np.random.default_rng(0).normal(size=(19, 3)), [12])
DIFFERENCES = X[:, None] - Y


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (kl.Gaussian(2), pairwise.rbf_kernel(X, Y, gamma=1 / 8)),
        (kl.Gaussian([1, 2, 3]), processes.RBF([1, 2, 3])(X, Y)),
        (kl.Laplacian(2), pairwise.laplacian_kernel(X, Y, gamma=1 / 2)),
        *((kl.Matern(2, nu), processes.Matern(2, nu=nu)(X, Y)) for nu in (0.5, 1.5, 2.5, 3.2)),
        (kl.InverseMultiquadric(3 * 4**0.5, 2), processes.RationalQuadratic(3, alpha=2)(X, Y)),
        (kl.Periodic(2, 3).on(0), processes.ExpSineSquared(2, 3)(X[:, :1], Y[:, :1])),
        (
            kl.Periodic([1, 2, 3], period=1.5),
            np.exp(-2 * ((np.sin(np.pi * DIFFERENCES / 1.5) / [1, 2, 3]) ** 2).sum(axis=2)),
        ),
        (kl.Sinc([1, 2, 3]), np.sinc(DIFFERENCES / [1, 2, 3] / np.pi).prod(axis=2)),
        (kl.BSpline(2, degree=1), np.maximum(1 - np.abs(DIFFERENCES) / 2, 0).prod(axis=2)),
        (kl.Linear(), X @ Y.T),
        *((kl.Polynomial(n, 2), (X @ Y.T + 2) ** n) for n in range(1, 8)),
        (kl.ExpDot(0.3), np.exp(0.3 * X @ Y.T)),
        (kl.Custom(pairwise.cosine_similarity), pairwise.cosine_similarity(X, Y)),
        (kl.ExpDistance([1, 2, 3], distance=cdist), kl.Matern([1, 2, 3], nu=0.5)(X, Y)),
    ],
    ids=lambda value: repr(value) if isinstance(value, kl.Kernel) else "",
)
def test_values(kernel, expected):
    np.testing.assert_allclose(kernel(X, Y), expected, rtol=1e-10, atol=1e-14)


@pytest.mark.parametrize("degree", [1, 3, 7, 31, 99])
def test_spline_agrees_with_de_boors_recursion(degree):
    spline = BSpline.basis_element(np.arange(degree + 2) - (degree + 1) / 2, extrapolate=False)
    t = np.linspace(-degree - 1, degree + 1, 401)
    expected = np.nan_to_num(spline(t)) / spline(0)
    np.testing.assert_allclose(kl.BSpline(1, degree)(t, [0])[:, 0], expected, atol=1e-13)


def test_points_whole_periods_apart_are_one_point_at_every_bandwidth():
    kernel = kl.Periodic(0, period=0.7)
    np.testing.assert_array_equal(kernel(X, X + np.array([0.7, -7, 70])), np.eye(len(X)))
    assert kernel([0], [1e-30])[0, 0] == 0


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: kl.BSpline(degree=2), "must be odd, got 2.*Use 1 or 3"),
        (lambda: kl.BSpline(degree=101), "at most 99"),
        (lambda: kl.Polynomial(2.5), "degree must be a whole number"),
        (lambda: kl.Polynomial(offset=-1), "offset must be 0 or more"),
        (lambda: kl.ExpDot(0), "scale must be above 0"),
        (lambda: kl.Periodic(period=math.inf), "period must be a finite number"),
        (lambda: kl.Sinc(-1), "bandwidth must be 0 or more"),
        (lambda: kl.Custom(np.eye(2)), "function must be a function"),
        (lambda: kl.Custom(Unhashable()), "must be hashable"),
        (lambda: kl.ExpDistance(distance="euclidean"), "distance must be a function"),
        (lambda: kl.Weighted(np.sin, kl.Linear()), "kernel must be a kernel"),
        (lambda: kl.Precomputed(np.ones((2, 3))), "must be square"),
        (lambda: kl.Precomputed([[1, 2], [0, 1]]), "must be symmetric"),
        (lambda: kl.Precomputed([[1, np.nan], [0, 1]]), "nan at row 0, column 1"),
        (lambda: kl.Precomputed([[1j]]), "real numbers"),
        (lambda: kl.Precomputed([[1], [1, 2]]), "real numbers"),
    ],
)
def test_bad_parameters_are_refused_when_constructed(make, words):
    with pytest.raises(kl.InputError, match=words):
        make()


@dataclass
class Unhashable:
    def __call__(self, x, y):
        return x @ y.T


@pytest.mark.parametrize("kernel", [kl.ExpDot(), kl.Polynomial(201)], ids=repr)
def test_overflow_is_an_error(kernel):
    for call in kernel, kernel.diag, lambda x: kl.mmd(x, [0, 1], kernel):
        with pytest.raises(kl.InputError, match=r"overflows.*900.*scale the columns"):
            call([1, -30])


def test_small_integers_do_not_overflow():
    assert kl.Linear()(np.array([100], np.int8))[0, 0] == 10_000


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (["a", "b"], ["b", "c", "a"]),
        ([-0.0, 1], [1.0, 2, 0.0]),
        ([[1, 2], [2, 1]], [[2, 1], [2, 2], [1, 2]]),
        ([0, 1], [1, "1", 0]),
        ([frozenset("ab"), frozenset()], [frozenset(), frozenset("a"), frozenset("ba")]),
        (
            pd.DataFrame({"kind": ["a", "a"], "size": [1, 2]}),
            pd.DataFrame({"size": [2, 2, 1], "kind": ["a", "b", "a"]}),
        ),
    ],
)
def test_delta_matches_labels_and_whole_rows(x, y):
    np.testing.assert_array_equal(kl.Delta()(x, y), [[0, 0, 1], [1, 0, 0]])


def test_delta_refuses_points_that_cannot_be_hashed():
    with pytest.raises(kl.InputError, match="unhashable"):
        kl.Delta()([{1}, {2}])


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x, y: (x * y).sum(), r"shape \(12, 12\) here, not \(\)"),
        (lambda x, y: np.full((len(x), len(y)), np.nan), "NaN"),
        (lambda x, y: 1j * x @ y.T, "real numbers"),
        (lambda x, y: {}, "real numbers"),
        (lambda x, y: None, "got None"),
    ],
)
def test_custom_checks_what_its_function_returns(function, words):
    with pytest.raises(kl.InputError, match=words):
        kl.Custom(function)(X)


def test_precomputed_keeps_its_own_copy():
    gram = np.array([[1.0, 2.0], [2.0, 1.0]])
    kernel = kl.Precomputed(gram=gram)
    kernel([0, 1]).fill(0)
    gram[0, 0] = 9
    np.testing.assert_array_equal(kernel([1, 0, 0], [0]), [[2], [1], [1]])
    assert kernel == kl.Precomputed([[1, 2], [2, 1]]) != kl.Precomputed(gram)
    assert repr(kernel) == "Precomputed([[1.0, 2.0], [2.0, 1.0]])"
    assert not pickle.loads(pickle.dumps(kernel)).matrix.flags.writeable


def test_precomputed_evens_out_rounding():
    gram = kl.Precomputed([[1, 0.3], [np.float32(0.3), 1]])([0, 1])
    assert gram[0, 1] == gram[1, 0] == pytest.approx(0.3)


@pytest.mark.parametrize("points", [[-1], [3], [0.5], ["a"], np.eye(3)])
def test_precomputed_takes_row_numbers_only(points):
    with pytest.raises(kl.InputError, match="row numbers, from 0 to 2"):
        kl.Precomputed(np.eye(3))(points)
