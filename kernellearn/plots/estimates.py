"""Pictures of how large an effect is: intervals, a map of pairs, and a dependence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.messages import printable
from kernellearn.plots.canvas import INK, VERBATIM, X_COLOUR, Y_COLOUR, add_legend, axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# With more samples than this, a cell has no room for its p-value.
_MOST_ANNOTATED = 6


def intervals(
    estimates: dict[str, tuple[float, float, float]],
    *,
    label: str,
    title: str,
    margin: float | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A dot and a line for each named (estimate, low, high), and any `margin` to stay below."""
    ax = axes_or_new(ax)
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
    return ax


def pair_map(
    labels: Sequence[object],
    values: ArrayLike,
    pvalues: ArrayLike,
    *,
    title: str = "MMD²",
    low: float = 0.0,
    alpha: float = 0.05,
    ax: "Axes | None" = None,
) -> "Axes":
    """A heat map of a value for each pair of samples. A star marks a p-value of at most `alpha`.

    Both matrices are square, with NaN where a pair was not tested. `low` is the value that means no
    difference, such as 0.5 for an AUC.
    """
    ax = axes_or_new(ax)
    sizes, chances = np.asarray(values, float), np.asarray(pvalues, float)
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
    return ax


def dependence(
    first: ArrayLike, second: ArrayLike, *, labels: Sequence[object], ax: "Axes | None" = None
) -> "Axes":
    """A scatter plot of two quantities that vary together, with a label for each."""
    ax = axes_or_new(ax)
    ax.scatter(first, second, 9, X_COLOUR, alpha=0.6, linewidths=0)
    ax.set_xlabel(printable(labels[0], 40), **VERBATIM)
    ax.set_ylabel(printable(labels[1], 32), **VERBATIM)
    ax.set_title("Strongest dependence")
    return ax
