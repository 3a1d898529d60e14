"""Learns a kernel on some rows, so that the others can be tested with it.

The other rows are independent of the kernel, and so a permutation test of them is exact however it
was learnt (Sutherland et al., "Generative Models and Model Criticism via Optimized Maximum Mean
Discrepancy"). The default objective, alignment, is about the MMD² over its null spread.
"""

import numpy as np

from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.families.metrics import Metrics
from kernellearn.inference.balance import signed_weights
from kernellearn.inference.driver import Options
from kernellearn.kernels.base import Kernel
from kernellearn.resampling.design import Design
from kernellearn.resampling.holdout import hold_out
from kernellearn.resampling.study import Study
from kernellearn.samples import Indices

# Learning visits the pairs many times, and testing once. Further rows do more good in the test.
_MOST_A_SIDE = 1000


def learn_on_part(
    study: Study, family: Family | Kernel | None, options: Options
) -> tuple[Kernel, Study]:
    """A kernel of `family`, by default of `Metrics()`, and the study of the rows it never saw."""
    # Importing this loads SciPy, which the other methods do without.
    from kernellearn.learning.learn import learn_kernel

    design = study.design
    rows, unseen = _divide(design, options.rng)
    # These weights balance the sides within each stratum, so that no kernel learns the strata.
    in_x, weights = (
        design.in_x[design.units[rows]],
        np.abs(signed_weights(design, rows)) * len(rows) / 4,
    )
    counts = [np.bincount(sides, minlength=2) for sides in (in_x[weights > 0], design.in_x[unseen])]
    if np.min(counts) < 2:
        raise InputError(
            "method='learned' needs two rows or groups of each sample to learn from, in strata "
            "that hold both, and two more to test. Add data, or use the default method, which "
            "needs no such division."
        )
    kernel = learn_kernel(
        study.points[rows],
        in_x,
        Metrics() if family is None else family,
        sample_weight=weights,
        rng=options.rng,
        n_jobs=options.runner.n_jobs,
        progress=options.runner.progress,
    ).kernel
    rest = study.only(unseen)
    from_groups = ", one from each group," * (len(design.strata) < len(design.units))
    note = (
        f"The kernel was learnt on {len(rows):,} rows{from_groups} and tested on "
        f"{len(rest.points):,} others."
    )
    return kernel, rest.noting(note)


def _divide(design: Design, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """The rows to learn from, and the units to test. Only the design decides, never the values."""
    halves = hold_out(design, rng)
    # The rows of one group resemble each other and share a side. From several of them, a kernel
    # would learn to recognise groups.
    rows = halves.training[np.sort(np.unique(design.units[halves.training], return_index=True)[1])]
    in_x = design.in_x[design.units[rows]]
    rows = rows[np.where(in_x, np.cumsum(in_x), np.cumsum(~in_x)) <= _MOST_A_SIDE]
    unseen = ~np.isin(halves.blocks, halves.blocks[rows])
    return np.sort(rows), np.unique(design.units[unseen])
