import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import kernellearn as kl

GAUSSIANS = kl.Bandwidths(kl.Gaussian())


@pytest.fixture
def frames(rng):
    x, y = rng.normal(size=(2, 60, 3))
    yield (pd.DataFrame(side, columns=["a", "moved", "c"]) for side in (x, y + np.array([0, 2, 0])))
    plt.close("all")


def test_the_witness_is_drawn_along_the_column_that_moved(frames):
    (ax,) = kl.mmd(*frames, kl.Gaussian()).plot().axes
    assert ax.get_xlabel() == "moved"
    assert kl.mmd(list("aab"), list("bbc"), kl.Delta()).plot().axes[0].get_xlabel() == "pooled row"


def test_the_curve_over_bandwidths_peaks_at_the_selected_value(frames):
    result = kl.generalized_mmd(*frames, GAUSSIANS)
    curve, _ = result.plot().axes
    peak = max(line.get_ydata().max() for line in curve.lines if len(line.get_ydata()) > 2)
    assert peak == pytest.approx(result.mmd2, rel=0.02)


def test_a_hull_shows_its_weights(frames):
    result = kl.generalized_mmd(*frames, kl.ConvexHull([kl.Gaussian(0.1), kl.Gaussian(2)]))
    assert [bar.get_width() for bar in result.plot().axes[0].patches] == [0, 1]


@pytest.mark.parametrize(("family", "panels"), [(None, 3), (GAUSSIANS, 3), (kl.Linear(), 2)])
def test_a_test_shows_its_null_and_any_curve(family, panels, frames):
    result = kl.two_sample_test(*frames, family, rng=0)
    *curve, null, witness = result.plot().axes
    assert len(curve) == panels - 2
    assert null.lines[0].get_xdata()[0] == result.statistic
    assert null.patches[0].get_xy()[:, 0].max() == pytest.approx(
        result.null_distribution.max(), abs=np.ptp(result.null_distribution) / 50
    )
    assert witness.get_xlabel() == "moved"
    for ax in curve:
        assert set(ax.lines[0].get_ydata()) <= set(result.curve.observed)
        band = ax.collections[0].get_paths()[0].vertices[:, 1]
        assert ax.lines[0].get_ydata().max() > 3 * band.max()
