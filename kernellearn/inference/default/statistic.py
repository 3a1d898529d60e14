"""The default test's statistic: kinds of component for many kinds of difference, fused.

A kind is a file with one function, `components(view)`, whose weights add up to at most 1. Each is
multiplied by the kind's weight below. A kind or a component that finds nothing to look at in the
pooled rows is left out, and the others share its weight.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.default import (
    columns,
    directions,
    ellipsoid,
    gaussians,
    interactions,
    nystrom,
    relations,
    tails,
    values,
)
from kernellearn.inference.default.findings import smallest_subsets
from kernellearn.inference.default.scaling import Scaling
from kernellearn.inference.default.search import Search
from kernellearn.inference.default.view import View
from kernellearn.inference.driver import Pooled, Statistic
from kernellearn.inference.fused import LEAST_RESAMPLES, Component, fuse
from kernellearn.inference.mmd_statistic import MMDEvaluation, mmd_of
from kernellearn.inference.subsets import Subset
from kernellearn.inference.surprisal import surprisal
from kernellearn.kernels.classic import Gaussian
from kernellearn.pairs.labellings import Labellings
from kernellearn.runtime.memory import require_memory
from kernellearn.runtime.runner import Runner, serial_blas
from kernellearn.samples import Floats

# Each kind's weight on few columns and on many. On few, the Gaussians miss little. The slowest
# kinds come first, so that threads finish together.
KINDS: dict[Callable[[View], Sequence[Component | Search]], tuple[float, float]] = {
    gaussians.components: (0.76, 0.34),
    interactions.components: (0.06, 0.135),
    ellipsoid.components: (0.04, 0.18),
    columns.components: (0.05, 0.18),
    directions.components: (0.01, 0.02),
    relations.components: (0.025, 0.045),
    tails.components: (0.025, 0.05),
    values.components: (0.03, 0.05),
    nystrom.components: (0.4, 0.3),
}

# The components' values on all splits are held at once.
_MOST_VALUES = 400_000_000
# In spreads of a column. A narrow Gaussian shows exact values, and a wider one a region.
_BANDWIDTHS = {"values": 0.1, "range": 1.05}


@dataclass(frozen=True, kw_only=True)
class Searched(MMDEvaluation):
    """The default statistic on every split, with the searches that say where a difference is."""

    view: View
    searches: Sequence[Search]

    def subsets(self, counted: int, pvalue: float, alpha: float) -> tuple[list[Subset], list[str]]:
        return smallest_subsets(self.view, self.searches, counted, pvalue, alpha)


@dataclass(frozen=True)
class Default(Statistic[Labellings, MMDEvaluation]):
    """Gaussians on the standardised columns, fused with the kinds that see what they miss.

    Attributes:
        sources: A number for each column, which those share that encode one column of a table.
    """

    sources: Sequence[int] | None = None
    least_resamples = LEAST_RESAMPLES

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        # After each product, idle BLAS threads would spin on the cores that the jobs need.
        with serial_blas():
            return self._evaluate(pooled, resamples)

    def _evaluate(self, pooled: Pooled, resamples: Labellings) -> MMDEvaluation:
        mmd, width = mmd_of(pooled, resamples), pooled.points.width
        _require_room(width, len(mmd))
        scaling = Scaling.fit(pooled.points, pooled.rng, pooled.runner.n_jobs)
        if not len(scaling.columns):
            nothing = np.zeros((width, len(mmd)))
            return fuse([Component(1, nothing[0], Gaussian())], columns=nothing)

        sources = np.arange(width) if self.sources is None else np.asarray(self.sources)
        view = View.of(mmd, scaling, sources, pooled.rng)
        components: list[Component] = []
        searches: list[Search] = []
        for parts, weights in zip(_parts_by_kind(view), KINDS.values(), strict=True):
            weight = view.by_width(*weights)
            for part in parts:
                if isinstance(part, Search):
                    searches.append(replace(part, weight=weight * part.weight))
                else:
                    components.append(part._replace(weight=weight * part.weight))
        fused = fuse(
            components + [_component(search, scaling) for search in searches],
            columns=_by_column(searches, scaling),
            curve=components[0].curve,
            notes=tuple(view.notes),
        )
        return Searched(**vars(fused), view=view, searches=searches)


def _parts_by_kind(view: View) -> list[Sequence[Component | Search]]:
    """What each of the `KINDS` gives, in their order. Their notes are added to the `view`'s."""
    # A brief kind cannot keep every core busy, so such kinds run side by side.
    runner = Runner(view.mmd.runner.n_jobs if view.is_brief else 1, progress=False)
    views = {kind: view.copy() for kind in KINDS}
    parts = list(runner.map(lambda _, kind: kind(views[kind]), None, list(KINDS), "kinds"))
    view.notes.extend(note for own in views.values() for note in own.notes)
    return parts


def _require_room(width: int, splits: int) -> None:
    per_split = 500 + 6 * width + min(width, 50) ** 2
    if splits > (most := _MOST_VALUES // per_split):
        raise InputError(
            f"On {width} columns the default test has room for {most} splits, not {splits}. "
            "Lower n_resamples, drop columns, or name a family."
        )
    task = f"The default test of {width} columns on {splits:,} splits"
    require_memory(8 * splits * per_split, task, "Lower n_resamples, or drop columns.")


def _component(search: Search, scaling: Scaling) -> Component:
    """A search as one component, which a Gaussian on its best candidate's columns stands for."""
    best = sorted(search.columns[int((search.observed + search.priors).argmax())])
    lengths = (_BANDWIDTHS.get(search.kind, 1.0) * scaling.spread[best]).tolist()
    kernel = Gaussian(lengths if len(best) > 1 else lengths[0]).on(scaling.columns[best].tolist())
    return Component(search.weight, surprisal(search.largest[None], 1e-3)[0], kernel)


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
