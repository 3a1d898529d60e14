"""All changes among nearly independent rows, by scanning and splitting."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kernellearn.arrays import Floats, Indices
from kernellearn.ranks import mid_ranks
from kernellearn.streams import noise
from kernellearn.streams.segmenting.scan import SHORTEST, Scan

# Once there is a change, every segment is a further chance of a false one.
_LATER_SHARE, _ALL_LATER = 0.2, 2
_MOST_BLOCKS = 512
# Calm and wild spells are common even where the level has no memory. So a change that the linear
# kernel does not see must do more to rule out a memory that is faint and slow.
_ARE_SPELLS = (np.isin(noise.CARRY, (0.8, 0.9)) & (noise.SHARE <= 0.35))[:, 0]
_LEVEL_PRIOR = noise.memory_prior(0.95)
_SPREAD_PRIOR = noise.memory_prior(0.5) + 4 * _ARE_SPELLS / _ARE_SPELLS.sum()


class Cut(NamedTuple):
    """A change.

    Attributes:
        earliest: The first row at which it may well lie.
        latest: The last such row.
        column: If it is a step or a bend of one column, that.
        height: That of a step, in standard deviations of its column.
    """

    position: int
    pvalue: float
    earliest: int
    latest: int
    column: int | None = None
    height: float | None = None


def search(ranks: Floats, alpha: float, rng: np.random.Generator, longest: float = 1) -> list[Cut]:
    """Split while a split is significant; then test and place each again between its neighbours.

    Memory is allowed for up to the `longest` autoregressive coefficient.
    """
    count = len(ranks)

    # A scan holds its features, so only the last few are kept for the second pass.
    @lru_cache(maxsize=16)
    def look(start: int, stop: int) -> tuple[Scan, Cut] | None:
        """The scan, and its cut with the p-value for independent rows, if that is significant."""
        if stop - start < 2 * SHORTEST or (ranks[start:stop] == ranks[start]).all():
            return None
        level = alpha if stop - start == count else alpha * _LATER_SHARE
        scan = Scan.of(ranks[start:stop], level, rng)
        if (pvalue := float(scan.pvalues(np.ones(1))[0])) > level:
            return None
        early, position, late = (start + scan.positions()).tolist()
        return scan, Cut(position, pvalue, early, late)

    found: list[int] = []
    stretches = [(0, count)]
    while stretches:
        start, stop = stretches.pop()
        if (seen := look(start, stop)) and seen[1].pvalue * len(found) <= alpha * _ALL_LATER:
            found.append(position := seen[1].position)
            stretches += [(start, position), (position, stop)]
    cuts: list[Cut] = []
    for stop in [*sorted(found), count][1:]:
        start = cuts[-1].position if cuts else 0
        if seen := look(start, stop):
            scan, cut = seen
            if (pvalue := _allowing_for_memory(scan, cut.position - start, longest)) <= alpha:
                cuts.append(cut._replace(pvalue=pvalue))
    return cuts


def _allowing_for_memory(scan: Scan, position: int, longest: float) -> float:
    """The p-value, averaged over the kinds of memory that the changed feature may have."""
    witness = scan.witness()
    residuals, basis = about_steps(witness[:, None], [position])
    fit, count = noise.Noise.of(residuals, basis), len(basis)
    sees_level = scan.null.pvalues(scan.null.standardised(scan.peaks)[:1])[0] < 0.01
    prior = _LEVEL_PRIOR if sees_level else _SPREAD_PRIOR
    weights = noise.normalised(
        fit.log_evidence[:, 0] + np.log(prior) - np.where(noise.CARRY[:, 0] > longest, np.inf, 0)
    )
    contrast = (
        noise.cosines(np.where(np.arange(count) < position * count / len(witness), 1.0, 0))[1:] ** 2
    )
    variances = fit.variances[:, 0] * (noise.spectra(count)[:, 1:] @ contrast) / contrast.sum()
    # The shuffles have the variance of single rows, which that of the blocks may well exceed.
    inflations = variances * (len(witness) / count) / (witness.var() + 1e-12)
    return float(weights @ scan.pvalues(np.where(noise.SHARE[:, 0] > 0, inflations.clip(1), 1)))


def all_ranked(values: Floats) -> Floats:
    """Each column's ranks, with a blank in the middle. Single precision halves the work."""
    ranks = np.full(values.shape, 0.5, np.float32)
    for own, column in zip(ranks.T, values.T, strict=True):
        if (is_known := ~np.isnan(column)).any():
            own[is_known] = mid_ranks(column[is_known])
    return np.asarray(ranks)


def block_edges(count: int, most: int) -> Indices:
    """The first rows of at most so many even blocks, and then the number of rows."""
    size = -(-count // most)
    return np.append(np.arange(count // size) * size, count)


def block_means(values: Floats, edges: Indices) -> Floats:
    """The mean of each block of rows."""
    return np.asarray((np.add.reduceat(values, edges[:-1], dtype=float).T / np.diff(edges)).T)


def about_steps(values: Floats, positions: list[int]) -> tuple[Floats, Floats]:
    """By blocks: what each segment's mean leaves, and an orthonormal basis of those means."""
    edges, bounds = block_edges(len(values), _MOST_BLOCKS), np.array([0, *positions, len(values)])
    means = np.repeat(block_means(values, bounds), np.diff(bounds), axis=0)
    inside = [np.diff(edges.clip(start, stop)) for start, stop in pairwise(bounds)]
    return block_means(values - means, edges), np.linalg.qr(np.transpose(inside).astype(float))[0]
