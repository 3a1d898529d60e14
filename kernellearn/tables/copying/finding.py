"""`find_copies`: did a generator copy the rows that it learned from?"""

from typing import Any

import numpy as np

from kernellearn import arguments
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
from kernellearn.samples import Indices, Sample
from kernellearn.tables.copying.excess import Excess, cells_of
from kernellearn.tables.copying.listing import clear_and_suspect
from kernellearn.tables.copying.nearness import Nearness
from kernellearn.tables.copying.result import Copies
from kernellearn.tables.copying.twins import Twins
from kernellearn.tables.preparation import PreparedTables, prepare
from kernellearn.tables.result import Record
from kernellearn.tables.settings import ComparisonSettings

_ROWS_A_STRATUM, _MOST_STRATA = 100, 5
# Two samples of one law stay within this Kolmogorov distance, scaled, in all but 1 of 8,000 cases.
_ALIKE = 2.2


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
    if by_traits := _have_like_traits(near, cells, made, fresh):
        # Levels are on a log scale, on which these powers spread each trait over a dozen or more.
        gaps = np.array([*near.gaps, 2 ** (10 * near.traits[0]), near.traits[1] ** 3])
        cells = cells_of(gaps, near.ratios[[0, 1, 2, 0, 0]], fresh)
    # Rows are compared where real ones are about equally dense. A generator that merely favours
    # dense places, where all gaps are small, has copied nothing.
    count = np.clip(len(fresh) // _ROWS_A_STRATUM, 1, _MOST_STRATA)
    strata = (count * mid_ranks(near.room)).astype(int)

    tested = np.r_[made, _one_of_each_pair(near) if holdout is None else fresh]
    design = Design.of(n, len(tested) - n, strata=strata[tested])
    require_reach(least_pvalue(1 * design.in_x, design.strata), alpha)
    is_twin = near.ratios[0] == 0
    twins = (
        Twins.within(given.points, m)
        if holdout is None
        else Twins(is_twin[made].sum(), is_twin[m:].sum(), n / (rows - m))
    )
    statistic = Excess(cells[:, tested], design, twins)
    outcome = run_test(Sample(near.room[tested, None]), Permutations(design), statistic, options)

    # Each fresh row that was tested stands for so many synthetic ones of its stratum.
    made_in, fresh_in = (np.bincount(strata[own], minlength=count) for own in np.split(tested, [n]))
    pvalue, (is_made, chance) = outcome.pvalue, np.zeros((2, rows))
    is_made[made] = 1
    chance[tested[n:]] = (made_in.clip(1) / fresh_in.clip(1))[strata[tested[n:]]]
    # Whole rows in common are worth a look, whatever the test says, if no fresh row has a twin.
    clear, suspect = np.tile(is_twin & ~is_twin[fresh].any(), (2, 1))
    if pvalue <= alpha:
        close = tested[(cells[:, tested] >= 0).any(axis=0) & ~clear[tested]]
        surely, maybe = clear_and_suspect(near, close, chance, by_traits, options.rng)
        if len(surely) or not clear.any():
            clear[surely if len(surely) else maybe] = suspect[maybe] = True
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


def _have_like_traits(near: Nearness, cells: Indices, made: Indices, fresh: Indices) -> bool:
    """Whether the synthetic rows that are near no real one have the traits of fresh ones.

    A generator that rounds differently, or misses a correlation, has odd traits in all its rows,
    and so in those that are near by chance. Traits then say nothing of copying.
    """
    sides = [own[(cells[:, own] < 0).all(axis=0)] for own in (made, fresh)]
    if not all(map(len, sides)):
        return False
    limit = _ALIKE * np.sqrt(sum(1 / len(own) for own in sides))
    below = [[np.sort(t[own]).searchsorted(t) / len(own) for t in near.traits] for own in sides]
    return bool(np.ptp(below, axis=0).max() <= limit)
