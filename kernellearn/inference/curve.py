"""The picture of the default test: the MMD² under whole Gaussians, which the test does not need."""

from dataclasses import replace
from functools import partial

import numpy as np

from kernellearn.families.base import Curve
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling.permutations import Permutations
from kernellearn.resampling.study import Study
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats

# So many rows of each sample take about a second, and so many cells 16 MB.
_MOST_ROWS, _MOST_CELLS = 10_000, 2_000_000
# A stratum of up to so many rows, such as a pair, is kept or left out whole.
_SMALL_STRATUM = 64


def later_curve(kernel: Kernel, factors: Floats, n_jobs: int | None, study: Study) -> Curve:
    """The curve of `kernel` at these `factors` of its bandwidth, to be measured when it is read.

    It keeps a copy of the rows, which the caller may change meanwhile; of many, a random part.
    """
    strata, sides = study.strata[study.units], study.sides[study.units]
    lots = np.random.default_rng(0).random((2, len(sides)))
    lots = np.where(np.bincount(strata)[strata] <= _SMALL_STRATUM, lots[0, strata], lots[1])
    most = min(_MOST_ROWS, max(_MOST_CELLS // study.points.width, 100))
    # Picking rows copies them, so only a whole study needs a copy of its own.
    if (kept := lots * np.bincount(sides)[sides] < most).all():
        study = study._replace(points=study.points[np.arange(len(study.points))])
    else:
        study = study.regrouped(np.where(kept, study.units, -1))
    return Curve(factors, partial(_measure, kernel, factors, n_jobs, study))


def _measure(kernel: Kernel, factors: Floats, n_jobs: int | None, study: Study) -> Floats:
    splits = Permutations(study.design).draw(999, np.random.default_rng(0))
    mmd = resampled_mmd(study.points, Tiling.of(study.units), splits, "unbiased", Runner(n_jobs))
    kernels = list(map(kernel.with_bandwidth, factors.tolist()))
    return Curve.lines_of(replace(mmd, rough=True).evaluate(kernels).values)
