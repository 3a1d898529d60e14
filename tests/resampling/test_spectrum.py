import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.signal import lfilter

from kernellearn.resampling.series import Series
from kernellearn.resampling.spectrum import Spectrum


@given(st.integers(2, 150))
def test_the_power_is_that_of_the_cosine_transform(rows):
    values = np.random.default_rng(rows).normal(size=(2 * rows, 1))
    spectrum = Spectrum.of(Series(values, np.array([0, rows]))).pooled()
    expected = np.sum(dct(values.reshape(2, rows), norm="ortho") ** 2, axis=0)[1:49]
    assert spectrum.power[1:rows, 0, 0] == pytest.approx(expected)
    assert spectrum.counts.sum() == 2 * len(expected)


@pytest.mark.parametrize(("coefficient", "wanders"), [(0, False), (0.8, False), (1, True)])
def test_the_likelihoods_tell_walks_from_steady_series(coefficient, wanders, rng):
    values = lfilter([1], [1, -coefficient], rng.normal(size=(600, 100)), axis=0)
    noisy = Series(values + 2 * rng.normal(size=values.shape), np.array([0, 300]))
    spectrum = Spectrum.of(noisy).pooled()
    assert np.mean((spectrum.as_wandering() > spectrum.as_steady()) == wanders) > 0.9
