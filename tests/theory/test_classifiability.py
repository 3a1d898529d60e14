"""Theorems 1 and 2 of Sriperumbudur et al., and their remark on the Bayes risk."""

import numpy as np
import pytest

import kernellearn as kl
from kernellearn.solvers.modelling import minimise_over_unit_ball

KERNELS = [
    kl.Gaussian(0.5),
    kl.Gaussian(5.0),
    kl.Laplacian(2.0),
    kl.Matern(1.0),
    kl.Linear(),
    kl.Polynomial(2),
    kl.Gaussian(1.0) * kl.Linear() + 0.1 * kl.InverseMultiquadric(3.0),
]
INDEFINITE = kl.Precomputed([[1, 2], [2, 1]])


def unequal_classes(seed):
    rng = np.random.default_rng(seed)
    m, width = rng.integers(1, 20), rng.integers(1, 6)
    x = rng.normal(rng.uniform(0, 3), 1, (m, width))
    y = rng.normal(0, rng.uniform(0.5, 2), (m + rng.integers(1, 25), width))
    return x, y, KERNELS[seed % len(KERNELS)]


def test_theorem_1_the_optimal_risk_is_minus_the_mmd_for_any_prior():
    for seed in range(200):
        identity = kl.theory.risk_identity(*unequal_classes(seed))
        assert identity.holds
        assert identity.lhs > 0
        assert identity.rhs == pytest.approx(identity.lhs, rel=1e-6)


def test_theorem_1_the_minimiser_is_the_parzen_rule():
    x, y, _ = unequal_classes(3)
    kernel, new = kl.Gaussian(1.5), np.random.default_rng(0).normal(1, 1.5, (40, x.shape[1]))
    costs = np.repeat([-1 / len(x), 1 / len(y), 0], [len(x), len(y), len(new)])
    minimiser = minimise_over_unit_ball(kernel(np.vstack([x, y, new])), costs)[-len(new) :]

    labels = np.repeat([1, -1], [len(x), len(y)])
    predicted = kl.ParzenClassifier(kernel).fit(np.vstack([x, y]), labels).predict(new)
    assert set(predicted) == {-1, 1}
    np.testing.assert_array_equal(predicted, np.sign(minimiser))


def test_theorem_1_ties_go_to_minus_one():
    rule = kl.ParzenClassifier(kl.Gaussian(1.0)).fit([[-1], [1]], [1, -1])
    assert rule.predict([[-1e-9], [0], [1e-9]]).tolist() == [1, -1, -1]


def test_theorem_1_a_kernel_that_is_not_characteristic_can_have_the_worst_risk():
    x, y = [-1, 1], [-2, 0, 2]
    blind = kl.theory.risk_identity(x, y, kl.Linear())
    assert blind.holds
    assert blind.rhs == pytest.approx(0, abs=1e-7)
    assert kl.theory.risk_identity(x, y, kl.Gaussian(1.0)).rhs > 0.2


def test_theorem_1_fails_for_a_loss_that_ignores_the_prior():
    x, y, kernel = unequal_classes(0)
    costs = np.repeat([-2.0, 2.0], [len(x), len(y)]) / (len(x) + len(y))
    risk = costs @ minimise_over_unit_ball(kernel(np.vstack([x, y])), costs)
    assert -risk != pytest.approx(kl.mmd(x, y, kernel).mmd, rel=0.01)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_theorem_2_the_margin_is_at_most_half_the_mmd(fit_intercept):
    bounds = [
        kl.theory.margin_bound(*unequal_classes(seed), fit_intercept=fit_intercept)
        for seed in range(200)
    ]
    assert all(bound.holds and bound.lhs <= bound.rhs * (1 + 1e-9) for bound in bounds)
    assert all((bound.lhs > 0) == bound.separable for bound in bounds)
    assert 100 < sum(bound.separable for bound in bounds) < 200


def test_theorem_2_is_tight_on_two_points_of_equal_length():
    bound = kl.theory.margin_bound([0.0], [1.0], kl.Gaussian(1.0))
    assert bound.lhs == pytest.approx(np.sqrt((1 - np.exp(-0.5)) / 2), rel=1e-12)
    assert bound.rhs == pytest.approx(bound.lhs, rel=1e-12)
    assert bound.holds


def test_theorem_2_is_tight_on_unequal_lengths_only_with_an_intercept():
    through_origin = kl.theory.margin_bound([3.0], [-1.0], kl.Linear())
    assert (through_origin.lhs, through_origin.rhs) == pytest.approx((1, 2))
    assert kl.theory.margin_bound([3.0], [-1.0], kl.Linear(), fit_intercept=True).lhs == (
        pytest.approx(2)
    )


def test_theorem_2_equal_means_are_inseparable_for_a_linear_kernel():
    x, y = [[1, 1], [-1, -1]], [[1, -1], [-1, 1]]
    bound = kl.theory.margin_bound(x, y, kl.Linear())
    assert (bound.lhs, bound.rhs, bound.holds, bound.separable) == (0, 0, True, False)
    assert kl.theory.margin_bound(x, y, kl.Gaussian(1.0)).separable


def test_theorem_2_fails_for_a_soft_margin():
    soft = kl.SoftMarginSVM(kl.Gaussian(1.0), C=0.1).fit([[0], [1]], [1, -1])
    assert soft.margin_ > kl.mmd([0], [1], kl.Gaussian(1.0)).mmd / 2


def test_bayes_risk_is_approached_only_with_a_characteristic_kernel():
    # Densities 1 ± P₃ on [-1, 1], with the Legendre polynomial P₃: two moments agree.
    cubic, grid = np.polynomial.Legendre.basis(3), np.linspace(-1, 1, 2001)[:, None]
    bayes = np.mean(1 + np.abs(cubic(grid))) / 2

    def accuracy(kernel, count):
        rng = np.random.default_rng(0)
        points = rng.uniform(-1, 1, (count, 1))
        labels = np.where(rng.uniform(-1, 1, count) < cubic(points[:, 0]), 1, -1)
        predicted = kl.SoftMarginSVM(kernel).fit(points, labels).predict(grid)
        return np.mean(1 + predicted * cubic(grid[:, 0])) / 2

    few, many = (bayes - accuracy(kl.Gaussian(0.3), count) for count in (40, 1200))
    assert many < 0.01 < few
    assert bayes - accuracy(kl.Polynomial(2), 1200) > 0.08


@pytest.mark.parametrize("check", [kl.theory.risk_identity, kl.theory.margin_bound])
def test_both_theorems_need_one_positive_definite_kernel(check):
    with pytest.raises(kl.InputError, match=r"Precomputed.*eigenvalue -1\b"):
        check([0], [1], INDEFINITE)
    with pytest.raises(kl.InputError, match="kernel must be a kernel"):
        check([0], [1], kl.Bandwidths(kl.Gaussian()))


@pytest.mark.parametrize("check", [kl.theory.risk_identity, kl.theory.margin_bound])
def test_samples_too_large_for_a_gram_matrix_are_refused(check):
    with pytest.raises(kl.InputError, match="subsample"):
        check(np.arange(50_000), np.arange(50_000), kl.Gaussian(1.0))
