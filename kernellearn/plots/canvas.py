"""Figures, axes and the look that all pictures share."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from kernellearn import arguments
from kernellearn.errors import KernelLearnError
from kernellearn.messages import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Blue and orange stay apart under the common kinds of colour blindness.
X_COLOUR, Y_COLOUR, NULL_COLOUR, INK = "#0072b2", "#e07b00", "#c4c9cf", "#1f2933"
# Passed with every user's text, so that a dollar sign in it starts no formula.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}

Panel: TypeAlias = Callable[..., None]
"""Draws on the axes passed as `ax`."""

_PANELS_ACROSS = 3
# About this many characters of a legend fit across a panel.
_LEGEND_WIDTH = 52
_PANEL_WIDTH, _PANEL_HEIGHT = 4.0, 3.0


class PlotExtraError(KernelLearnError, ImportError):
    """A picture was asked for, but matplotlib is not installed."""


def _pyplot() -> ModuleType:
    try:
        import matplotlib.pyplot as pyplot
    except ImportError:
        raise PlotExtraError(
            "Pictures need matplotlib. Install the plot extra: pip install '.[plot]' in a clone."
        ) from None
    return pyplot


def panels(count: int, *, window: bool = True) -> "tuple[Figure, list[Axes]]":
    """A figure with `count` axes, in rows of up to three.

    Args:
        count: The number of axes.
        window: Whether pyplot manages the figure, so that `show()` and notebooks display it.
    """
    count = arguments.integer("count", count)
    rows = math.ceil(count / _PANELS_ACROSS)
    across = math.ceil(count / rows)
    make = _pyplot().figure if window else _pyplot().Figure
    figure = make(figsize=(across * _PANEL_WIDTH, rows * _PANEL_HEIGHT), layout="constrained")
    figure.get_layout_engine().set(h_pad=0.08, w_pad=0.08)
    axes = [figure.add_subplot(rows, across, at + 1) for at in range(count)]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def stacked_panels(heights: Sequence[float], *, window: bool = True) -> "tuple[Figure, list[Axes]]":
    """A figure of wide axes, one above another, that share their horizontal axis."""
    size = 2.5 * _PANEL_WIDTH, sum(heights) * _PANEL_HEIGHT / 2
    figure = (_pyplot().figure if window else _pyplot().Figure)(figsize=size, layout="constrained")
    axes = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, list(axes)


def draw(drawn: Sequence[Panel], *, window: bool = True) -> "Figure":
    """Some panels side by side."""
    figure, axes = panels(len(drawn), window=window)
    for panel, ax in zip(drawn, axes, strict=True):
        panel(ax=ax)
    return figure


def stack(drawn: Sequence[Panel], *, window: bool = True) -> "Figure":
    """Some wide panels, one below the other."""
    figure, axes = stacked_panels([1.6] * len(drawn), window=window)
    for panel, ax in zip(drawn, axes, strict=True):
        panel(ax=ax)
        ax.label_outer()
    return figure


def by_side(names: Sequence[str]) -> list[tuple[int, str, str]]:
    """For x and for y: the sign of its rows' weights, its name in a legend, and its colour."""
    return [(1, printable(names[0], 24), X_COLOUR), (-1, printable(names[1], 24), Y_COLOUR)]


def add_legend(ax: "Axes", *, above: bool = False) -> None:
    """A legend of what has been drawn, with its labels taken literally.

    With `above`, it stands between the title and the axes, where it can cover nothing.
    """
    # Naming the labels keeps those that start with an underscore, which matplotlib would hide.
    drawn: list[Any] = [*ax.lines, *ax.collections, *ax.containers, *ax.patches]
    named = [(art, str(art.get_label())) for art in drawn]
    named = [(art, label) for art, label in named if not label.startswith(("_child", "_nolegend"))]
    handles, labels = zip(*named, strict=True)
    style: dict[str, Any] = {"edgecolor": NULL_COLOUR, "fancybox": False}
    if above:
        across = len(labels) if sum(len(label) + 6 for label in labels) <= _LEGEND_WIDTH else 1
        style = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
        style |= {"ncols": across, "frameon": False, "handlelength": 1.2, "columnspacing": 1.2}
        ax.set_title(ax.get_title(), pad=8 + 12 * len(labels) / across)
    # The labels are set afterwards, since matplotlib 3.9 drops those that start with "_".
    legend = ax.legend(handles, ["label"] * len(labels), fontsize="small", **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **VERBATIM)


# Matplotlib's settings are the whole process's, so threads must take turns at changing them.
_SETTINGS_LOCK = threading.Lock()


def as_svg(figure: "Figure") -> bytes:
    """`figure` as an SVG file, the same on every run. The viewer's own fonts draw its text."""
    file = io.BytesIO()
    settings = {"svg.fonttype": "none", "svg.hashsalt": "kernellearn"}
    # This filter stays for the whole process, but matches only what is raised on our behalf.
    warnings.filterwarnings("ignore", "Glyph .* missing from", module=__name__)
    with _SETTINGS_LOCK, _pyplot().rc_context(settings):
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
