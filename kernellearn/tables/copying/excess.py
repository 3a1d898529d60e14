"""Where synthetic rows lie near real ones more often than fresh rows do.

A region is a range of gaps and a bound on their ratio, under one measure. Real tables
have near twins of their own, and copies stand out best in a range that those avoid.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from kernellearn.inference.driver import Evaluation, Pooled, Statistic
from kernellearn.inference.fused import surprisal
from kernellearn.pairs.labellings import Labellings
from kernellearn.resampling.design import Design
from kernellearn.samples import Floats, Indices
from kernellearn.tables.copying.twins import Twins

_RATIOS = np.array([0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
# A ratio above a half marks a copy only in wide tables, where hardly any fresh row has one.
_CLOSE, _HARDLY_ANY = 0.5, 0.02
_LEVELS, _LEVELS_AN_OCTAVE = 16, 1.5
_CELLS = _LEVELS * len(_RATIOS)
_LOWS, _HIGHS = np.triu_indices(_LEVELS)


def cells_of(gaps: Floats, ratios: Floats, fresh: Indices) -> Indices:
    """Under each measure, each row's cell in a grid of gaps and ratios; -1 if it is not near."""
    cells = np.full(gaps.shape, -1)
    for at, (own, ratio) in enumerate(zip(gaps, ratios, strict=True)):
        bands = _RATIOS.searchsorted(ratio)
        shares = np.cumsum(np.bincount(bands[fresh], minlength=len(_RATIOS))) / len(fresh)
        near = bands < np.sum((_RATIOS <= _CLOSE) | (shares[: len(_RATIOS)] <= _HARDLY_ANY))
        octaves = np.log2(own[near].max(initial=1e-30) / np.maximum(own[near], 1e-40))
        # The last level is for exact copies alone.
        levels = np.minimum(_LEVELS_AN_OCTAVE * octaves, _LEVELS - 2).astype(int)
        levels[own[near] == 0] = _LEVELS - 1
        cells[at, near] = at * _CELLS + levels * len(_RATIOS) + bands[near]
    return cells


def region_sums(cells: Indices, weights: Any) -> Floats:
    """The sum of the rows' `weights` in every region."""
    near, weights = cells >= 0, np.broadcast_to(weights, cells.shape)
    return _by_region(np.bincount(cells[near], weights[near], len(cells) * _CELLS))


def _by_region(by_cell: Any) -> Floats:
    grid = by_cell.reshape(-1, _LEVELS, len(_RATIOS), *by_cell.shape[1:]).cumsum(1).cumsum(2)
    grid = np.concatenate([0 * grid[:, :1], grid], axis=1)
    return np.asarray(grid[:, _HIGHS + 1] - grid[:, _LOWS]).reshape(-1, *by_cell.shape[1:])


@dataclass(frozen=True)
class Excess(Statistic[Labellings, Evaluation]):
    """The largest log likelihood ratio of a region that holds more than its share of x's rows.

    A handful of exact twins would drown among so many regions, and have a say of their own.
    """

    cells: Indices
    design: Design
    twins: Twins

    def evaluate(self, pooled: Pooled, resamples: Labellings) -> Evaluation:
        regions = surprisal(self._likelihood_ratios(resamples)[None], 1e-6)[0]
        # The regions count the twins too. Drawing them apart from each other errs on the safe side.
        return Evaluation(
            np.maximum(regions, self.twins.surprisals(len(regions), pooled.rng)), 1e-4
        )

    def _likelihood_ratios(self, resamples: Labellings) -> Floats:
        cells, strata, in_x = self.cells, self.design.strata, self.design.in_x
        shares = (np.bincount(strata, in_x) / np.bincount(strata))[strata]
        totals, expected = region_sums(cells, 1.0), region_sums(cells, shares)
        counts = np.zeros((len(cells) * _CELLS, len(resamples)), np.float32)
        for cell in np.unique(cells[cells >= 0]):
            rows = np.flatnonzero(cells[cell // _CELLS] == cell)
            marked = resamples.tally(rows)
            counts[cell] = marked if self.design.marked[0] == in_x[0] else len(rows) - marked
        # Most regions only add empty cells to another, and need no look of their own.
        signatures = region_sums(cells, np.sqrt(np.arange(1, cells.shape[1] + 1))).round(5)
        regions = np.unique(signatures, return_index=True)[1]
        found = _by_region(counts)[regions].astype(float)
        total, mean = totals[regions, None], expected[regions, None]
        ratios = xlogy(found, found / (mean + 1e-9))
        ratios += xlogy(total - found, (total - found) / (total - mean + 1e-9).clip(1e-9))
        return np.asarray((ratios * (found > mean + 1e-6)).max(axis=0))
