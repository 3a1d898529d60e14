"""`learn_kernel` on features of low rank, against whole Gram matrices."""

import tracemalloc

import numpy as np
import pytest

import kernellearn as kl
from kernellearn.objectives import Alignment, Evidence, Ridge
from kernellearn.pairs.stack import cache_bytes

HULL = kl.ConvexHull([kl.Gaussian(h).on(column) for column in range(3) for h in (0.5, 2)])


def data(count):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 3))
    return x, np.sin(3 * x[:, 0]) + x[:, 1] + 0.3 * rng.normal(size=count), rng.uniform(1, 2, count)


@pytest.mark.parametrize("objective", [Ridge(0.3), Alignment(), Evidence(), Evidence(4)], ids=repr)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_sketch_agrees_with_the_exact_route_and_claims_no_bound(objective, is_weighted):
    x, y, weights = data(300)
    options = {"objective": objective, "sample_weight": weights if is_weighted else None}
    exact, rough = (kl.learn_kernel(x, y, HULL, max_rank=rank, **options) for rank in ("auto", 120))
    assert (exact.rank, rough.status, rough.bound) == (None, "approximate", np.inf)
    assert 0 < rough.rank <= 120
    assert rough.value == pytest.approx(exact.value, rel=0.01)
    np.testing.assert_allclose(rough.weights, exact.weights, atol=0.03)


def test_rows_beyond_those_measured_count_and_no_square_array_is_held(monkeypatch):
    monkeypatch.setattr("kernellearn.pairs.stack.CACHE_BYTES", 1e7)
    x, y, _ = data(20_000)
    tracemalloc.start()
    best = kl.learn_kernel(x, y, HULL, objective=Evidence(), max_rank=80, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(x) ** 2 / 20
    assert best.parameters["noise"] == pytest.approx(0.09, rel=0.05)
    assert best.weights[4:].sum() < 0.01


def test_trees_and_ranges_of_bandwidths_join_a_sketch():
    x, y, _ = data(400)
    hull = kl.ConvexHull([kl.Partitions(2), kl.Bandwidths(kl.Gaussian().on(0)), kl.Linear().on(2)])
    best = kl.learn_kernel(x, y, hull, objective=Ridge(0.3), max_rank=60)
    assert best.status == "approximate"
    assert min(best.weights[:2]) > 0.1 > best.weights[2]


@pytest.mark.parametrize("objective", [Ridge(0.3), Alignment(), Evidence()], ids=repr)
def test_the_exact_route_stays_within_its_stated_memory(objective, monkeypatch):
    monkeypatch.setattr("kernellearn.pairs.stack.CACHE_BYTES", 0)
    x, y, _ = data(500)
    kl.learn_kernel(x[:50], y[:50], HULL, objective=objective)
    tracemalloc.start()
    kl.learn_kernel(x, y, HULL, objective=objective)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 6 * 8 * len(x) ** 2 + cache_bytes(len(x), 6)


@pytest.mark.parametrize("member", [kl.Partitions(2), kl.Bandwidths(kl.Gaussian().on(0))], ids=repr)
def test_the_picture_draws_the_weights(member):
    x, y, _ = data(60)
    best = kl.learn_kernel(x, y, kl.ConvexHull([member, kl.Linear().on(1)]), objective=Evidence())
    drawn = [bar.get_width() for bar in best.plot().axes[0].patches]
    assert sorted(drawn) == pytest.approx(sorted(best.weights))
