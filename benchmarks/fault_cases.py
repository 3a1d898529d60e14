"""Faults of the kinds that real tables have, each in a few rows or columns.

The default test was tuned on other draws of them. The real rows are the wines, R. K. Bock's MAGIC
telescope data, the Spambase of Hopkins, Reeber, Forman and Suermondt, and the HIGGS events of
Baldi, Sadowski and Whiteson.
"""

from functools import cache, partial

import numpy as np
from sklearn.datasets import load_breast_cancer

from benchmarks.needle_cases import white_wine


@cache
def table(data, name):
    if name == "wine":
        return white_wine(data)
    if name == "tumours":
        return load_breast_cancer().data
    if name == "higgs":
        return np.loadtxt(next((data / "higgs").iterdir()))[:, 1:]
    file, width = {"magic": ("magic04.data", 10), "spam": ("spambase.data", 57)}[name]
    return np.unique(np.loadtxt(data / "uci" / file, delimiter=",", usecols=range(width)), axis=0)


def two_draws(rng, data, name, m, n=None):
    """Two disjoint random samples of a real table."""
    rows = table(data, name)
    return np.split(rows[rng.permutation(len(rows))[: m + (n or m)]], [m])


def orders(rng, n):
    """A shop's orders: region, channel, quantity, price, total, minutes, age and two flags."""
    region = rng.choice(6, n, p=[0.3, 0.25, 0.15, 0.15, 0.1, 0.05])
    quantity, price = 1 + rng.poisson(2, n), np.round(rng.lognormal(3, 0.5, n), 2)
    minutes, age = np.round(rng.gamma(3, 25, n)), rng.integers(18, 80, n)
    columns = [region, rng.integers(3, size=n), quantity, price, quantity * price, minutes, age]
    return np.column_stack([*columns, rng.random((n, 2)) < [0.5, 0.1]])


def some(rng, rows, share):
    """The places of a random `share` of the `rows`."""
    return rng.permutation(len(rows))[: round(share * len(rows))]


def imputed(rng, data):
    """In 1.5% of the rows, one column is filled with its mean."""
    x, y = two_draws(rng, data, "magic", 1000)
    column = rng.integers(10)
    y[some(rng, y, 0.015), column] = y[:, column].mean()
    return x, y


def heavy_tail(rng, data):
    """In 3% of the rows, one of 15 normal columns is six times as wide."""
    x, y = rng.normal(size=(2, 1000, 15))
    y[some(rng, y, 0.03), 0] *= 6
    return x, y


def capped(rng, data):
    """One column of the wines is capped at its 97th percentile."""
    x, y = two_draws(rng, data, "wine", 600)
    column = rng.integers(11)
    y[:, column] = np.minimum(y[:, column], np.quantile(x[:, column], 0.97))
    return x, y


def scaled_region(rng, data):
    """In one region, orders take 1.6 times as long."""
    x, y = orders(rng, 800), orders(rng, 800)
    y[:, 5] = np.round(y[:, 5] * np.where(y[:, 0] == 2, 1.6, 1))
    return x, y


def wrong_total(rng, data):
    """In 3% of the orders, the total is another order's."""
    x, y = orders(rng, 700), orders(rng, 700)
    y[some(rng, y, 0.03), 4] = y[some(rng, y, 0.03), 4]
    return x, y


def one_decimal(rng, data):
    """In 8% of the rows, one of 10 normal columns has one decimal."""
    x, y = rng.normal(size=(2, 400, 10))
    rows = some(rng, y, 0.08)
    y[rows, 0] = y[rows, 0].round(1)
    return x, y


def wide_pair(rng, data):
    """Two of 200 columns become correlated."""
    x, y = rng.normal(size=(2, 300, 200))
    y[:, 1] = 0.55 * y[:, 0] + np.sqrt(1 - 0.55**2) * y[:, 1]
    return x, y


def flag_parity(rng, data):
    """In 35% of the rows, one of 15 flags is the exclusive or of two others."""
    x, y = rng.integers(2, size=(2, 400, 15))
    rows = some(rng, y, 0.35)
    y[rows, 2] = y[rows, 0] ^ y[rows, 1]
    return x, y


def small_batch(rng, data):
    """A batch of 150 against 2,000 rows, with 10 rows from a rare corner of two columns."""
    x, y = rng.normal(size=(2000, 10)), rng.normal(size=(150, 10))
    y[:10, :2] = [1, -1] * (1.3 + rng.exponential(0.4, size=(10, 2)))
    return x, y


def lost_corner(rng, data):
    """One sample of HIGGS events lacks most rows in a corner of two random columns."""
    x, y = two_draws(rng, data, "higgs", 1000)
    chosen = y[:, rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11], 2, replace=False)]
    inside = (chosen > np.quantile(chosen, 0.8, axis=0)).all(axis=1)
    return x, y[~inside | (rng.random(len(y)) < 0.1)]


def swapped_fields(rng, data):
    """In 5% of the rows, the telescope's length and width are swapped."""
    x, y = two_draws(rng, data, "magic", 600)
    rows = some(rng, y, 0.05)
    y[rows, :2] = y[rows, 1::-1]
    return x, y


def wrong_unit(rng, data):
    """In 2% of the rows, one column of the wines is ten times too large."""
    x, y = two_draws(rng, data, "wine", 700)
    y[some(rng, y, 0.02), rng.integers(11)] *= 10
    return x, y


def new_code(rng, data):
    """1.2% of the orders come through a new channel."""
    x, y = orders(rng, 1200), orders(rng, 1200)
    y[some(rng, y, 0.012), 1] = 3
    return x, y


def quarter_hours(rng, data):
    """A fifth of the orders' durations are rounded to quarters of an hour."""
    x, y = orders(rng, 400), orders(rng, 400)
    rows = some(rng, y, 0.2)
    y[rows, 5] = 15 * np.round(y[rows, 5] / 15)
    return x, y


def shuffled_measure(rng, data):
    """In 15% of the tumours, one of 30 measures is another tumour's."""
    x, y = two_draws(rng, data, "tumours", 280)
    column = rng.integers(30)
    y[some(rng, y, 0.15), column] = y[some(rng, y, 0.15), column]
    return x, y


def lost_counts(rng, data):
    """In half of the emails, the frequency of one of five common words is zero."""
    x, y = two_draws(rng, data, "spam", 400)
    y[some(rng, y, 0.5), rng.choice([2, 4, 11, 20, 51])] = 0
    return x, y


def hole(rng, data):
    """Two of 12 uniform columns never lie within a small disc."""
    x, y = rng.random((2, 1200, 12))
    return x, y[np.linalg.norm(y[:, :2] - rng.uniform(0.2, 0.8, 2), axis=1) > 0.11]


def hidden_skew(rng, data):
    """One random direction of 8 columns is skewed. Means and covariances are equal."""
    x, y = rng.normal(size=(2, 500, 8))
    y[:, 0] = (rng.gamma(2, size=500) - 2) / np.sqrt(2)
    rotation = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    return x @ rotation, y @ rotation


def uneven_noise(rng, data):
    """The spread of one of 25 columns depends on another."""
    x, y = rng.normal(size=(2, 500, 25))
    y[:, 1] *= np.exp(0.3 * y[:, 0] - 0.09)
    return x, y


def segment(rng, data):
    """Among the older customers of one channel, one flag is set more often."""
    x, y = orders(rng, 1500), orders(rng, 1500)
    inside = (y[:, 1] == 0) & (y[:, 6] > 60)
    y[inside, 7] = rng.random(inside.sum()) < 0.9
    return x, y


def wide_dropout(rng, data):
    """One of 300 sensors reads zero in 6% of the rows."""
    x, y = rng.normal(size=(2, 300, 300))
    y[some(rng, y, 0.06), 0] = 0
    return x, y


def long_table(rng, data):
    """Of 4,000 rows, the 1% in a corner of two columns have a third column shifted."""
    x, y = rng.normal(size=(2, 4000, 8))
    y[(y[:, :2] > 1.28).all(axis=1), 2] += 2
    return x, y


def fault_cases(data):
    cases = [imputed, heavy_tail, capped, scaled_region, wrong_total, one_decimal, wide_pair]
    cases += [flag_parity, small_batch, lost_corner]
    return {case.__name__: partial(case, data=data) for case in cases}


def more_fault_cases(data):
    cases = [swapped_fields, wrong_unit, new_code, quarter_hours, shuffled_measure, lost_counts]
    cases += [hole, hidden_skew, uneven_noise, segment, wide_dropout, long_table]
    return {case.__name__: partial(case, data=data) for case in cases}
