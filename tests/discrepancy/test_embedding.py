import numpy as np
import pytest

import kernellearn as kl

KERNEL = kl.Gaussian(0.8)


def test_embeddings_form_a_hilbert_space(rng):
    x, y, grid = rng.normal(size=(3, 20, 2))
    weights = rng.normal(size=20)
    p, q = kl.mean_embedding(x, KERNEL), kl.mean_embedding(y, KERNEL, weights)
    assert q(grid) == pytest.approx(KERNEL(grid, y) @ weights)
    assert p.inner(q) == pytest.approx(KERNEL(x, y).mean(axis=0) @ weights)
    assert (np.float64(2) * p - q * 3)(grid) == pytest.approx(2 * p(grid) - 3 * q(grid))
    assert (p + q).norm() ** 2 == pytest.approx(p.inner(p) + 2 * p.inner(q) + q.inner(q))
    assert (p - p).norm() == 0


def test_embeddings_of_different_spaces_do_not_mix():
    p = kl.mean_embedding([0, 1], KERNEL)
    with pytest.raises(kl.InputError, match="one kernel"):
        p + kl.mean_embedding([0, 1], kl.Linear())
    with pytest.raises(kl.InputError, match="each of the 2 points"):
        kl.mean_embedding([0, 1], KERNEL, [1, 2, 3])
    with pytest.raises(TypeError):
        p + 1
    with pytest.raises(TypeError):
        p * p
