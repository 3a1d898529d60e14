import sys
from functools import partial
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import kernellearn as kl
from kernellearn import plots

matplotlib.use("agg")

# As a formula this fails to parse; the escape character is not allowed in XML.
ODD = "_$\\oops{$ <b>\x1b中"
SHOWN = "_$\\oops{$ <b>\\x1b中"


@pytest.fixture
def ax():
    return plots.panels(1, window=False)[1][0]


def histograms(x, y, label, **options):
    weights = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    plots.histograms(plots.Coordinate(label, np.r_[x, y] * 1.0), weights, **options)


def texts(ax):
    svg = ElementTree.fromstring(plots.as_svg(ax.figure))
    return [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(("count", "shape"), [(1, (1, 1)), (3, (1, 3)), (4, (2, 2)), (7, (3, 3))])
def test_panels_fill_a_compact_grid(count, shape):
    figure, axes = plots.panels(count, window=False)
    assert figure.axes == axes
    assert len(axes) == count
    assert axes[0].get_gridspec().get_geometry() == shape


def test_a_figure_with_a_window_is_pyplots():
    from matplotlib import pyplot

    figure = plots.draw([partial(plots.kernel_weights, ["a"], [1.0])])
    assert figure is pyplot.gcf()
    pyplot.close(figure)


def test_the_curve_is_sorted_and_skips_the_limits(ax):
    plots.bandwidth_curve([2, 0, 1, np.inf], [5, 6, 7, 8], [0] * 4, [1] * 4, selected=2, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 7], [2, 5]]
    assert {"null band", "selected: 2"} <= set(texts(ax))


def test_the_curve_needs_no_band_and_no_points(ax):
    plots.bandwidth_curve([0], [1], None, None, selected=0, ax=ax)
    assert "null band" not in texts(ax)


@pytest.mark.parametrize(
    ("null", "statistic", "label"),
    [
        ([0, 1, 2], 1.5, "observed: 1.5"),
        ([0, 1, np.inf], 500, "observed: 500"),
        ([1e20] * 3, 1e20, "observed: 1e+20"),
        ([], 0, "observed: 0"),
    ],
)
def test_the_null_distribution_marks_the_statistic(ax, null, statistic, label):
    plots.null_distribution(null, statistic, 0.25, ax=ax)
    assert {label, "Null distribution: p = 0.25"} <= set(texts(ax))
    # The mark stands where the axis says that the statistic is, and within the picture.
    assert ax.lines[0].get_xdata()[0] == statistic
    assert ax.get_xlim()[0] <= statistic <= ax.get_xlim()[1]


def test_a_far_statistic_leaves_the_null_a_fair_part_of_the_picture(ax):
    plots.null_distribution(np.linspace(-1, 7, 99), 5000, 0.01, ax=ax)
    to_picture = (ax.transData + ax.transAxes.inverted()).transform
    assert 0.3 < to_picture([7, 0])[0] - to_picture([-1, 0])[0] < 0.7
    assert "logarithmic above 7" in ax.get_xlabel()


def test_the_witness_thins_each_sample_by_itself(ax):
    positions = np.arange(5010)
    plots.witness(positions, -positions, positions < 10, label="t", ax=ax)
    first, second = (points.get_offsets() for points in ax.collections)
    assert first.tolist() == [[at, -at] for at in range(10)]
    assert 500 <= len(second) <= 1000


def test_many_weights_are_cut_to_the_heaviest(ax):
    plots.kernel_weights(range(20), -np.arange(20), ax=ax)
    assert [bar.get_width() for bar in ax.patches] == list(range(-8, -20, -1))
    assert "12 of 20 weights" in texts(ax)


def test_histograms_keep_outliers_and_count_missing_values(ax):
    x = np.r_[np.linspace(0, 1, 998), 1e9, np.inf]
    histograms(x, [0.5, np.nan], label="t", ax=ax)
    first, second = (patch.get_data() for patch in ax.patches)
    assert (first.values.sum(), second.values.sum()) == pytest.approx((100, 50))
    assert first.edges[-1] < 2
    assert "y (50.0% missing)" in texts(ax)


@pytest.mark.parametrize("values", [[1, 2, 3], [0.5] * 3, [1e18] * 3, [np.inf]])
def test_histograms_hold_every_value(ax, values):
    histograms(values, values, label="t", ax=ax)
    assert ax.patches[0].get_data().values.sum() == pytest.approx(100)


@pytest.mark.parametrize(
    ("draw", "times"),
    [
        (lambda ax: plots.witness([0], [1], [True], label=ODD, sides=(ODD, "y"), ax=ax), 2),
        (lambda ax: plots.kernel_weights([ODD], [1], ax=ax), 1),
        (lambda ax: histograms([0], [1], label=ODD, sides=(ODD, "y"), ax=ax), 2),
        (lambda ax: plots.shares([ODD], [1], [0], label=ODD, sides=(ODD, "y"), ax=ax), 3),
    ],
)
def test_text_stays_text(ax, draw, times):
    draw(ax)
    assert sum(text.startswith(SHOWN[:15]) for text in texts(ax)) == times


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(kl.KernelLearnError, match=r"\.\[plot\]") as caught:
        plots.panels(1)
    assert isinstance(caught.value, ImportError)
