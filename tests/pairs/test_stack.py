"""The stack of Gram matrices, against the whole matrices."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import kernellearn as kl
from kernellearn.pairs import stack
from kernellearn.runtime.runner import Runner
from kernellearn.samples import as_sample

KERNELS = [kl.Gaussian(1.0), kl.Gaussian(3.0), kl.Linear(), kl.Laplacian().on(0), kl.Delta()]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 300), st.integers(0, 5), st.integers(1, 2))
def test_sums_and_products_do_not_depend_on_what_is_cached(rows, room, threads):
    rng = np.random.default_rng(rows)
    points = rng.normal(size=(rows, 2))
    held = stack.GramStack(as_sample(points), Runner(threads))
    held._cache = held._cache[:room]
    assert [held.place(kernel) for kernel in [*KERNELS, kl.Gaussian(3.0)]] == [0, 1, 2, 3, 4, 1]
    for places in (np.arange(5), np.array([1, 2, 4])):
        held.keep(places)
        grams = np.array([KERNELS[at](points) for at in places])
        weights, vectors = rng.normal(size=len(places)), rng.normal(size=(2, rows))
        weights[-2] = 0
        mixed = np.tensordot(weights, grams, 1)
        np.testing.assert_allclose(held.combine(weights), mixed, atol=1e-12)
        np.testing.assert_allclose(held.multiply(vectors), vectors @ grams, atol=1e-10)
        np.testing.assert_allclose(held.inner(mixed), np.tensordot(grams, mixed), atol=1e-8)
