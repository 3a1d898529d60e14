"""Pictures of a model: how its predictions fared, and which columns they rest on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.messages import printable
from kernellearn.plots.canvas import INK, NULL_COLOUR, VERBATIM, X_COLOUR, Y_COLOUR, add_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS, _MOST_BARS = 400, 10
_PERCENT = "{x:.0%}"


def predicted_and_seen(
    seen: ArrayLike, means: ArrayLike, lows: ArrayLike, highs: ArrayLike, *, label: str, ax: "Axes"
) -> None:
    """The values that were `seen` against those predicted, with intervals; of up to 400 rows."""
    rows = np.array([seen, means, lows, highs], float)
    y, x, low, high = rows[:, :: -(-rows.shape[1] // _MOST_POINTS)]
    inside = (low <= y) & (y <= high)
    ax.vlines(x, low, high, color=NULL_COLOUR, linewidth=1, zorder=0)
    ax.plot(*[[x.min(), x.max()]] * 2, color=INK, linewidth=0.6)
    for shown, colour, name in (inside, X_COLOUR, "inside"), (~inside, Y_COLOUR, "outside"):
        ax.plot(x[shown], y[shown], ".", color=colour, markersize=4, label=f"{name} its interval")
    ax.set_ylabel(printable(label, 34), **VERBATIM)
    ax.set(xlabel="prediction", title="Predicted and seen")
    ax.locator_params(nbins=5)
    add_legend(ax, above=True)


def coverages(shares: Sequence[float], level: float, *, ax: "Axes") -> None:
    """The share of values within their intervals, in equal parts of the predictions."""
    places = np.arange(1, len(shares) + 1)
    ax.axhline(level, color=INK, linewidth=0.6, label=f"promised: {100 * level:g}%")
    ax.plot(places, shares, "o", color=X_COLOUR, label="covered", clip_on=False)
    ax.set(xlabel="fifth of the predictions, from low to high", title="Coverage", xticks=places)
    ax.set(xlim=(0.5, len(shares) + 0.5), ylim=(max(min(*shares, level) - 0.15, 0), 1))
    ax.set_yticks([tick for tick in np.arange(0, 1.01, 0.1) if tick >= ax.get_ylim()[0]])
    ax.yaxis.set_major_formatter(_PERCENT)
    add_legend(ax, above=True)


def reliability(rows: ArrayLike, sure: ArrayLike, right: ArrayLike, *, ax: "Axes") -> None:
    """How often a classifier was `right`, in bins of so many `rows` of how `sure` it was."""
    counts, said = np.asarray(rows, float), np.asarray(sure, float)
    chance = 2 * np.sqrt(said * (1 - said) / counts)
    ends = (said - chance).clip(0), (said + chance).clip(max=1)
    ax.vlines(said, *ends, color=NULL_COLOUR, linewidth=5, label="within chance")
    ax.plot(*[[np.floor(10 * said.min()) / 10, 1]] * 2, color=INK, linewidth=0.6)
    ax.plot(said, right, "o", color=X_COLOUR, label="seen", clip_on=False)
    ax.set(xlabel="probability of the predicted class", ylabel="right", title="Calibration")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(_PERCENT)
    add_legend(ax, above=True)


def importances(names: Sequence[object], shares: Sequence[float], *, ax: "Axes") -> None:
    """A bar for each of the first ten columns."""
    ax.barh(range(len(shown := shares[:_MOST_BARS])), shown, color=X_COLOUR)
    _name_rows(ax, names[:_MOST_BARS])
    ax.set(xlabel="importance", title="Columns that matter")
    ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(_PERCENT)


def contributions(names: Sequence[object], values: ArrayLike, *, label: str, ax: "Axes") -> None:
    """The ten largest columns of `values`: a bar for each of one row, or a dot for each of many."""
    rows = np.asarray(values, float)
    order = np.argsort(-np.abs(rows).mean(axis=0), kind="stable")
    shown = [printable(names[at], 30) for at in order]
    rows = rows[:: -(-len(rows) // _MOST_POINTS), order]
    if len(order) > _MOST_BARS:
        shown[_MOST_BARS - 1 :] = [f"{len(order) - _MOST_BARS + 1:,} other columns"]
        rows = np.add.reduceat(rows, np.arange(_MOST_BARS), axis=1)
    colours, places = np.where(rows < 0, Y_COLOUR, X_COLOUR), np.arange(len(shown))
    if len(rows) == 1:
        ax.barh(places, rows[0], color=colours[0])
    else:
        heights = places + np.random.default_rng(0).uniform(-0.25, 0.25, rows.shape)
        ax.scatter(rows.ravel(), heights.ravel(), 8, colours.ravel(), alpha=0.6, linewidths=0)
    ax.axvline(0, color=INK, linewidth=0.6)
    _name_rows(ax, shown)
    ax.set_xlabel(printable(label, 48), **VERBATIM)
    ax.set_title("Contributions")
    ax.locator_params("x", nbins=4)


def spread_of_predictions(values: ArrayLike, *, label: str, ax: "Axes") -> None:
    """A histogram, in shares of the rows."""
    shown = np.asarray(values, float)
    # Values that differ only by rounding would leave no room for the bins.
    margin = 1e-6 * np.abs(shown).max() or 1.0
    ends, weights = (
        (shown.min() - margin, shown.max() + margin),
        np.full(len(shown), 1 / len(shown)),
    )
    ax.hist(shown, 30, range=ends, weights=weights, color=X_COLOUR)
    ax.set(xlabel=label, ylabel="rows", title="Predictions")
    ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    ax.yaxis.set_major_formatter(_PERCENT)


def _name_rows(ax: "Axes", names: Sequence[object]) -> None:
    labels = [printable(name, 30) for name in names]
    ax.set_yticks(range(len(labels)), labels, fontsize="small", **VERBATIM)
    ax.set_ylim(len(labels) - 0.5, -0.5)
