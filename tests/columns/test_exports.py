"""Dates stay out of a comparison if they move with the export, and are compared otherwise."""

import numpy as np
import pytest

from kernellearn.columns.dates import DAY
from kernellearn.columns.exports import moving_with_export

YEAR, NOW, FAR = 365, 19_700, 2_932_896


def orders(rng, rows, lag, period=7):
    order = NOW + lag + rng.uniform(0, period, rows)
    shipped = np.where(rng.random(rows) < 0.1, np.nan, order + rng.integers(1, 6, rows))
    paid, due = order + rng.exponential(30, rows), 30 * np.ceil(order / 30 + 1)
    return {"order": order, "shipped": shipped, "paid": paid, "due": due}


def accounts(rng, rows, lag):
    now = NOW + lag
    return {
        "exported": np.full(rows, now),
        "last_login": now - rng.exponential(40, rows),
        "valid_until": np.where(rng.random(rows) < 0.7, FAR, now + rng.uniform(0, 60, rows)),
    }


def window(rng, rows, start, stop, name="day"):
    return {name: NOW + rng.uniform(start, stop, rows)}


def moving(*tables):
    dates = {name: [DAY * np.floor(table[name]) for table in tables] for name in tables[0]}
    return set(moving_with_export(dates))


@pytest.mark.parametrize("rows", [150, 5000])
@pytest.mark.parametrize(
    "make",
    [
        lambda rng, rows, at: orders(rng, rows, 7 * at),
        lambda rng, rows, at: orders(rng, rows, at, period=1),
        lambda rng, rows, at: orders(rng, rows, 7 * at, period=7 + 23 * at),
        lambda rng, rows, at: orders(rng, rows, 7 * at, period=30),
        lambda rng, rows, at: orders(rng, rows, 4 * YEAR * at, period=YEAR),
        lambda rng, rows, at: {"paid": orders(rng, rows, 14 * at)["paid"]},
        lambda rng, rows, at: accounts(rng, rows, 30 * at),
        lambda rng, rows, at: window(rng, rows, -5 * YEAR, 300 * at, "signup"),
        lambda rng, rows, at: window(rng, rows, 5 * YEAR * at, 5 * YEAR * (at + 1)),
        lambda rng, rows, at: window(rng, rows, 7 * at, 7 * at + 7, "date_of_birth"),
    ],
)
def test_dates_that_move_with_the_export(make, rows, rng):
    x, y = make(rng, rows, 0), make(rng, rows, 1)
    assert moving(x, y) == moving(y, x) == set(x)


@pytest.mark.parametrize("rows", [150, 5000])
@pytest.mark.parametrize("with_orders", [False, True])
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("hired", (-40, -15), (-25, 0)),
        ("hired", (-40, -35), (-25, -20)),
        ("hired", (-40, -10), (-36, -6)),
        ("hired", (-40, 0), (-20, 0)),
        ("DOB", (-16, -15), (-15, -14)),
        ("season", (-1, 0), (-0.5, 0)),
    ],
)
def test_other_changes_of_dates_are_compared(name, before, after, with_orders, rows, rng):
    x, y = (
        window(rng, rows, *(YEAR * np.array(years)), name)
        | (orders(rng, rows, lag) if with_orders else {})
        for years, lag in ((before, 0), (after, 7))
    )
    assert moving(x, y) == set(x) - {name}


def test_dates_that_fell_back_to_1970_are_compared(rng):
    x, y = orders(rng, 200, 0), orders(rng, 200, 7)
    y["paid"][:15] = 0
    assert moving(x, y) == set(x) - {"paid"}


def test_dates_of_one_period_are_compared(rng):
    assert sum(bool(moving(orders(rng, 200, 0), orders(rng, 200, 0))) for _ in range(50)) <= 3
