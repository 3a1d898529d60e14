"""Counts of cells and boxes, compiled and in NumPy, against counting row by row."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernellearn.pairs.boxes import CRITICAL_Z, boxes_of, slopes
from scipy.stats import hypergeom, norm

from kernellearn.pairs.cells import Grid, Tally
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.tiling import Tiling


def scan_row_by_row(marks, grid, columns):
    levels, rows = grid.levels[columns], len(marks)
    each = [(level, level + 1) for level in range(grid.radix)]

    def regions(sides):
        boxes = product(sides, repeat=len(columns))
        masks = (
            [(a <= v) & (v < b) for v, (a, b) in zip(levels, box, strict=True)] for box in boxes
        )
        return [mask for mask in (np.all(parts, axis=0) for parts in masks) if mask.any()]

    counts = [(cell.sum(), marks[cell].sum(axis=0)) for cell in regions(each)]
    expected = sum(c.mean() * (1 - c.mean() / n) * (1 - n / rows) for n, c in counts)
    dispersion = max(sum(c.var() for _, c in counts) / max(expected, 0.05), 0.05)

    def z(region):
        count = marks[region].sum(axis=0)
        up, down = slopes(region.sum(), count.mean(), rows, dispersion)
        return np.abs(count - count.mean()) * np.where(count > count.mean(), up, down)

    ends = [side for cut in range(1, grid.radix) for side in ((0, cut), (cut, grid.radix))]
    boxes = [z(box) for box in regions(ends * grid.ends + each * grid.singles)]
    for width in range(1, grid.window + 1):
        boxes += map(z, regions([(low, low + width) for low in range(grid.radix - width + 1)]))
    found = [sum(z(cell) ** 2 for cell in regions(each)), np.max([0 * marks[0], *boxes], axis=0)]
    for scores in product(*(grid.scores[c][:, grid.levels[c]] for c in columns)):
        found.append(np.prod(scores, axis=0) @ (marks - marks.mean(axis=1, keepdims=True)))
    return np.array(found)


@settings(max_examples=25)
@given(
    rows=st.sampled_from([3, 40, 700]),
    splits=st.sampled_from([7, 512, 1100]),
    group=st.sampled_from([1, 3]),
    shape=st.sampled_from([(1, 9), (2, 2), (2, 4), (3, 3)]),
    sides=st.tuples(st.booleans(), st.booleans()),
    window=st.integers(0, 3),
    seed=st.integers(0, 99),
)
def test_both_scans_agree_with_counting_row_by_row(rows, splits, group, shape, sides, window, seed):
    rng, (order, radix), units = np.random.default_rng(seed), shape, np.arange(rows) // group
    marks = rng.random((units.max() + 1, splits)) < rng.choice([0.03, 0.5])
    levels = (radix * rng.random((4, rows)) ** 2).astype(np.uint8)
    grid = Grid(levels, radix, *sides, rng.normal(size=(4, 2, radix)), window)
    subsets = np.array([[3, 0, 2], [0, 1, 2]])[:, :order]
    expected = np.stack([scan_row_by_row(marks[units] * 1.0, grid, s) for s in subsets], axis=1)
    for compiled in (True, False):
        found = Tally.of(Labellings.of(marks), Tiling.of(units), compiled).scan(grid, subsets)
        assert np.allclose(found, expected, rtol=1e-3, atol=2e-3)


def test_counts_are_exact_beyond_one_run_of_rows_and_with_every_row_marked(rng):
    marks = rng.random((40_000, 70)) < np.linspace(0, 1, 70)
    levels = rng.choice(3, (1, len(marks)), p=[0.9, 0.099, 0.001]).astype(np.uint8)
    tally = Tally.of(Labellings.of(marks), Tiling.of(np.arange(len(marks))), True)
    expected = [marks[levels[0] == level].sum(axis=0) for level in range(3)]
    assert np.array_equal(tally.level_counts(Grid(levels, 3))[0], expected)


@pytest.mark.parametrize("units", [0, 255, 256, 770, 20_000])
def test_the_tally_of_units_is_the_sum_of_their_marks(units, rng):
    marks = rng.random((units + 5, 70)) < np.linspace(0, 1, 70)
    some = rng.permutation(len(marks))[:units]
    assert np.array_equal(Labellings.of(marks).tally(some), marks[some].sum(axis=0))


def test_rates_ignore_the_bits_beyond_the_last_labelling():
    labellings = Labellings.blank(2, 70)
    labellings.words[0] = 2**64 - 1
    assert list(labellings.rates()) == [1, 0]


def test_each_box_costs_less_than_two_additions():
    boxes = boxes_of(4, 3, ends=True, singles=False)
    assert len(np.unique(boxes.members, axis=0)) == 6**3
    assert len(boxes.sums) < 2 * 6**3


@pytest.mark.parametrize(("marked", "size"), [(1000, 60), (100, 20), (100, 200), (20, 40)])
def test_the_critical_z_has_about_its_tail_probability_also_if_one_side_is_rare(marked, size):
    mean = marked * size / 2000
    count = mean + CRITICAL_Z / slopes(size, mean, 2000, 1)[0]
    z = norm.isf(hypergeom(2000, marked, size).sf([np.floor(count) - 1, np.floor(count)]))
    assert z[0] - 0.3 < CRITICAL_Z < z[1] + 0.3
