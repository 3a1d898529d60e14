"""A series with its forecast, and below it the parts that it is the sum of."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.messages import printable
from kernellearn.plots.canvas import INK, VERBATIM, X_COLOUR, Y_COLOUR, add_legend, stacked_panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_POINTS = 5000


class Forecast(NamedTuple):
    """The mean and the 95% limits at rising times, which run on past the data."""

    times: NDArray[Any]
    means: NDArray[Any]
    low: NDArray[Any]
    high: NDArray[Any]


def series(
    times: NDArray[Any],
    values: NDArray[Any],
    forecast: Forecast,
    parts: Mapping[str, NDArray[Any]],
    label: str,
) -> "Figure":
    """The `values` and the forecast, then each of the `parts` at the forecast's times."""
    figure, (top, *others) = stacked_panels([2] + [1] * len(parts))
    shown = np.linspace(0, len(times) - 1, min(len(times), _MOST_POINTS)).astype(int)
    band = forecast.times, forecast.low, forecast.high
    top.fill_between(*band, color=X_COLOUR, alpha=0.2, linewidth=0, label="95% interval")
    top.plot(times[shown], values[shown], ".", color=INK, markersize=2.5, label="data")
    is_past = forecast.times <= times.max()
    for rows, colour, name in (is_past, X_COLOUR, "fit"), (~is_past, Y_COLOUR, "forecast"):
        top.plot(forecast.times[rows], forecast.means[rows], color=colour, linewidth=1, label=name)
        for ax, part in zip(others, parts.values(), strict=True):
            ax.plot(forecast.times[rows], part[rows], color=colour, linewidth=1)
    add_legend(top, above=True)
    for ax, title in zip(others, parts, strict=True):
        ax.set_title(title, loc="left", fontsize="medium", **VERBATIM)
    figure.axes[-1].set_xlabel(printable(label, 60), **VERBATIM)
    return figure
