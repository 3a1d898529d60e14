"""Predictions that used to be sure and wrong."""

import numpy as np
import pandas as pd
import pytest

import kernellearn as kl


def coverage(model, x, y, level=0.95):
    """That of the intervals, which 1.96 deviations must nearly match."""
    low, high = model.predict_interval(x, level)
    mean, deviation = model.predict(x, return_std=True)
    assert np.all((low <= mean) & (mean <= high))
    assert level != 0.95 or np.mean(abs(y - mean) <= 1.96 * deviation) >= 0.85
    return np.mean((low <= y) & (y <= high))


def width(model, x):
    return np.mean(np.diff(model.predict_interval(x), axis=0))


def test_a_line_continued_is_covered_but_an_idle_column_widens_little(rng):
    x = rng.uniform(0, 10, (200, 2))
    # The last member, SmoothFunctions, would continue the line and so need no wider interval.
    family = kl.ConvexHull(kl.default_family(np.eye(2)).members[:-1])
    model = kl.KernelRegressor(family).fit(x, 2 * x[:, 0] + rng.normal(0, 0.05, 200))
    far = np.c_[np.linspace(12, 40, 50), np.full(50, 5)]
    assert coverage(model, far, 2 * far[:, 0]) == 1
    assert width(model, far[:10, ::-1]) < 0.1 * width(model, far[:10])


@pytest.fixture(scope="module")
def shops():
    rng = np.random.default_rng(0)
    shop, x = (
        np.r_[rng.integers(20, size=600), rng.integers(20, 80, 300)],
        rng.normal(size=(900, 2)),
    )
    frame = pd.DataFrame({"shop": [f"s{at}" for at in shop], "size": x[:, 0], "idle": x[:, 1]})
    y = rng.normal(0, 3, 80)[shop] + 3 * x[:, 0] + rng.normal(0, 0.2, 900)
    return frame, y, kl.KernelRegressor().fit(frame[:300], y[:300])


def test_a_blank_first_seen_later_widens_the_interval_as_far_as_its_column_matters(shops):
    frame, y, model = shops
    later, y = frame[300:600], y[300:600]
    assert 0.9 < coverage(model, later.assign(size=np.nan), y) < 0.99
    assert coverage(model, later.assign(size=np.nan, shop=None), y) > 0.9
    assert width(model, later.assign(idle=np.nan)) < 1.3 * width(model, later)


def test_an_unseen_category_widens_the_interval(shops):
    frame, y, model = shops
    assert coverage(model, frame[600:], y[600:]) > 0.85
    assert width(model, frame[300:600]) < 1.5


def test_what_is_unknown_makes_a_classifier_unsure(shops):
    frame, y, _ = shops
    model = kl.KernelClassifier().fit(frame[:300], y[:300] > 0)
    for later, seen in (frame[600:], y[600:]), (frame[300:600].assign(size=np.nan), y[300:600]):
        assert model.predict_proba(later).max(axis=1).mean() < model.score(later, seen > 0) + 0.08


def test_intervals_follow_noise_that_grows_along_a_column_that_the_mean_ignores(rng):
    x = rng.uniform(size=(4600, 2))
    y = x[:, 0] + x[:, 1] ** 2 * rng.normal(size=4600)
    model = kl.KernelRegressor().fit(x[:600], y[:600])
    loud, quiet = (600 + np.flatnonzero(rows[600:]) for rows in (x[:, 1] > 0.85, x[:, 1] < 0.3))
    assert coverage(model, x[loud], y[loud]) > 0.88
    assert width(model, x[quiet]) < width(model, x[loud]) / 4


@pytest.mark.parametrize("levels", [1, 4])
def test_left_out_predictions_do_not_give_their_errors_away(rng, levels):
    shop = rng.integers(levels, size=1200)
    x, y = pd.DataFrame({"shop": np.array([*"abcd"])[shop]}), shop + rng.normal(size=1200)
    assert coverage(kl.KernelRegressor().fit(x[:200], y[:200]), x[200:], y[200:]) > 0.91


def test_prices_get_skewed_intervals_above_zero_at_every_level(rng):
    x = rng.normal(size=(2500, 2))
    y = np.exp(x[:, 0] + 0.7 * rng.normal(size=2500))
    model = kl.KernelRegressor().fit(x[:500], y[:500])
    levels = [0.5, 0.8, 0.95, 0.9999]
    lows, highs = np.swapaxes([model.predict_interval(x[500:900], at) for at in levels], 0, 1)
    assert np.all(lows >= 0)
    assert np.all(np.diff(lows, axis=0) <= 0)
    assert np.all(np.diff(highs, axis=0) >= 0)
    means = model.predict(x[500:900])
    assert np.median((highs[2] - means) / (means - lows[2] + 1e-9)) > 1.8
    for level in 0.8, 0.95:
        assert coverage(model, x[500:], y[500:], level) == pytest.approx(level, abs=0.04)
    with pytest.raises(kl.InputError, match="confidence_level"):
        model.predict_interval(x, 95)


def test_a_scale_that_ends_is_not_passed_and_its_end_is_covered(rng):
    x = rng.normal(size=(900, 2))
    y = (50 + 60 * x[:, 0] + rng.normal(0, 5, 900)).clip(0, 100)
    model = kl.KernelRegressor().fit(x[:300], y[:300])
    assert np.ptp(model.predict_interval(x[300:])) == 100
    at_an_end = 300 + np.flatnonzero(y[300:] % 100 == 0)
    assert coverage(model, x[at_an_end], y[at_an_end]) > 0.95


def test_the_latest_level_of_a_series_is_no_wall(rng):
    y = np.r_[np.sort(rng.uniform(size=40)), np.ones(8)]
    model = kl.KernelRegressor(kl.Linear()).fit(np.arange(48)[:, None], y)
    assert model.predict([[90]]) > 1.5


def test_several_outputs_each_get_their_own_interval(rng):
    x = rng.normal(size=(80, 2))
    y = x + rng.normal(size=(80, 2)) * [0.1, 1]
    low, high = kl.KernelRegressor(kl.Linear()).fit(x, y).predict_interval(x)
    np.testing.assert_allclose((high - low).mean(axis=0), [0.4, 4], rtol=0.3)


def repeated(rng, subjects, each):
    x = rng.normal(size=(subjects, 5))
    y = x[:, 0] + rng.normal(size=subjects)
    order = rng.permutation(subjects * each)
    return (x.repeat(each, 0) + rng.normal(0, 0.01, (len(order), 5)))[order], y.repeat(each)[order]


def test_near_copies_do_not_vouch_for_each_other(rng):
    (x, y), (later, seen) = repeated(rng, 60, 5), repeated(rng, 400, 1)
    model = kl.KernelRegressor().fit(x, y)
    assert coverage(model, later, seen) > 0.87
    assert "nearly copy" in model.notes_[0]
    model = kl.KernelClassifier().fit(x, y > 0)
    assert model.predict_proba(later).max(axis=1).mean() < model.score(later, seen > 0) + 0.08


def visits(rng, subjects):
    traits = np.random.default_rng(1).normal(size=(500, 3))[subjects]
    pulse = rng.normal(size=len(subjects))
    frame = pd.DataFrame({"subject_id": subjects, "a": traits[:, 0], "b": traits[:, 1], "c": pulse})
    return frame, traits[:, 0] + traits[:, 2] + pulse + rng.normal(0, 0.2, len(subjects))


def test_a_repeating_id_gives_intervals_for_known_subjects_and_for_new_ones(rng):
    model = kl.KernelRegressor().fit(*visits(rng, rng.permutation(np.arange(360) % 60)))
    known, new = visits(rng, np.arange(300) % 60), visits(rng, np.arange(60, 500))
    assert min(coverage(model, *known), coverage(model, *new)) > 0.87
    assert width(model, known[0]) < width(model, new[0]) / 2


@pytest.mark.parametrize("max_rank", ["auto", 60])
def test_given_groups_are_held_out_whole(rng, max_rank):
    frame, y = visits(rng, rng.permutation(np.arange(300) % 60))
    model = kl.KernelRegressor(max_rank=max_rank).fit(
        frame.iloc[:, 1:], y, groups=frame["subject_id"]
    )
    assert coverage(model, *visits(rng, np.arange(60, 500))) > 0.85


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([0, 1], "shape"),
        ([0, 1, None] * 4, "no label at row 2"),
        ([0] * 12, "one label only"),
        ("shop", "not among the columns"),
    ],
)
def test_unusable_groups_are_refused(groups, cause):
    frame = pd.DataFrame({"a": np.arange(12.0)})
    with pytest.raises(kl.InputError, match=cause):
        kl.KernelRegressor().fit(frame, np.arange(12.0), groups=groups)


def test_one_mistyped_target_is_left_out_and_named(rng):
    x = rng.normal(size=(400, 4))
    y = x[:, 0] + np.sin(2 * x[:, 1])
    y[7] = 9999
    model = kl.KernelRegressor().fit(x[:150], y[:150])
    assert model.score(x[150:], y[150:]) > 0.9
    assert "9999 at row 7" in model.notes_[0]


def test_one_code_among_the_numbers_does_not_ruin_a_learned_metric(rng):
    x = rng.normal(size=(200, 2))
    y, x[0, 0] = np.sin(x[:, 0]) + x[:, 1], -999
    model = kl.KernelRegressor(kl.Metrics(kl.Gaussian()), objective=kl.objectives.Ridge(0.1))
    assert model.fit(x[:80], y[:80]).score(x[80:], y[80:]) > 0.9


def test_a_far_target_that_its_row_explains_is_kept(rng):
    x = np.r_[rng.normal(size=(50, 1)), [[300]]]
    assert not kl.KernelRegressor(kl.Linear()).fit(x, 2 * x[:, 0]).notes_


def test_one_row_a_class_is_right_and_unsure(rng):
    x = 5 * np.eye(6)
    probabilities = (
        kl.KernelClassifier().fit(x, range(6)).predict_proba(x + rng.normal(0, 0.1, x.shape))
    )
    assert probabilities.argmax(axis=1).tolist() == [*range(6)]
    assert probabilities.max() < 0.6


def test_a_handful_of_positives_gives_no_confidence(rng):
    for _ in range(4):
        x = rng.normal(size=(1100, 6))
        y = np.argsort(np.argsort(x[:100, 0] + rng.normal(size=100))) >= 96
        assert kl.KernelClassifier().fit(x[:100], y).predict_proba(x[100:])[:, 1].max() < 0.8


def test_the_unit_of_the_weights_does_not_matter(rng):
    x = rng.normal(size=(60, 2))
    y = x[:, 0] + rng.normal(size=60)
    plain, heavy = (kl.KernelRegressor().fit(x, y, weights) for weights in (None, np.full(60, 1e6)))
    np.testing.assert_allclose(heavy.predict_interval(x), plain.predict_interval(x), atol=1e-6)
