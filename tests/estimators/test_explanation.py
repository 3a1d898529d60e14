"""Contributions are Shapley values, and neighbours are the nearest rows under the kernel."""

from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import kernellearn as kl
from kernellearn.regression.shapley import Game, exact_values, sampled_values
from kernellearn.samples import Sample


def by_definition(function, row, background):
    values = np.zeros(len(row))
    for order in (orders := list(permutations(range(len(row))))):
        mixed = background.copy()
        for column in order:
            before = function(mixed).mean()
            mixed[:, column] = row[column]
            values[column] += function(mixed).mean() - before
    return values / len(orders)


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(160, 3))
    y = x[:, 0] * (x[:, 1] > 0) + np.sin(x[:, 2])
    return x, kl.KernelRegressor().fit(x[:60], y[:60])


def test_contributions_are_exact_for_few_rows_and_near_for_many(fitted):
    x, model = fitted
    true = [by_definition(model.predict, row, x[:60]) for row in x[60:63]]
    few, many = model.explain(x[60:63]), model.explain(x[60:])
    np.testing.assert_allclose(few.contributions, true, atol=1e-6)
    assert not few.errors.any()
    assert few.base == pytest.approx(model.predict(x[:60]).mean())
    np.testing.assert_allclose(many.contributions[:3], true, atol=0.1)
    np.testing.assert_allclose(many.base + many.contributions.sum(axis=1), model.predict(x[60:]))


def game_of(function, background):
    def outputs(points):
        return function(points.cells)[:, None]

    shares, points = np.full(len(background), 1 / len(background)), Sample(background)
    return Game(outputs, points, shares, outputs(points), np.arange(background.shape[1]))


def test_sampled_values_miss_the_exact_ones_by_their_standard_errors(rng):
    x = rng.normal(size=(100, 5))
    x[rng.random(100) < 0.2, 3] = np.nan
    game = game_of(lambda z: z[:, 0] * z[:, 1] * (z[:, 2] > 0) + 2 * np.isnan(z[:, 3]), x)
    exact = exact_values(game, game.background, game.values)
    found, errors = sampled_values(game, game.background, game.values, 300, rng)
    assert 0.6 < np.std(found - exact) / np.sqrt(np.mean(errors**2)) < 1.3
    assert np.std(found - exact) < 0.2 * exact.std()
    assert np.abs(found[:, 4]).max() < 1e-9


def test_of_many_columns_the_few_that_matter_are_found_on_a_small_budget(rng):
    x = rng.normal(size=(100, 60))
    game = game_of(lambda z: 3 * z[:, 7] - np.abs(z[:, 40]), x)
    found = sampled_values(game, game.background, game.values, 100, rng)[0][..., 0]
    true = np.zeros_like(x)
    true[:, [7, 40]] = np.c_[3 * x[:, 7], -np.abs(x[:, 40])]
    assert np.linalg.norm(found - (true - true.mean(axis=0))) < 0.1 * np.linalg.norm(true)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_tables_columns_add_up_to_the_classes_scores(rng, classes):
    frame = pd.DataFrame(
        {
            "order_id": range(60),
            "day": pd.Timestamp(2024, 1, 1) + pd.to_timedelta(rng.permutation(60), "D"),
            "$town$": rng.choice(["Ulm", "Bonn", "Kiel"], 60),
        }
    )
    model = kl.KernelClassifier().fit(
        frame, frame["$town$"] if classes == 3 else frame["$town$"] == "Ulm"
    )
    later = frame[:4].assign(day=[*frame["day"][:3], None])
    found = model.explain(later)
    scores = found.base + found.contributions.sum(axis=1)
    if classes == 2:
        np.testing.assert_allclose(scores, model.decision_function(later))
    else:
        np.testing.assert_allclose(softmax(scores, axis=1), model.predict_proba(later))
    sizes = np.abs(found.contributions).reshape(4, 3, -1).mean(axis=(0, 2))
    assert (found.columns, sizes[0], sizes.argmax()) == ([*frame], 0, 2)
    assert found.plot(1).axes[0].get_yticklabels()[0].get_text() == "$town$"
    plt.close("all")


@pytest.mark.parametrize("max_rank", ["auto", 20])
def test_neighbours_are_positions_in_the_callers_rows(rng, max_rank):
    x, weights = rng.normal(size=(70, 2)), np.arange(70) % 7 > 0
    model = kl.KernelRegressor(kl.Gaussian(), max_rank=max_rank).fit(x, x[:, 0], weights)
    later = rng.normal(size=(9, 2))
    distances = np.linalg.norm(later[:, None] - x, axis=2) + 99 * ~weights
    np.testing.assert_equal(model.explain(later).neighbours, distances.argsort(axis=1)[:, :5])


def test_objects_without_columns_have_one_contribution():
    words = ["banana", "bandana", "cabana", "sonata", "toccata", "cantata"]
    model = kl.KernelRegressor(kl.Spectrum(2)).fit(words, [0, 0, 0, 1, 1, 1])
    found = model.explain(["sonatas"])
    assert found.base + found.contributions[0, 0] == pytest.approx(model.predict(["sonatas"])[0])
    assert found.neighbours[0, 0] == 3
