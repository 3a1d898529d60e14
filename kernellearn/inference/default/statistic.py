"""The default test's statistic: a few parts, each for one sort of difference, fused.

A part is a function of the pooled rows that gives components and searches, whose weights add up to
about 1. Each is multiplied by the part's weight below. Whatever finds nothing to look at in the
pooled rows is left out, and the others share its weight.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.curve import later_curve
from kernellearn.inference.default import columns, formulas, interactions, rows
from kernellearn.inference.default.findings import columns_of, smallest_subsets
from kernellearn.inference.default.search import Search
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.driver import MMDEvaluation, Pooled, Statistic
from kernellearn.inference.fused import LEAST_RESAMPLES, FusedComponent, fuse
from kernellearn.inference.scaling import Scaling
from kernellearn.kernels.classic import Gaussian
from kernellearn.pairs.labellings import Labellings
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats

# Each part's weight on few columns and on many. On few, the Gaussians miss little. The slowest
# parts come first, so that threads finish together.
PARTS: dict[Callable[[PooledView], Sequence[FusedComponent | Search]], tuple[float, float]] = {
    rows.bandwidths: (0.62, 0.08),
    interactions.pairs: (0.1, 0.22),
    rows.low_rank: (0.1, 0.1),
    formulas.subgroups: (0.02, 0.07),
    formulas.relations: (0.03, 0.06),
    rows.ellipsoid: (0.03, 0.08),
    interactions.triples: (0.02, 0.1),
    formulas.directions: (0.03, 0.03),
    columns.exact_values: (0.04, 0.09),
    columns.columns: (0.11, 0.27),
}


@dataclass(frozen=True)
class Default(Statistic[Labellings, MMDEvaluation]):
    """Gaussians on the standardised columns, fused with the searches that see what they miss.

    Attributes:
        sources: A number for each column, which those share that encode one column of a table.
    """

    sources: Sequence[int] | None = None
    least_resamples = LEAST_RESAMPLES

    # After each product, idle BLAS threads would spin on the cores that the jobs need.
    @serial_blas()
    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        mmd, width = pooled.mmd(resamples), pooled.points.width
        _require_room(width, len(mmd))
        scaling = Scaling.fit(pooled.points, pooled.rng, pooled.runner.n_jobs)
        if not len(scaling.columns):
            nothing = np.zeros((width, len(mmd)))
            return fuse([FusedComponent(1, nothing[0], Gaussian())], columns=nothing)

        sources = np.arange(width) if self.sources is None else np.asarray(self.sources)
        view = PooledView(mmd, scaling, sources, pooled.rng)
        # A brief part cannot keep every core busy, so such parts run side by side.
        runner = Runner(pooled.runner.n_jobs if view.is_brief else 1, False, jobs_ahead=len(PARTS))
        views = dict(zip(PARTS, view.forked(len(PARTS)), strict=True))
        results = runner.map(lambda _, part: part(views[part]), None, list(PARTS), "parts")
        found = [
            replace(one, weight=view.by_width(*weights) * one.weight)
            for some, weights in zip(results, PARTS.values(), strict=True)
            for one in some
        ]
        searches = [one for one in found if isinstance(one, Search)]
        components = [one for one in found if not isinstance(one, Search)]
        return fuse(
            components + _as_components(view, searches),
            columns=_by_column(view, searches),
            curve=partial(
                later_curve, scaling.gaussian(1), scaling.bandwidths(), pooled.runner.n_jobs
            ),
            notes=tuple(note for own in views.values() for note in own.notes),
            subsets=partial(smallest_subsets, view, searches),
        )


def _require_room(width: int, splits: int) -> None:
    """The components' values on all splits are held at once."""
    per_split = 500 + 6 * width + min(width, 50) ** 2
    if splits > (most := 400_000_000 // per_split):
        raise InputError(
            f"On {width} columns the default test has room for {most} splits, not {splits}. "
            "Lower n_resamples or raise alpha, drop columns, or name a family."
        )
    # Asking the system takes a millisecond, which a small test should not wait for.
    if splits * per_split > 4_000_000:
        task = f"The default test of {width} columns on {splits:,} splits"
        require_memory(8 * splits * per_split, task, "Lower n_resamples, or drop columns.")


def _as_components(view: PooledView, searches: Sequence[Search]) -> list[FusedComponent]:
    """A component for each search. A Gaussian on its best columns stands for the strongest."""
    best = max(searches, key=lambda one: one.pooled[0] + np.log(one.weight))
    variables = [best.variables[at] for at in best.subsets[best.scores.argmax()]]
    places = sorted(columns_of(view, variables))
    lengths = (best.reading.bandwidth * view.scaling.spread[places]).tolist()
    kernel = Gaussian(lengths if len(places) > 1 else lengths[0])
    shown = kernel.on(view.scaling.columns[places].tolist())
    return [FusedComponent(s.weight, s.pooled, shown if s is best else None) for s in searches]


def _by_column(view: PooledView, searches: Sequence[Search]) -> Floats:
    """Each column's evidence on every split: its best, after the cost of each search of columns."""
    singles = [one for one in searches if one.reading.kind in ("range", "values")]
    heaviest = max(one.weight for one in singles)
    evidence = np.zeros((view.mmd.points.width, len(view.mmd)))
    for one in singles:
        own = view.scaling.columns[np.array(one.variables)]
        evidence[own] = np.maximum(evidence[own], one.evidence - np.log(heaviest / one.weight))
    return evidence
