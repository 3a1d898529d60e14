"""Change points, as their users see them."""

import json

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from benchmarks import stream_cases as cases
from benchmarks.order_cases import days_of_orders


def near(found, truth, within):
    return len(found) == len(truth) and np.abs(np.subtract(found, truth)).max() <= within


@pytest.mark.parametrize("name", ["mean", "covariance", "dirichlet", "iris"])
def test_the_segments_of_independent_rows_are_found(name):
    x, truth = cases.setup(None, name, 0)
    assert near(kl.change_points(x).positions, truth, 3)


@pytest.mark.parametrize("name", [name for name in cases.QUIET if name != "ar0.9_5d"])
def test_memory_trends_and_seasons_are_no_change(name):
    runs = 12 if name in ("walk", "garch") else 4
    alarms = [bool(kl.change_points(cases.quiet(name, seed)).positions) for seed in range(runs)]
    assert np.mean(alarms) <= 0.25


@pytest.mark.parametrize("name", cases.DEPENDENT)
def test_a_change_shows_through_memory_and_trends(name):
    results = [kl.change_points(cases.dependent(name, seed)[0]) for seed in range(3)]
    assert np.mean([cases.rand_index([100, 200], r.positions, 300) for r in results]) >= 0.7
    for change in (change for result in results for change in result.changes):
        assert change["columns"][0] == "0"
        assert 0 < change.pvalue <= 0.05


def test_a_step_under_a_season_and_a_bend_are_told_apart():
    rng, t = np.random.default_rng(0), np.arange(400)
    series = 3 * np.sin(t * 2 * np.pi / 24) + 3 * (t >= 130) + 0.08 * np.maximum(t - 260, 0)
    result = kl.change_points(series + 0.5 * rng.normal(size=400))
    assert near(result.positions, [130, 260], 6)
    step, bend = (change.description for change in result.changes)
    assert float(step.removeprefix("column 0: a step up of ")) == pytest.approx(3, abs=0.3)
    assert "slope" in bend


def test_a_strong_yearly_season_is_no_walk():
    days = np.arange(800)
    series = 0.02 * days + 8 * np.sin(days * 2 * np.pi / 365.25) + 6 * (days % 7 == 5)
    result = kl.change_points(series + 5 * (days > 500) + np.random.default_rng(0).normal(size=800))
    assert result.positions == [501]
    assert "walk" not in str(result)


@pytest.mark.parametrize(("slope", "step"), [(0, 50), (0.4, 0), (0.4, 60)])
def test_a_season_and_noise_that_grow_with_the_level_are_no_further_change(slope, step):
    days, noise = np.arange(364), np.random.default_rng(5).normal(1, 0.05, 364)
    level = 100 + slope * days + step * (days >= 200)
    sales = level * np.resize([1, 1.1, 1.05, 1, 1.2, 0.5, 0.4], 364) * noise
    assert kl.change_points(sales).positions == [200] * bool(step)


@pytest.mark.parametrize(("count", "period"), [(48, 12), (364, 100)])
def test_a_few_strong_seasons_on_a_trend_are_no_change_and_no_walk(count, period):
    t, noise = np.arange(count), np.random.default_rng(5).normal(0, 0.5, count)
    result = kl.change_points(10 * t / count + 6 * np.sin(2 * np.pi * t / period) + noise)
    assert (result.positions, "walk" in str(result)) == ([], False)


def test_records_at_uneven_times_are_judged_by_their_days_and_not_by_their_serial_codes():
    rng, days = np.random.default_rng(0), np.arange(60).repeat(40)
    table = {
        "ticket": [f"T-{day:03}{row % 40:04}" for row, day in enumerate(days)],
        "opened": pd.to_datetime(np.sort(19_000 + days + rng.random(2400)), unit="D"),
        "wait": rng.normal(size=2400) + rng.normal(0, 0.5, 60)[days] + 2 * (days >= 35),
    }
    result = kl.change_points(table)
    assert [(change.position, change.columns) for change in result.changes] == [(1400, ["wait"])]
    assert "only count up: 'ticket'" in str(result)


def test_a_lost_day_does_not_shift_the_weekdays():
    days = pd.date_range("2024-01-01", periods=120).delete([46, 49, 90])
    noise = np.random.default_rng(0).normal(size=len(days))
    sales = pd.Series(8 * (days.day_of_week >= 5) + 3 * (days >= "2024-03-20") + noise, days)
    assert [change.time for change in kl.change_points(sales).changes] == ["2024-03-20"]


def test_the_number_of_the_day_is_the_time_and_no_change():
    days = 45_000 + np.arange(30).repeat(10)
    values = np.random.default_rng(0).normal(size=300) + 3 * (days >= 45_020)
    (change,) = kl.change_points({"day": days, "x": values}).changes
    assert (change.time, change.columns) == (45_020, ["x"])


def test_a_walk_has_a_description_but_no_change():
    walk = cases.quiet("walk", 0)
    tested, described = kl.change_points(walk), kl.change_points(walk, alpha=None)
    assert tested.positions == []
    assert "random walk" in tested.notes[-1]
    assert described.positions
    assert {change.pvalue for change in described.changes} == {None}


@pytest.mark.parametrize("carry", [0.0, 0.6])
def test_a_long_history_is_cut_at_the_very_row(carry):
    x = cases.autoregression(np.random.default_rng(0), 30_000, 2, carry)
    x[7_013:, 0] += 5
    x[21_004:, 1] *= 4
    assert near(kl.change_points(x).positions, [7_013, 21_004], 3)


def test_a_mixed_table_names_the_day_and_the_column():
    table = days_of_orders(range(42), 0, rows=25, notes=False).drop(columns="product")
    is_late = table["placed"] >= "2024-01-25"
    table["channel"] = table["channel"].mask(is_late & (table.index % 2 == 0), "kiosk")
    table["placed"] = table["placed"].dt.floor("D")
    result = kl.change_points(table.sample(frac=1, random_state=0), time="placed")
    (change,) = result.changes
    assert (change.position, change.time) == (is_late.argmax(), "2024-01-25")
    assert change.columns[0] == "channel"
    assert "kiosk" in change.description
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["changes"] == [change]
    assert "share of 'kiosk'" in result.plot(window=False).axes[0].get_title()


def test_a_changed_relation_names_both_columns():
    x = np.random.default_rng(0).normal(size=(400, 4))
    x[250:, 3] = 0.9 * x[250:, 1] + 0.44 * x[250:, 3]
    (change,) = kl.change_points(pd.DataFrame(x, columns=[*"abcd"])).changes
    assert {*change.columns} == {"b", "d"}
    assert "correlation" in change.description


def test_a_series_may_come_in_any_container_and_with_blanks():
    values = np.random.default_rng(0).normal(size=60) + 6 * (np.arange(60) >= 25)
    values[[3, 40]] = np.nan
    dates = pd.date_range("2024-01-01", periods=60)
    for series in (values, values.tolist(), values * 1e300, {"x": values}):
        assert kl.change_points(series).positions == [25]
    newest_first = pd.DataFrame({"day": dates, "x": values})[::-1]
    for result in (
        kl.change_points(pd.Series(values, dates)),
        kl.change_points(values, time=dates),
        kl.change_points(newest_first),
    ):
        assert [(change.position, change.time) for change in result.changes] == [(25, "2024-01-26")]
    assert result.changes[0].row == 34


@pytest.mark.parametrize(
    ("series", "positions"),
    [
        (np.ones(50), []),
        (np.arange(100.0), []),
        (np.tile([0.0, 1, 5], 40), []),
        (np.repeat([0.0, 1, 0], 30), [30, 60]),
        (np.repeat([2, 2.1, 2.2], [2927, 2529, 2728]), [2927, 5456]),
        (["a"] * 30 + ["b"] * 20, [30]),
        (np.r_[np.zeros(40), 1e9, np.zeros(40)], []),
    ],
)
def test_series_without_noise(series, positions):
    result = kl.change_points(series)
    assert result.positions == positions
    assert str(result)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (np.zeros(7), {}, "has 7 rows"),
        (np.zeros(20), {"alpha": 0}, "between 0 and 1"),
        (np.zeros(20), {"time": range(19)}, "19 values for 20 rows"),
        ({"x": [0.5] * 20, "t": ["a", "b"] * 10}, {"time": "t"}, "dates or numbers"),
        ({"x": [0.5] * 20, "t": [1, None] * 10}, {"time": "t"}, "missing its value"),
    ],
)
def test_bad_input_is_refused(data, options, words):
    with pytest.raises(kl.InputError, match=words):
        kl.change_points(data, **options)
