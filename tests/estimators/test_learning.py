"""What the estimators learn, and what they say about it."""

import pickle

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, OneClassSVM

import kernellearn as kl
from kernellearn.learning import tuning


def normal(count, width, seed=0):
    return np.random.default_rng(seed).normal(size=(count, width))


def test_an_interaction_among_noise_is_found_and_named():
    x = normal(900, 12)
    y = x[:, 3] * x[:, 7] > 0
    model = kl.KernelClassifier().fit(x[:300], y[:300])
    assert model.score(x[300:], y[300:]) > 0.93
    assert model.feature_importances_[[3, 7]].sum() > 0.95
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.weights_.sum() == pytest.approx(1)
    assert model.rank_ is None


@pytest.mark.parametrize("block", [1100, 150])
def test_a_full_metric_finds_an_oblique_direction(block, monkeypatch):
    monkeypatch.setattr(tuning, "_BLOCK", block)
    monkeypatch.setattr(tuning, "_FEW_ROWS", block)
    x = normal(900, 8)
    y = np.sin(0.8 * x.sum(axis=1))
    assert kl.KernelRegressor().fit(x[:400], y[:400]).score(x[400:], y[400:]) > 0.9


def test_importances_are_shares_of_variance():
    x = normal(250, 3)
    found = kl.KernelRegressor().fit(x, 2 * x[:, 0] + x[:, 1]).feature_importances_
    assert found == pytest.approx([0.8, 0.2, 0], abs=0.06)


@pytest.mark.parametrize("max_rank", ["auto", 60])
def test_probabilities_and_intervals_are_calibrated(max_rank):
    x, rng = normal(2400, 3), np.random.default_rng(1)
    truth = expit(2 * x[:, 0] - 1)
    model = kl.KernelClassifier(max_rank=max_rank).fit(x[:400], rng.random(400) < truth[:400])
    assert np.abs(model.predict_proba(x[400:])[:, 1] - truth[400:]).mean() < 0.06
    y = np.sin(2 * x[:, 0]) + rng.normal(0, 0.2, 2400)
    model = kl.KernelRegressor(max_rank=max_rank).fit(x[:400], y[:400])
    means, deviations = model.predict(x[400:], return_std=True)
    assert 0.92 < np.mean(np.abs(y[400:] - means) < 1.96 * deviations) < 0.98
    assert model.predict([[30, 0, 0]], return_std=True)[1] > 1.5 * np.median(deviations)
    assert model.rank_ == (None if max_rank == "auto" else 60)


def test_class_weights_are_sample_weights_and_raise_recall():
    x = normal(1300, 2)
    y = x[:, 0] + normal(1300, 1, 1)[:, 0] > 1.8
    plain, balanced, by_class = (
        kl.KernelClassifier(class_weight=weight).fit(x[:300], y[:300])
        for weight in (None, "balanced", {True: 5})
    )
    recalls = [recall_score(y[300:], model.predict(x[300:])) for model in (plain, balanced)]
    assert recalls[1] > recalls[0] + 0.25
    by_row = kl.KernelClassifier().fit(x[:300], y[:300], 1 + 4 * y[:300])
    np.testing.assert_allclose(by_class.predict_proba(x), by_row.predict_proba(x))


def test_units_order_copies_and_weightless_rows_change_nothing():
    x = normal(80, 3)
    y = x[:, 0] ** 2 + normal(80, 1, 1)[:, 0]
    expected = kl.KernelRegressor().fit(x, y).predict(x)
    units, rows = np.array([1e-30, 1, 1e30]), np.tile(np.arange(80)[::-1], 3)
    wild = np.r_[x[rows], [[1e9] * 3]] * units, np.r_[y[rows], 1e50] * 1e-20
    found = kl.KernelRegressor().fit(*wild, np.r_[np.full(240, 7.0), 0]).predict(x * units)
    np.testing.assert_allclose(found * 1e20, expected, atol=1e-3)


def test_noise_is_not_mistaken_for_signal():
    x, y = normal(700, 20), np.arange(700) % 2
    assert (
        np.abs(kl.KernelClassifier().fit(x[:200], y[:200]).predict_proba(x[200:]) - 0.5).mean()
        < 0.15
    )


def test_a_hull_prefers_the_view_that_matters():
    x = normal(150, 4)
    y = np.hypot(x[:, 2], x[:, 3]) > 1.2
    views = [kl.Gaussian().on([0, 1]), kl.Gaussian().on([2, 3])]
    for members, points in [
        (views, x),
        ([kl.Bandwidths(view) for view in views], x),
        ([kl.Precomputed(view(x)) for view in views], np.arange(150)),
    ]:
        model = kl.KernelClassifier(kl.ConvexHull(members)).fit(points[:100], y[:100])
        assert model.weights_.shape == (2,)
        assert model.weights_[1] > 0.8
        assert model.score(points[100:], y[100:]) > 0.85


def test_a_given_objective_is_the_one_that_learn_kernel_maximises():
    x = normal(60, 2)
    y, hull = x[:, 0] + x[:, 1] ** 2, kl.ConvexHull([kl.Linear(), kl.Gaussian()])
    objective = kl.objectives.Ridge(0.1)
    expected = kl.learn_kernel(x, y, hull, objective=objective).weights
    found = kl.KernelRegressor(hull, objective=objective).fit(x, y).weights_
    assert found == pytest.approx(expected, abs=1e-3)
    assert kl.KernelRegressor(objective=objective).fit(x, y).score(x, y) > 0.95


def test_strings_and_graphs():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    texts = ["".join(rng.choice(list("acgt"), 12)) + "ggtac" * label for label in y]
    graphs = [
        (nx.cycle_graph if label else nx.path_graph)(5 + at // 2) for at, label in enumerate(y)
    ]
    spectra = kl.ConvexHull([kl.Spectrum(order) for order in (1, 4)])
    for kernel, points in (spectra, texts), (kl.graphs.WeisfeilerLehman(), graphs):
        model = kl.KernelClassifier(kernel).fit(points[20:], y[20:])
        assert pickle.loads(pickle.dumps(model)).score(points[:20], y[:20]) >= 0.9
        assert not hasattr(model, "feature_importances_")


def test_the_matrix_feeds_other_estimators_inside_cross_validation():
    x = normal(120, 3)
    y = x[:, 0] + 0.5 * np.abs(x[:, 1])
    projection = KernelPCA(5, kernel="precomputed", random_state=0)
    for steps, target in [
        ([KernelRidge(0.1, kernel="precomputed")], y),
        ([SVC(kernel="precomputed")], y > 0.4),
        ([projection, LogisticRegression()], y > 0.4),
    ]:
        assert (
            cross_val_score(make_pipeline(kl.KernelMatrix(), *steps), x, target, cv=2).min() > 0.8
        )
    detector = make_pipeline(kl.KernelMatrix(), OneClassSVM(kernel="precomputed", nu=0.1))

    def separation(model, new, _=None):
        return np.mean(model.predict(new) > 0) - np.mean(model.predict(new + 6) > 0)

    assert cross_val_score(detector, x, scoring=separation, cv=2).min() > 0.5


def test_the_matrix_is_the_kernel_at_the_training_rows_as_they_came():
    x = normal(30, 2)[np.r_[:30, 4, 4]]
    learned = kl.KernelMatrix().fit(x, x[:, 0])
    np.testing.assert_allclose(learned.transform(x[:5] + 1), learned.kernel_(x[:5] + 1, x))
    even = kl.KernelMatrix(kl.ConvexHull([kl.Linear(), kl.Gaussian()])).fit(x)
    np.testing.assert_allclose(even.transform(x), (kl.Linear()(x) + kl.Gaussian()(x)) / 2)


def test_a_kernels_own_parameters_can_be_set():
    model = kl.KernelRegressor(kl.Gaussian(1.0)).set_params(kernel__bandwidth=2.0, max_rank=9)
    assert (model.kernel, model.get_params()["kernel__bandwidth"]) == (kl.Gaussian(2.0), 2.0)
