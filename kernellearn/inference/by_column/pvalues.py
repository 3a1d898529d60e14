"""From the columns' evidence in every split to their raw p-values and q-values."""

from collections.abc import Sequence

import numpy as np

from kernellearn.samples import Floats, Indices

# A share of the resamples is precise enough if it rests on this many.
_ENOUGH = 10
# Evidence passes through float32, after which ties agree only this well.
TOLERANCE = 1e-4
_SMALLEST = 1e-300


def by_source(evidence: Floats, positions: Sequence[Indices]) -> Floats:
    """The evidence of a table's own columns, each of which has some `positions` among the rows."""
    joined = np.zeros((len(positions), evidence.shape[1]))
    for own, at in zip(joined, positions, strict=True):
        if len(at):
            own[:] = np.logaddexp.reduce(evidence[at]) - np.log(len(at))
    return joined


def tail_chances(observed: Floats, null: Floats) -> Floats:
    """The chance of each `observed` surprisal, by a `null` sample and continued beyond it."""
    ordered = np.sort(null, axis=None)
    reaching = len(ordered) - ordered.searchsorted(observed - TOLERANCE * (1 + np.abs(observed)))
    counted = (reaching + 1) / (len(ordered) + 1)
    # Past the last few values, a surprisal is taken at its word: one more is e times as rare.
    beyond = np.maximum(observed - ordered[-min(_ENOUGH, len(ordered))], 0)
    continued = _ENOUGH / (len(ordered) + 1) * np.exp(-beyond)
    return np.asarray(np.where(reaching > 0, counted, np.clip(continued, _SMALLEST, counted)))


def raw_pvalues(evidence: Floats) -> Floats:
    """Each column's p-value, from its evidence in each split. The observed split comes first.

    It is the exact permutation p-value if enough splits reach the observed one. Rarer evidence is
    ranked among the splits of all columns, which resolves as many times more as there are columns.
    """
    observed, null, count = evidence[:, 0], evidence[:, 1:], evidence.shape[1]
    if count == 1:
        return np.ones(len(evidence))
    reaching = (null >= (observed - TOLERANCE * (1 + np.abs(observed)))[:, None]).sum(axis=1)
    # The other columns must not overrule what a column's own splits clearly show.
    pooled = np.clip(tail_chances(observed, null), (reaching - 3) / count, _ENOUGH / count)
    return np.asarray(np.where(reaching >= _ENOUGH, (reaching + 1) / count, pooled))


def qvalues(pvalues: Floats) -> Floats:
    """The least false discovery rate at which Benjamini and Hochberg's rule rejects each."""
    order = np.argsort(-pvalues, kind="stable")
    rates = pvalues[order] * len(order) / np.arange(len(order), 0, -1)
    return np.asarray(np.minimum.accumulate(rates)[order.argsort()])
