"""AffineHull(psd="everywhere"): true kernels, by Bochner's theorem."""

import cvxpy as cp
import numpy as np
import pytest

import kernellearn as kl

GAUSSIANS = [kl.Gaussian(h) for h in (0.5, 1, 2, 4)]
MIXED = [
    *GAUSSIANS[1:3],
    kl.Matern(1.0),
    kl.Matern(3.0),
    kl.InverseMultiquadric(1.0),
    kl.InverseMultiquadric(1.0, beta=2.0),
    kl.InverseMultiquadric(3.0),
]


def samples(dim):
    x, y = np.random.default_rng(0).normal(size=(2, 30, dim))
    return x, 1.8 * y


def everywhere(kernels, x, y):
    return kl.generalized_mmd(x, y, kl.AffineHull(kernels, psd="everywhere"))


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("kernels", [GAUSSIANS, MIXED], ids=["Gaussians", "mixed"])
def test_it_lies_strictly_between_the_other_hulls(kernels, dim):
    x, y = samples(dim)
    best = everywhere(kernels, x, y)
    assert kl.generalized_mmd(x, y, kl.ConvexHull(kernels)).upper_bound < 0.99 * best.mmd2
    assert best.upper_bound < kl.generalized_mmd(x, y, kl.AffineHull(kernels)).mmd2
    fresh = np.random.default_rng(1).uniform(-12, 12, (600, dim))
    assert np.linalg.eigvalsh(best.kernel(fresh))[0] > -1e-11
    plain = kl.AffineHull(kernels, psd="everywhere").problem(x, y)
    assert plain.solve(cp.HIGHS) == pytest.approx(best.mmd2, rel=1e-3)


@pytest.mark.parametrize("dim", [1, 2, 7, 200])
@pytest.mark.parametrize("kernels", [GAUSSIANS, MIXED], ids=["Gaussians", "mixed"])
def test_the_spectrum_is_nowhere_negative(kernels, dim):
    weights = everywhere(kernels, *(side / np.sqrt(dim) for side in samples(dim))).weights
    lengths = np.concatenate([np.geomspace(1e-200, 1e6, 300), np.geomspace(1e-2, 1e2, 5000)])
    frequencies = np.outer(lengths, np.eye(dim)[0])
    logs = np.array([kernel.log_spectral_density(frequencies) for kernel in kernels])
    assert (weights @ np.exp(logs - logs.max(axis=0))).min() > -1e-9


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_two_gaussians_have_a_closed_form(dim):
    # The narrow one's spectrum must cover the wide one's at frequency 0: λ₀ + 2^d λ₁ = 0.
    best = everywhere([kl.Gaussian(3.0), kl.Gaussian(6.0)], *samples(dim))
    assert best.weights[1] == pytest.approx(-1 / (2**dim - 1), rel=1e-4)


def test_the_dimension_is_that_of_the_columns_in_view():
    x, y = samples(3)
    expected = everywhere([kl.Matern(h, nu=0.5) for h in (1, 2, 4)], x[:, 1], y[:, 1]).mmd2
    viewed = [kl.Laplacian(1).on(1), kl.Matern([2], nu=0.5).on(1), kl.Laplacian(4).on(1)]
    stretched = [kl.Laplacian([np.inf, h, np.inf]) for h in (1, 2, 4)]
    assert everywhere(viewed, x, y).mmd2 == pytest.approx(expected, rel=2e-6)
    assert everywhere(stretched, x, y).mmd2 == pytest.approx(expected, rel=2e-6)


@pytest.mark.parametrize(
    ("member", "message"),
    [
        (kl.Linear(), "no known radial spectrum"),
        (kl.Laplacian(), "not radial in 2 dimensions"),
        (kl.Gaussian(0), "bandwidth of 0"),
        (kl.Gaussian([1, 2]), "cannot be compared"),
        (kl.Gaussian().on(0), "cannot be compared"),
        (kl.Combination(GAUSSIANS[:2], [2, -1]), "negative weight"),
    ],
)
def test_spectra_that_cannot_be_compared_are_refused(member, message):
    with pytest.raises(kl.InputError, match=message):
        everywhere([kl.Gaussian(), member], *samples(2))
