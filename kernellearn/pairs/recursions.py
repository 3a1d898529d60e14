"""Compiled passes along rows in time order, for a semiseparable matrix.

Below its diagonal the matrix holds Σₘ later[i, m] earlier[j, m] exp(-rates[m] (tᵢ - tⱼ)). With
noise on the diagonal it is LDLᵀ, where L has that same form, with other `earlier` factors. Finding
L is the Kalman filter, and D holds the variances of its errors one step ahead.
"""

import math

import numpy as np

from kernellearn.pairs.jit import compiled
from kernellearn.samples import Floats


@compiled
def _decay(gaps: Floats, at: int, rates: Floats, decays: Floats) -> None:
    """Bring `decays` from those over the gap before `at` to those over this one."""
    if at == 0 or gaps[at] != gaps[at - 1]:
        for m in range(len(rates)):
            if m > 0 and rates[m] == rates[m - 1]:
                decays[m] = decays[m - 1]
            else:
                decays[m] = math.exp(-rates[m] * gaps[at]) if gaps[at] < math.inf else 0.0


@compiled
def factorise(
    gaps: Floats, rates: Floats, later: Floats, earlier: Floats, weights: Floats, noises: Floats
) -> tuple[Floats, Floats]:
    """Each row's variance, and its covariance with the state, given the rows before it.

    `gaps` holds the time since the row before, and `weights` multiply the columns of `earlier`.
    The variances are without the noise. A row of infinite noise teaches nothing.
    """
    count, width = later.shape
    variances, links = np.empty(count), np.empty((count, width))
    known, decays = np.zeros((width, width)), np.empty(width)
    news, link = np.zeros(width), np.empty(width)
    for i in range(count):
        _decay(gaps, i, rates, decays)
        for a in range(width):
            link[a] = weights[a] * earlier[i, a]
        for a in range(width):
            decay, new, loading = decays[a], news[a], later[i, a]
            for b in range(width):
                entry = decay * decays[b] * (known[a, b] + new * news[b])
                known[a, b] = entry
                link[b] -= loading * entry
        variance = 0.0
        for a in range(width):
            variance += later[i, a] * link[a]
        variances[i] = max(variance, 0.0)
        scale = 1 / math.sqrt(variances[i] + noises[i])
        for a in range(width):
            links[i, a], news[a] = link[a], scale * link[a]
    return variances, links


@compiled
def sweep(
    gaps: Floats, rates: Floats, later: Floats, earlier: Floats, columns: Floats, solves: bool
) -> Floats:
    """The part below the diagonal times `columns`; or, if it `solves`, L⁻¹ times them."""
    count, width = later.shape
    result, state = np.empty_like(columns), np.zeros((columns.shape[1], width))
    decays = np.empty(width)
    for i in range(count):
        _decay(gaps, i, rates, decays)
        for c in range(columns.shape[1]):
            total = 0.0
            for a in range(width):
                state[c, a] *= decays[a]
                total += later[i, a] * state[c, a]
            result[i, c] = columns[i, c] - total if solves else total
            entering = result[i, c] if solves else columns[i, c]
            for a in range(width):
                state[c, a] += earlier[i, a] * entering
    return result


@compiled
def hindsight(
    gaps: Floats, rates: Floats, later: Floats, links: Floats, precisions: Floats
) -> Floats:
    """How much of each row's variance the rows after it explain. This is the Kalman smoother.

    All arrays come in reverse order of time. `precisions` holds the reciprocals of D.
    """
    count, width = later.shape
    explained, information = np.zeros(count), np.zeros((width, width))
    decays, pull = np.empty(width), np.empty(width)
    for i in range(count):
        _decay(gaps, i, rates, decays)
        for a in range(width):
            pull[a] = 0.0
        for a in range(width):
            for b in range(width):
                information[a, b] *= decays[a] * decays[b]
                pull[b] += links[i, a] * information[a, b]
        for a in range(width):
            explained[i] += links[i, a] * pull[a]
        own = precisions[i] * (1 + precisions[i] * explained[i])
        for a in range(width):
            pull[a] = own / 2 * later[i, a] - precisions[i] * pull[a]
        for a in range(width):
            for b in range(width):
                information[a, b] += later[i, a] * pull[b] + pull[a] * later[i, b]
    return explained
