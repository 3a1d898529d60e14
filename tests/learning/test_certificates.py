"""No member beats a bound, however the data are moved, scaled or nearly repeated."""

import itertools
import math
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.families.base import Selection
from kernellearn.objectives import MMD, Alignment, Custom, Evidence, Margin, Ridge
from kernellearn.objectives.target import Target

N, TOL = 16, 1e-4
OBJECTIVES = [MMD(), Alignment(), Alignment(True), Margin(), Ridge(0.1)]


@dataclass(frozen=True)
class Stump(kl.Kernel):
    """Parts the rows of a sample above the value that has this `rank` in a `column`."""

    column: int
    rank: int

    def gram(self, x, y):
        values = x.numbers[:, self.column]
        sides = values > np.sort(values)[self.rank]
        return 1.0 * (sides[:, None] == sides)

    def diagonal(self, x):
        return np.ones(len(x))


STUMPS = [Stump(column, rank) for column in range(2) for rank in range(N - 1)]


def families(scale):
    """Each family that can give a bound, with some of its kernels."""
    plain = [kl.Linear(), kl.Gaussian(scale), kl.Polynomial(2).on(0), kl.Laplacian(1.0).on(1)]
    radial = [kl.Gaussian(h * scale) for h in (0.5, 1, 3)]
    scales = kl.Bandwidths(kl.Gaussian(), 0.3 * scale, 30 * scale)
    some = scales.at(np.geomspace(*scales.ends, 6))
    views = [kl.Linear().on(columns) for columns in (0, 1, [0, 1])]
    halves = [0.5 * a + 0.5 * b for a, b in itertools.combinations(radial, 2)]
    return {
        "stumps": (kl.Partitions(1), STUMPS),
        "hull of stumps": (kl.ConvexHull([kl.Partitions(1), radial[1]]), [*STUMPS, radial[1]]),
        "kernel": (plain[0], plain[:1]),
        "convex": (kl.ConvexHull(plain), plain),
        "capped": (kl.ConvexHull(radial, 0.5), halves),
        "affine": (kl.AffineHull(radial), radial + halves),
        "affine of unlike": (kl.AffineHull(plain[:2]), plain[:2]),
        "everywhere": (kl.AffineHull(radial, "everywhere"), radial + halves),
        "bandwidths": (scales, some),
        "hull of bandwidths": (kl.ConvexHull([scales, plain[0]]), [*some, plain[0]]),
        "subsets": (kl.ColumnSubsets(kl.Linear(), 2), views),
        "hull of subsets": (kl.ConvexHull([kl.ColumnSubsets(kl.Linear(), 2)]), views),
    }


# Evidence is not concave, so only a family that can be enumerated bounds it.
CASES = [
    *itertools.product(OBJECTIVES, families(1)),
    (Evidence(), "kernel"),
    (Evidence(), "subsets"),
]


def data(seed, shift, scale, jitter):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(N, 2))
    if jitter is not None:
        X[N // 2 :] = X[: N // 2] + jitter * X[N // 2 :]
    signal = X[:, 0] + 0.3 * rng.normal(size=N)
    return scale * (X + np.array([shift, 0])), (signal > np.median(signal)).astype(int)


def centred_exactly(kernel, X):
    """A Gram matrix with the same centred part, found without the cancellation."""
    if hasattr(kernel, "view"):
        return centred_exactly(kernel.kernel, X[:, list(kernel.view.choice)])
    moved = X - X[0]
    if isinstance(kernel, kl.Polynomial):
        return 2 * moved @ moved.T + (moved * (X + X[0])) @ (moved * (X + X[0])).T
    if isinstance(kernel, kl.Laplacian):
        return np.expm1(-np.abs(X - X.T))
    return kernel(X if isinstance(kernel, Stump) else moved)


def true_value(objective, kernel, X, y):
    target = Target.of(y, np.ones(len(y)))
    if isinstance(objective, MMD | Alignment):
        return objective.value(centred_exactly(kernel, X), target)
    return objective.value(
        kernel(X) / (kernel.diag(X).mean() if objective.unit_diagonal else 1), target
    )


@pytest.mark.parametrize(("objective", "name"), CASES, ids=str)
@settings(max_examples=3)
@given(
    seed=st.integers(0, 999),
    shift=st.sampled_from([1e3, 1e5, 1e6, 1e7, 1e9, 0]),
    scale=st.sampled_from([1e-9, 1e4, 1e-4, 1e9, 1e-40, 1e40, 1]),
    jitter=st.sampled_from([1e-7, None, 0, 1e-3, 1e-12]),
)
@example(seed=0, shift=1e6, scale=1e3, jitter=None)
def test_no_member_is_above_the_bound(objective, name, seed, shift, scale, jitter):
    X, y = data(seed, shift, scale, jitter)
    family, members = families(scale)[name]
    try:
        best = kl.learn_kernel(X, y, family, objective=objective, tol=TOL)
    except kl.KernelLearnError:
        # Only a kernel that depends on the columns' origin or units can be spoilt by them.
        assert name not in ("capped", "everywhere", "bandwidths", "stumps")
        return
    highest = max(true_value(objective, member, X, y) for member in members)
    assert highest <= best.bound + TOL * abs(highest) + 1e-12
    if best.status != "local":
        assert best.bound - best.value <= TOL * abs(best.value) + 1e-12


@pytest.mark.parametrize("shift", [0, 1.7e9])
@pytest.mark.parametrize("family", [kl.ConvexHull([kl.Linear(), kl.Gaussian(0.5)]), kl.Linear()])
def test_alignment_on_timestamps(family, shift, rng):
    seconds = rng.uniform(0, 3600, (200, 1))
    best = kl.learn_kernel(shift + seconds, seconds[:, 0], family)
    assert (best.status, best.value) == ("optimal", pytest.approx(1, abs=TOL))


@pytest.mark.parametrize(
    ("shift", "scale", "family"),
    [
        (1e9, 1, kl.ConvexHull([kl.Linear(), kl.Gaussian(0.5)])),
        (1e9, 1, kl.ColumnSubsets(kl.Linear())),
        (0, 1e-10, kl.ConvexHull([kl.Gaussian(), kl.Delta()])),
        (0, 1e-10, kl.Polynomial()),
    ],
)
def test_a_kernel_that_rounding_has_eaten_is_refused(shift, scale, family):
    with pytest.raises(kl.InputError, match="Centre and scale"):
        kl.learn_kernel(*data(0, shift, scale, None), family)


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_the_alignment_of_a_kernel_does_not_depend_on_its_size(scale):
    X, y = data(0, 0, 1, None)
    for family in kl.Linear(), kl.ConvexHull([kl.Linear().on(0), kl.Linear().on(1)]):
        plain, scaled = (kl.learn_kernel(size * X, y, family) for size in (1, scale))
        assert (scaled.status, scaled.value) == ("optimal", pytest.approx(plain.value))


@pytest.mark.parametrize(("alpha", "status"), [(1e-8, "optimal"), (1e-13, "local")])
def test_a_ridge_near_the_rounding_error_is_not_called_optimal(alpha, status):
    X, y = data(0, 0, 1, 0)[0], np.arange(N) < N // 2
    hull = kl.ConvexHull([kl.Gaussian(1.0), kl.Gaussian(3.0)])
    best = kl.learn_kernel(X, y, hull, objective=Ridge(alpha))
    # Each row has a copy in the other class, so no kernel explains any of Y.
    assert best.status == status
    assert -N / 2 / alpha <= best.bound <= -0.95 * N / 2 / alpha


@pytest.mark.parametrize("hull", [kl.ConvexHull, kl.AffineHull])
@pytest.mark.parametrize("steepness", [1, 1e4, 1e8])
@pytest.mark.parametrize("peak", [0, 0.16])
def test_a_steep_penalty_does_not_excuse_a_gap(peak, steepness, hull):
    aim = np.array([0.7, 0.2, 0.1])
    objective = Custom(lambda w, grams, y: peak - steepness * cp.sum_squares(w - aim))
    kernels = [kl.Gaussian(h) for h in (0.5, 1, 2)]
    best = kl.learn_kernel(*data(0, 0, 1, None), hull(kernels), objective=objective)
    assert best.bound >= peak
    assert best.status == "optimal" or steepness > 1
    if best.status == "optimal":
        assert best.bound - best.value <= TOL * (peak or 1)


@pytest.mark.parametrize(
    ("bound", "claim", "status"),
    [
        (0.80, "optimal", "local"),
        (0.10, "optimal", "local"),
        (math.inf, "boundary", "local"),
        (math.nan, "optimal", "local"),
        (0.16 + 1e-8, "optimal", "optimal"),
        (0.16, "boundary", "boundary"),
    ],
)
def test_a_familys_word_is_not_taken_for_a_proof(bound, claim, status):
    @dataclass(frozen=True)
    class Boastful(kl.Family):
        def representatives(self, points, count):
            return [kl.Gaussian()]

        def select(self, objective, settings):
            return Selection(kl.Gaussian(), 0.16, np.ones(1), bound, claim, "max")

    X, y = data(0, 0, 1, None)
    assert kl.generalized_mmd(X[y == 0], X[y == 1], Boastful()).status == status
    assert kl.learn_kernel(X, y, Boastful(), objective=MMD()).status == status


def test_the_cache_leaves_room_for_the_objectives_matrices(monkeypatch):
    from kernellearn.pairs import stack

    monkeypatch.setattr(stack, "available_bytes", lambda: 1e8)
    assert stack.cache_bytes(1000, 6) == (1e8 - 48e6) / 2
    assert stack.cache_bytes(2000, 6) == 0
