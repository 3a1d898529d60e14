"""Definition 6, Theorem 7, Lemma 8 and Corollary 10 of Sriperumbudur et al."""

from itertools import product

import numpy as np
import pytest

import kernellearn as kl

KERNELS = [kl.Gaussian(0.3), kl.Gaussian(1.0), kl.Laplacian(3.0)]
GAUSSIANS = kl.Bandwidths(kl.Gaussian())
X, Y = np.random.default_rng(0).normal(size=(2, 40, 2))


def enumerated_chaos(points, kernels):
    signs = np.array(list(product([-1, 1], repeat=len(points))))
    sums = [np.sum(signs @ np.triu(kernel(points), 1) * signs, axis=1) for kernel in kernels]
    return np.abs(sums).max(axis=0).mean() / len(points)


def distance(first, second, points):
    return np.linalg.norm(np.triu(first(points) - second(points), 1)) / len(points)


@pytest.mark.parametrize(
    ("family", "members"),
    [
        (KERNELS[1], KERNELS[1:2]),
        (kl.ConvexHull(KERNELS), KERNELS),
        (GAUSSIANS, [kl.Gaussian(h) for h in np.geomspace(0.01, 1000, 200)]),
    ],
)
def test_definition_6_the_chaos_is_the_mean_over_all_signs(family, members):
    chaos = kl.theory.rademacher_chaos(X[:8], family, n_draws=20_000, rng=0)
    assert chaos == pytest.approx(enumerated_chaos(X[:8], members), rel=0.03)


def test_definition_6_one_point_has_no_pairs():
    assert kl.theory.rademacher_chaos([1.0], GAUSSIANS, rng=0) == 0
    assert kl.theory.entropy_integral([1.0], kl.ConvexHull(KERNELS)) == 0


def test_theorem_7_equation_8_has_the_value_worked_out_by_hand():
    # Two points have one pair, so U₂ = k(x₁, x₂) / 2 whatever the signs. One point has none.
    chaos = 3 * np.exp(-0.5) / 2
    expected = np.sqrt(16 * chaos / 2) + (np.sqrt(24) + np.sqrt(108 * np.log(40))) * np.sqrt(3 / 2)
    bound = kl.theory.consistency_bound([0, 1], [5], 3 * kl.Gaussian(1.0), delta=0.1, rng=0)
    assert bound == pytest.approx(expected, rel=1e-3)


def test_theorem_7_both_samples_chaos_counts():
    hull, x, y = kl.ConvexHull(KERNELS), X[:9], Y[:6]
    chaos = enumerated_chaos(x, KERNELS) / 9 + enumerated_chaos(y, KERNELS) / 6
    deviation = (np.sqrt(8) + 6 * np.sqrt(np.log(80))) * np.sqrt(15 / 54)
    bound = kl.theory.consistency_bound(x, y, hull, rng=0)
    assert bound - deviation == pytest.approx(4 * np.sqrt(chaos), rel=0.04)
    assert bound > np.sqrt(2), "at this size it says nothing: no γ exceeds √2"


def test_theorem_7_the_error_falls_as_one_over_root_n():
    h = np.geomspace(0.1, 100, 5000)
    squares = 2 * h / np.sqrt(h**2 + 2) * (1 - np.exp(-1 / (2 * (h**2 + 2))))  # N(0, 1) v N(1, 1)
    rng = np.random.default_rng(0)

    def typical_error(n):
        pairs = rng.normal([[0], [1]], 1, (30, 2, n))
        estimates = np.array([kl.generalized_mmd(x, y, GAUSSIANS).mmd for x, y in pairs])
        return np.sqrt(np.mean((estimates - np.sqrt(squares.max())) ** 2))

    slope = np.log(typical_error(256) / typical_error(16)) / np.log(16)
    assert slope == pytest.approx(-0.5, abs=0.15)


def test_theorem_7_fails_for_an_unbounded_family():
    # Normalised Gaussians grow without bound as they narrow, and so does γ of one distribution.
    gammas = [
        kl.generalized_mmd(X, Y, kl.ConvexHull([kl.Gaussian(1), h**-2 * kl.Gaussian(h)])).mmd
        for h in (1e-2, 1e-4)
    ]
    assert gammas[1] > 50 * gammas[0] > 500


def test_theorem_7_is_refused_where_its_hypotheses_are_in_doubt():
    nested = kl.ConvexHull([kl.AffineHull(KERNELS[:2])])
    with pytest.raises(kl.InputError, match="depend on the sample"):
        kl.theory.consistency_bound(X[:4], Y[:4], nested, rng=0)
    with pytest.raises(kl.InputError, match="may exceed 9,"):
        kl.theory.consistency_bound([1, 2], [0, 3], kl.Linear(), rng=0)
    tight, loose = (
        kl.theory.consistency_bound([1, 2], [0, 3], kl.Linear(), nu=nu, rng=0) for nu in (9, 36)
    )
    assert loose - tight == pytest.approx(72**0.5 + (324 * np.log(80)) ** 0.5)
    with pytest.raises(kl.InputError, match="reaches 9"):
        kl.theory.consistency_bound([1, 2], [0, 3], kl.Linear(), nu=1)


@pytest.mark.parametrize("bad", [{"delta": 0}, {"delta": 1.5}, {"rng": "seed"}, {"nu": -1}])
def test_bad_arguments_of_the_bound_are_named(bad):
    with pytest.raises(kl.InputError, match=next(iter(bad))):
        kl.theory.consistency_bound(X, Y, GAUSSIANS, **bad)


def test_lemma_8_the_entropy_integral_of_one_kernel_and_zero():
    points = np.random.default_rng(1).normal(size=(300, 2))
    expected = np.log(2) * distance(KERNELS[1], 0 * KERNELS[1], points)
    assert kl.theory.entropy_integral(points, KERNELS[1]) == pytest.approx(expected)


def test_lemma_8_a_hull_is_covered_with_its_mixtures():
    # The kernels t·k form a segment of length L from 0, which ⌈L / 2ε⌉ balls cover at best.
    kernel = kl.Gaussian(1.0)
    counts = np.arange(1, 100_000)
    least = distance(kernel, 0 * kernel, X) * np.sum(np.log1p(1 / counts) / (2 * counts))
    assert least < kl.theory.entropy_integral(X, kl.ConvexHull([kernel, 0 * kernel])) < 2 * least


def test_lemma_8_larger_families_have_more_entropy():
    families = [
        KERNELS[0],
        kl.ConvexHull(KERNELS[:2]),
        kl.ConvexHull(KERNELS),
        kl.AffineHull(KERNELS),
    ]
    integrals = [kl.theory.entropy_integral(X[:15], family) for family in families]
    assert np.all(np.diff(integrals) > 0)


def test_corollary_10_chaos_and_entropy_stay_bounded_as_n_grows():
    samples = [np.random.default_rng(2).normal(size=(n, 2)) for n in (25, 100, 400)]
    chaos = [kl.theory.rademacher_chaos(x, GAUSSIANS, n_draws=500, rng=0) for x in samples]
    entropy = [kl.theory.entropy_integral(x, GAUSSIANS) for x in samples]
    assert max(chaos) < 1.3 * min(chaos)
    assert max(entropy) < 1.1 * min(entropy)


def test_corollary_10_fails_without_a_finite_vc_dimension():
    # The kernels f(x) f(y), for all f with values ±1, fit any signs: Uₙ = (n - 1) / 2.
    for n in (3, 6):
        functions = [(1, *rest) for rest in product([-1, 1], repeat=n - 1)]
        hull = kl.ConvexHull([kl.Precomputed(np.outer(f, f)) for f in functions])
        chaos = kl.theory.rademacher_chaos(np.arange(n), hull, n_draws=20, rng=0)
        assert chaos == pytest.approx((n - 1) / 2)
