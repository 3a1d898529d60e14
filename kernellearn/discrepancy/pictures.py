"""The panels that results draw of themselves."""

import math
import re
from functools import partial

import numpy as np

from kernellearn import plots
from kernellearn.discrepancy.embedding import Embedding
from kernellearn.families.base import BandwidthRange, Family
from kernellearn.families.scales import covering_grid, distance_scales, worth_showing
from kernellearn.kernels.base import Kernel, View
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.subsample import subsample_rows
from kernellearn.samples import Sample

_MOST_POINTS = 600


def witness_panel(witness: Embedding) -> plots.Panel:
    """The witness at some of the points, along the column that explains most of it."""
    rows = subsample_rows(witness.points, size=_MOST_POINTS)
    rows = rows[witness.weights[rows] != 0]
    some = witness.points[rows]
    values, from_x = witness(some), witness.weights[rows] > 0
    if not some.is_numeric:
        return partial(plots.witness, rows, values, from_x, label="pooled row")
    # The smoothest course of the values shows the column that they depend on.
    roughness = (np.diff(values[np.argsort(some.numbers, axis=0)], axis=0) ** 2).sum(axis=0)
    column = int(np.where(np.ptp(some.numbers, axis=0) > 0, roughness, np.inf).argmin())
    name = f"column {column}" if some.names is None else some.names[column]
    return partial(plots.witness, some.numbers[:, column], values, from_x, label=name)


def label(member: Kernel | Family, points: Sample) -> str:
    """A short name for a bar. A view's columns come first, and by name where they have one."""
    text = re.sub(r"\d+\.\d{4,}(e[-+]\d+)?", lambda found: f"{float(found[0]):.3g}", repr(member))
    text = re.sub(r"(bandwidth|kernel)=|, (low|high)=None", "", text)
    scales = None if isinstance(member, Kernel) else member.traits.bandwidths
    if not isinstance(view := scales.kernel if scales else member, View):
        return text
    columns = ", ".join(map(str, view.view(points[:1]).names or ())) or f"columns {view.view!r}"
    return f"{columns}: {text.replace(f'.on({view.view!r})', '')}"


def bandwidth_panel(
    family: BandwidthRange, chosen: Kernel, objective: LinearFunctional
) -> plots.Panel:
    """The `objective` by bandwidth."""
    scales, selected = distance_scales(family.kernel, objective.points), None
    unit, form = family.kernel.with_bandwidth(1.0).radial_form(), chosen.radial_form()
    if unit and form and 0 < form.length < math.inf:
        selected = form.length / unit.length
    grid = covering_grid(scales, *family.ends, per_octave=3)
    grid = grid[worth_showing(grid, scales, selected or 0)]
    values = objective.evaluate(family.at(grid))
    return partial(plots.bandwidth_curve, grid, values, None, None, selected=selected)
