"""Descriptions of a column's change, and the share of the rows that it concerns."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernellearn.columns.column import Column
from kernellearn.inference.wording import beyond
from kernellearn.tables import changes
from kernellearn.tables.counts import Balance

X, Y = np.random.default_rng(0).normal(50, 10, (2, 2000)).round(1)
COUNTS = np.random.default_rng(0).poisson(3, 4000) * 1.0
TOWNS = np.array([f"t{at}" for at in np.random.default_rng(0).integers(300, size=4000)], object)


def describe(column, m):
    n = len(column.values) - m
    balance = Balance(np.repeat([1 / m, -1 / n], [m, n]), np.zeros(m + n, int))
    return changes.describe(column, balance)


def first(share, new, old=Y):
    return np.where(np.arange(len(old)) < share * len(old), new, old)


@pytest.mark.parametrize(
    ("x", "y", "words", "share"),
    [
        (X, Y + 1.5, r"median 49.\d → 51.\d", 0),
        (X, first(0.03, 0), "spike at 0: 0% → 3%", 0.03),
        (X, first(0.03, 50), r"spike at 50: 0.\d+% → 3.\d%", 0.03),
        (X, first(0.03, 0, Y + 5), "median .*; spike at 0: 0% → 3%", None),
        (X, first(0.02, Y + 50), r"tail above \d\d: 0.*% → (1.9|2.*)%", 0.02),
        (first(0.02, X - 50, X), Y, r"tail below \d\d: .*% → 0.*%", 0.02),
        (X, Y.round(), r"lost precision: multiples of 1 in \d+(\.\d)?% → 100%", 0.9),
        (X, first(0.3, 5 * (Y / 5).round()), r"lost precision: multiples of 5 in .*% → 3\d%", 0.3),
        (X.round(), Y, "gained precision: multiples of 1 in 100% → .*", 0.9),
        (X, first(0.1, np.nan), "missing 0% → 10%", 0.1),
        (COUNTS[:2000], COUNTS[2000:] + 1, "median 3 → 4", None),
        (COUNTS[:2000] / 10, COUNTS[:2000] * 0.1, "median 0.3 → 0.3.*|mean .*", 0),
        (COUNTS[:2000], first(0.03, -1, COUNTS[2000:]), "new value -1: 0% → 3%", 0.03),
        (TOWNS[:2000], first(0.04, "new", TOWNS[2000:]), "new values? 'new'.* 0% → 4.*%", 0.04),
    ],
)
def test_the_description_names_the_change(x, y, words, share):
    found = describe(Column("category" if x.dtype == object else "number", np.r_[x, y]), len(x))
    assert re.fullmatch(words, found[0])
    assert share is None or found[1] == pytest.approx(share, rel=0.3)


def test_larger_values_with_equally_many_digits_have_lost_no_precision(rng):
    values = [float(f"{value:.3g}") for value in rng.normal([[85], [120]], 12, (2, 500)).ravel()]
    assert re.fullmatch(
        r"median [\d.]+ → \d+", describe(Column("number", np.array(values)), 500)[0]
    )


@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda y: y.astype("f2"), r"lost precision: float16 values in .* → 100%"),
        (lambda y: y.round(), r"lost precision: multiples of 1 in .* → 100%"),
        (lambda y: np.resize(y[:150], 2000), r"repeated values .* → 9\d%"),
        (lambda y: 2.54 * y, r"median [\d.]+ → 12\d"),
        (lambda y: 10 * y, r"median [\d.]+ → [45]\d\d.*"),
        (lambda y: y + 1 / 3, r"(median|middle) [^;]*"),
    ],
)
def test_the_cause_is_the_true_one_or_none(change, words, digits, rng):
    x, y = rng.normal(50, 10, (2, 2000)).round(digits)
    assert re.fullmatch(words, describe(Column("number", np.r_[x, change(y)]), 2000)[0])


def test_ordered_categories_shift_as_a_whole():
    cells = np.array([*"aaabbbcd" * 20, *"abcccddd" * 20], object)
    assert (
        describe(Column("category", cells, levels=tuple("abcd")), 160)[0]
        == "'c' or above 25% → 75%"
    )


def test_chance_is_not_described_as_a_fault(rng):
    draws = [rng.normal(size=600).round(1) for _ in range(20)] + [
        rng.zipf(2, 600) * 1.0 for _ in range(20)
    ]
    columns = [Column("number", values) for values in draws]
    found = [describe(column, 300) for column in columns + [c.as_categories() for c in columns]]
    assert (
        sum(bool(share or re.search("spike|tail|new|lost|gained", words)) for words, share in found)
        <= 2
    )


@given(
    st.lists(st.floats(-1e9, 1e9).map(lambda v: round(v, 4)), min_size=2, max_size=2, unique=True)
)
def test_a_bound_parts_its_two_values(pair):
    low, high = sorted(pair)
    over, under = (float(beyond(low, high, up).split()[1].replace(",", "")) for up in (True, False))
    assert low <= over < high
    assert low < under <= high
