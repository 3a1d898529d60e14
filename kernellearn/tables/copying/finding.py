"""`find_copies`: did a generator copy the rows that it learned from?"""

from typing import Any

import numpy as np
from scipy.special import gammainc

from kernellearn import arguments
from kernellearn.arrays import Mask
from kernellearn.columns.hints import Missing, Types
from kernellearn.columns.schema import Names
from kernellearn.errors import InputError
from kernellearn.inference.driver import Options, run_test
from kernellearn.inference.reach import require_reach
from kernellearn.messages import counted, listed
from kernellearn.pairs.nearest import MOST_EXACT_ROWS
from kernellearn.ranks import mid_ranks
from kernellearn.resampling.design import Design, least_pvalue
from kernellearn.resampling.permutations import Permutations
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.tables.copying.excess import Excess, cells_of, inside, region_sums
from kernellearn.tables.copying.nearness import Nearness
from kernellearn.tables.copying.result import Copies
from kernellearn.tables.preparation import PreparedTables, prepare
from kernellearn.tables.result import Record
from kernellearn.tables.settings import ComparisonSettings

_ROWS_A_STRATUM, _MOST_STRATA = 100, 5
# Fresh rows that show no twin might have shown this many on average, but for luck.
_UNSEEN_TWINS = 2.0
# A region is clear if it holds this many times the rows that chance would put there.
_CLEAR, _LEAST_GAIN, _MOST_REGIONS = 6.0, 5, 4


def find_copies(
    real: Any,
    synthetic: Any,
    *,
    holdout: Any = None,
    ignore: Names = (),
    only: Names | None = None,
    types: Types = None,
    missing: Missing = (),
    dayfirst: bool | None = None,
    alpha: float = 0.05,
    n_resamples: int = 999,
    rng: arguments.Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Copies:
    """Find the rows of `synthetic` that copy a row of `real`, exactly or nearly.

    A copy lies far nearer to one real row than to the next few. Fresh rows show how often that
    happens by chance. The arguments after `holdout` are those of `compare`, and as there, IDs and
    row numbers are left out.

    Args:
        real: The table that a generator learned from, or its file.
        synthetic: The table that it made.
        holdout: Real rows that it never saw, which make the p-value exact. Without them, each
            real row stands in as a fresh one for the others.

    Returns:
        The p-value, the share of copied rows, and each copy with its original.
    """
    alpha = arguments.probability("alpha", alpha)
    settings = ComparisonSettings(ignore, only, types, missing, dayfirst, progress=progress)
    names = ["real", "synthetic", "holdout"][: 2 if holdout is None else 3]
    given = prepare([real, synthetic, holdout][: len(names)], settings, names)
    m, n, rows = len(given.tables[0]), len(given.tables[1]), len(given.points)
    both = given.tables[0].columns.keys() & given.tables[1].columns.keys()
    lacking = [name for name, why in given.left_out.items() if name in both and "only in" in why]
    if lacking and only is None:
        raise InputError(f"The holdout lacks {listed(lacking)}. Add that, or ignore it in all.")
    options = Options.of(
        rows, n_resamples=n_resamples, alpha=alpha, rng=rng, n_jobs=n_jobs, progress=progress
    )
    near = Nearness.of(given, m, options.rng, options.runner)
    made, fresh = np.arange(m, m + n), np.arange(m) if holdout is None else np.arange(m + n, rows)
    cells = cells_of(near.gaps, near.ratios, fresh)
    # Rows are compared where real ones are about equally dense. A generator that merely favours
    # dense places, where all gaps are small, has copied nothing.
    count = np.clip(len(fresh) // _ROWS_A_STRATUM, 1, _MOST_STRATA)
    strata = (count * mid_ranks(near.room)).astype(int)

    tested = np.r_[made, _one_of_each_pair(near) if holdout is None else fresh]
    design = Design.of(n, len(tested) - n, strata=strata[tested])
    require_reach(least_pvalue(1 * design.in_x, design.strata), alpha)
    statistic = Excess(cells[:, tested], design)
    outcome = run_test(Sample(near.room[tested, None]), Permutations(design), statistic, options)

    # Each fresh row stands for so many synthetic ones of its stratum.
    made_in, fresh_in = (np.bincount(strata[own], minlength=count) for own in (made, fresh))
    is_made, chance = np.zeros((2, rows))
    is_made[made], chance[fresh] = 1, (made_in / np.maximum(fresh_in, 1))[strata[fresh]]
    # Whole rows in common are telling by themselves if no fresh row has such a twin.
    clear = suspect = (near.ratios[0] == 0) & (near.ratios[0, fresh] > 0).all()
    twins = float(gammainc(clear.sum(), _UNSEEN_TWINS * n / len(fresh))) if clear.any() else 1.0
    pvalue = min(outcome.pvalue, max(twins, 1 / (options.n_resamples + 1)))
    if outcome.pvalue <= alpha:
        strongest = inside(cells, outcome.evaluation.region)
        clear = _clear_rows(cells, is_made, chance, clear)
        clear, suspect = clear if clear.any() else strongest, clear | strongest
    share = (is_made - chance)[suspect].sum() / max(n - chance[suspect].sum(), 1)

    pairs, notes = _pairs(given, near, made[clear[made]]), [*given.notes, *options.notes]
    if pairs and pvalue > alpha:
        notes.append("The rows that are equal in both tables are too few for the test to judge.")
    if (wrong := round(float(chance[clear].sum()))) > 0:
        notes.append(f"Fresh rows suggest that about {wrong:,} of the pairs are near by chance.")
    if common := int(np.sum((near.gaps[0, made] == 0) & ~clear[made])):
        notes.append(f"Chance can explain {counted(common, 'row')} that equal a real one.")
    if m > MOST_EXACT_ROWS:
        notes.append("The search for neighbours was approximate, and may miss a few near copies.")
    least = near.ratios.min(axis=0)
    return Copies(
        found=pvalue <= alpha,
        pvalue=pvalue,
        share=float(np.clip(share, 0, 1)),
        pairs=pairs,
        notes=notes,
        names=(given.tables[0].name, given.tables[1].name),
        sizes=(m, n),
        alpha=alpha,
        n_resamples=len(outcome.null_distribution),
        _ratios=(np.sort(least[fresh]), np.sort(least[made])),
    )


def _pairs(given: PreparedTables, near: Nearness, copies: Indices) -> list[Record]:
    """Each of the pooled rows `copies` with its original under the measure that is surer."""
    (real, made, *_), measure = given.tables, near.ratios[:, copies].argmin(axis=0)
    distances = near.distances[measure, copies]
    originals, rows = real.rows[near.partners[measure, copies]], made.rows[copies - len(real)]
    return [
        Record(real=int(originals[at]), synthetic=int(rows[at]), distance=float(distances[at]))
        for at in np.argsort(distances, kind="stable")
    ]


def _one_of_each_pair(near: Nearness) -> Indices:
    """Half of the real rows. Two that are each other's nearest are one event, and count once."""
    partners = near.partners[0, : len(near.records)]
    are_mutual = partners[partners] == near.records
    keys = np.where(are_mutual, np.minimum(partners, near.records), near.records)
    return np.argsort(keys, kind="stable")[::2]


def _clear_rows(cells: Indices, made: Floats, chance: Floats, clear: Mask) -> Mask:
    """The rows that are `clear`, and a few regions that hold far more than `chance` explains."""
    for _ in range(_MOST_REGIONS):
        gains = region_sums(cells, (made - _CLEAR * chance) * ~clear)
        # Among many regions, some hold a few synthetic rows and no fresh one by luck.
        if gains.max() < _LEAST_GAIN * (1 + clear.any()) * chance.max(initial=1):
            break
        clear = clear | inside(cells, int(gains.argmax()))
    return clear
