"""Local searches inside a test, arranged so that the test stays exact."""

from collections.abc import Callable, Sequence

import numpy as np

from kernellearn.families.base import Maxima, Score
from kernellearn.families.score import LinearScore
from kernellearn.pairs.resampled import ResampledFunctional, ResampledValues
from kernellearn.samples import Floats
from kernellearn.solvers.ascent import value_range


def pooled_ascent(
    resampled: ResampledFunctional,
    places: Sequence[Floats],
    evaluate: Callable[[Sequence[Floats]], ResampledValues],
    ascend: Callable[[Score, Floats, float], Floats],
    ascents: int,
    rng: np.random.Generator,
) -> Maxima:
    """Each resample's maximum over one pool of kernels, which all of them share.

    Again and again, the resample that leads ascends from its best kernel, and adds the result to
    the pool. No resample is treated differently for its place in the order, so a test is exact.
    The values are lower bounds, and tightest at the top, where they matter.

    Args:
        places: The parameters of the kernels that the pool starts with.
        evaluate: Gives every resample's value at some places.
        ascend: Gives a local maximum of a score, from a place and a typical difference of values.
        ascents: How many resamples ascend.
    """
    places, pool = list(places), Maxima.of_each(evaluate(places))
    # Ties are broken by lot: by position, they would all go to the observed split.
    waiting = rng.permutation(len(resampled))
    for _ in resampled.runner.track(range(min(ascents, len(resampled))), "ascents"):
        best = Maxima.highest(pool)
        leader = int(waiting[best.deviations[waiting].argmax()])
        waiting = waiting[waiting != leader]
        heights = np.array([one.offset - best.offset + one.deviations[leader] for one in pool])
        score = LinearScore(resampled.functional(leader))
        places.append(ascend(score, places[heights.argmax()], value_range(best.offset + heights)))
        pool += Maxima.of_each(evaluate(places[-1:]))
    return Maxima.highest(pool)
