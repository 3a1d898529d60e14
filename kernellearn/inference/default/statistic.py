"""The default test's statistic: subtests for many sorts of difference, fused.

A subtest is a function of the pooled rows that gives components and searches, whose weights add up
to at most 1. Each is multiplied by the subtest's weight below. Whatever finds nothing to look at in
the pooled rows is left out, and the others share its weight.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.default import columns, formulas, interactions, rows
from kernellearn.inference.default.findings import smallest_subsets
from kernellearn.inference.default.search import Search
from kernellearn.inference.default.view import PooledView
from kernellearn.inference.driver import MMDEvaluation, Pooled, Statistic
from kernellearn.inference.fused import LEAST_RESAMPLES, FusedComponent, fuse, surprisal
from kernellearn.inference.scaling import Scaling
from kernellearn.kernels.classic import Gaussian
from kernellearn.pairs.labellings import Labellings
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner
from kernellearn.runtime.threads import serial_blas
from kernellearn.samples import Floats

# Each subtest's weight on few columns and on many. On few, the Gaussians miss little. The slowest
# subtests come first, so that threads finish together.
SUBTESTS: dict[Callable[[PooledView], Sequence[FusedComponent | Search]], tuple[float, float]] = {
    rows.bandwidths: (0.76, 0.34),
    interactions.interactions: (0.06, 0.135),
    rows.ellipsoid: (0.04, 0.18),
    columns.smooth_kernels: (0.05, 0.18),
    formulas.directions: (0.01, 0.02),
    formulas.relations: (0.025, 0.045),
    columns.tails: (0.025, 0.05),
    columns.exact_values: (0.03, 0.05),
    rows.low_rank: (0.4, 0.3),
}

# The components' values on all splits are held at once.
_MOST_VALUES = 400_000_000
# In spreads of a column. A narrow Gaussian shows exact values, and a wider one a region.
_BANDWIDTHS = {"values": 0.1, "range": 1.05}


@dataclass(frozen=True)
class Default(Statistic[Labellings, MMDEvaluation]):
    """Gaussians on the standardised columns, fused with the subtests that see what they miss.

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
        parts, notes = _run_subtests(view)
        searches = [part for part in parts if isinstance(part, Search)]
        components = [part for part in parts if not isinstance(part, Search)]
        return fuse(
            components + [_component(search, scaling) for search in searches],
            columns=_by_column(searches, scaling),
            curve=components[0].curve,
            notes=notes,
            subsets=partial(smallest_subsets, view, searches),
        )


def _run_subtests(view: PooledView) -> tuple[list[FusedComponent | Search], tuple[str, ...]]:
    """What the `SUBTESTS` give, in their order and with their weights; and their notes."""
    # A brief subtest cannot keep every core busy, so such subtests run side by side.
    runner = Runner(view.mmd.runner.n_jobs if view.is_brief else 1, progress=False)
    views = {subtest: view.forked() for subtest in SUBTESTS}
    found = list(runner.map(lambda _, one: one(views[one]), None, list(views), "subtests"))
    weighted = [
        replace(part, weight=view.by_width(*weights) * part.weight)
        for parts, weights in zip(found, SUBTESTS.values(), strict=True)
        for part in parts
    ]
    return weighted, tuple(note for own in views.values() for note in own.notes)


def _require_room(width: int, splits: int) -> None:
    per_split = 500 + 6 * width + min(width, 50) ** 2
    if splits > (most := _MOST_VALUES // per_split):
        raise InputError(
            f"On {width} columns the default test has room for {most} splits, not {splits}. "
            "Lower n_resamples or raise alpha, drop columns, or name a family."
        )
    task = f"The default test of {width} columns on {splits:,} splits"
    require_memory(8 * splits * per_split, task, "Lower n_resamples, or drop columns.")


def _component(search: Search, scaling: Scaling) -> FusedComponent:
    """A search as one component, which a Gaussian on its best candidate's columns stands for."""
    best = sorted(search.columns[int((search.observed + search.priors).argmax())])
    lengths = (_BANDWIDTHS.get(search.kind, 1.0) * scaling.spread[best]).tolist()
    kernel = Gaussian(lengths if len(best) > 1 else lengths[0]).on(scaling.columns[best].tolist())
    return FusedComponent(search.weight, surprisal(search.largest[None], 1e-3)[0], kernel)


def _by_column(searches: Sequence[Search], scaling: Scaling) -> Floats:
    """Each column's evidence on every split: its best, after the cost of each search of columns."""
    heaviest = max(search.weight for search in searches if search.evidence is not None)
    evidence = np.zeros((scaling.points.width, len(searches[0].largest)))
    for search in searches:
        if search.evidence is not None:
            own = scaling.columns[np.ravel(search.columns)]
            cost = np.log(heaviest / search.weight)
            evidence[own] = np.maximum(evidence[own], search.evidence - cost)
    return evidence
