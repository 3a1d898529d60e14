"""Sums, products, views, and the geometry that radial kernels share."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.kernels.geometry import Geometry
from kernellearn.samples import as_sample

X, Y = np.split(np.random.default_rng(0).normal(size=(110, 3)), [100])
G, L = kl.Gaussian(), kl.Linear()

# Pairs of a kernel and its Gram matrix, each built by its own arithmetic.
expressions = st.recursive(
    st.sampled_from([(kernel, kernel(X, Y)) for kernel in (G, L, kl.Custom(np.inner))]),
    lambda inner: (
        st.builds(lambda a, b: (a[0] + b[0], a[1] + b[1]), inner, inner)
        | st.builds(lambda a, b: (a[0] * b[0], a[1] * b[1]), inner, inner)
        | st.builds(lambda c, a: (np.float64(c) * a[0], c * a[1]), st.integers(0, 5), inner)
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(expressions)
def test_kernels_add_and_multiply_as_their_matrices_do(expression):
    kernel, expected = expression
    np.testing.assert_allclose(kernel(X, Y), expected, atol=1e-10)
    np.testing.assert_allclose(kernel.diag(X), kernel(X).diagonal())


def test_sums_are_flat():
    assert sum([G, 2 * (L + G)]) == kl.Combination([G, L, G], [1, 2, 2])
    assert (G + 2 * L).on(0).terms() == [(1, G.on(0)), (2, L.on(0))]


@pytest.mark.parametrize("make", [lambda: G + 1, lambda: 1 + G, lambda: G * "2", lambda: G - L])
def test_what_is_not_a_kernel_is_a_type_error(make):
    with pytest.raises(TypeError):
        make()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: -1 * G, "use Combination"),
        (lambda: math.nan * G, "finite number"),
        (lambda: kl.Combination([], []), "one or more kernels"),
        (lambda: kl.Combination([G, "rbf"], [1, 1]), r"kernels\[1\]"),
        (lambda: kl.Combination([G], [1, 2]), "one number for each"),
        (lambda: kl.Gaussian([]), "bandwidth is empty"),
        (lambda: kl.Gaussian("median"), "bandwidth must be"),
        (lambda: kl.Gaussian([1, math.nan]), "bandwidth must be"),
        (lambda: L.with_bandwidth(1), "no bandwidth"),
        (lambda: G.on([]), "columns must be"),
        (lambda: G.on([True, False]), "columns must be"),
        (lambda: G.on(slice("a", "b")), "columns must be"),
        (lambda: G.on(3)(X), "no column 3"),
        (lambda: G.on("a")(X), "no column names"),
        (lambda: G.diag(["a"]), "Numbers are needed"),
        (lambda: G(X, Y[:, :2]), "2 columns"),
    ],
)
def test_refusals(make, words):
    with pytest.raises(kl.InputError, match=words):
        make()


@pytest.mark.parametrize("columns", [[0, 2], (-3, -1), np.array([0, 2]), slice(0, None, 2), "ac"])
def test_a_view_picks_columns(columns):
    kernel = kl.Gaussian([1, 2]).on(list(columns) if isinstance(columns, str) else columns)
    x, y = (pd.DataFrame(side, columns=list("abc")) for side in (X, Y))
    expected = kl.Gaussian([1, 2])(X[:, ::2], Y[:, ::2])
    np.testing.assert_allclose(kernel(x, y[list("cab")]), expected)
    np.testing.assert_allclose(kernel(X, y), expected)


def test_views_nest_and_keep_the_radial_form():
    kernel = G.on(0).on([2, 1]).with_bandwidth(3)
    form, expected = kernel.radial_form(), kl.Gaussian(3)(X[:, 2], Y[:, 2])
    np.testing.assert_allclose(kernel(X, Y), expected)
    np.testing.assert_allclose(form.at(form.geometry.distances(*map(as_sample, (X, Y)))), expected)
    assert L.on(0).radial_form() is None


def test_views_mix_numbers_and_labels():
    frame = pd.DataFrame({"size": [0.0, 1.0, 1.0], "kind": ["a", "a", "b"]})
    kernel = kl.Laplacian().on("size") * kl.Delta().on("kind")
    np.testing.assert_allclose(kernel(frame)[0], [1, math.exp(-1), 0])


def test_a_vector_bandwidth_is_scaled_as_a_whole():
    scaled = kl.Gaussian(np.array([0, 2, math.inf])).with_bandwidth(3)
    assert scaled == kl.Gaussian([0, 6, math.inf])


@pytest.mark.parametrize(
    "kernel",
    [
        kl.Gaussian([0.1, 0.7]),
        kl.Periodic([0.1, 0.7]),
        kl.ExpDistance([0.1, 0.7], distance=cdist),
        kl.Laplacian().on([1]),
    ],
    ids=repr,
)
def test_all_bandwidths_of_a_kernel_share_one_geometry(kernel):
    assert len({kernel.with_bandwidth(h).radial_form().geometry for h in (0.3, 1, 17)}) == 1


@pytest.mark.parametrize("width", [2, 100])
def test_distances_keep_their_digits_far_from_the_origin(width):
    rows = np.random.default_rng(1).normal(size=(40, width)) + 1e9
    rows[1], rows[2], rows[3] = rows[0], rows[0] + 1e-5, rows[3] + 1e6
    distances = Geometry("euclidean").distances(as_sample(rows), as_sample(rows))
    np.testing.assert_allclose(distances, cdist(rows, rows), rtol=1e-11, atol=0)
