"""The archive's short cuts against whole eigendecompositions."""

import numpy as np

import kernellearn as kl
from kernellearn.solvers.dense_cone import DenseCone, whiten


def test_loose_checks_prove_their_margins_and_mostly_need_no_eigenvectors(rng, monkeypatch):
    points = rng.normal(size=(160, 4))
    grams = np.array([kl.Gaussian(h)(points) for h in (0.7, 1, 1.5)])
    whiten(grams, 1e-8)
    cone, calls = DenseCone([grams], np.ones(3, bool), 1e-12), []
    lowest = cone._lowest
    monkeypatch.setattr(cone, "_lowest", lambda *given: calls.append(1) or lowest(*given))
    margins = []
    for step in rng.normal(0, 0.3, (40, 3)):
        weights = 1 / 3 + step - step.mean()
        least = np.linalg.eigvalsh(np.tensordot(weights, grams, 1))[0]
        found = cone.separate(weights, 1e-3)
        assert found.margin <= least + 1e-10
        assert (found.cuts @ weights).min() >= least - 1e-10
        if least < -1e-3:
            assert (found.cuts @ weights).min() < 0
        margins.append(found.margin)
    assert len(calls) < 20
    assert -np.inf in margins
    assert max(margins) > -1e-3
