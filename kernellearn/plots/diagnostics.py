"""Pictures of a test or an optimisation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.messages import printable
from kernellearn.plots.canvas import (
    INK,
    NULL_COLOUR,
    VERBATIM,
    X_COLOUR,
    Y_COLOUR,
    add_legend,
    axes_or_new,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 1000
_MOST_BARS = 12
# A statistic further than this many of the null's widths from it would squeeze it into a line.
_FAR = 4


def bandwidth_curve(
    bandwidths: ArrayLike,
    observed: ArrayLike,
    low: ArrayLike | None,
    high: ArrayLike | None,
    *,
    selected: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """MMD² against bandwidth, over the band from `low` to `high` in which the null keeps it.

    A logarithmic axis has no place for the limits 0 and infinity, so they are not drawn.
    """
    ax = axes_or_new(ax)
    lengths = np.asarray(bandwidths, float)
    shown = np.flatnonzero((lengths > 0) & np.isfinite(lengths))
    shown = shown[np.argsort(lengths[shown])]
    if low is not None and high is not None:
        band = np.asarray([low, high], float)[:, shown]
        ax.fill_between(lengths[shown], *band, color=NULL_COLOUR, label="null band")
    ax.plot(lengths[shown], np.asarray(observed, float)[shown], color=INK, label="observed")
    if selected is not None and 0 < selected < np.inf:
        ax.axvline(selected, color=Y_COLOUR, linestyle="--", label=f"selected: {selected:.3g}")
    ax.set(xlabel="bandwidth", ylabel="MMD²", title="MMD by bandwidth")
    if len(shown):
        ax.set_xscale("log")
        _plain_log_ticks(ax)
    add_legend(ax, above=True)
    return ax


def _plain_log_ticks(ax: "Axes") -> None:
    """Labels such as 0.5, 1 and 2. Over a short range, matplotlib's own run into each other."""
    from matplotlib.ticker import LogLocator, MaxNLocator

    decades = np.ptp(np.log10(ax.get_xlim()))
    steps = (1.0, 2.0, 5.0) if decades < 1.8 else (1.0, 3.0) if decades < 2.8 else (1.0,)
    ax.xaxis.set_major_locator(
        LogLocator(subs=steps, numticks=7) if decades > 0.6 else MaxNLocator(4)
    )
    ax.xaxis.set_major_formatter("{x:g}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)


def null_distribution(
    null: ArrayLike, statistic: float, pvalue: float, *, ax: "Axes | None" = None
) -> "Axes":
    """A histogram of the statistic under the null, and where the observed one falls."""
    ax = axes_or_new(ax)
    values = np.asarray(null, float)
    values = values[np.isfinite(values)]
    least, most = (values.min(), values.max()) if len(values) else (statistic, statistic)
    width = most - least
    if width <= 1e-12 * abs(most):
        width = abs(most) or 1.0
    edges = np.linspace(least - width / 100, least + width * 1.01, 31).tolist()
    ax.hist(values, edges, histtype="stepfilled", color=NULL_COLOUR, label="null")
    label = f"observed: {statistic:.3g}"
    if statistic > most + _FAR * width:
        ax.plot(most + width / 2, 0, ">", color=INK, clip_on=False, label=f"{label}, off the scale")
    else:
        ax.axvline(statistic, color=INK, label=label)
    ax.set(xlabel="statistic", ylabel="resamples", title=f"Null distribution: p = {pvalue:.3g}")
    add_legend(ax, above=True)
    return ax


def witness(
    positions: ArrayLike,
    values: ArrayLike,
    from_x: ArrayLike,
    *,
    label: object,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes | None" = None,
) -> "Axes":
    """The witness at sample points, along the coordinate that `label` names.

    `from_x` marks the points of the first sample. At most 1,000 of each sample are drawn.
    """
    ax = axes_or_new(ax)
    first = np.asarray(from_x, bool)
    for mask, side, colour in zip((first, ~first), sides, (X_COLOUR, Y_COLOUR), strict=True):
        rows = np.flatnonzero(mask)
        rows = rows[:: len(rows) // (_MOST_POINTS + 1) + 1]
        along, height = np.asarray(positions)[rows], np.asarray(values)[rows]
        ax.scatter(along, height, 9, colour, alpha=0.6, linewidths=0, label=printable(side, 24))
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.set_xlabel(printable(label, 40), **VERBATIM)
    ax.set(ylabel="witness", title="Witness")
    add_legend(ax, above=True)
    return ax


def kernel_weights(
    labels: Sequence[object], weights: ArrayLike, *, ax: "Axes | None" = None
) -> "Axes":
    """A bar for each kernel's weight; of more than 12 kernels, for the 12 heaviest."""
    ax = axes_or_new(ax)
    sizes = np.asarray(weights, float)
    shown = np.sort(np.argsort(-np.abs(sizes), kind="stable")[:_MOST_BARS])
    places = range(len(shown))
    ax.barh(places, sizes[shown], color=[Y_COLOUR if w < 0 else X_COLOUR for w in sizes[shown]])
    names = [printable(labels[at], 34) for at in shown]
    ax.set_yticks(places, names, fontsize="small", **VERBATIM)
    ax.axvline(0, color=INK, linewidth=0.6)
    title = (
        "Kernel weights" if len(shown) == len(sizes) else f"{len(shown)} of {len(sizes)} weights"
    )
    ax.set(xlabel="weight", title=title, ylim=(len(shown) - 0.5, -0.5))
    return ax


def closing_gap(values: ArrayLike, bounds: ArrayLike, *, ax: "Axes | None" = None) -> "Axes":
    """How far each step's value lay below the last value, and below any bound."""
    ax = axes_or_new(ax)
    reached, steps = np.asarray(values, float), np.arange(1, np.size(values) + 1)
    gaps = {
        ("gap to the bound", X_COLOUR): np.asarray(bounds, float) - reached,
        ("gain still to come", Y_COLOUR): reached[-1] - reached,
    }
    for (label, colour), gap in gaps.items():
        if (shown := np.isfinite(gap) & (gap > 0)).any():
            ax.semilogy(steps[shown], gap[shown], ".-", color=colour, label=label)
    if ax.lines:
        add_legend(ax)
    else:
        ax.text(0.5, 0.5, "found in one step", ha="center", transform=ax.transAxes)
    ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    ax.set(xlabel="step", ylabel="objective", title=f"Closing in on {reached[-1]:.5g}")
    return ax
