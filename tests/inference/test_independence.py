import pickle
import tracemalloc
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import kernellearn as kl
from kernellearn.inference import independence
from kernellearn.pairs.reordered import reordered_products

GAUSSIAN = kl.Gaussian()


def hsic(first, second):
    centring = np.eye(len(first)) - 1 / len(first)
    return np.trace(first @ centring @ second @ centring) / len(first) ** 2


def pvalue(*samples, **options):
    return kl.independence_test(*samples, **{"n_resamples": 199, "rng": 0, **options}).pvalue


def test_two_kernels_give_the_textbook_statistic_in_every_order(rng):
    x, y = rng.normal(size=(5, 2)), rng.normal(size=5)
    first, second = GAUSSIAN(x), kl.Laplacian()(y)
    expected = [hsic(first, second[np.ix_(order, order)]) for order in permutations(range(5))]
    result = kl.independence_test(x, y, GAUSSIAN, kl.Laplacian())
    assert result.statistic == pytest.approx(expected[0])
    assert np.sort(result.null_distribution) == pytest.approx(np.sort(expected))
    assert result.pvalue == np.mean(np.array(expected) >= expected[0])


def test_features_give_the_statistic_of_the_whole_matrices(rng, monkeypatch):
    monkeypatch.setattr(independence, "MOST_WHOLE_ROWS", 0)
    x = rng.normal(size=(300, 1))
    y = x**2 + rng.normal(size=(300, 1))
    result = kl.independence_test(x, y, GAUSSIAN, kl.Linear(), n_resamples=19)
    assert result.statistic == pytest.approx(hsic(GAUSSIAN(x), y @ y.T), rel=1e-3)
    assert not result.notes
    wide = rng.normal(size=(300, 6))
    assert "through 255 features" in kl.independence_test(wide, y, GAUSSIAN, kl.Linear()).notes[0]


def test_the_compiled_products_match_the_plain_ones(rng):
    first, second = (GAUSSIAN(points) for points in rng.normal(size=(2, 323, 2)))
    orders = np.array([rng.permutation(323) for _ in range(3)])
    expected = [(first * second[np.ix_(order, order)]).sum() for order in orders]
    assert reordered_products(first, second, orders) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: (rng.standard_cauchy(6), rng.normal(size=(6, 2))),
        lambda rng: (np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 0, 1, 1, 5])),
    ],
    ids=["continuous", "ties"],
)
def test_the_default_ranks_every_order_alike(draw, rng):
    """Whichever order is the observed one, the statistic takes the same values over all orders."""
    x, y = draw(rng)
    first, second = (kl.independence_test(x, y[rng.permutation(6)], rng=s) for s in (0, 1))
    assert len(first.null_distribution) == 720
    assert np.sort(first.null_distribution) == pytest.approx(
        np.sort(second.null_distribution), abs=2e-3
    )


def test_the_level_holds_with_ties_and_neighbours(rng):
    draws = (rng.integers(5, size=(2, 40, 2)) for _ in range(60))
    pvalues = np.array([pvalue(*draw, rng=rng, n_jobs=1) for draw in draws])
    assert (pvalues <= 0.05).sum() <= 7
    assert 0.4 < pvalues.mean() < 0.62


@pytest.mark.parametrize(
    ("rows", "columns", "relation"),
    [
        (60, 1, lambda x, e: x[:, 0] + e),
        (100, 2, lambda x, e: x[:, 0] * e),
        (150, 3, lambda x, e: np.sign(x).prod(axis=1) * abs(e)),
        (150, 1, lambda x, e: np.sin(15 * x[:, 0]) + 0.2 * e),
    ],
    ids=["linear", "spread", "signs of three", "fast wave"],
)
def test_the_default_finds_many_kinds_of_dependence(rows, columns, relation, rng):
    x = rng.normal(size=(rows, columns))
    y = relation(x, rng.normal(size=rows))
    assert pvalue(1e6 * x + 1e9, y) <= 0.01
    assert pvalue(y, x) <= 0.01


def test_one_column_of_many_is_found_and_named(rng):
    x = pd.DataFrame(rng.normal(size=(120, 30))).add_prefix("c")
    result = kl.independence_test(x, x["c7"] ** 2 + rng.normal(size=120), rng=0)
    assert result.pvalue == 0.001
    assert repr(result.kernel).endswith(".on([7])")
    assert str(result).startswith("x and y depend on each other (p = 0.001).")
    assert pickle.loads(pickle.dumps(result)).plot().axes[1].get_xlabel() == "c7"
    plt.close("all")


@pytest.mark.parametrize("kernels", [(), (GAUSSIAN, GAUSSIAN)], ids=["default", "given"])
@pytest.mark.parametrize("count", [3, 40])
def test_strata_explain_a_common_cause_away_but_not_a_real_link(count, kernels, rng):
    cause = np.arange(120) % count
    x, y = 3 * rng.normal(size=count)[cause] + rng.normal(size=(2, 120))
    assert pvalue(x, y, *kernels) <= 0.01
    assert pvalue(x, y, *kernels, strata=cause) > 0.05
    assert pvalue(x, y + 2 * x, *kernels, strata=cause) <= 0.01


def test_a_link_that_changes_sign_between_strata_is_found(rng):
    sign, x = np.tile([-1, 1], 60), rng.normal(size=120)
    y = sign * x + rng.normal(size=120)
    assert pvalue(x, y, kl.Linear(), kl.Linear(), strata=sign) <= 0.01


def test_groups_and_blocks_keep_dependent_rows_from_counting_as_evidence(rng):
    groups = np.repeat(np.arange(15), 8)
    x, y = rng.normal(size=(2, 15))[:, groups] + 0.1 * rng.normal(size=(2, 120))
    assert pvalue(x, y, blocks=1) <= 0.01 < 0.05 < pvalue(x, y, groups=groups)
    x, y = lfilter([1], [1, -0.9], rng.normal(size=(2, 400, 3)), axis=1)
    blocked = kl.independence_test(x, y, n_resamples=199, rng=0)
    assert pvalue(x, y, blocks=1) <= 0.01 < 0.05 < blocked.pvalue
    assert "autocorrelation" in str(blocked)
    assert not kl.independence_test(x, rng.normal(size=400), n_resamples=19, rng=0).notes


def test_labels_strings_and_families_are_taken(rng):
    classes = rng.integers(2, size=60)
    labels = np.array(["cat", "dog"])[classes].tolist()
    texts = ["".join(rng.choice(["a", "b"], 15, p=[0.7 - 0.4 * c, 0.3 + 0.4 * c])) for c in classes]
    numbers = 2 * classes + rng.normal(size=60)
    assert pvalue(numbers, labels) <= 0.01
    assert pvalue(texts, labels, kl.Spectrum(2)) <= 0.01
    assert pvalue(numbers, texts, kl.Bandwidths(GAUSSIAN), kl.Spectrum(2)) <= 0.01
    assert pvalue(texts, numbers) <= 0.01


def test_a_family_names_the_member_that_sees_the_dependence(rng):
    x = rng.normal(size=(70, 6))
    y = np.abs(x[:, 2]) + 0.3 * rng.normal(size=70)
    views = kl.ConvexHull([GAUSSIAN.on(column) for column in range(6)])
    result = kl.independence_test(x, y, views, GAUSSIAN, rng=0)
    assert result.pvalue == 0.001
    assert result.kernel(x) == pytest.approx(GAUSSIAN.on(2)(x))
    result = kl.independence_test(x, y, kl.ColumnSubsets(), GAUSSIAN, rng=0)
    assert result.pvalue < 0.01
    assert "48 were examined" in result.notes[0]


@pytest.mark.filterwarnings("ignore:The test has no power")
@pytest.mark.parametrize("kernels", [(), (GAUSSIAN, GAUSSIAN)], ids=["default", "given"])
def test_a_constant_depends_on_nothing(kernels, rng):
    x, constant = rng.normal(size=30), np.full(30, 0.1)
    for result in (kl.independence_test(*two, *kernels) for two in [(x, constant), (constant, x)]):
        assert result.pvalue == 1
        assert "does not vary" in result.notes[0]


def test_one_seed_gives_one_answer_on_any_number_of_threads(rng):
    x, y = rng.normal(size=(2, 80, 2))
    first, second = (kl.independence_test(x, y, rng=3, n_jobs=jobs) for jobs in (1, 2))
    assert first.null_distribution == pytest.approx(second.null_distribution, rel=1e-3)


def test_no_matrix_of_all_pairs_is_held(rng):
    x, y = rng.normal(size=(2, 10_000))
    tracemalloc.start()
    kl.independence_test(x, y, GAUSSIAN, GAUSSIAN, n_resamples=19, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000**2 / 2


def test_too_few_orders_are_refused(rng):
    with pytest.raises(kl.InputError, match="least p-value possible is 1,"):
        pvalue(*rng.normal(size=(2, 10)), strata=range(10))


X = np.arange(12.0)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ((X, X[:5]), {}, "same number of rows, at least two, got 12 and 5"),
        (([1], [2]), {}, "at least two"),
        ((X, [np.inf] * 12), {}, "y has inf at row 0"),
        ((X, X), {"family_y": "rbf"}, "family_y must be a kernel"),
        ((X, X), {"strata": [0, 1]}, "strata must hold 12 labels"),
        ((X, X), {"strata": [None] * 12}, "no label for row 0"),
        ((X, X), {"groups": X, "blocks": 2}, "cannot be combined"),
        ((X, X), {"n_resamples": 0}, "n_resamples"),
    ],
)
def test_bad_input_is_refused(samples, options, message):
    with pytest.raises(kl.InputError, match=message):
        kl.independence_test(*samples, **options)
