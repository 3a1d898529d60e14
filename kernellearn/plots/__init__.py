"""Arrays in, pictures out. matplotlib is imported when the first picture is drawn."""

from kernellearn.plots.canvas import as_svg, panels
from kernellearn.plots.columns import histograms, shares
from kernellearn.plots.diagnostics import (
    bandwidth_curve,
    kernel_weights,
    null_distribution,
    witness,
)

__all__ = [
    "as_svg",
    "bandwidth_curve",
    "histograms",
    "kernel_weights",
    "null_distribution",
    "panels",
    "shares",
    "witness",
]
