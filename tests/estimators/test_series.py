"""What the regressor finds in series and smooth functions, when it is told nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import kernellearn as kl
from benchmarks import function_cases
from kernellearn.families.clocks import time_columns
from kernellearn.learning.layers import learn_process
from kernellearn.objectives.warp import Warp
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample, as_sample

DAYS = pd.date_range("2021-01-04", periods=900)
WEEK = np.array([0, 1, 2, 1, 3, 8, 6.0])


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def periods(model):
    return sorted(part.period for part in model.structure_ if part.period)


def covered(model, X, y):
    low, high = model.predict_interval(X)
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("noise", [0.05, 0])
def test_a_line_is_continued(noise, rng):
    x, far = rng.uniform(0, 10, (200, 1)), np.linspace(12, 20, 50)[:, None]
    model = kl.KernelRegressor().fit(x, 2 * x[:, 0] + rng.normal(0, noise, 200))
    means, deviations = model.predict(far, return_std=True)
    assert np.abs(means - 2 * far[:, 0]).max() < 3 * noise + 1e-4
    assert (np.abs(means - 2 * far[:, 0]) < 1.96 * deviations).all()
    assert deviations.max() < 10 * noise + 1e-3
    assert model.structure_[0].description == "a rising trend, 100% of the variation"


@pytest.fixture(scope="module")
def daily():
    """Dates as text, shuffled, with a third of them lost and a long gap."""
    rng, t = np.random.default_rng(0), np.arange(900)
    truth = 50 + 0.01 * t + WEEK[t % 7] + 6 * np.sin(2 * np.pi * t / 365.25)
    X, y = pd.DataFrame({"when": DAYS.strftime("%d/%m/%Y")}), truth + rng.normal(0, 1, 900)
    past = rng.permutation(np.r_[:300, 360:840])[:520]
    return kl.KernelRegressor().fit(X.iloc[past], y[past]), X[840:], truth[840:], y[840:]


def test_the_week_and_the_year_are_found_and_continued(daily):
    model, future, truth, y = daily
    assert periods(model) == [pd.Timedelta(days=7), pd.Timedelta(days=365.25)]
    assert model.structure_[0].description.startswith("a season of 365.2 days, 5")
    assert sum(part.share for part in model.structure_) == pytest.approx(1)
    assert rmse(model.predict(future) - truth) < 0.7
    assert covered(model, future, y) > 0.88


def test_a_series_is_drawn_explained_and_stored(daily, tmp_path):
    model, future, *_ = daily
    titles = [ax.get_title("left") for ax in model.structure_.plot().axes]
    assert {"a season of 7 days", "a rising trend"} < set(titles)
    explanation = model.explain(future[:2])
    assert explanation.base + explanation.contributions[:, 0] == pytest.approx(
        model.predict(future[:2])
    )
    kl.save(model, tmp_path / "model.kl")
    again = kl.load(tmp_path / "model.kl")
    np.testing.assert_array_equal(again.predict_interval(future), model.predict_interval(future))
    assert str(again.structure_) == str(model.structure_)


def test_a_blank_time_could_be_any(daily):
    mean, deviation = daily[0].predict({"when": [None]}, return_std=True)
    assert 55 < mean[0] < 60
    assert 4 < deviation[0] < 10


def test_a_season_that_grows_with_the_level_gets_a_warp(rng):
    t = np.arange(120.0)[:, None]
    truth = np.exp(0.02 * t[:, 0] + 0.3 * np.sin(2 * np.pi * t[:, 0] / 12))
    y = truth * np.exp(rng.normal(0, 0.05, 120))
    model = kl.KernelRegressor().fit(t[:96], y[:96])
    assert model.structure_.power < 0.2
    assert periods(model) == [12]
    assert rmse(model.predict(t[96:]) / truth[96:] - 1) < 0.06
    means, deviations = model.predict(t[90:], return_std=True)
    covariance = model.predict(t[90:], return_cov=True)[1]
    np.testing.assert_allclose(covariance.diagonal(), deviations**2)
    assert np.linalg.eigvalsh(covariance).min() > 0
    assert covariance[-1, -2] > 0.05 * covariance[-1, -1]
    same = kl.KernelRegressor(kl.default_family(t)).fit(t[:96][::-1], y[:96][::-1])
    np.testing.assert_allclose(same.predict(t[90:]), means)


def test_the_rows_that_are_learned_on_do_not_bias_the_warp(rng):
    t = np.arange(300.0)[:, None]
    y, latest = 5 + t / 3 + rng.normal(size=(300, 1)), slice(150, None)
    found = learn_process(
        [kl.Trends()], Sample(t), y, np.ones(300), Runner(), Warp.of(y, 0), latest
    )
    assert found.warp is None or found.warp.power > 0.7


def test_the_moments_under_a_logarithm_are_the_lognormals():
    warp, means, deviations = (
        Warp(0.0, 0.0, 0.0, 1.0),
        np.array([[0.2], [1.0]]),
        np.array([[0.5], [0.8]]),
    )
    terms = warp.expansion(means, deviations)[:, 0]
    expected, spreads = np.exp(means + deviations**2 / 2)[:, 0], np.expm1(deviations[:, 0] ** 2)
    assert terms[:, 0] == pytest.approx(expected)
    assert np.sum(terms[:, 1:] ** 2, axis=1) == pytest.approx(expected**2 * spreads)
    linked = warp.correlations(means, deviations, np.array([[1, 0.6], [0.6, 1]]))
    assert linked[0, 1] == pytest.approx(np.expm1(0.6 * 0.4) / np.sqrt(spreads.prod()))


def test_other_columns_keep_their_effects(rng):
    t = np.arange(240)
    heat, offer = np.sin(t / 9) + rng.uniform(-2, 2, 240), rng.random(240) < 0.2
    truth = t / 20 + WEEK[t % 7] + heat**2 / 2 + 4 * offer
    X, y = np.c_[heat, t, offer], truth + rng.normal(0, 0.5, 240)
    model = kl.KernelRegressor().fit(X[:210], y[:210])
    assert periods(model) == [7]
    assert rmse(model.predict(X[210:]) - truth[210:]) < 1


def test_each_shop_has_its_own_level_and_course(rng):
    t, shop = np.tile(np.arange(120), 12), np.arange(12).repeat(120)
    levels, slopes = rng.normal(4, 0.7, 12), rng.normal(0.002, 0.003, 12)
    truth = np.exp(levels[shop] + slopes[shop] * t + WEEK[t % 7] / 15)
    X = pd.DataFrame({"date": DAYS[t], "shop": [f"s{at}" for at in shop]})
    y, past = truth * np.exp(rng.normal(0, 0.05, len(t))), (t < 100) & (t > 4 * shop - 20)
    model = kl.KernelRegressor().fit(X[past], y[past])
    assert periods(model) == [pd.Timedelta(days=7)]
    assert rmse(model.predict(X[t >= 100]) / truth[t >= 100] - 1) < 0.035
    assert 0.9 < covered(model, X[t >= 100], y[t >= 100]) < 1
    low, high = model.predict_interval({"date": DAYS[[105]], "shop": ["new"]})
    assert np.mean((low < y[t == 105]) & (y[t == 105] < high)) > 0.8
    assert np.isfinite(model.kernel_(X[:3], X[-3:])).all()


def test_periods_are_seldom_claimed_where_there_are_none(rng):
    t, hull = np.arange(60), kl.ConvexHull(kl.default_family(np.arange(60)).members[-4:-1])
    series = [*rng.normal(size=(5, 60)), *rng.normal(size=(5, 60)).cumsum(axis=1)]
    found = [kl.learn_kernel(t, y, hull, objective=kl.objectives.Evidence()) for y in series]
    assert sum("period" in best.parameters for best in found) <= 1


def test_a_date_that_explains_nothing_is_a_column_like_any_other(rng):
    X = pd.DataFrame({"sold": rng.choice(DAYS, 80), "size": rng.normal(size=80)})
    model = kl.KernelRegressor().fit(X, X["size"] + rng.normal(0, 0.5, 80))
    assert not model.weights_[-3:].any()
    shares = {part.description.split(",")[0]: part.share for part in model.structure_}
    assert shares["noise"] == pytest.approx(0.2, abs=0.1)
    assert model.structure_.plot().axes[0].get_title() == "Parts"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"x": norm.ppf(np.linspace(0.01, 0.99, 60))}, [0]),
        ({"x": np.arange(60) % 7, "n": np.arange(60)}, [1]),
        ({"x": np.arange(60) ** 2, "Year": 2000 + np.arange(60) // 5}, [1]),
        ({"x": np.arange(60) ** 2, "month": 1 + np.arange(60) % 12}, []),
        ({"n": np.arange(60), "on": DAYS[:60]}, [1]),
        ({"x": np.arange(60) % 3}, []),
    ],
)
def test_which_columns_are_times(columns, expected):
    assert time_columns(as_sample(pd.DataFrame(columns))) == expected


def test_trends_along_two_columns_are_refused(rng):
    with pytest.raises(kl.InputError, match=r"Pick one"):
        kl.KernelRegressor(kl.ConvexHull([kl.Trends()])).fit(rng.normal(size=(9, 2)), range(9))


@pytest.mark.parametrize(
    ("name", "most", "is_smooth"), [("branin", 0.003, True), ("kink", 0.15, False)]
)
def test_smooth_functions_win_only_where_the_function_is_smooth(name, most, is_smooth):
    X, y, new, truth = function_cases.sample(name, 80)
    model = kl.KernelRegressor().fit(X, y)
    assert rmse(model.predict(new) - truth) < most * truth.std()
    assert model.weights_[-1] == is_smooth
    assert covered(model, new, truth) > 0.85


@pytest.mark.parametrize("max_rank", [None, 40])
def test_a_tables_covariance_is_that_of_its_process(max_rank, rng):
    X, new = rng.normal(size=(150, 2)), np.array([[0, 0], [4, 4], [4, 4.1], [-4, 4]])
    y = np.sin(X) + rng.normal(0, 0.1, (150, 2))
    model = kl.KernelRegressor(kl.Gaussian(), max_rank=max_rank).fit(X, y)
    covariance, deviations = model.predict(new, return_cov=True)[1], model.predict(new, True)[1]
    fit = model._model.smooth.fit
    fit, kernel = getattr(fit, "layout", fit), lambda *rows: kl.Gaussian()(*rows) + fit.offset
    expected = kernel(new) + fit.ridge * np.eye(4)
    expected -= kernel(new, X) @ np.linalg.solve(
        kernel(X) + fit.ridge * np.eye(150), kernel(X, new)
    )
    expected /= np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    linked = covariance / deviations / deviations[:, None]
    np.testing.assert_allclose(linked, np.dstack([expected] * 2), atol=0.1 if max_rank else 1e-6)
    with pytest.raises(kl.InputError, match="return_std or return_cov"):
        model.predict(new, True, True)
