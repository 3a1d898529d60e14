"""learn_kernel's arguments, objectives by families, and the result."""

import pickle
from dataclasses import dataclass

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import kernellearn as kl
from kernellearn.objectives import MMD, Alignment, Custom, Evidence, Margin, Ridge
from kernellearn.objectives.target import Target
from kernellearn.pairs import stack

X = np.random.default_rng(0).normal(size=(36, 3))
SIGNAL = np.sin(2 * X[:, 1]) + 0.3 * X[:, 2]
Y = (SIGNAL > 0).astype(int)
KERNELS = [kl.Gaussian(0.7).on(1), 3 * kl.Gaussian(2.0), kl.Linear(), kl.Laplacian(1.0).on(2)]
HULL = kl.ConvexHull(KERNELS)
OBJECTIVES = [MMD(), Alignment(), Margin(), Ridge(0.3), Evidence()]
BANDWIDTHS = kl.Bandwidths(kl.Gaussian(), low=0.5)
FAMILIES = {
    "kernel": kl.Linear(),
    "bandwidths": BANDWIDTHS,
    "subsets": kl.ColumnSubsets(BANDWIDTHS, 2),
    "subsets of a hull": kl.ColumnSubsets(kl.ConvexHull([kl.Linear(), kl.Gaussian()]), 1),
    "metrics": kl.Metrics(kl.Matern().on([1, 2]), "full"),
    "parametric": kl.Parametric(lambda h: kl.Gaussian(h) + kl.Linear(), [(0.5, 5)], n_starts=1),
    "hull of families": kl.ConvexHull([kl.ColumnSubsets(kl.Linear(), 2), BANDWIDTHS], 0.8),
    "hull of hulls": kl.ConvexHull([HULL, kl.Delta()]),
}


def value_at(objective, kernel, y=Y):
    return objective.value(kernel(X), Target.of(y, np.ones(len(y))))


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
def test_every_objective_works_over_every_family(objective, name):
    family = FAMILIES[name]
    best = kl.learn_kernel(X, Y, family, objective=objective, tol=1e-3)
    assert best.value == pytest.approx(value_at(objective, best.kernel), rel=1e-6)
    assert best.bound >= best.value
    assert (best.status == "local") == (best.bound == np.inf)
    assert best.weights.sum() == pytest.approx(1)
    if objective.unit_diagonal:
        assert best.kernel.diag(X).mean() == pytest.approx(1)
    if objective.concave and "hull" in name:
        assert best.status != "local"
        assert best.bound <= best.value + 1.01e-3 * abs(best.value)


@pytest.mark.parametrize("objective", [*OBJECTIVES, Alignment(diagonal=True)], ids=str)
def test_the_slope_is_the_derivative_of_the_value(objective):
    target = Target.of(Y, np.linspace(0.5, 2, len(Y)))
    gram, change = kl.Gaussian(1.5)(X), kl.Laplacian(1.0).on(1)(X) - 0.5 * kl.Gaussian(1.5)(X)
    above, below = (objective.value(gram + step * change, target) for step in (1e-5, -1e-5))
    assert np.vdot(objective.slope(gram, target), change) == pytest.approx(
        (above - below) / 2e-5, rel=1e-4
    )


@pytest.mark.parametrize(
    "family", [HULL, kl.Bandwidths(kl.Gaussian()), kl.ColumnSubsets()], ids=str
)
def test_the_mmd_objective_is_generalized_mmd(family):
    best, same = (
        kl.learn_kernel(X, Y, family, objective=MMD()),
        kl.generalized_mmd(X[Y == 0], X[Y == 1], family),
    )
    assert (best.value, best.status) == (pytest.approx(same.mmd2, rel=1e-6), same.status)


@pytest.mark.parametrize("objective", [MMD(), Alignment(True), Margin(), Ridge(0.3)], ids=str)
def test_whole_weights_are_copies_of_rows(objective):
    weights = np.arange(len(Y)) % 4
    weighted = kl.learn_kernel(X, Y, HULL, objective=objective, sample_weight=weights)
    copied = kl.learn_kernel(X.repeat(weights, 0), Y.repeat(weights), HULL, objective=objective)
    assert weighted.value == pytest.approx(copied.value, rel=1e-6)
    np.testing.assert_allclose(weighted.weights, copied.weights, atol=1e-3)


@pytest.mark.parametrize("objective", OBJECTIVES[1:], ids=str)
def test_recomputed_gram_matrices_give_the_same_answer(objective, monkeypatch):
    held = kl.learn_kernel(X, Y, HULL, objective=objective)
    monkeypatch.setattr(stack, "cache_bytes", lambda rows, _: 8 * rows**2)
    monkeypatch.setattr(stack, "_STRIP_CELLS", 1)
    np.testing.assert_allclose(
        kl.learn_kernel(X, Y, HULL, objective=objective).weights, held.weights, atol=1e-5
    )


def test_whole_shrinkage_gives_equal_weights():
    best = kl.learn_kernel(X, Y, HULL, objective=Ridge(), shrinkage=1)
    assert (best.status, best.weights.tolist()) == ("optimal", pytest.approx([0.25] * 4))


def test_a_subclass_with_a_value_and_a_slope_is_certified():
    @dataclass(frozen=True)
    class PlainRidge(kl.Objective):
        concave = unit_diagonal = True

        def solve(self, gram, target):
            return np.linalg.solve(gram + 0.3 * np.eye(len(gram)), target.centred)

        def value(self, gram, target):
            return -np.vdot(target.centred, self.solve(gram, target))

        def slope(self, gram, target):
            return self.solve(gram, target) @ self.solve(gram, target).T

    for hull in (HULL, kl.AffineHull(KERNELS), kl.ConvexHull([BANDWIDTHS, kl.Linear()])):
        own, ours = (
            kl.learn_kernel(X, SIGNAL, hull, objective=o) for o in (PlainRidge(), Ridge(0.3))
        )
        assert (own.status, own.value) == ("optimal", pytest.approx(ours.value, rel=1.1e-4))


def test_y_is_classes_or_numbers_by_its_type():
    def value(y, **options):
        return kl.learn_kernel(X, y, HULL, objective=Ridge(), **options).value

    three = np.arange(len(Y)) % 3
    classes, numbers = value(three), value(three + 0.0)
    assert classes != pytest.approx(numbers)
    for same in (list("abc") * 12, pd.Series(three + 0.0, dtype="category"), three[:, None]):
        assert value(same) == pytest.approx(classes)
    assert value(three + 0.0, target="classes") == pytest.approx(classes)
    assert value(three, target="numbers") == pytest.approx(numbers)
    assert value(np.column_stack([three, three]) + 1e9) == pytest.approx(2 * numbers)


def test_strings_are_learned_through_spectra():
    words = [("ab" if label else "ba") * 2 + "xyz"[at % 3] + "a" for at, label in enumerate(Y)]
    best = kl.learn_kernel(words, Y, kl.ConvexHull([kl.Spectrum(1), kl.Spectrum(4)]))
    assert best.weights[1] > 0.5


def with_cell(values, cell):
    return [*values[:-1], cell]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": np.ones(36)}, "constant"),
        ({"y": ["a"] * 36}, "one class"),
        ({"y": with_cell(SIGNAL, np.nan)}, "NaN at row 35"),
        ({"y": with_cell(["a", "b"] * 18, np.nan)}, "NaN at row 35"),
        ({"y": with_cell(SIGNAL, np.inf)}, "inf at row 35"),
        ({"y": Y[1:]}, "36 rows"),
        ({"y": None}, "36 rows"),
        ({"y": np.arange(36)}, "target='numbers'"),
        ({"y": ["a", "b"] * 18, "target": "numbers"}, "no real number"),
        ({"X": np.where(X > 2, np.nan, X)}, "NaN"),
        ({"sample_weight": with_cell(Y, -1)}, "negative"),
        ({"sample_weight": with_cell(Y, np.nan)}, "NaN"),
        ({"sample_weight": Y}, "one class"),
        ({"sample_weight": 0 * Y}, "zero"),
        ({"shrinkage": 1.5}, "between 0 and 1"),
        ({"shrinkage": 0.5, "family": BANDWIDTHS}, "no hull"),
        ({"objective": Ridge}, "instance"),
        ({"objective": MMD(), "y": np.arange(36) % 3}, "two classes"),
        ({"objective": Margin(), "y": SIGNAL}, "holds numbers"),
        ({"objective": Margin(), "family": kl.ColumnSubsets()}, "low"),
        ({"objective": Custom(lambda w, grams, y: cp.sum_squares(w))}, "concave"),
        ({"objective": Custom(lambda w, grams, y: w)}, "one number"),
        ({"objective": Custom(lambda w: w[0])}, "TypeError"),
        ({"objective": Custom(lambda w, grams, y: w[0]), "family": BANDWIDTHS}, "of kernels"),
        ({"family": kl.ConvexHull([kl.Custom(lambda a, b: -a @ b.T)])}, "semidefinite"),
        ({"X": pd.DataFrame({"a": SIGNAL, "b": "x"}), "family": kl.ColumnSubsets()}, "Encode"),
        ({"X": np.arange(60_000), "y": np.arange(60_000) % 2, "max_rank": None}, "subsample"),
        ({"max_rank": 5, "objective": Margin()}, "needs whole Gram matrices"),
        ({"max_rank": 5, "family": BANDWIDTHS}, "only a ConvexHull"),
        ({"max_rank": "low"}, "max_rank must be"),
    ],
)
def test_bad_input_is_refused_by_name(changes, cause):
    with pytest.raises(kl.InputError, match=cause):
        kl.learn_kernel(**{"X": X, "y": Y, "family": HULL, **changes})


@pytest.mark.parametrize("objective", OBJECTIVES, ids=str)
@pytest.mark.parametrize(
    "family",
    [HULL, BANDWIDTHS, kl.ColumnSubsets(BANDWIDTHS), kl.Metrics()],
    ids=lambda f: type(f).__name__,
)
def test_equal_rows_give_the_value_of_a_constant_kernel(objective, family):
    best = kl.learn_kernel(np.ones((6, 3)), [0, 1] * 3, family, objective=objective)
    # Y's twelve entries are ±1/2, and all of that is noise. Every row lies inside the margin.
    all_noise = -6 * (np.log(2 * np.pi / 4) + 1)
    expected = {MMD: 0, Alignment: 0, Margin: -6, Ridge: -3 / 0.3, Evidence: all_noise}
    assert best.value == pytest.approx(expected[type(objective)], rel=1e-6)


def bars_of(result):
    axes = pickle.loads(pickle.dumps(result)).plot().axes
    plt.close("all")
    labels = [label.get_text() for label in axes[0].get_yticklabels()]
    return axes[0].get_title(), labels, [bar.get_width() for bar in axes[0].patches]


def test_a_result_shows_progress_and_its_gap(capsys):
    best = kl.learn_kernel(X, SIGNAL, HULL, objective=Ridge(), progress=True)
    assert "learning steps" in capsys.readouterr().err
    gaps = best.plot().axes[1].lines[0].get_ydata()
    plt.close("all")
    assert len(gaps) > 1
    assert np.all(np.diff(gaps) <= 1e-12)


def test_the_bars_of_views_name_their_columns():
    frame = pd.DataFrame(X, columns=["age", "dose", "pulse"])
    best = kl.learn_kernel(frame, SIGNAL, HULL)
    title, labels, lengths = bars_of(best)
    assert (title, lengths) == ("Kernel weights", pytest.approx(best.weights))
    assert (labels[0], labels[3]) == ("dose: Gaussian(0.7)", "pulse: Laplacian(1.0)")
    assert bars_of(kl.learn_kernel(X, SIGNAL, HULL))[1][0] == "columns [1]: Gaussian(0.7)"
    views = kl.ConvexHull([kl.Bandwidths(kl.Gaussian().on([0, 2])), kl.Linear()])
    labels = bars_of(kl.generalized_mmd(frame[Y == 0], frame[Y == 1], views))[1]
    assert labels[0].startswith("age, pulse: Bandwidths(")


def test_the_bars_of_other_families_are_not_called_weights():
    family = kl.Parametric(kl.Gaussian, [(0.1, 10), (2, 2), (0.1, 10)], n_starts=1)
    best = kl.learn_kernel(X, SIGNAL, family, objective=Ridge())
    title, labels, places = bars_of(best)
    assert (title, [label[:4] for label in labels]) == ("Parameters", ["p[0]", "p[2]"])
    assert 0.1 * 100 ** np.array(places) == pytest.approx(best.parameters["values"][::2])
    best = kl.learn_kernel(X, SIGNAL, kl.Metrics(), objective=Ridge())
    title, _, shares = bars_of(best)
    assert "Relevance" in title
    assert shares == pytest.approx(best.parameters["relevance"])
