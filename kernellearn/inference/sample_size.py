"""`sample_size`: how many rows the default test needs, judged from a pilot.

The test's p-value is read as a normal score z, whose mean grows with the rows. A subsample drawn
without replacement is itself a sample from the population, so the mean score of subsamples is
unbiased. A bootstrap would take the pilot's noise, and its own repeated rows, for an effect.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from statistics import NormalDist
from typing import Any

import numpy as np

from kernellearn import arguments, plots
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.errors import InputError
from kernellearn.inference.by_column.pvalues import tail_chances
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import Options, run_test
from kernellearn.inference.fused import LEAST_RESAMPLES
from kernellearn.inference.inputs import read_samples
from kernellearn.inference.printing import paragraph
from kernellearn.inference.reach import require_reach
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.design import least_pvalue
from kernellearn.resampling.permutations import Permutations
from kernellearn.resampling.study import Study
from kernellearn.samples import Floats, SampleLike

_NORMAL = NormalDist()
# The mean score is taken to be sqrt(_LAG² + rate × units) - _LAG. It starts slowly, since the test
# looks in many directions. Around that mean, a score has about this standard deviation.
_LAG, _SPREAD = 4.0, 1.15
_ROUNDS = (3, 5, 10, 24)
# A subsample of more than this share of the pilot says little that the whole does not.
_LARGEST_SHARE = 0.85
_SMALL_STRATUM = 8


@dataclass(frozen=True, eq=False)
class SampleSize:
    """The outcome of `sample_size`.

    Attributes:
        rows: The rows that each side needs, or a lower bound if the pilot shows no difference.
        interval: A 95% interval for the rows needed. Its upper end may be infinite.
        is_lower_bound: Whether the pilot shows no difference, so that no size is known to do.
        pvalue: The pilot's own p-value.
        power: The power that was asked for.
        alpha: The level that was asked for.
        notes: What was approximated or left out, in sentences.
    """

    rows: int
    interval: tuple[float, float]
    is_lower_bound: bool
    pvalue: float
    power: float
    alpha: float
    notes: tuple[str, ...] = field(repr=False)
    _curves: Floats = field(repr=False)

    def __str__(self) -> str:
        low, high = self.interval
        aim = f"A power of {self.power:g} at alpha={self.alpha:g} takes"
        if self.is_lower_bound:
            line = f"The pilot shows no difference (p = {self.pvalue:.3g}). {aim} at least"
            return paragraph(f"{line} {self.rows:,} rows a side, if any do.", notes=self.notes)
        ends = f"{low:,} to {high:,}" if high < math.inf else f"from {low:,}, without an upper end"
        line = f"{aim} about {self.rows:,} rows a side (95% interval: {ends})."
        return paragraph(line, notes=self.notes)

    def plot(self) -> "plots.Figure":
        """Draw the power against the rows, with its band. Needs the `plot` extra."""
        return plots.draw(
            [partial(plots.power_curve, *self._curves, needed=self.rows, power=self.power)]
        )


def sample_size(
    x: SampleLike,
    y: SampleLike,
    *,
    power: float = 0.8,
    alpha: float = 0.05,
    groups: Any = None,
    strata: Any = None,
    blocks: Blocks = None,
    types: Types = None,
    missing: Missing = None,
    dayfirst: bool | None = None,
    rng: arguments.Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SampleSize:
    """The rows a side with which `two_sample_test` would find the difference that a pilot shows.

    It runs the default test on the pilot, and on about 40 subsamples of it. The arguments after
    `alpha` are those of `two_sample_test`, and the later study is taken to have the same design.

    Args:
        x: The pilot's first sample: an array, or a table as in `compare`.
        y: Its second.
        power: The wanted chance of finding the difference.
        alpha: The level of the later test.
    """
    power, alpha = arguments.probability("power", power), arguments.probability("alpha", alpha)
    if power <= alpha or alpha >= 0.5:
        raise InputError(
            f"power must be above alpha, and alpha below 0.5; got {power} and {alpha}."
        )
    given = read_samples({"x": x, "y": y}, None, Hints.of(types, missing, dayfirst), groups, strata)
    study = given.study(blocks, None)
    options = Options.of(
        len(study.points), n_resamples=LEAST_RESAMPLES, rng=rng, n_jobs=n_jobs, progress=progress
    )
    pilot = _Pilot(study, Default(given.sources), options)
    require_reach(least_pvalue(study.sides, study.strata), shown := max(alpha, 0.05))

    def wanted(spread: float) -> float:
        return max(_NORMAL.inv_cdf(1 - alpha) + _NORMAL.inv_cdf(power) * spread, 0.1)

    pvalue, score = pilot.test(study)
    is_bound, fewest = pvalue > shown, pilot.fewest(alpha)
    size, mean, spread = pilot.size, score, _SPREAD
    if not is_bound:
        size, mean, spread = pilot.near(wanted, score, fewest)
        # The pilot's luck lifts its subsamples too, the more the larger they are.
        mean -= (score - _without_luck(score, shown)) * _slope(mean, score)
    error = 1.96 * _SPREAD * math.sqrt(size / pilot.size + 0.02)
    means = np.array([max(mean + error, 0.5), mean, mean - error])
    rates = _rate(means.clip(0), size)
    each = (len(given.points) if (study.block_length or 1) > 1 else len(study.rows)) / len(
        study.sides
    )
    needed = [_rate(wanted(spread), 1) / rate if rate else math.inf for rate in rates]
    low, rows, high = (n if n == math.inf else math.ceil(max(n, fewest) * each) for n in needed)
    rows, high = (low, math.inf) if is_bound else (rows, high)

    sizes = np.geomspace(max(low / 4, 2), 4 * rows if high == math.inf else 1.5 * high, 100)
    scores = np.sqrt(_LAG**2 + np.outer(rates, sizes / each)) - _LAG
    powers = np.vectorize(_NORMAL.cdf)((scores - _NORMAL.inv_cdf(1 - alpha)) / spread)
    notes = study.notes + (f"A group has {each:.3g} rows on average, as in the pilot.",) * (
        each > 1 and (study.block_length or 1) == 1
    )
    curves = np.vstack([sizes, powers])
    return SampleSize(int(rows), (low, high), is_bound, pvalue, power, alpha, notes, curves)


def _rate(mean: Any, size: float) -> Any:
    """The growth at which the score has this `mean` on `size` units a side."""
    return ((mean + _LAG) ** 2 - _LAG**2) / size


def _slope(mean: float, score: float) -> float:
    """How much a subsample's `mean` moves with the whole pilot's `score`."""
    return float(_rate(mean, 1) / _rate(score, 1) * (score + _LAG) / (mean + _LAG))


def _without_luck(score: float, alpha: float) -> float:
    """The mean of which `score` is the median among pilots that are significant.

    Only such pilots lead to a size, and the lucky ones are significant more often.
    """
    means = np.linspace(score / 2, score, 200)
    above = np.vectorize(_NORMAL.cdf)((means - [[score], [_NORMAL.inv_cdf(1 - alpha)]]) / _SPREAD)
    return float(np.interp(0.5, above[0] / above[1], means))


@dataclass(frozen=True)
class _Pilot:
    """The pilot's study, and tests on parts of it. Sizes count units a side."""

    study: Study
    statistic: Default
    options: Options

    @property
    def size(self) -> float:
        """The size of two equal sides that would be as informative."""
        return float(2 / np.sum(1 / np.bincount(self.study.sides)))

    @property
    def is_matched(self) -> bool:
        """Whether the strata are so small that they are sampled whole, as pairs are."""
        return bool(
            self.study.strata.any() and np.median(np.bincount(self.study.strata)) < _SMALL_STRATUM
        )

    def fewest(self, alpha: float) -> int:
        """The least size at which the test can reach `alpha`."""
        splits = (2**n if self.is_matched else math.comb(2 * n, n) for n in count())
        return max(next(n for n, total in enumerate(splits) if total >= 2 / alpha), 4)

    def test(self, study: Study) -> tuple[float, float]:
        """A study's p-value, and its normal score, which goes on where the resamples end."""
        outcome = run_test(study.points, Permutations(study.design), self.statistic, self.options)
        values = outcome.evaluation.values
        chance = tail_chances(values[:1], values[1:])[0] if len(values) > 1 else 1
        return outcome.pvalue, -_NORMAL.inv_cdf(min(float(chance), 0.98))

    def part(self, size: float) -> Study:
        """A random subsample of about this size, with sides as equal as the pilot allows."""
        study, rng = self.study, self.options.rng
        if self.is_matched:
            strata = rng.permutation(study.strata.max() + 1)
            chosen = strata[: max(round(len(strata) * size / self.size), 2)]
            return study.only(np.flatnonzero(np.isin(study.strata, chosen)))
        fewer, more = sorted((np.flatnonzero(study.sides == side) for side in (0, 1)), key=len)
        first = min(round(size), len(fewer) - math.ceil((1 - size / self.size) * len(fewer) / 2))
        second = round(1 / (2 / size - 1 / first))
        return study.only(np.r_[rng.permutation(fewer)[:first], rng.permutation(more)[:second]])

    def near(self, wanted: Any, score: float, fewest: int) -> tuple[float, float, float]:
        """A size near the one at which the mean score is `wanted`; that mean, and the spread."""
        size, mean, spread = self.size, score, _SPREAD
        for runs in self.options.runner.track(_ROUNDS, "subsamples"):
            aim = max(round(_rate(wanted(spread), 1) / _rate(max(mean, 0.5), size)), fewest)
            if aim > _LARGEST_SHARE * self.size or self.size < aim + 1:
                if size == self.size:
                    break
                aim = max(math.floor(_LARGEST_SHARE * self.size), fewest)
            scores = [self.test(self.part(aim))[1] for _ in range(runs)]
            size, mean, left = aim, max(float(np.mean(scores)), 0.1), 1 - (aim / self.size) ** 1.5
            # Subsamples overlap, and so vary less than new samples would.
            spread = math.sqrt((runs * np.var(scores) + 8 * _SPREAD**2) / ((runs - 1) * left + 8))
        return size, mean, spread
