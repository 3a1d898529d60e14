"""`counterexample` finds what is there, and nothing else."""

import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.theory.counterexample import counterexample

G = kl.Gaussian()
WL = kl.graphs.WeisfeilerLehman()
HEXAGON, TRIANGLES = nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
LINE = np.linspace(0, 1, 40)
CLOUD = np.random.default_rng(0).normal(size=(60, 2))


@dataclass(frozen=True)
class Cosine(kl.Radial):
    """A user's kernel of rank 2 on the line."""

    def profile(self, r):
        return np.cos(r)


def assert_is_counterexample(kernel, found):
    for masses in found.p, found.q:
        assert masses.min() >= 0
        assert masses.sum() == pytest.approx(1, abs=1e-14)
    difference, gram = found.p - found.q, kernel(found.points)
    assert np.abs(difference).sum() / 2 == pytest.approx(0.5)
    assert abs(difference @ gram @ difference) < 1e-12 * gram.diagonal().mean()


@pytest.mark.parametrize(
    ("kernel", "dim"),
    [
        (kl.Linear(), 1),
        (kl.Linear(), 500),
        (kl.Polynomial(), 1),
        (kl.Polynomial(5), 20),
        (kl.Polynomial(4, offset=0), 3),
        (G.on(0), 2),
        (G.on([0, 2]), 3),
        (G.on(slice(30)), 31),
        (G.on(0) + G.on(1), 2),
        (sum(G.on(at) for at in range(20)), 20),
        (G.on([0, 1]) + G.on([1, 2]) + G.on([0, 2]), 3),
        (G.on(0) * kl.Polynomial().on(1), 2),
        (kl.Gaussian(math.inf), 1),
        (kl.BSpline([1, math.inf]), 2),
        (kl.Periodic(math.inf), 1),
        (Cosine(), 1),
        (kl.Sinc(), 1),
        (kl.Sinc([0.01, 5]), 2),
        (kl.Sinc() * kl.Sinc(0.2) + kl.Polynomial(), 3),
        (kl.Sinc().on(0) * G.on(1) + G.on(0) * kl.Sinc().on(1), 2),
        (kl.Weighted(kl.Linear(), lambda x: 1 + x[:, 0] ** 2), 1),
        (kl.Weighted(G, lambda x: np.maximum(x[:, 0], 0)), 1),
        (kl.Custom(lambda x, y: (x @ y.T + 1) ** 2), 4),
        (kl.ExpDistance(distance=lambda x, y: cdist(x**2, y**2)), 1),
        (kl.Precomputed(kl.Linear()(CLOUD)), 1),
        (kl.Combination([G, G, kl.Linear()], [1, -1, 1]), 1),
        (WL, 1),
        (kl.graphs.WeisfeilerLehman(node_label="atom", normalize=True), 1),
        (kl.graphs.ShortestPath(), 1),
        (WL + sum(kl.graphs.Descriptor(name, G) for name in ("clustering", "spectrum")), 1),
    ],
    ids=lambda value: repr(value)[:70],
)
def test_on_points_that_it_picks(kernel, dim):
    found = counterexample(kernel, dim=dim)
    assert_is_counterexample(kernel, found)
    if isinstance(found.points, np.ndarray):
        assert len(np.unique(found.points, axis=0)) == len(found.points)


@pytest.mark.parametrize(
    ("kernel", "points"),
    [
        (kl.Linear(), [0, 1, 2]),
        (kl.Linear(), CLOUD * [1e-8, 1e8]),
        (kl.Polynomial(), CLOUD),
        (kl.Polynomial(), CLOUD + 1e6),
        (kl.Polynomial(12), LINE),
        (G.on(0), [[0, 0], [0, 1], [1, 0]]),
        (kl.Periodic(), [0.1, 0.1 + 2 * math.pi, 3]),
        (kl.Delta().on(0), [["a", "x"], ["a", "y"]]),
        (G.on("a"), pd.DataFrame({"a": [1, 1, 2], "b": [0, 1, 2]})),
        (kl.Custom(G.on(0)), np.c_[np.r_[LINE, 0], np.arange(41)]),
        (WL, [nx.path_graph(4), HEXAGON, TRIANGLES]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_on_given_points(kernel, points):
    found = counterexample(kernel, points)
    assert_is_counterexample(kernel, found)
    assert np.shape(found.p) == (len(points),)


@pytest.mark.parametrize(
    ("kernel", "points"),
    [
        (G, LINE),
        (kl.Gaussian(1e12), LINE),
        (G, [0, 1e-12, 1]),
        (G, [0, 0, 1, 1]),
        (G + kl.Linear(), LINE),
        (G * kl.Linear(), LINE),
        (G.on(0), CLOUD),
        (G.on(0) + G.on(1), CLOUD),
        (kl.Sinc(), LINE),
        (kl.Periodic(), LINE),
        (kl.ExpDot(), LINE),
        (kl.Weighted(G, lambda x: np.exp(-100 * x**2)), LINE),
        (kl.Combination([G, kl.Gaussian(2)], [2, -1]), LINE),
        *((kl.Custom(kl.Gaussian(h)), LINE) for h in (0.3, 1, 10, 100, 300, 1e3, 1e4, 1e5)),
        (kl.Precomputed(G(CLOUD / 10)), range(60)),
        (kl.Linear(), [1e9, 1e9 + 1]),
        (kl.Linear(), [3.0]),
        (kl.Polynomial(39), LINE),
        (WL, [HEXAGON, nx.relabel_nodes(HEXAGON, str), nx.path_graph(6)]),
        (kl.graphs.ShortestPath(), [HEXAGON, TRIANGLES]),
        (kl.graphs.Diffusion(nx.path_graph(30), time=100), range(30)),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_ill_conditioning_and_repeats_are_no_counterexample(kernel, points):
    with pytest.raises(kl.InputError, match="tells apart all distributions"):
        counterexample(kernel, points)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 6), st.integers(1, 3), st.integers(0, 99))
def test_a_polynomial_needs_one_point_more_than_it_has_monomials(degree, dim, seed):
    kernel, monomials = kl.Polynomial(degree), math.comb(degree + dim, dim)
    points = np.random.default_rng(seed).normal(size=(monomials + 1, dim))
    assert_is_counterexample(kernel, counterexample(kernel, points))
    with pytest.raises(kl.InputError):
        counterexample(kernel, points[1:])


def test_graphs_with_many_symmetries_do_not_start_an_endless_search():
    def after_triangles(graph):
        return nx.disjoint_union_all([nx.cycle_graph(3)] * 8 + [graph])

    pair = [after_triangles(HEXAGON), after_triangles(TRIANGLES)]
    assert_is_counterexample(WL, counterexample(WL, pair))
    # These two also share their path lengths, and no short search shows that they differ.
    twins = counterexample(kl.graphs.ShortestPath()).points
    assert not nx.is_isomorphic(*twins)
    with pytest.raises(kl.InputError):
        counterexample(WL, list(map(after_triangles, twins)))


def test_repeated_points_get_no_mass():
    found = counterexample(kl.Linear(), [0, 0, 1, 2, 1])
    np.testing.assert_allclose(np.abs(found.p - found.q), [0.25, 0, 0.5, 0.25, 0])


@pytest.mark.parametrize(
    ("kernel", "options", "words"),
    [
        (G, {}, "is characteristic"),
        (G.on(0), {}, "pass their number as dim"),
        (kl.Custom(G), {"dim": 2}, "No counterexample was found"),
        (kl.Gaussian(0), {}, "continuous distributions"),
        (kl.graphs.Diffusion(HEXAGON) * kl.Linear(), {}, "No counterexample was found"),
        (kl.Linear(), {"points": np.arange(1001)}, "at most 1,000"),
        (kl.Linear(), {"points": [0, np.nan]}, "points has NaN"),
        (kl.Linear(), {"dim": 0}, "dim must be"),
        (WL, {"points": [0, 1]}, "networkx graphs"),
        ("linear", {}, "must be a kernel"),
    ],
)
def test_refusals(kernel, options, words):
    with pytest.raises(kl.InputError, match=words):
        counterexample(kernel, **options)
