"""Pictures of a test, an estimate or an optimisation."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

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
    by_side,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 1000
_MOST_BARS = 12
# With more samples than this, a cell has no room for its p-value.
_MOST_ANNOTATED = 6
# A statistic further than this many of the null's widths from it would squeeze it into a line.
_FAR = 4


def bandwidth_curve(
    bandwidths: ArrayLike,
    observed: ArrayLike,
    low: ArrayLike | None,
    high: ArrayLike | None,
    *,
    selected: float | None = None,
    ax: "Axes",
) -> None:
    """MMD² against bandwidth, over the band from `low` to `high` in which the null keeps it.

    A logarithmic axis has no place for the limits 0 and infinity, so they are not drawn.
    """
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


def null_distribution(null: ArrayLike, statistic: float, pvalue: float, *, ax: "Axes") -> None:
    """A histogram of the statistic under the null, and where the observed one falls."""
    values = np.asarray(null, float)
    values = values[np.isfinite(values)]
    least, most = (values.min(), values.max()) if len(values) else (statistic, statistic)
    width = most - least
    if width <= 1e-12 * abs(most):
        width = abs(most) or 1.0
    edges = np.linspace(least - width / 100, least + width * 1.01, 31).tolist()
    ax.hist(values, edges, histtype="stepfilled", color=NULL_COLOUR, label="null")
    ax.axvline(statistic, color=INK, label=f"observed: {statistic:.3g}")
    ax.set(xlabel="statistic", ylabel="resamples", title=f"Null distribution: p = {pvalue:.3g}")
    if statistic > max(most + _FAR * width, 3 * abs(least), 3 * abs(most)):
        linear = max(abs(edges[0]), abs(edges[-1]))
        ax.set_xscale("symlog", linthresh=linear, linscale=np.log10(statistic / linear + 10))
        ticks = [least, most, statistic]
        ax.set(
            xlabel=f"statistic (logarithmic above {linear:.2g})", xlim=(edges[0], 1.5 * statistic)
        )
        ax.set_xticks(ticks, [f"{tick:.2g}" for tick in ticks])
        ax.minorticks_off()
    add_legend(ax, above=True)


def witness(
    positions: ArrayLike,
    values: ArrayLike,
    from_x: ArrayLike,
    *,
    label: object,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes",
) -> None:
    """The witness at sample points, along the coordinate that `label` names.

    `from_x` marks the points of the first sample. At most 1,000 of each sample are drawn.
    """
    for sign, side, colour in by_side(sides):
        rows = np.flatnonzero(np.asarray(from_x, bool) == (sign > 0))
        rows = rows[:: len(rows) // (_MOST_POINTS + 1) + 1]
        along, height = np.asarray(positions)[rows], np.asarray(values)[rows]
        ax.scatter(along, height, 9, colour, alpha=0.6, linewidths=0, label=side)
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.set_xlabel(printable(label, 40), **VERBATIM)
    ax.set(ylabel="witness", title="Witness")
    add_legend(ax, above=True)


def kernel_weights(labels: Sequence[object], weights: ArrayLike, *, ax: "Axes") -> None:
    """A bar for each kernel's weight; of more than 12 kernels, for the 12 heaviest."""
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


def closing_gap(values: ArrayLike, bounds: ArrayLike, *, ax: "Axes") -> None:
    """How far each step's value lay below the last value, and below any bound."""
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


def intervals(
    estimates: dict[str, tuple[float, float, float]],
    *,
    label: str,
    title: str,
    margin: float | None = None,
    ax: "Axes",
) -> None:
    """A dot and a line for each named (estimate, low, high), and any `margin` to stay below."""
    values, lows, highs = np.array(list(estimates.values())).T
    places = np.arange(len(values))
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.hlines(places, lows, highs, color=X_COLOUR, linewidth=3)
    ax.plot(values, places, "o", color=INK)
    ax.set_yticks(places, list(estimates))
    ax.locator_params("x", nbins=5)
    ax.set(xlabel=label, title=title, ylim=(len(values) - 0.5, -0.5))
    if margin is not None:
        ax.axvline(margin, color=Y_COLOUR, linestyle="--", label=f"margin: {margin:.3g}")
        add_legend(ax)


def pair_map(
    labels: Sequence[object],
    pairs: Mapping[tuple[Any, Any], tuple[float, float]],
    *,
    title: str = "MMD²",
    low: float = 0.0,
    alpha: float = 0.05,
    ax: "Axes",
) -> None:
    """A heat map of a value for each pair of samples. A star marks a p-value of at most `alpha`.

    `pairs` has the value and the p-value of each pair of `labels` that was tested. `low` is the
    value that means no difference, such as 0.5 for an AUC.
    """
    sizes, chances = cells = np.full((2, len(labels), len(labels)), np.nan)
    for pair, found in pairs.items():
        first, second = map(labels.index, pair)
        cells[:, first, second] = cells[:, second, first] = found
    high = max(np.nanmax(sizes), low + 1e-9)
    image = ax.imshow(np.maximum(sizes, low), cmap="Blues", vmin=low, vmax=high, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=title)
    annotated = len(labels) <= _MOST_ANNOTATED
    for row, column in np.argwhere(np.isfinite(chances)):
        chance = chances[row, column]
        text = f"{chance:.2g}" * annotated + "*" * bool(chance <= alpha)
        colour = "white" if sizes[row, column] > low + 0.6 * (high - low) else INK
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize="x-small")
    names, places = [printable(label, 16) for label in labels], range(len(labels))
    size = min(8.0, 130 / len(labels))
    ax.set_xticks(places, names, rotation=45, ha="right", fontsize=size, **VERBATIM)
    ax.set_yticks(places, names, fontsize=size, **VERBATIM)
    ax.set_title(f"Pairs (* adjusted p ≤ {alpha:g})")


def dependence(
    first: ArrayLike, second: ArrayLike, *, labels: Sequence[object], ax: "Axes"
) -> None:
    """A scatter plot of two quantities that vary together, with a label for each."""
    ax.scatter(first, second, 9, X_COLOUR, alpha=0.6, linewidths=0)
    ax.set_xlabel(printable(labels[0], 40), **VERBATIM)
    ax.set_ylabel(printable(labels[1], 32), **VERBATIM)
    ax.set_title("Strongest dependence")


def power_curve(
    rows: ArrayLike,
    high: ArrayLike,
    middle: ArrayLike,
    low: ArrayLike,
    *,
    needed: int,
    power: float,
    ax: "Axes",
) -> None:
    """A test's power by the rows a side, within its band, and the rows `needed` for a `power`."""
    ax.fill_between(rows, low, high, color=NULL_COLOUR, label="95% band")
    ax.plot(rows, middle, color=X_COLOUR, label="estimate")
    ax.plot([needed], [power], "o", color=INK, label=f"{needed:,} rows")
    ax.axhline(power, color=INK, linewidth=0.6)
    ax.set(xscale="log", ylim=(0, 1.02), xlabel="rows a side", ylabel="power", title="Power")
    _plain_log_ticks(ax)
    add_legend(ax, above=True)


def nearness(fresh: ArrayLike, made: ArrayLike, *, sides: Sequence[str], ax: "Axes") -> None:
    """For two sorted sets of ratios from 0 to 1, the share that lies at or below each ratio."""
    grid, each = np.linspace(0, 1, 201), [np.asarray(fresh), np.asarray(made)]
    for (_, side, colour), ratios in zip(by_side(sides), each, strict=True):
        shares = 100 * ratios.searchsorted(grid, "right") / len(ratios)
        ax.plot(grid, np.where(shares > 0, shares, np.nan), color=colour, label=side)
    ax.set(yscale="log", xlim=(-0.02, 1), ylim=(70 / max(map(len, each)), 130))
    ax.set(xlabel="gap to a real row, over that to the next", ylabel="% of rows this near")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set_title("Nearness to real rows")
    add_legend(ax, above=True)
