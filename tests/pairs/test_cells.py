"""Filters on counts of cells, compiled and in NumPy, against summing row by row."""

from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom, norm

from kernellearn.inference.default import banks
from kernellearn.pairs.cells import Tally
from kernellearn.pairs.filters import CRITICAL_Z, Bank, Filters
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.tiling import Tiling


def weights_of(bank):
    products = reduce(np.kron, bank.profiles)
    return products if bank.mix is None else bank.mix @ products


def scan_row_by_row(marks, cells, bank):
    weights, rates = weights_of(bank), marks.mean(axis=1)
    sizes, means = (np.bincount(cells, own, weights.shape[1])[None] for own in (None, rates))
    up, down, mean_square = (own.T for own in Filters.of(bank).slopes(sizes, means))
    sums = weights[:, cells] @ (marks - rates[:, None])
    squares = (sums * np.where(sums > 0, up, down)) ** 2
    return squares.max(axis=0), squares.sum(axis=0), np.full(len(squares.T), mean_square.sum())


@settings(max_examples=25)
@given(
    rows=st.sampled_from([3, 40, 700]),
    splits=st.sampled_from([7, 512, 1100]),
    group=st.sampled_from([1, 3]),
    shape=st.sampled_from([(1, 9), (2, 2), (2, 4), (3, 3)]),
    seed=st.integers(0, 99),
)
def test_both_scans_agree_with_summing_row_by_row(rows, splits, group, shape, seed):
    rng, (order, radix), units = np.random.default_rng(seed), shape, np.arange(rows) // group
    marks = rng.random((units.max() + 1, splits)) < rng.choice([0.03, 0.5])
    levels = (radix * rng.random((4, rows)) ** 2).astype(np.uint8)
    profiles = list(rng.integers(-1, 3, size=(order, 2, radix)) * 1.0)
    chosen = [
        Bank([np.eye(radix)] * order),
        Bank(profiles),
        Bank(profiles, rng.random((3, 2**order))),
    ]
    subsets = np.array([[3, 0, 2], [0, 1, 2]])[:, :order]
    cells = [np.ravel_multi_index(levels[subset], [radix] * order) for subset in subsets]
    expected = [[scan_row_by_row(marks[units], own, bank) for own in cells] for bank in chosen]
    for compiled in (True, False):
        tally = Tally.of(Labellings.of(marks), Tiling.of(units), compiled)
        found = tally.scan(levels, subsets, Filters.of(*chosen))
        assert np.allclose(
            np.broadcast_arrays(*found), np.moveaxis(expected, 2, 0), rtol=1e-3, atol=2e-3
        )


def test_counts_are_right_beyond_one_run_of_rows_and_with_every_row_marked(rng):
    marks = rng.random((40_000, 70)) < np.linspace(0, 1, 70)
    levels, bank = rng.choice(3, (1, len(marks)), p=[0.9, 0.099, 0.001]), Bank([np.eye(3)])
    tally = Tally.of(Labellings.of(marks), Tiling.of(np.arange(len(marks))), True)
    found = tally.scan(levels.astype(np.uint8), np.array([[0]]), Filters.of(bank))
    assert np.allclose(
        np.squeeze(np.broadcast_arrays(*found)), scan_row_by_row(marks, levels[0], bank), rtol=1e-5
    )


@pytest.mark.parametrize("units", [0, 255, 256, 770, 20_000])
def test_the_tally_of_units_is_the_sum_of_their_marks(units, rng):
    marks = rng.random((units + 5, 70)) < np.linspace(0, 1, 70)
    some = rng.permutation(len(marks))[:units]
    assert np.array_equal(Labellings.of(marks).tally(some), marks[some].sum(axis=0))


def test_rates_ignore_the_bits_beyond_the_last_labelling():
    labellings = Labellings.blank(2, 70)
    labellings.words[0] = 2**64 - 1
    assert list(labellings.rates()) == [1, 0]


@pytest.mark.parametrize("marked", [1000, 200, 15])
def test_each_filter_has_a_z_of_variance_one(marked, rng):
    marks = rng.permuted(np.tile(np.arange(2000) < marked, (2000, 1)), axis=1).T
    levels = (8 * rng.random((2, 2000)) ** 1.5).astype(np.uint8)
    tally = Tally.of(Labellings.of(marks), Tiling.of(np.arange(2000)), True)
    _, energies, expected = tally.scan(levels, np.array([[0, 1]]), banks.on_planes(8).filters)
    assert (energies / expected).mean(axis=2) == pytest.approx(1, abs=0.08)


def test_the_filters_of_a_pair_hold_checks_and_stripes_at_an_eighth_of_the_work(rng):
    filters, (u, v) = banks.on_planes(8).filters, np.pi * (np.indices((8, 8)) - 3.5) / 8
    weights = filters.powers[0] / np.linalg.norm(filters.powers[0], axis=0)
    for (f, g), (a, b) in zip(rng.uniform(1, 5, (40, 2)), rng.uniform(0, 6, (40, 2)), strict=True):
        for shape in (np.cos(f * u + a) * np.cos(g * v + b), np.cos(f * u - g * v + a)):
            assert np.abs(shape.ravel() @ weights).max() > 0.65 * np.linalg.norm(shape)
    assert len(filters.program.sources) < weights.size / 8


@pytest.mark.parametrize(
    ("marked", "size"), [(1000, 60), (1000, 20), (100, 20), (100, 200), (20, 40)]
)
def test_the_critical_z_has_about_its_tail_probability_also_if_one_side_is_rare(marked, size):
    sizes = np.array([[size, 2000 - size]])
    means = marked * sizes / 2000
    up = Filters.of(Bank([np.eye(2)])).slopes(sizes, means)[0]
    count = means[0, 0] + CRITICAL_Z / up[0, 0]
    z = norm.isf(hypergeom(2000, marked, size).sf([np.floor(count) - 1, np.floor(count)]))
    assert z[0] - 0.3 < CRITICAL_Z < z[1] + 0.3
