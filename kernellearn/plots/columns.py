"""One column of two tables, side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.plots.canvas import VERBATIM, X_COLOUR, Y_COLOUR, add_legend, axes_or_new
from kernellearn.plots.labels import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def histograms(
    x: ArrayLike,
    y: ArrayLike,
    *,
    label: object,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes | None" = None,
) -> "Axes":
    """Two overlaid histograms of shares. The end bins take in far outliers; NaN is missing."""
    ax = axes_or_new(ax)
    samples = np.asarray(x, float), np.asarray(y, float)
    edges = _edges(np.concatenate(samples))
    for values, side, colour in zip(samples, sides, (X_COLOUR, Y_COLOUR), strict=True):
        present = values[~np.isnan(values)]
        counts, _ = np.histogram(present.clip(edges[0], edges[-1]), edges)
        name = printable(side, 24)
        if len(present) < len(values):
            name += f" ({1 - len(present) / len(values):.1%} missing)"
        ax.stairs(100 * counts / len(values), edges, fill=True, alpha=0.55, fc=colour, label=name)
    ax.set_title(printable(label, 36), **VERBATIM)
    ax.set_ylabel("% of rows", **VERBATIM)
    ax.locator_params(axis="x", nbins=6)
    ax.margins(y=0.2)
    add_legend(ax)
    return ax


def _edges(pooled: ArrayLike) -> list[float]:
    finite = np.asarray(pooled)[np.isfinite(pooled)]
    if not len(finite):
        return [0.0, 1.0]
    low, high = np.quantile(finite, [0.005, 0.995], method="nearest").tolist()
    if low == high:
        low, high = float(finite.min()), float(finite.max())
    count = int(np.clip(np.sqrt(len(finite)), 5, 30))
    if (finite == finite.round()).all():
        # Bins that hold equally many whole numbers, or the histogram would look like a comb.
        width = np.ceil((high - low + 1) / count)
        count = int(np.ceil((high - low + 1) / width))
        low, high = low - 0.5, low - 0.5 + count * width
    margin = 1e-9 * max(abs(low), abs(high))
    return np.linspace(low - margin, high + margin, count + 1).tolist()  # type: ignore[no-any-return]


def shares(
    categories: Sequence[object],
    x: ArrayLike,
    y: ArrayLike,
    *,
    label: object,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes | None" = None,
) -> "Axes":
    """A pair of bars for each category: its share, from 0 to 1, of each sample's rows."""
    ax = axes_or_new(ax)
    places = np.arange(len(categories))
    for share, shift, side, colour in zip(
        (x, y), (-0.2, 0.2), sides, (X_COLOUR, Y_COLOUR), strict=True
    ):
        percent = 100 * np.asarray(share, float)
        ax.barh(places + shift, percent, 0.4, color=colour, alpha=0.7, label=printable(side, 24))
    ax.set_yticks(places, [printable(name, 18) for name in categories], **VERBATIM)
    ax.set_ylim(len(categories) - 0.5, -1.1)
    ax.set_title(printable(label, 36), **VERBATIM)
    ax.set_xlabel("% of rows", **VERBATIM)
    add_legend(ax)
    return ax
