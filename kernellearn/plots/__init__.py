"""Arrays in, pictures out. matplotlib is imported when the first picture is drawn.

A picture is a function that draws on the axes `ax`, and `draw` sets several side by side.
"""

from typing import TYPE_CHECKING

from kernellearn.plots.canvas import Panel, as_svg, draw, panels
from kernellearn.plots.columns import Coordinate, histograms, shares, two_columns
from kernellearn.plots.diagnostics import (
    bandwidth_curve,
    closing_gap,
    dependence,
    intervals,
    kernel_weights,
    null_distribution,
    pair_map,
    witness,
)
from kernellearn.plots.series import Forecast, series

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "Coordinate",
    "Figure",
    "Forecast",
    "Panel",
    "as_svg",
    "bandwidth_curve",
    "closing_gap",
    "dependence",
    "draw",
    "histograms",
    "intervals",
    "kernel_weights",
    "null_distribution",
    "pair_map",
    "panels",
    "series",
    "shares",
    "two_columns",
    "witness",
]
