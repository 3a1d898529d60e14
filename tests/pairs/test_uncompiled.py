"""The compiled loops give the same answers when Python runs them."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kernellearn.pairs import adders, jit, loops, moments
from kernellearn.pairs.bins import DistanceBins
from kernellearn.pairs.labellings import WORDS, Labellings


def ripple_adder(combine):
    """What the vector intrinsics do, one pair at a time."""

    def add(planes, masks, queues, key, height):
        for first, second in queues[key, : adders.BATCH].view(np.uint32).reshape(-1, 2):
            carry = combine(masks[first : first + WORDS], masks[second : second + WORDS])
            for plane in planes[key, :height]:
                plane[:], carry = plane ^ carry, plane & carry

    return add


@pytest.fixture(params=["compiled", "recompiled", "uncompiled"])
def mode(request, monkeypatch):
    if request.param == "recompiled":
        # Past the cache, so that the intrinsics' code is generated in this process.
        monkeypatch.setattr(adders, "_add_batches", jit.numba.njit(adders._add_batches.py_func))
    if request.param == "uncompiled":
        for module in (adders, loops):
            for name, function in vars(module).items():
                if hasattr(function, "py_func"):
                    monkeypatch.setattr(module, name, function.py_func)
        monkeypatch.setattr(adders, "_shifted", np.right_shift)
        monkeypatch.setattr(adders, "_add_split", ripple_adder(np.bitwise_xor))
        monkeypatch.setattr(adders, "_add_marked", ripple_adder(np.bitwise_and))


def test_pairs_are_counted_into_their_bins(mode, rng):
    marks, units = rng.random((30, 1024)) < 0.5, rng.integers(30, size=40)
    bins = DistanceBins.fit(cdist(*[rng.normal(size=(50, 3))] * 2), power=1)
    separations = rng.choice([0, 1e-9, 1.5, 2.5, 1e9], size=(40, 40))
    separations[20:] = 1.5  # fills one queue to the brim within a row
    counters = adders.Counters.empty(Labellings.of(marks).words, len(bins), split=True, marked=True)
    rule = np.float64(bins.scale), np.inf, bins.rule
    for triangular in (True, False):  # the second round shows that draining leaves nothing behind
        adders.count_pairs(counters, separations, (units, units), triangular, *rule)
        i, j = np.nonzero(
            np.not_equal.outer(units, units) & (np.tri(40, dtype=bool) | (not triangular))
        )
        keys = np.flatnonzero(counters.sizes)
        inside = np.equal.outer(keys, bins.keys(separations[i, j])) * 1
        assert np.array_equal(counters.sizes[keys], inside.sum(axis=1))
        split, marked = adders.drain(counters, keys)
        assert np.array_equal(split, inside @ (marks[units[i]] ^ marks[units[j]]))
        assert np.array_equal(marked, inside @ (marks[units[i]] & marks[units[j]]))


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock"])
def test_separations_and_their_moments(metric, mode, rng):
    (x, y), units = rng.normal(size=(2, 12, 3)), rng.random(3)
    separations = loops.separations(x, y, units, metric == "sqeuclidean")
    assert separations == pytest.approx(cdist(x, y, metric, w=units), rel=1e-14)
    weights = rng.normal(size=separations.shape)
    for compiled in (True, False):
        table = moments.empty_table()
        moments.add(table, separations, weights, compiled)
        nodes, shares, _ = moments.quadrature(table)
        exact = np.sum(weights * np.exp(-separations))
        assert abs(shares @ np.exp(-nodes) - exact) < moments.ERROR * np.abs(weights).sum()


@pytest.mark.parametrize("size", [1, 63, 64, 65, 300])
@pytest.mark.parametrize("triangular", [True, False])
def test_only_pairs_below_the_limit_are_counted(size, triangular, rng):
    marks, units = rng.random((size, 1024)) < 0.5, np.arange(size)
    bins = DistanceBins.fit(cdist(*[rng.normal(size=(50, 3))] * 2), power=1, widening=8)
    separations = rng.choice([0, 1e-12, 1e-3, 1.5, 1.501, 2.5, 1e9], size=(size, size))
    counters = adders.Counters.empty(
        Labellings.of(marks).words, len(bins), split=True, marked=False
    )
    rule = np.float64(bins.scale), bins.ceiling(1.5), bins.rule
    adders.count_pairs(counters, separations, (units, units), triangular, *rule)
    visited = np.tri(size, k=-1, dtype=bool) if triangular else ~np.eye(size, dtype=bool)
    i, j = np.nonzero(visited & (bins.keys(separations) <= bins.keys(np.array([1.5]))))
    keys, sizes = np.unique(bins.keys(separations[i, j]), return_counts=True)
    assert np.array_equal(counters.sizes[keys], sizes)
    assert counters.sizes.sum() == len(i)
    assert np.array_equal(
        adders.drain(counters, keys).sum(axis=(0, 1)), (marks[i] ^ marks[j]).sum(0)
    )


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 31, 2), (40, 32, 10), (7, 100, 31)])
def test_float32_separations_and_waves(shape, rng):
    x, y = (rng.normal(size=(rows, shape[2])).astype(np.float32) for rows in shape[:2])
    assert loops.squared_separations(x, y) == pytest.approx(cdist(x, y, "sqeuclidean"), rel=1e-5)
    assert not loops.squared_separations(y, y).diagonal().any()
    expected = np.array([np.cos(30 * y), np.sin(30 * y)])
    assert np.array(loops.cosines_and_sines(30 * y)) == pytest.approx(expected, abs=1e-3)
