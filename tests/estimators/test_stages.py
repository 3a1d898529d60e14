"""The default family, and the fit of smooth kernels, trees and a skewed target under it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import kernellearn as kl
from kernellearn.regression.blend import Blend
from kernellearn.regression.losses import Loss


def rmse(model, x, y):
    return np.sqrt(np.mean((model.predict(x) - y) ** 2))


@pytest.fixture
def table(rng):
    x = pd.DataFrame({"size": rng.normal(size=150), "shop": rng.choice([*"abcde"], 150)})
    return x, np.sin(2 * x["size"]) + (x["shop"] == "b") + rng.normal(0, 0.2, 150)


def test_the_default_is_a_public_family_that_learn_kernel_learns_too(table):
    x, y = table
    family = kl.default_family(x)
    default, named = (kl.KernelRegressor(kernel).fit(x, y) for kernel in (None, family))
    np.testing.assert_array_equal(named.predict(x), default.predict(x))
    assert any(isinstance(member, kl.Partitions) for member in family.members)
    best = kl.learn_kernel(x, y, family, objective=kl.objectives.Evidence())
    np.testing.assert_allclose(best.weights, default.weights_, atol=0.1)
    assert np.linalg.eigvalsh(best.kernel(x))[0] > -1e-9


def test_trees_take_a_sharp_rule_and_leave_a_smooth_function(rng):
    x, family = rng.uniform(-1, 1, (900, 3)), kl.ConvexHull([kl.Gaussian(0.7), kl.Partitions(4)])
    rule, wave = (x[:, 0] > 0.2) * (x[:, 1] < 0.5), np.sin(x.sum(axis=1))
    for truth, share, error in (rule, 1, 0.1), (wave, 0, 0.03):
        model = kl.KernelRegressor(family).fit(x[:400], truth[:400] + rng.normal(0, 0.05, 400))
        assert model.weights_[1] == pytest.approx(share, abs=0.15)
        assert rmse(model, x[400:], truth[400:]) < error


def test_levels_that_tell_nothing_do_not_pass_for_signal(rng):
    x = pd.DataFrame(rng.integers(300, size=(1500, 3)), dtype="category")
    model = kl.KernelClassifier(kl.Partitions()).fit(x[:1000], rng.random(1000) < 0.5)
    assert model.predict_proba(x[1000:])[:, 1].std() < 0.05


@pytest.mark.parametrize("sign", [1, -1])
def test_effects_that_multiply_are_learned_through_the_logarithm(sign, rng, monkeypatch):
    x, family = rng.uniform(-1, 1, (900, 6)), kl.ConvexHull([kl.Linear(), kl.Partitions(3)])
    truth = sign * np.exp(x.sum(axis=1) / 2)
    y = truth[:300] * rng.lognormal(0, 0.1, 300)
    model = kl.KernelRegressor(family).fit(x[:300], y)
    assert np.abs(model.predict(np.full((1, 6), 1e3))) < 1e5
    monkeypatch.setattr("kernellearn.regression.skew._LEAST_RATIO", np.inf)
    plain = kl.KernelRegressor(family).fit(x[:300], y)
    assert rmse(model, x[300:], truth[300:]) < rmse(plain, x[300:], truth[300:]) / 2


@pytest.mark.parametrize("are_classes", [False, True])
def test_a_blend_finds_the_weights_that_made_the_outputs(are_classes, rng):
    parts = [*rng.normal(size=(3, 5000, 1))]
    scores = 0.8 * parts[0] + 0.3 * parts[1] - 0.5 * parts[2]
    outputs = scores + rng.logistic(size=scores.shape)
    loss = Loss(1.0 * (outputs > 0) if are_classes else outputs, np.ones((5000, 1)), are_classes)
    assert Blend.of(parts, loss, np.zeros(1)).weights == pytest.approx([0.8, 0.3, 0], abs=0.09)


@pytest.mark.parametrize("max_rank", ["auto", 30])
def test_weights_act_as_repeats_in_any_unit_and_threads_change_nothing(max_rank, table, rng):
    (x, y), counts = table, rng.integers(4, size=150)
    rows = rng.permutation(np.repeat(np.arange(150), counts))
    repeated = kl.KernelRegressor(max_rank=max_rank, n_jobs=1).fit(x.iloc[rows], y.iloc[rows])
    weighted = kl.KernelRegressor(max_rank=max_rank, n_jobs=2).fit(x, y, 1024 * counts)
    np.testing.assert_allclose(weighted.predict(x), repeated.predict(x), atol=1e-4)


def test_an_objectives_own_parameters_can_be_searched(rng):
    x, hull = rng.normal(size=(40, 2)), kl.ConvexHull([kl.Linear(), kl.Gaussian()])
    model = kl.KernelRegressor(hull, objective=kl.objectives.Ridge())
    search = GridSearchCV(model, {"objective__alpha": [0.01, 30]}, cv=2).fit(x, x[:, 0] ** 2)
    assert search.best_estimator_.objective.alpha == search.best_params_["objective__alpha"]
    assert np.ptp(search.cv_results_["mean_test_score"]) > 0
    with pytest.raises(kl.InputError, match="Choose from objective__alpha"):
        model.set_params(objective__beta=1)
