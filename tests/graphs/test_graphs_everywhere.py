"""Lists of graphs go wherever samples go."""

import networkx as nx
import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import kernellearn as kl
from kernellearn.graphs import Descriptor, Diffusion, ShortestPath, WeisfeilerLehman

# Equal numbers of nodes, which NumPy could take for the columns of a table.
RANDOM = [nx.gnm_random_graph(16, 32, seed=seed) for seed in range(15)]
SMALL_WORLD = [nx.watts_strogatz_graph(16, 4, 0.15, seed=seed) for seed in range(12)]
LABELS = ["random"] * 15 + ["small world"] * 12
WEIGHTS = np.r_[np.full(15, 1 / 15), np.full(12, -1 / 12)]
MEMBERS = [
    WeisfeilerLehman(normalize=True),
    ShortestPath(normalize=True),
    Descriptor("degree", kl.Gaussian(0.5)),
]
FAMILIES = {
    "one kernel": lambda: WeisfeilerLehman(),
    "bandwidths": lambda: kl.Bandwidths(Descriptor("degree", kl.Gaussian())),
    "spline bandwidths": lambda: kl.Bandwidths(Descriptor("degree", kl.BSpline(), bins=8)),
    "convex": lambda: kl.ConvexHull(
        [*MEMBERS, kl.Bandwidths(Descriptor("spectrum", kl.Laplacian()))]
    ),
    "affine": lambda: kl.AffineHull(MEMBERS),
    "parametric": lambda: kl.Parametric(lambda h: Descriptor("degree", kl.Gaussian(h)), [(0.1, 3)]),
}


@pytest.fixture(params=FAMILIES)
def family(request):
    return FAMILIES[request.param]()


def test_the_selected_kernel_gives_the_reported_value(family):
    best = kl.generalized_mmd(RANDOM, SMALL_WORLD, family)
    gram = best.kernel(RANDOM + SMALL_WORLD)
    assert best.mmd2 == pytest.approx(WEIGHTS @ gram @ WEIGHTS, rel=1e-9)
    np.testing.assert_allclose(best.witness(RANDOM[:3]), gram[:3] @ WEIGHTS, atol=1e-9)


def test_two_generators_are_told_apart(family):
    assert kl.two_sample_test(RANDOM, SMALL_WORLD, family, n_resamples=49, rng=0).pvalue == 0.02


def test_one_generator_is_not_told_from_itself(family):
    assert kl.two_sample_test(RANDOM[::2], RANDOM[1::2], family, n_resamples=49, rng=0).pvalue > 0.1


@pytest.mark.parametrize("name", ["ParzenClassifier", "HardMarginSVM", "SoftMarginSVM"])
@pytest.mark.parametrize("kind", ["bandwidths", "convex"])
def test_classifiers_cross_validate(name, kind):
    classifier = getattr(kl, name)(FAMILIES[kind]())
    scores = cross_val_score(classifier, RANDOM + SMALL_WORLD, LABELS, cv=3, error_score="raise")
    assert scores.mean() > 0.8


def test_graphs_are_left_as_they_were():
    graphs = [graph.copy() for graph in RANDOM]
    kl.mmd(graphs[:8], graphs[8:], sum(MEMBERS) + Descriptor("spectrum", kl.Linear()))
    assert all(map(nx.utils.graphs_equal, graphs, RANDOM))


def test_two_sets_of_nodes_in_one_graph():
    club = nx.karate_club_graph()
    x, y = ([n for n in club if club.nodes[n]["club"] == side] for side in ("Mr. Hi", "Officer"))
    assert kl.two_sample_test(x, y, Diffusion(club, 0.5), n_resamples=99, rng=0).pvalue == 0.01
