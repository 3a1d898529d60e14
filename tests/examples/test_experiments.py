"""The arithmetic that the two experiments bring along, against the library and plain formulas."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import kernellearn as kl
from examples import lecture_table, paper_experiment


def resampled(points, weights, size):
    """Two samples with the net counts of `weights`; points drawn on both sides cancel."""
    counts = np.rint(weights * size).astype(int)
    shared = np.zeros(size - counts.clip(0).sum())
    return [np.append(np.repeat(points, side.clip(0)), shared) for side in (counts, -counts)]


@pytest.mark.parametrize("frequency", [0, 0.5, 1.5])
def test_draws_follow_the_perturbed_normal(frequency):
    x = paper_experiment.draw(frequency, 200_000, np.random.default_rng(0))
    for t in (0.2, 0.5, 1.5):
        odd = (np.exp(-5 * (t - frequency) ** 2) - np.exp(-5 * (t + frequency) ** 2)) / 2
        assert np.exp(1j * t * x).mean() == pytest.approx(np.exp(-5 * t**2) + 1j * odd, abs=0.01)


def test_median_distance_is_the_median_over_all_pairs():
    points = np.random.default_rng(1).normal(size=302)
    expected = np.median(pdist(points[:, None]))
    assert paper_experiment.median_distance(points) == pytest.approx(expected, abs=1e-5)


def test_the_fourier_sum_is_the_mmd_of_each_resample():
    rng = np.random.default_rng(2)
    points = paper_experiment.draw(1, 200, rng)
    weights = paper_experiment.bootstrap_weights(100, rng)[:3]
    sigmas = paper_experiment.LISTED_SIGMAS
    expected = [
        [kl.mmd(*resampled(points, row, 100), kl.Gaussian(np.sqrt(s / 2))).mmd2 for s in sigmas]
        for row in weights
    ]
    found = paper_experiment.mmd2_on_the_line(points, weights, sigmas)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_the_bootstrap_threshold_is_that_of_the_supremum_over_all_bandwidths():
    rng = np.random.default_rng(3)
    points = paper_experiment.draw(1, 200, rng)
    weights = paper_experiment.bootstrap_weights(100, rng)[:40]
    family = kl.Bandwidths(kl.Gaussian())
    suprema = [kl.generalized_mmd(*resampled(points, row, 100), family).mmd2 for row in weights]
    threshold, _ = paper_experiment.bootstrap_thresholds(points, weights, np.ones(1))
    assert threshold == pytest.approx(np.quantile(suprema, 0.95), rel=1e-3)


def test_the_supremum_follows_the_frequency_and_the_usual_median_does_not():
    _, alternative = paper_experiment.run(size=300, n_repetitions=2)
    assert alternative.by_bootstrap.all()
    assert alternative.by_permutation.all()
    usual = alternative.at_medians[..., -1]
    assert usual[0].all()
    assert usual[-1].mean() <= 0.5
    assert (np.diff(alternative.selected_sigma[::2].mean(axis=1)) < 0).all()


@pytest.mark.parametrize("normal_share", [0, 0.5, 1])
def test_the_lectures_mixtures_first_differ_in_the_fourth_moment(normal_share):
    x = lecture_table.draw(normal_share, 400_000, np.random.default_rng(4))
    expected = [0, 1 / 3, 0, normal_share / 3 + (1 - normal_share) / 5]
    assert [np.mean(x**power) for power in (1, 2, 3, 4)] == pytest.approx(expected, abs=0.006)


def test_the_lectures_tests_accept_the_null_and_mmd_rejects_the_uniform():
    (rates,) = lecture_table.acceptance_rates([400], n_blocks=1, runs_per_block=3)
    assert rates[0].min() > 0.5
    assert rates[-1, [0, 2]].max() < 0.5
