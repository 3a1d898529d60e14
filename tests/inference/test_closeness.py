"""The equivalence test and the relative test."""

import math
import pickle

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import kernellearn as kl
from benchmarks.intervals import gaussians

GAUSSIAN, ALL_WIDTHS = kl.Gaussian(), kl.Bandwidths(kl.Gaussian())


def unbiased(x, y, kernel=GAUSSIAN):
    return kl.mmd(x, y, kernel, estimator="unbiased").mmd2


def test_agreement_is_shown_only_where_it_holds_and_the_data_suffice(rng):
    x, y = rng.normal(size=(2, 300))
    result = kl.equivalence_test(x, y, GAUSSIAN, 0.2)
    assert result.pvalue < 0.01
    assert result.mmd2 == pytest.approx(unbiased(x, y))
    assert kl.equivalence_test(x, y + 1, GAUSSIAN, 0.2).pvalue > 0.99
    assert kl.equivalence_test(x[:10], y[:10], GAUSSIAN, 0.2).pvalue > 0.05


def test_the_equivalence_test_and_the_interval_agree(rng):
    x, y = rng.normal([[0], [0.5]], size=(2, 80))
    margin = math.sqrt(kl.mmd(x, y, GAUSSIAN).confidence_interval(0.9).high)
    result = kl.equivalence_test(x, y, GAUSSIAN, margin, n_resamples=20_000, rng=0)
    assert result.pvalue == pytest.approx(0.05)
    assert np.mean(result.null_distribution <= result.mmd2) == pytest.approx(0.05, abs=0.01)


def test_the_equivalence_test_holds_its_level_at_the_margin(rng):
    draw, kernel, truth = gaussians(1, 1)
    tests = (kl.equivalence_test(*draw(rng, 30, 30), kernel, truth**0.5) for _ in range(150))
    assert sum(test.pvalue <= 0.05 for test in tests) <= 11


def test_under_a_family_every_member_must_agree(rng):
    x, y = rng.normal(size=(2, 240, 2))
    views = kl.ConvexHull([GAUSSIAN.on(0), GAUSSIAN.on(1)])
    assert kl.equivalence_test(x, y, views, 0.3, rng=0).pvalue < 0.05
    result = kl.equivalence_test(x, y + np.array([0, 1.5]), views, 0.3, rng=0)
    assert result.pvalue > 0.95
    assert result.kernel(x) == pytest.approx(GAUSSIAN.on(1)(x))
    assert "learned on 160 rows, and the test used the other 320" in result.notes[0]


@pytest.mark.parametrize("family", [None, GAUSSIAN, ALL_WIDTHS], ids=["default", "one", "family"])
def test_the_closer_sample_wins_and_the_test_is_symmetric(family, rng):
    real, a, b = (rng.normal(s, size=(n, 2)) for s, n in [(0, 120), (0.2, 90), (1, 110)])
    forth, back = (kl.relative_test(real, *two, family, rng=1) for two in [(a, b), (b, a)])
    assert forth.pvalue < 0.01
    assert forth.pvalue + back.pvalue == pytest.approx(1)
    assert forth.kernel(real) == pytest.approx(back.kernel(real))
    assert forth.interval_b.low < forth.mmd2_b < forth.interval_b.high
    if family is not ALL_WIDTHS:
        assert forth.mmd2_a == pytest.approx(unbiased(real, a, forth.kernel))
        assert forth.statistic == pytest.approx(unbiased(real, b, forth.kernel) - forth.mmd2_a)


@pytest.mark.parametrize(("sizes", "least"), [((30, 30, 30), 2), ((60, 10, 60), 0)])
def test_the_relative_test_holds_its_level_when_both_are_equally_close(sizes, least, rng):
    def pvalue():
        samples = (rng.normal(s, size=n) for s, n in zip([0, 1, -1], sizes, strict=True))
        return kl.relative_test(*samples, GAUSSIAN, n_resamples=1, n_jobs=1).pvalue

    assert least <= sum(pvalue() <= 0.05 for _ in range(130)) <= 11


def test_a_learned_kernel_finds_fine_structure(rng):
    def comb(width):
        return rng.integers(8, size=300) + width * rng.normal(size=300)

    real, a, b = comb(0.03), comb(0.03), comb(0.15)
    assert kl.relative_test(real, a, b, ALL_WIDTHS, rng=0).pvalue < 0.001
    assert kl.relative_test(real, a, b, kl.Gaussian(3.0)).pvalue > 0.05


def test_copies_within_a_group_add_no_evidence(rng):
    samples = rng.normal([[0], [0.2], [0.8]], size=(3, 30))
    counts = rng.integers(1, 4, size=(3, 30))
    copied = [*map(np.repeat, samples, counts)]
    groups = np.repeat(np.arange(90), counts.ravel())
    expected = kl.relative_test(*samples, GAUSSIAN).pvalue
    assert kl.relative_test(*copied, GAUSSIAN, groups=groups).pvalue == pytest.approx(expected)
    result = kl.equivalence_test(*copied[:2], GAUSSIAN, 0.4, groups=groups[groups < 60])
    assert result.pvalue == pytest.approx(kl.equivalence_test(*samples[:2], GAUSSIAN, 0.4).pvalue)


def test_pairs_are_the_clusters_and_sharpen_both_tests(rng):
    real, a, b = rng.normal(size=40) + rng.normal([[0], [0.05], [0.3]], 0.05, size=(3, 40))
    terms = GAUSSIAN(real) + GAUSSIAN(a) - GAUSSIAN(real, a) - GAUSSIAN(a, real)
    result = kl.equivalence_test(real, a, GAUSSIAN, 0.1, strata=[*range(40)] * 2)
    assert result.mmd2 == pytest.approx(terms[~np.eye(40, dtype=bool)].mean())
    assert result.pvalue < 0.001 < 0.05 < kl.equivalence_test(real, a, GAUSSIAN, 0.1).pvalue
    for family in (GAUSSIAN, ALL_WIDTHS):
        assert kl.relative_test(real, a, b, family, strata=[*range(40)] * 3, rng=0).pvalue < 0.05
    assert kl.relative_test(real, a, b, GAUSSIAN).pvalue > 0.05


def test_large_strata_are_compared_at_one_mix(rng):
    sites = np.repeat([0, 1, 0, 1], [160, 40, 40, 160])
    x, y = (4 * sites + rng.normal(size=400)).reshape(2, 200)
    assert kl.equivalence_test(x, y, GAUSSIAN, 0.3).pvalue > 0.99
    assert kl.equivalence_test(x, y, GAUSSIAN, 0.3, strata=sites).pvalue < 0.01


def test_blocks_widen_the_interval_of_a_series(rng):
    x, y = lfilter([0.44], [1, -0.9], rng.normal(size=(2, 400)))
    plain, blocked = (kl.equivalence_test(x, y, GAUSSIAN, 0.2, blocks=b) for b in (1, None))
    assert "autocorrelation" in str(blocked)
    assert np.ptp(blocked.confidence_interval()) > 2 * np.ptp(plain.confidence_interval())


def strings(rng, share):
    return ["".join(rng.choice(["a", "b"], 20, p=[share, 1 - share])) for _ in range(40)]


def graphs(rng, share):
    return [nx.gnp_random_graph(9, share, int(seed)) for seed in rng.integers(10**6, size=40)]


@pytest.mark.parametrize(
    ("draw", "kernel"), [(strings, kl.Spectrum(2)), (graphs, kl.graphs.WeisfeilerLehman(1))]
)
def test_strings_and_graphs_are_taken(draw, kernel, rng):
    real, a, b = draw(rng, 0.3), draw(rng, 0.3), draw(rng, 0.7)
    far = kl.mmd(real, b, kernel).confidence_interval()
    assert kl.mmd(real, a, kernel).confidence_interval().high < far.low
    assert kl.equivalence_test(real, a, kernel, far.low**0.5).pvalue < 0.05
    assert kl.relative_test(real, a, b, kernel).pvalue < 0.01
    assert kl.relative_test(real, a, b, kl.ConvexHull([kernel, 2 * kernel]), rng=0).pvalue < 0.01
    if isinstance(real[0], str):
        assert kl.relative_test(real, a, b).pvalue < 0.01
    else:
        with pytest.raises(kl.InputError, match="Numbers are needed"):
            kl.relative_test(real, a, b)


def test_samples_that_cannot_be_told_apart_favour_neither(rng):
    x, a = rng.normal(size=(2, 30))
    assert kl.relative_test(x, a, a).pvalue == pytest.approx(0.5, abs=0.2)
    assert kl.relative_test(*np.ones((3, 10))).pvalue == 0.5


def test_results_print_plot_and_pickle(rng):
    real, a, b = (
        pd.DataFrame(rng.normal([s, 0], size=(80, 2)), columns=["u", "v"]) for s in (0, 0, 2)
    )
    relative = kl.relative_test(real, a[["v", "u"]], b[["v", "u"]], GAUSSIAN.on("u"))
    equivalence = kl.equivalence_test(real, b, GAUSSIAN, 0.1)
    assert str(relative).startswith("Sample a is closer to the reference than b (p = ")
    assert str(equivalence).startswith("The MMD is not shown to be below the margin of 0.1")
    for result in (relative, equivalence):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert "interval" in result.plot().axes[0].get_title()
    plt.close("all")


X = np.arange(12.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kl.equivalence_test(X, X, GAUSSIAN, 0), "margin must be above 0"),
        (lambda: kl.equivalence_test(X, X, GAUSSIAN, math.nan), "margin must be a finite"),
        (lambda: kl.equivalence_test(X, X, GAUSSIAN, 1e200), "margin must be at most"),
        (lambda: kl.equivalence_test(X, X, None, 0.1), "kernel must be a kernel"),
        (lambda: kl.equivalence_test(X, X[:3], GAUSSIAN, 0.1), "at least 4 rows"),
        (lambda: kl.equivalence_test(X, X[:7], ALL_WIDTHS, 0.1), "at least 8 rows"),
        (lambda: kl.equivalence_test(X, X, GAUSSIAN, 1, groups=np.arange(24) // 4), "4 groups"),
        (lambda: kl.equivalence_test(X, X, GAUSSIAN, 1, strata=np.arange(24) // 6), "Each stratum"),
        (lambda: kl.relative_test(X, X, [1, math.inf]), "b has inf at row 1"),
        (lambda: kl.relative_test(X, np.ones((9, 2)), X), "a has 2 columns but reference has 1"),
        (lambda: kl.relative_test(X, X, X, "rbf"), "family must be a kernel"),
        (lambda: kl.relative_test(X, X, X, groups=[1]), "reference's 12 rows and then a's 12"),
        (lambda: kl.relative_test(X, X, X, n_resamples=0), "n_resamples"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(kl.InputError, match=message):
        call()
