"""Tables as people have them, and inputs at the edge."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kernellearn as kl


@pytest.fixture(scope="module")
def shop():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=400), "D")
    table = pd.DataFrame(
        {
            "price": rng.lognormal(size=400),
            "town": rng.choice(["Oslo", "Lyon", "Graz"], 400),
            "day": days,
            "wait": pd.to_timedelta(rng.integers(900, size=400), "s"),
            "shelf": pd.Categorical(rng.integers(4, size=400)),
            "id": [f"n{at}" for at in range(400)],
        }
    )
    blank = rng.random(400) < 0.15
    y = np.log(table["price"]) * ~blank + 3 * blank + 2 * (table["town"] == "Lyon")
    y += 2 * (days.day_of_week >= 5)
    table.loc[blank, "price"] = np.nan
    table.loc[::17, "wait"] = pd.NaT
    return table, y, kl.KernelRegressor().fit(table[:250], y[:250])


def test_categories_blanks_and_weekdays_are_learned(shop):
    table, y, model = shop
    assert model.score(table[250:], y[250:]) > 0.95
    assert model.feature_importances_[:3].sum() > 0.98
    assert model.feature_names_in_.tolist() == table.columns.tolist()


def test_other_forms_of_the_same_table_give_the_same_predictions(shop):
    table, _, model = shop
    expected = model.predict(table)
    for other in [
        table[table.columns[::-1]],
        table.astype({"town": "category", "shelf": float, "price": "Float64", "day": str}),
        table.astype({"wait": "timedelta64[ns]"}),
        table.to_numpy(),
        pl.from_pandas(table.astype({"shelf": int})),
    ]:
        np.testing.assert_allclose(model.predict(other), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(table), expected)


def test_an_unseen_category_or_a_first_blank_falls_between_the_known(shop):
    table, _, model = shop
    low, high = (model.predict(table.assign(town=town)).mean() for town in ("Oslo", "Lyon"))
    for town in "Pisa", None:
        assert low - 0.2 < model.predict(table.assign(town=town)).mean() < high


def test_the_kernel_takes_the_raw_columns(shop):
    table, y, model = shop
    complete = table[250:].dropna()
    matrix = kl.KernelMatrix().fit(complete, y[complete.index])
    np.testing.assert_allclose(matrix.kernel_(complete), matrix.transform(complete), atol=1e-12)
    lyon, others = (complete[(complete["town"] == "Lyon") == side] for side in (True, False))
    assert kl.mmd(lyon, others, model.kernel_).mmd2 > 0
    assert kl.two_sample_test(lyon, others, model.kernel_, n_resamples=99, rng=0).pvalue == 0.01


@pytest.mark.parametrize("levels", [2, 10, 60])
def test_one_column_of_categories_is_enough(levels):
    codes = np.arange(240) % levels
    table, y = pd.DataFrame({"code": [f"c{code}" for code in codes]}), codes % 3 == 0
    assert (
        kl.KernelClassifier().fit(table, y).predict_proba(table)[np.arange(240), y * 1].min() > 0.9
    )


def test_heavy_tails_and_idle_columns_do_no_harm():
    x = np.random.default_rng(0).standard_cauchy((400, 2))
    y = x[:, 0] > 0.5
    x[0, 0] *= 1e60
    x = np.c_[x, x, np.ones(400), np.full(400, np.nan)]
    model = kl.KernelClassifier().fit(x[:150], y[:150])
    assert model.score(x[150:], y[150:]) > 0.96
    assert model.feature_importances_[4:].tolist() == [0, 0]


def test_far_more_columns_than_rows():
    x = np.random.default_rng(0).normal(size=(300, 600))
    assert kl.KernelRegressor().fit(x[:80], x[:80, 411]).score(x[80:], x[80:, 411]) > 0.9


def test_many_classes_some_with_one_row():
    rng, y = np.random.default_rng(0), np.r_[np.arange(120) % 30, 30, 31]
    x = 5 * rng.normal(size=(32, 6))[y] + rng.normal(size=(2, 122, 6)) / 3
    model = kl.KernelClassifier().fit(x[0], y)
    assert model.score(x[1], y) > 0.97
    np.testing.assert_allclose(model.predict_proba(x[1]).sum(axis=1), 1)


@pytest.mark.parametrize("count", [2, 3, 4, 6])
def test_a_handful_of_rows(count):
    x, y = np.arange(count)[:, None], np.arange(count) >= count / 2
    assert kl.KernelClassifier().fit(x, y).predict([[0], [count - 1]]).tolist() == [False, True]
    means, deviations = kl.KernelRegressor().fit(x, x[:, 0]).predict(x, return_std=True)
    assert np.all(np.diff(means) > 0)
    assert np.all(deviations > 0)


def test_nothing_to_learn_from():
    x, y = np.ones((40, 2)), np.arange(40) % 4 == 0
    assert kl.KernelClassifier().fit(x, y).predict_proba(x[:1])[0, 1] == pytest.approx(
        0.25, abs=0.05
    )
    assert kl.KernelRegressor().fit(x, y).predict(x[:1]) == pytest.approx(0.25)
    assert kl.KernelRegressor().fit(x.cumsum(axis=0), np.full(40, 0.1)).predict(x[:1]) == 0.1


def test_a_class_without_weight_is_never_predicted():
    x, y = np.arange(30.0)[:, None], np.repeat(["a", "b", "c"], 10)
    model = kl.KernelClassifier(class_weight={"b": 0}).fit(x, y)
    assert model.predict_proba(x)[:, 1].max() < 1e-300
    assert model.predict(x[[0, 29]]).tolist() == ["a", "c"]


X, Y = np.arange(12.0).reshape(6, 2), np.arange(6.0)


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({}, (np.where(X == 5, np.inf, X), Y), "'inf' at row 2, column 1"),
        ({}, (list("abcdef"), Y), "pass a kernel such as Spectrum"),
        ({}, (X, Y[:5]), "y has 5 rows but X has 6"),
        ({}, (X, np.r_[Y[:5], np.nan]), "y must hold finite numbers"),
        ({}, (X, Y, -Y), "must not be negative"),
        ({"max_rank": 0}, (X, Y), "max_rank must be"),
        ({"max_rank": "full"}, (X, Y), "max_rank must be"),
        ({"kernel": "rbf"}, (X, Y), "kernel must be a kernel or a family"),
        ({"objective": "ridge"}, (X, Y), "objective must be an instance"),
        ({"kernel": kl.Precomputed([[1, 2], [2, 1]])}, ([0, 1], [0, 1]), "not positive semidef"),
    ],
)
def test_bad_input_is_named(options, given, message):
    with pytest.raises(kl.InputError, match=message):
        kl.KernelRegressor(**options).fit(*given)


def test_bad_rows_to_predict_are_named(shop):
    table, _, model = shop
    with pytest.raises(kl.InputError, match="row 0: in column 'price', 'cheap'"):
        model.predict(table.assign(price="cheap"))
    with pytest.raises(kl.InputError, match="lacks the column 'town'"):
        model.predict(table.drop(columns="town"))
