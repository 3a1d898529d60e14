"""The verdicts of `is_characteristic`, and their soundness."""

from dataclasses import dataclass
from typing import ClassVar

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.theory.characteristic import is_characteristic
from kernellearn.theory.counterexample import counterexample

G, INF = kl.Gaussian(), float("inf")
WL = kl.graphs.WeisfeilerLehman()
CUSTOM = kl.Custom(lambda x, y: -G(x, y))
SIGNED = kl.Combination([G, kl.Gaussian(2.0)], [2.0, -1.0])
WEIGHTED = kl.Weighted(G, lambda x: np.maximum(x[:, 0], 0))
LINE = np.linspace(0, 1, 30)


@dataclass(frozen=True)
class Triangle(kl.Radial):
    def profile(self, r):
        return np.maximum(1 - r, 0)


@dataclass(frozen=True)
class TwoScales(kl.Radial):
    gaussian_mixture: ClassVar[bool] = True

    def profile(self, r):
        return (np.exp(-r * r) + np.exp(-r)) / 2


@dataclass(frozen=True)
class Flat(TwoScales):
    def profile(self, r):
        return np.ones_like(r)


@dataclass(frozen=True)
class Clipped(kl.ExpDot):
    """A subclass that changes the formula, and so must not inherit the proof."""

    def of_products(self, products):
        return np.ones_like(products)


@dataclass(frozen=True)
class Box(kl.BSpline):
    def factor(self, t):
        return np.asarray(t < 1, float)


def first_is_zero(weights):
    return [weights[0] == 0]


@pytest.mark.parametrize(
    ("kernel", "verdict", "words"),
    [
        (G, True, "strictly positive definite"),
        (kl.Laplacian([1, 2]), True, "support of the spectrum"),
        (kl.Matern(nu=0.7), True, "support"),
        (kl.InverseMultiquadric(), True, "support"),
        (kl.BSpline(), True, "support"),
        (TwoScales(), True, "support"),
        (kl.Periodic(), True, "Fourier coefficients"),
        (kl.ExpDot(), True, "universal on compact sets"),
        (kl.Delta(), True, "discrete"),
        (kl.graphs.Diffusion(nx.path_graph(3)), True, "nodes"),
        (kl.Precomputed(np.eye(3)), True, "rows"),
        (kl.Precomputed([[0, 0], [0, 1]]), True, "differences of distributions"),
        (2 * kl.Precomputed(np.eye(3)), True, "row numbers"),
        (kl.Linear(), False, "mean"),
        (kl.Polynomial(4), False, "degree 4"),
        (kl.Sinc(), False, "bounded support"),
        (kl.Gaussian(INF), False, "constant"),
        (kl.Gaussian([1, INF]), False, "ignores column 1"),
        (kl.Gaussian(0), False, "continuous distributions"),
        (0 * G, False, "weights are 0"),
        (WL, False, "Shrikhande"),
        (kl.graphs.ShortestPath(), False, "different graphs"),
        (kl.graphs.Descriptor("spectrum", G), False, "different graphs"),
        (kl.Precomputed(np.ones((3, 3))), False, "difference of two distributions"),
        (kl.Precomputed(G(LINE)), None, "ill-conditioned"),
        (kl.Precomputed([[1, 2, -2], [2, 1, 0], [-2, 0, 1]]), None, "indefinite"),
        (2 * kl.Precomputed(G(LINE)), None, "eigenvalue"),
        (CUSTOM, None, "Nothing is known"),
        (Triangle(), None, "Nothing is known"),
        (Flat(), None, "Nothing is known"),
        (Clipped(), None, "Nothing is known"),
        (Box(), None, "Nothing is known"),
        (SIGNED, None, "negative weight"),
        (WEIGHTED, None, "may vanish"),
        (kl.ExpDistance(distance=cdist), None, "may be 0 between different points"),
    ],
    ids=repr,
)
def test_each_kernel_has_a_verdict_and_a_reason(kernel, verdict, words):
    answer = is_characteristic(kernel)
    assert answer.verdict is verdict
    assert words in answer.reason
    assert bool(answer) is (verdict is True)


@pytest.mark.parametrize(
    ("kernel", "verdict"),
    [
        (G + kl.Linear(), True),
        (G + WEIGHTED, True),
        (G * kl.Laplacian(), True),
        (G * kl.Sinc(), True),
        (G * kl.Polynomial(), True),
        (G * kl.Gaussian(INF), True),
        (kl.Periodic(1) + kl.Periodic(2), True),
        (0 * G + kl.Linear(), False),
        (kl.Sinc() + kl.Polynomial(), False),
        (kl.Sinc() * kl.Sinc(0.1) * kl.Linear(), False),
        (kl.Weighted(kl.Linear(), np.sin) + kl.Polynomial(), False),
        (WL * kl.graphs.ShortestPath() + kl.graphs.Descriptor("degree", G), False),
        (G + CUSTOM, None),  # this sum is 0
        (G + SIGNED, None),
        (G * WEIGHTED, None),
        (G * kl.Linear(), None),
        (G * kl.Gaussian(0), None),
        (G * kl.Delta(), None),  # this is Delta, on the line
        (kl.Periodic() + kl.Linear(), None),  # Linear is no function on the torus
        (kl.Periodic(period=1) + kl.Periodic(period=1.5), None),
        (kl.Weighted(kl.Sinc(), np.cos), None),
    ],
    ids=repr,
)
def test_sums_and_products(kernel, verdict):
    assert is_characteristic(kernel).verdict is verdict


@pytest.mark.parametrize(
    ("kernel", "dim", "verdict"),
    [
        (G.on(0), 1, True),
        (G.on(0), 2, False),
        (G.on(0), None, None),
        (G.on(1), None, False),
        (G.on([0, 0]), 2, False),
        (G.on([0, -1]), 2, True),
        (G.on([0, -1]), 3, False),
        (G.on([0, -1]), None, None),
        (G.on(slice(None)), None, True),
        (kl.Gaussian([1, 2]).on(slice(None)), None, True),
        (G.on(slice(1, None)), 3, False),
        (G.on(slice(5)), None, None),
        (kl.Linear().on(slice(5)), None, False),
        (G + G.on(slice(5)), None, True),
        (G.on(0) + kl.Gaussian([1, 1]), None, True),
        (G.on(0) + G.on(1), 2, False),
        (G.on(0) + G.on(1), None, False),
        (G.on(0) * G.on(1), 2, True),
        (G.on([0, 1]) * G.on([1, 2]), 3, True),
        (G.on([0, 1]) + G.on([1, 2]) + G.on([0, 2]), 3, False),
        ((G.on(0) + G.on(1)) * (G.on(0) + G.on(1)), 2, True),
        (G.on(0) * kl.Linear().on(1), 2, False),
        (G.on(0) * kl.Delta().on(1) * kl.Periodic().on(2), 3, True),
        ((G.on(0) * G.on(1)).on([2, 2]) * G.on([0, 1]), 3, True),
        (CUSTOM.on(0), 2, False),
        (G.on(["a", "b"]), 2, True),
        (G.on(["a", "b"]), 3, False),
        (G.on("a").on(["a", "b"]), 2, False),
        (G.on("a") * G.on("b"), 2, True),
        (G.on("a") * G.on(1), 2, None),  # "a" may be column 1
    ],
    ids=repr,
)
def test_column_subsets(kernel, dim, verdict):
    assert is_characteristic(kernel, dim=dim).verdict is verdict


@pytest.mark.parametrize(
    ("make", "verdict"),
    [
        (lambda: kl.Bandwidths(G), True),
        (lambda: kl.Bandwidths(kl.Gaussian(INF)), True),
        (lambda: kl.Bandwidths(kl.Sinc()), True),
        (lambda: kl.Bandwidths(kl.Sinc(), low=0.1), False),
        (lambda: kl.Bandwidths(G.on(1)), False),
        (lambda: kl.Bandwidths(kl.graphs.Descriptor("degree", G)), False),
        (lambda: kl.Bandwidths(WEIGHTED), None),
        (lambda: kl.ConvexHull([kl.Linear(), G]), True),
        (lambda: kl.ConvexHull([CUSTOM, kl.Bandwidths(G)]), True),
        (lambda: kl.ConvexHull([kl.Linear(), G], max_weight=0.5), True),
        (lambda: kl.ConvexHull([CUSTOM, G], max_weight=0.5), None),
        (lambda: kl.ConvexHull([G, kl.Linear()], constraints=first_is_zero), None),
        (lambda: kl.ConvexHull([G, kl.Laplacian()], constraints=first_is_zero), True),
        (lambda: kl.ConvexHull([kl.Linear(), kl.Sinc()]), False),
        (lambda: kl.ConvexHull([G.on(at) for at in range(300)]), False),
        (lambda: kl.AffineHull([kl.Linear(), G]), True),
        (lambda: kl.AffineHull([kl.Linear(), kl.Polynomial()]), False),
        (lambda: kl.AffineHull([G, kl.Laplacian()], constraints=first_is_zero), None),
        (lambda: kl.Parametric(kl.Gaussian, [(0.5, 2)] * 3), True),
        (lambda: kl.Parametric(kl.Sinc, [(0.5, 2)]), None),
    ],
)
def test_families(make, verdict):
    assert is_characteristic(make()).verdict is verdict


@pytest.mark.parametrize(
    ("kernel", "dim", "words"),
    [
        (kl.Gaussian, None, "must be a kernel or a family"),
        (G, 0, "dim must be a whole number"),
        (G, 10**9, "dim must be .* at most"),
        (G.on(2), 2, "column 2"),
        (G.on(["a", "b"]), 1, "column 'b'"),
        (G.on(slice(3, 5)), 2, "selects none"),
        (kl.Gaussian([1, 2]), 3, "2 entries"),
    ],
)
def test_bad_arguments(kernel, dim, words):
    with pytest.raises(kl.InputError, match=words):
        is_characteristic(kernel, dim=dim)


composites = st.recursive(
    st.sampled_from([G, kl.Laplacian(), kl.BSpline(), kl.Linear(), kl.Polynomial(2)]).flatmap(
        lambda kernel: st.sampled_from([kernel, kernel.on(0), kernel.on(1)])
    ),
    lambda inner: (
        st.builds(lambda a, b: a + b, inner, inner) | st.builds(lambda a, b: a * b, inner, inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(composites)
def test_verdicts_on_random_composites_are_borne_out(kernel):
    verdict = is_characteristic(kernel, dim=2).verdict
    if verdict is False:
        found = counterexample(kernel, dim=2)
        gram, difference = kernel(found.points), found.p - found.q
        assert abs(difference @ gram @ difference) <= 1e-13 * gram.diagonal().max()
    if verdict:
        # Wide enough that no sum of marginals, and no polynomial factor here, has full rank.
        grid = 3.0 * np.indices((10, 10)).reshape(2, -1).T - 13
        gram = kernel(grid)
        roots = np.sqrt(gram.diagonal())
        assert np.linalg.eigvalsh(gram / np.outer(roots, roots))[0] > 1e-13


@pytest.mark.parametrize("dim", [1, 2, 7])
def test_a_learned_metric_is_characteristic_on_any_number_of_columns(dim):
    assert is_characteristic(kl.Metrics(), dim=dim).verdict is True
    assert bool(is_characteristic(kl.ColumnSubsets(max_size=2), dim=dim)) == (dim <= 2)
