import numpy as np
import pytest
from sklearn.decomposition import KernelPCA

import kernellearn as kl
from kernellearn.errors import SolverError
from kernellearn.pairs.nystroem import Nystroem, whitening
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample

RUNNER = Runner(1, False)


@pytest.mark.parametrize(("kernel", "rank"), [(kl.Gaussian(), 30), (kl.Linear(), 3)])
def test_spanning_features_rebuild_the_kernel_at_the_landmarks(kernel, rank, rng):
    landmarks, new = Sample(rng.normal(size=(30, 3)).repeat(2, 0)), Sample(rng.normal(size=(9, 3)))
    features = Nystroem.spanning(kernel, landmarks, RUNNER)
    rebuilt = features(new, RUNNER) @ features(landmarks, RUNNER).T
    assert features.rank == rank
    assert rebuilt == pytest.approx(kernel(new, landmarks), abs=1e-9)


def test_a_kernel_of_zeros_has_a_feature_of_zeros_and_an_indefinite_one_is_refused(rng):
    zeros = Sample(np.zeros((5, 2)))
    assert not Nystroem.spanning(kl.Linear(), zeros, RUNNER)(zeros, RUNNER).any()
    indefinite = kl.Combination([kl.Gaussian(0.1), kl.Gaussian(5)], [1, -0.9])
    with pytest.raises(SolverError, match="not positive definite"):
        Nystroem.spanning(indefinite, Sample(rng.normal(size=(20, 2))), RUNNER)


def test_principal_features_are_those_of_kernel_pca(rng):
    landmarks, new = rng.normal(size=(2, 40, 3))
    features = Nystroem.principal(kl.Gaussian(), Sample(landmarks), 5)
    expected = KernelPCA(5, kernel="rbf", gamma=0.5).fit(landmarks).transform(new)
    assert np.abs(features(Sample(new), RUNNER)) == pytest.approx(np.abs(expected))
    assert Nystroem.principal(kl.Gaussian(), Sample(np.ones((4, 1))), 5).rank == 0


def test_whitening_leaves_uncorrelated_components_and_drops_those_without_variance(rng):
    rows = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 5))
    rows -= rows.mean(axis=0)
    white = rows @ whitening(rows, 1e-10)
    assert white.T @ white / 200 == pytest.approx(np.eye(3), abs=1e-9)
