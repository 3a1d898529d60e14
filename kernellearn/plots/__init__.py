"""Arrays in, pictures out. matplotlib is imported when the first picture is drawn.

A picture is a function that draws on the axes `ax`, and `draw` sets several side by side.
"""

from typing import TYPE_CHECKING

from kernellearn.plots.canvas import Panel, as_svg, draw, panels, stack
from kernellearn.plots.columns import Coordinate, histograms, shares, two_columns, volcano
from kernellearn.plots.diagnostics import (
    bandwidth_curve,
    closing_gap,
    dependence,
    intervals,
    kernel_weights,
    nearness,
    null_distribution,
    pair_map,
    power_curve,
    witness,
)
from kernellearn.plots.predictions import (
    contributions,
    coverages,
    importances,
    predicted_and_seen,
    reliability,
    spread_of_predictions,
)
from kernellearn.plots.series import Forecast, series
from kernellearn.plots.timelines import course, evidence_by_check, segments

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
    "contributions",
    "course",
    "coverages",
    "dependence",
    "draw",
    "evidence_by_check",
    "histograms",
    "importances",
    "intervals",
    "kernel_weights",
    "nearness",
    "null_distribution",
    "pair_map",
    "panels",
    "power_curve",
    "predicted_and_seen",
    "reliability",
    "segments",
    "series",
    "shares",
    "spread_of_predictions",
    "stack",
    "two_columns",
    "volcano",
    "witness",
]
