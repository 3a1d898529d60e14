"""Pictures along time: a monitor's evidence, a column's course, and a history's segments."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from kernellearn.plots.canvas import INK, NULL_COLOUR, VERBATIM, X_COLOUR, Y_COLOUR, add_legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Evidence beyond this many limits would squeeze the quiet checks into a line.
_HIGHEST = 2.5


def evidence_by_check(
    evidence: ArrayLike,
    alarms: Sequence[bool],
    starts: Sequence[int],
    times: Sequence[str | None],
    *,
    ax: "Axes",
) -> None:
    """Each check's evidence against the limit, with the alarms and where their changes began."""
    heights, is_on = np.minimum(np.asarray(evidence, float), _HIGHEST), np.array(alarms, bool)
    numbers = np.arange(len(heights))
    ax.plot(numbers, heights, color=INK, linewidth=1, marker=".", markersize=4, label="evidence")
    ax.axhline(1, color=NULL_COLOUR, zorder=0, label="limit")
    if is_on.any():
        ax.plot(numbers[is_on], heights[is_on], "o", color=Y_COLOUR, markersize=4, label="alarm")
    _mark(ax, starts, "start")
    ax.set(title="Evidence of a change", xlabel="check")
    ax.set_ylim(0, 1.08 * heights.max(initial=1.2))
    _whole_ticks(ax, times)
    add_legend(ax, above=True)


def course(
    numbers: ArrayLike,
    seen: ArrayLike,
    expected: ArrayLike,
    start: int,
    times: Sequence[str | None],
    title: str,
    *,
    ax: "Axes",
) -> None:
    """A reading by check, and what was expected. Negative `numbers` are the reference's batches."""
    places, values = np.asarray(numbers), np.asarray(seen, float)
    first = int(np.isfinite(values).argmax())
    ax.plot(places[first:], np.asarray(expected)[first:], color=NULL_COLOUR, label="expected")
    ax.plot(places, values, color=X_COLOUR, linewidth=1, marker=".", markersize=4, label="seen")
    _mark(ax, [start] * bool(start >= places[0]), "start")
    ax.set_title(title, **VERBATIM)
    ax.set_xlabel("check" + " (below 0, the reference)" * bool(places[first] < 0))
    _whole_ticks(ax, times)
    add_legend(ax, above=True)


def segments(
    places: ArrayLike, values: ArrayLike, cuts: Sequence[int], title: str, axis: str, *, ax: "Axes"
) -> None:
    """A column along its rows, with a line at each cut."""
    xs, ys = np.asarray(places), np.asarray(values, float)
    for at, (start, stop) in enumerate(pairwise([0, *cuts, len(ys)])):
        ax.plot(xs[start:stop], ys[start:stop], color=(X_COLOUR, INK)[at % 2], linewidth=0.8)
    for cut in cuts:
        ax.axvline(xs[cut], color=Y_COLOUR, linestyle="--", linewidth=1)
    if xs.dtype.kind == "M":
        from matplotlib.dates import ConciseDateFormatter

        concise = ConciseDateFormatter(ax.xaxis.get_major_locator())  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(concise)
    ax.set_title(title, **VERBATIM)
    ax.set_xlabel(axis, **VERBATIM)


def _mark(ax: "Axes", starts: Sequence[int], label: str) -> None:
    for at, start in enumerate(starts):
        name = "_nolegend" if at else label
        ax.axvline(start - 0.5, color=Y_COLOUR, linestyle="--", linewidth=1, label=name)


def _whole_ticks(ax: "Axes", times: Sequence[str | None]) -> None:
    """Ticks at whole checks, with the date under each that has one."""
    from matplotlib.ticker import MaxNLocator

    def label(value: float, _: object) -> str:
        time = times[int(value)] if 0 <= value < len(times) else None
        return f"{value:.0f}" + f"\n{time}" * bool(time)

    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(label)
    ax.tick_params(axis="x", labelsize="small")
