"""The classifiers as scikit-learn estimators: conventions, inputs and parameters."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernellearn as kl
from tests.conventions import failed_checks

X, Y = make_blobs(45, centers=[[0, 0], [6, 0], [0, 6]], random_state=0)
NAMES = np.array(["ash", "elm", "oak"])[Y]
VIEWS = kl.ConvexHull([kl.Gaussian(2).on("u"), kl.Gaussian(2).on(["v"])], max_weight=0.7)

INSEPARABLE = {
    "check_fit_check_is_fitted": "Its 100 labels are random: no margin is wide enough for float64."
}


@pytest.fixture(params=[kl.ParzenClassifier, kl.HardMarginSVM, kl.SoftMarginSVM])
def estimator(request):
    return request.param


def test_scikit_learns_own_checks(estimator):
    declared = INSEPARABLE if estimator is kl.HardMarginSVM else {}
    failed = failed_checks(estimator())
    assert set(failed) == set(declared)
    assert all(isinstance(error, kl.NotSeparableError) for error in failed.values())


def test_three_classes_with_names_get_a_kernel_for_each_pair(estimator):
    model = estimator(kl.ConvexHull([kl.Gaussian(2).on(0), kl.Gaussian(2).on(1)], 0.9))
    model.fit(X, NAMES)
    assert model.predict([[0, 6], [6, 0], [0, 0]]).tolist() == ["oak", "elm", "ash"]
    np.testing.assert_allclose(model.weights_[:2], [[0.9, 0.1], [0.1, 0.9]])
    assert model.weights_.shape == (3, 2)
    assert len(model.kernel_) == 3
    assert model.decision_function(X).shape == (45, 3)


@pytest.mark.parametrize(
    "labels", [Y == 0, 2.0 * Y, (Y - 7).astype(object), pd.Categorical(NAMES), list(NAMES)]
)
def test_labels_come_back_as_they_were_given(labels):
    assert kl.ParzenClassifier().fit(X, labels).predict(X).tolist() == list(labels)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_views_go_by_name_in_frames(estimator, frame):
    columns = {"note": list(map(str, range(45))), "u": X[:, 0], "v": X[:, 1]}
    model = estimator(VIEWS).fit(frame(columns), NAMES)
    assert model.feature_names_in_.tolist() == ["note", "u", "v"]
    assert model.score(frame(dict(reversed(columns.items()))), NAMES) == 1
    with pytest.raises(kl.InputError, match="lacks the column 'note'"):
        model.predict(frame({"u": X[:, 0], "v": X[:, 1]}))
    assert not hasattr(model.set_params(kernel=None).fit(X, Y), "feature_names_in_")


def test_precomputed_rows_cross_validate_like_the_points(estimator):
    kernel = kl.Laplacian(0.3)
    expected = cross_val_score(estimator(kernel), X, np.arange(45) % 3, cv=3)
    for rows in (np.arange(45), np.arange(45)[:, None], list(range(45))):
        scores = cross_val_score(
            estimator(kl.Precomputed(kernel(X))), rows, np.arange(45) % 3, cv=3
        )
        np.testing.assert_array_equal(scores, expected)


def test_graphs_and_words_are_points(estimator):
    graphs = [make(n) for n in range(5, 11) for make in (nx.cycle_graph, nx.star_graph)]
    family = kl.Bandwidths(kl.graphs.Descriptor("degree", kl.Gaussian()))
    for kernel in (kl.graphs.WeisfeilerLehman(1), family):
        model = estimator(kernel).fit(graphs, ["ring", "star"] * 6)
        assert model.predict([nx.star_graph(7), nx.cycle_graph(12)]).tolist() == ["star", "ring"]
    words = estimator(kl.Delta()).fit(["a", "b", "c", "a"], [0, 1, 1, 0])
    assert words.predict(["c", "a"]).tolist() == [1, 0]


def test_a_fitted_model_pickles_and_keeps_its_own_copy(estimator):
    points = X.copy()
    model = make_pipeline(StandardScaler(), estimator()).fit(points, NAMES)
    assert pickle.loads(pickle.dumps(model)).score(X, NAMES) == 1
    bare = estimator().fit(points, NAMES)
    np.testing.assert_array_equal(points, X)
    points[:] = 0
    assert bare.score(X, NAMES) == 1


def test_grid_search_rebuilds_the_kernel(estimator):
    kernel = kl.Gaussian(1.0).on([0, 1])
    search = GridSearchCV(estimator(kernel), {"kernel__bandwidth": [0.001, 2.0]}, cv=3)
    search.fit(X[Y < 2], Y[Y < 2])
    assert search.best_estimator_.kernel_ == kl.Gaussian(2.0).on([0, 1])
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert kernel == kl.Gaussian(1.0).on([0, 1])


@pytest.mark.parametrize(
    ("kernel", "changes", "expected"),
    [
        (kl.Matern(), {"bandwidth": 2, "nu": 0.5}, kl.Matern(2, 0.5)),
        (kl.Matern().on(0).on(1), {"nu": 0.5}, kl.Matern(nu=0.5).on(0).on(1)),
        (kl.Matern().on(0), {"kernel__nu": 0.5}, kl.Matern(nu=0.5).on(0)),
        (2 * kl.Gaussian(), {"kernels__0__bandwidth": 3}, 2 * kl.Gaussian(3)),
        (kl.Linear() * kl.Gaussian(), {"right__bandwidth": 3}, kl.Linear() * kl.Gaussian(3)),
        (
            kl.Bandwidths(kl.Matern(), 1, 2),
            {"low": 5, "high": 9, "kernel__nu": 2.5},
            kl.Bandwidths(kl.Matern(nu=2.5), 5, 9),
        ),
        (
            VIEWS,
            {"members__1__bandwidth": 3, "max_weight": 1},
            kl.ConvexHull([kl.Gaussian(2).on("u"), kl.Gaussian(3).on("v")]),
        ),
    ],
)
def test_nested_parameters_are_read_and_set(kernel, changes, expected):
    changes = {f"kernel__{name}": value for name, value in changes.items()}
    model = clone(kl.SoftMarginSVM(kernel)).set_params(C=3, **changes)
    assert (model.kernel, model.C) == (expected, 3)
    assert changes.items() <= model.get_params().items()
    assert model.set_params(**model.get_params()).kernel == expected


def test_a_kernel_and_its_parameter_can_be_set_together():
    model = kl.ParzenClassifier().set_params(kernel__bandwidth=3, kernel=kl.Laplacian())
    assert model.kernel == kl.Laplacian(3)


@pytest.mark.parametrize(
    ("kernel", "changes", "message"),
    [
        (kl.Gaussian(), {"kernel__gamma": 1}, "Choose from kernel__bandwidth"),
        (kl.Gaussian(), {"kernel__bandwidth": -1}, "bandwidth must be 0 or more"),
        (None, {"kernel__bandwidth": 1}, "Set kernel itself"),
        (kl.Bandwidths(kl.Gaussian()), {"kernel__bandwidth": 1}, "kernel__low"),
        (kl.Precomputed([[1]]), {"kernel__matrix": [[2]]}, "Set kernel itself"),
    ],
)
def test_a_parameter_is_never_dropped(kernel, changes, message):
    with pytest.raises(kl.InputError, match=message):
        kl.ParzenClassifier(kernel).set_params(**changes)


@pytest.mark.parametrize(
    ("points", "labels", "message"),
    [
        (X, np.ones(45), "only one class, 1.0"),
        (X, Y[:-1], "44 labels but X has 45"),
        (X, X[:, 0], "continuous"),
        (X[:3], ["a", None, "b"], "row 1 has None"),
        (X[:3], ["a", np.nan, "b"], "row 1 has nan"),
        (X[:3], pd.array(["a", None, "b"], "string"), "row 1 has <NA>"),
        (X, X[:, 0].astype(object), "continuous"),
        (X[:3], [0, np.nan, 1], "row 1 has nan"),
        (X[:3], np.array(["a", 1, "b"], object), "all of one type"),
        ([[0, 1], [2, np.nan]], [0, 1], "X has NaN at row 1, column 1"),
        ([0.5, 1.5], [0, 1], "Reshape your data"),
        (nx.path_graph(2), [0, 1], "put it in a list"),
    ],
)
def test_bad_data_is_named(estimator, points, labels, message):
    with pytest.raises(kl.InputError, match=message):
        estimator().fit(points, labels)


@pytest.mark.parametrize(
    "bad", [{"C": 0}, {"C": np.inf}, {"select": "best"}, {"fit_intercept": "no"}, {"kernel": "rbf"}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(kl.InputError, match=f"^{next(iter(bad))} must"):
        kl.SoftMarginSVM(**bad).fit(X, Y)
