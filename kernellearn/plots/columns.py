"""One or two columns of two tables, side by side."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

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

Floats: TypeAlias = NDArray[np.float64]

_MOST_POINTS = 700
_STEPS = [10.0**-places for places in range(5)]


class Coordinate(NamedTuple):
    """A number for each row. With `ticks`, the numbers are places in that list of categories."""

    label: str
    values: Floats
    ticks: Sequence[str] = ()


def histograms(
    column: Coordinate, weights: Floats, *, sides: Sequence[str] = ("x", "y"), ax: "Axes"
) -> None:
    """Two overlaid histograms of shares. The end bins take in far outliers; NaN is missing.

    The `weights` of x's rows add up to 1, and those of y's to -1.
    """
    values, absent = column.values, np.isnan(column.values)
    samples = values[weights > 0], values[weights < 0]
    # If one sample has far fewer distinct values for its size, narrow bins show its rounding.
    variety = sorted(len(np.unique(own[: min(map(len, samples))])) for own in samples)
    edges = _edges(values[weights != 0], fine=variety[1] > max(2 * variety[0], 50))
    for sign, side, colour in by_side(sides):
        own = (sign * weights).clip(0)
        heights, _ = np.histogram(
            values[~absent].clip(edges[0], edges[-1]), edges, weights=own[~absent]
        )
        name = f"{side} ({own @ absent:.1%} missing)" if own @ absent else side
        ax.stairs(100 * heights, edges, fill=True, alpha=0.55, fc=colour, label=name)
    ax.set_title(printable(column.label, 36), **VERBATIM)
    ax.set_ylabel("% of rows", **VERBATIM)
    ax.locator_params(axis="x", nbins=6)
    add_legend(ax, above=True)


def _edges(pooled: ArrayLike, *, fine: bool) -> list[float]:
    finite = np.asarray(pooled)[np.isfinite(pooled)]
    if not len(finite):
        return [0.0, 1.0]
    low, high = np.quantile(finite, [0.005, 0.995], method="nearest").tolist()
    if low == high:
        low, high = float(finite.min()), float(finite.max())
    count = 240 if fine else int(np.clip(np.sqrt(len(finite)), 5, 30))
    if step := _usual_step(finite):
        # Bins that hold equally many steps, or the histogram would look like a comb.
        steps = round((high - low) / step) + 1
        width = math.ceil(steps / count)
        count, low = math.ceil(steps / width), low - step / 2
        high = low + count * width * step
    margin = 1e-9 * max(abs(low), abs(high))
    return np.linspace(low - margin, high + margin, count + 1).tolist()  # type: ignore[no-any-return]


def _usual_step(values: Floats) -> float | None:
    """The largest of 1, 0.1, 0.01 and so on of which nearly all values are multiples, if any is."""
    multiples = (values[:: len(values) // 2000 + 1].clip(-1e15, 1e15) / step for step in _STEPS)
    fits = (np.mean(np.isclose(m, m.round(), rtol=1e-9, atol=0)) > 0.95 for m in multiples)
    return next((step for step, fit in zip(_STEPS, fits, strict=True) if fit), None)


def shares(
    categories: Sequence[object],
    x: ArrayLike,
    y: ArrayLike,
    *,
    label: object,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes",
) -> None:
    """A pair of bars for each category: its share, from 0 to 1, of each sample's rows."""
    places = np.arange(len(categories))
    for share, (sign, side, colour) in zip((x, y), by_side(sides), strict=True):
        percent = 100 * np.asarray(share, float)
        ax.barh(places - 0.2 * sign, percent, 0.4, color=colour, alpha=0.7, label=side)
    ax.set_yticks(places, [printable(name, 18) for name in categories], **VERBATIM)
    ax.set_ylim(len(categories) - 0.5, -0.5)
    ax.set_title(printable(label, 36), **VERBATIM)
    ax.set_xlabel("% of rows", **VERBATIM)
    add_legend(ax, above=True)


def two_columns(
    columns: Sequence[Coordinate],
    weights: Floats,
    inside: NDArray[np.bool_],
    *,
    title: str,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes",
) -> None:
    """A scatter plot of both samples, in which the rows `inside` a region stand out.

    Equally many rows of each sample are drawn, by their signed `weights`, so that a denser colour
    means a larger share. Far outliers lie on the frame, and missing values just outside it.
    """
    rng = np.random.default_rng(0)
    own = [side for sign in (1, -1) if (side := (sign * weights).clip(0)).any()]
    # No more rows can be drawn in proportion to their weights, without drawing one twice.
    most = round(min(side.sum() / side.max() for side in own))
    count = min(most, max(_MOST_POINTS, int(20 / max(inside[weights != 0].mean(), 0.005))))
    chosen = [rng.choice(len(side), count, replace=False, p=side / side.sum()) for side in own]
    # In a random order, neither colour covers the other.
    rows = rng.permutation(np.concatenate(chosen))
    points = np.array([_spread_out(column.values[rows], rng) for column in columns])
    colours = np.where(weights[rows] > 0, X_COLOUR, Y_COLOUR)
    for mask, size, alpha in ((~inside[rows], 7, 0.3), (inside[rows], 13, 0.9)):
        right, height = points[:, mask]
        ax.scatter(right, height, size, colours[mask].tolist(), alpha=alpha, linewidths=0)
    if inside[rows].any():
        low, high = points[:, inside[rows]].min(axis=1), points[:, inside[rows]].max(axis=1)
        enclosed = ((low <= points.T) & (high >= points.T)).all(axis=1)
        # A frame helps only if the region is a box in these two columns.
        if inside[rows][enclosed].mean() > 0.95:
            corners = [low[0], high[0], high[0], low[0]], np.repeat([low[1], high[1]], 2)
            ax.fill(*corners, fill=False, ec=INK, lw=0.8, label="_nolegend_")
    for _, name, colour in by_side(sides):
        ax.scatter([], [], 13, colour, label=name)
    ax.locator_params(nbins=5)
    for axis, coordinate in zip((ax.xaxis, ax.yaxis), columns, strict=True):
        axis.set_label_text(printable(coordinate.label, 30), **VERBATIM)
        if ticks := [
            printable(tick, max(5, 36 // len(coordinate.ticks))) for tick in coordinate.ticks
        ]:
            axis.set_ticks(range(len(ticks)), ticks, fontsize="small", **VERBATIM)
    ax.set_title(printable(title, 40), **VERBATIM)
    add_legend(ax, above=True)


def _spread_out(values: Floats, rng: np.random.Generator) -> Floats:
    """Places to draw the values at. Those of a column with few values are shaken apart."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 2:
        distinct = np.r_[distinct, 0.0][0] + np.array([0.0, 1.0])
    low, high = distinct[[0, -1]]
    if len(distinct) > 20:
        low, high = np.quantile(values[np.isfinite(values)], [0.002, 0.998])
    shake = 0.35 * np.diff(distinct).min() * (len(distinct) <= 20)
    places = np.nan_to_num(values.clip(low, high), nan=low - 0.1 * (high - low) - 2 * shake)
    return np.asarray(places + shake * rng.uniform(-1, 1, len(values)))


def volcano(
    effects: Sequence[float],
    names: Sequence[str],
    pvalues: Sequence[float],
    qvalues: Sequence[float],
    *,
    alpha: float,
    sides: Sequence[str] = ("x", "y"),
    ax: "Axes",
) -> None:
    """Each column's p-value against its effect, in colour if its q-value is at most `alpha`."""
    sizes, heights, found = np.array(effects), -np.log10(pvalues), np.array(qvalues) <= alpha
    style: dict[str, Any] = {"s": 14, "linewidths": 0, "rasterized": len(sizes) > 2000}
    ax.scatter(sizes[~found], heights[~found], color=NULL_COLOUR, **style)
    for sign, side, colour in by_side(sides):
        own = found & ((sizes < 0) == (sign > 0))
        label = f"higher in {side}: {own.sum():,}"
        ax.scatter(sizes[own], heights[own], color=colour, label=label, **style)
    reach, top = 1.15 * np.abs(sizes).max() or 1, 1.12 * max(heights.max(), 2)
    ax.set(xlim=(-reach, reach), ylim=(0, top), title=f"Columns with q at most {alpha:g}")
    ax.set(xlabel="effect, in standard deviations", ylabel="-log10 of the raw p-value")
    named: list[int] = []
    for at in np.flatnonzero(found)[np.argsort(-heights[found])]:
        # A name points towards the middle, and is left out where it would cover another.
        beside = [other for other in named if abs(sizes[other] - sizes[at]) < 0.9 * reach]
        if len(named) < 6 and (np.abs(heights[beside] - heights[at]) > top / 14).all():
            named.append(at)
            ax.annotate(
                printable(names[at], 18), (sizes[at], heights[at]), (-4 * np.sign(sizes[at]), 0),
                textcoords="offset points", ha="right" if sizes[at] > 0 else "left", va="center",
                fontsize="small", **VERBATIM,
            )  # fmt: skip
    add_legend(ax, above=True)
