"""A test that could not have found a difference is refused, with the cause."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kernellearn as kl

X, Y = np.random.default_rng(0).normal(size=(2, 40, 3))
ROWS = np.arange(40), np.arange(40, 80)


@pytest.mark.parametrize("options", [{}, {"estimator": "unbiased"}, {"method": "fused"}], ids=str)
@pytest.mark.parametrize(
    ("family", "scale", "cause"),
    [
        (kl.Gaussian(1), 1e4, "0 between nearly all"),
        (kl.ConvexHull([kl.Laplacian(1), kl.Matern(2)]), 1e4, "0 between nearly all"),
        (kl.Delta(), 1, "0 between nearly all"),
        (kl.Gaussian(1), 1e-20, "the same for all"),
        (kl.Custom(cdist), 1, "a distance and not a kernel"),
    ],
)
def test_the_cause_is_named(family, scale, cause, options):
    with pytest.raises(kl.InputError, match=cause):
        kl.two_sample_test(scale * X, scale * (Y + 2), family, n_resamples=99, rng=0, **options)


@pytest.mark.parametrize("estimator", ["biased", "unbiased"])
def test_a_few_close_pairs_do_not_hide_the_cause(estimator):
    with pytest.raises(kl.InputError, match="0 between nearly all"):
        kl.two_sample_test(60 * X, 60 * (Y + 2), kl.Gaussian(1), estimator=estimator, rng=0)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_a_matrix_of_distances_is_named(metric):
    distances = cdist(*[np.vstack([X, Y + 2])] * 2, metric)
    with pytest.raises(kl.InputError, match="holds distances"):
        kl.Precomputed(distances)
    kernel = kl.Custom(lambda a, b: distances[np.ix_(a[:, 0].astype(int), b[:, 0].astype(int))])
    with pytest.raises(kl.InputError, match="a distance and not a kernel"):
        kl.two_sample_test(*ROWS, kernel, n_resamples=99, rng=0)


@pytest.mark.filterwarnings("error")
def test_ties_that_the_data_explain_pass_in_silence():
    rare = np.arange(200) == 0
    pairs = np.tile(np.arange(40), 2)
    for x, y, family, options in [
        (X, X, kl.Bandwidths(kl.Gaussian()), {}),
        (X, Y, kl.Bandwidths(kl.Gaussian()), {}),
        (X, X, kl.Gaussian(), {"strata": pairs}),
        (rare, np.zeros(200), kl.Delta(), {}),
        (np.ones(20), np.ones(20), kl.Gaussian(), {}),
    ]:
        assert kl.two_sample_test(x, y, family, n_resamples=99, rng=0, **options).pvalue > 0.05


@pytest.mark.filterwarnings("error")
def test_negated_distances_give_the_energy_test():
    kernel = kl.Precomputed(-cdist(*[np.vstack([X, Y + 2])] * 2))
    assert kl.two_sample_test(*ROWS, kernel, n_resamples=99, rng=0).pvalue == 0.01
