"""Kernels built on a caller's distance or weight, written in any of the natural ways."""

from functools import partial

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import distance as scipy_distance
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise

import kernellearn as kl

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(40, 4))
WORDS = ["karolin", "kathrin", "kerstin", "karolin"]


@pytest.mark.parametrize("width", [1, 2, 3, 4])
@pytest.mark.parametrize("sizes", [(1, 1), (2, 3), (3, 3), (4, 2), (30, 10)])
@pytest.mark.parametrize(
    "distance",
    [
        partial(cdist, metric="cityblock"),
        pairwise.manhattan_distances,
        lambda x, y: np.abs(x[:, None] - y).sum(axis=-1),
        scipy_distance.cityblock,
        lambda a, b: np.abs(a - b).sum(axis=-1),
    ],
)
def test_a_distance_may_take_arrays_or_single_points(distance, sizes, width):
    x, y = POINTS[: sizes[0], :width], POINTS[-sizes[1] :, :width]
    np.testing.assert_allclose(kl.ExpDistance(2, distance=distance)(x, y), kl.Laplacian(2)(x, y))


@pytest.mark.parametrize("width", [2, 3, 4])
def test_a_dot_product_of_single_points_is_not_taken_for_a_matrix(width):
    sphere = POINTS[:, :width] / np.linalg.norm(POINTS[:, :width], axis=1, keepdims=True)
    kernel = kl.ExpDistance(distance=lambda a, b: 1 - a @ b)
    np.testing.assert_allclose(kernel(sphere), kl.Gaussian()(sphere))


def test_distances_on_the_line_between_words_and_between_graphs():
    on_line = kl.ExpDistance(distance=lambda a, b: abs(a - b))
    np.testing.assert_allclose(on_line([0, 1], [3]), np.exp([[-3], [-2]]))
    hamming = kl.ExpDistance(distance=lambda a, b: sum(map(str.__ne__, a, b)))
    np.testing.assert_allclose(hamming(WORDS)[0], np.exp([0, -3, -3, 0]))
    kl.check_kernel(hamming, WORDS)
    sizes = kl.ExpDistance(distance=lambda a, b: abs(len(a) - len(b)))
    np.testing.assert_allclose(sizes([nx.path_graph(2), nx.path_graph(5)])[0], np.exp([0, -3]))


def test_a_distance_that_is_only_nearly_0_between_equal_points():
    kernel = kl.ExpDistance(0, distance=pairwise.euclidean_distances)
    np.testing.assert_array_equal(kernel(1e4 * POINTS), np.eye(len(POINTS)))
    np.testing.assert_array_equal(kernel.diag(1e4 * POINTS), 1)


@pytest.mark.parametrize(
    ("distance", "words"),
    [
        (lambda x, y: cdist(x, y) ** 3, "eigenvalue"),
        (partial(cdist, metric="chebyshev"), "eigenvalue"),
        (lambda x, y: -cdist(x, y), "below 0"),
        (lambda x, y: cdist(x, y) + 1, "not 0, from a point to itself"),
        (lambda a, b: 1.0, "not 0, from a point to itself"),
        (lambda a, b: np.maximum(a - b, 0).sum(), "not symmetric"),
    ],
)
def test_a_distance_that_is_not_negative_definite_is_refused(distance, words):
    kernel, x, y = kl.ExpDistance(distance=distance), POINTS[:20], POINTS[20:]
    for call in (
        lambda: kernel(POINTS),
        lambda: kernel(x, y),
        lambda: kl.mmd(x, y, kernel),
        lambda: kl.generalized_mmd(x, y, kl.Bandwidths(kernel)),
        lambda: kl.two_sample_test(x, y, kernel, n_resamples=9),
    ):
        with pytest.raises(kl.InputError, match=f"not a negative definite distance.*{words}"):
            call()


def test_a_graph_metric_is_taken_on_a_tree_and_refused_on_k23():
    def on(graph):
        return kl.ExpDistance(distance=lambda a, b: nx.shortest_path_length(graph, a[0], b[0]))

    kl.check_kernel(on(nx.balanced_tree(2, 3)), range(15))
    with pytest.raises(kl.InputError, match="not a negative definite"):
        on(nx.complete_bipartite_graph(2, 3))(range(5))


@pytest.mark.parametrize(
    ("distance", "words"),
    [
        (lambda a: 0, "neither on arrays of points.*nor on single points"),
        (lambda a, b: a - b, "one number at each call"),
        (lambda a, b: [0] * int(2 + a.sum() ** 2), "real numbers"),
        (lambda a, b: np.nan, "NaN"),
    ],
)
def test_a_broken_distance_is_explained(distance, words):
    with pytest.raises(kl.InputError, match=words):
        kl.ExpDistance(distance=distance)(POINTS)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("count", [1, 2, 3, 10])
@pytest.mark.parametrize("weight", [lambda x: x[:, 0], lambda x: x[:, :1], lambda point: point[0]])
def test_a_weight_may_take_an_array_or_a_single_point(weight, count, width):
    x, y = POINTS[:count, :width], POINTS[-5:, :width]
    kernel = kl.Weighted(kl.Gaussian(), weight)
    np.testing.assert_allclose(kernel(x, y), np.outer(x[:, 0], y[:, 0]) * kl.Gaussian()(x, y))
    np.testing.assert_allclose(kernel.diag(x), x[:, 0] ** 2)


def test_exp_dot_is_a_weighted_gaussian():
    kernel = kl.Weighted(kl.Gaussian(9), lambda point: np.exp(point @ point / 2)).with_bandwidth(1)
    np.testing.assert_allclose(kernel(POINTS), kl.ExpDot()(POINTS))


def test_weights_that_overflow_are_refused():
    with pytest.raises(kl.InputError, match="NaN or infinite"):
        kl.mmd(POINTS, POINTS, kl.Weighted(kl.Gaussian(), lambda point: 1e200))
