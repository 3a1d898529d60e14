"""The one driver of resampling tests: pooled data, a resampler and a statistic give a p-value."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.families.base import Curve
from kernellearn.inference.reach import enough_resamples
from kernellearn.inference.subsets import Subset
from kernellearn.kernels.base import Kernel
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.resampled import ResampledFunctional
from kernellearn.pairs.resampled_mmd import resampled_mmd
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling.base import Resampler, Resamples
from kernellearn.resampling.sizes import automatic_pairs
from kernellearn.resampling.study import Study
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Floats, Sample

_MOST_RESAMPLES = 1_000_000
_MOST_LABEL_BITS = 2**36
SMALLEST_PVALUE = 1e-16
"""An approximate law says nothing reliable about rarer events, so p-values stop here."""
Budget: TypeAlias = int | Literal["auto"] | None


def budget_of(max_pairs: Budget, study: Study, is_default: bool, cost: int = 1) -> int | None:
    """A caller's `max_pairs`. Only the default test has stand-ins for the pairs that it skips."""
    if not isinstance(max_pairs, str):
        return max_pairs
    arguments.one_of("max_pairs, if not a number or None,", max_pairs, ["auto"])
    return automatic_pairs(study, cost) if is_default else None


class Options(NamedTuple):
    """The arguments that all tests share, checked. `two_sample_test` describes them.

    Attributes:
        alpha: The level at which the test must be able to reject, if it gives the verdict.
        notes: What was changed of the arguments.
    """

    n_resamples: int
    rng: np.random.Generator
    runner: Runner
    max_pairs: int | None
    alpha: float | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        rows: int,
        *,
        n_resamples: int = 999,
        alpha: float | None = None,
        rng: arguments.Seed = None,
        n_jobs: int | None = None,
        max_pairs: int | None = None,
        executor: Any = None,
        progress: bool | None = None,
    ) -> "Options":
        """Check a caller's arguments for a test on this many pooled `rows`."""
        n_resamples = arguments.integer("n_resamples", n_resamples)
        if n_resamples > (most := min(_MOST_RESAMPLES, _MOST_LABEL_BITS // rows)):
            raise InputError(
                f"n_resamples={n_resamples} is more than the {most} that {rows} rows allow. Lower "
                "it; for very small p-values, use one kernel and null='asymptotic'."
            )
        budget = None if max_pairs is None else arguments.integer("max_pairs", max_pairs)
        runner = Runner(n_jobs, progress, executor)
        alpha = None if alpha is None else arguments.probability("alpha", alpha)
        count = n_resamples if alpha is None else enough_resamples(n_resamples, alpha, most)
        note = (
            f"To reach alpha={alpha}, the resamples were raised from {n_resamples:,} to {count:,}."
        )
        return cls(
            count, arguments.generator(rng), runner, budget, alpha, (note,) * (count > n_resamples)
        )


class Pooled(NamedTuple):
    """What a statistic is given beside the resamples. None of it tells the samples apart.

    Attributes:
        points: The rows of all samples.
        tiling: The pairs of rows to visit: all, or as many as the budget allows.
    """

    points: Sample
    tiling: Tiling
    runner: Runner
    rng: np.random.Generator

    def mmd(self, splits: Labellings, estimator: str = "unbiased") -> ResampledFunctional:
        """The MMD² of each split, ready to be evaluated at any kernels."""
        return resampled_mmd(self.points, self.tiling, splits, estimator, self.runner)


@dataclass(frozen=True)
class Evaluation:
    """A statistic in every resample, the observed one first. Large values speak against the null.

    A statistic that has more to report, such as the kernel that it chose, returns a subclass.

    Attributes:
        values: One for each resample, less the `offset`.
        rounding: The rounding error of the values. Values that close count as tied.
        offset: A part that all values share. It is kept apart, since their differences may be too
            small to survive being added to it.
    """

    values: Floats
    rounding: Floats | float = 0.0
    offset: float = 0.0


@dataclass(frozen=True, kw_only=True)
class MMDEvaluation(Evaluation):
    """A two-sample statistic on every split, and what stands behind its observed value.

    Attributes:
        observed: The value to report, which may be more accurate than the one that is ranked.
        kernel: The kernel that tells the observed sides apart best.
        curve: Gives a study's MMD² by bandwidth, if the statistic looked along one bandwidth.
        columns: A surprisal for each column and split, if the statistic looked at columns.
        notes: What the statistic left out, in sentences.
        subsets: Gives the subsets to report, and notes on them, as `smallest_subsets` does.
    """

    observed: float
    kernel: Kernel
    curve: Callable[[Study], Curve | None] = lambda _: None
    columns: Floats | None = None
    notes: tuple[str, ...] = ()
    subsets: Callable[..., tuple[list[Subset], list[str]]] = lambda *_: ([], [])


E = TypeVar("E", bound=Evaluation)


class Statistic(ABC, Generic[Resamples, E]):
    """A number for each resample. The test is exact if all resamples are treated alike.

    Attributes:
        least_resamples: How many resamples it needs to see, however few the p-value counts.
    """

    least_resamples = 0

    @abstractmethod
    def evaluate(self, pooled: Pooled, resamples: Resamples) -> E:
        """The statistic in each of `resamples`."""


@dataclass(frozen=True)
class Outcome(Generic[E]):
    """What the driver found. A public test turns it into its own result.

    Attributes:
        resamples: All that the statistic saw.
        counted: How many resamples, from the observed one on, the p-value counts.
        null_distribution: The statistic in the random resamples; in all if they were enumerated.
        fraction_of_pairs: The share of all pairs of rows that the budget allowed.
    """

    evaluation: E
    resamples: Any
    pvalue: float
    counted: int
    null_distribution: Floats
    fraction_of_pairs: float


def run_test(
    points: Sample,
    resampler: Resampler[Resamples],
    statistic: Statistic[Resamples, E],
    options: Options,
) -> Outcome[E]:
    """Rank the observed value of `statistic` among its values in the resamples."""
    n_resamples, rng, runner, max_pairs, *_ = options
    all_pairs = math.comb(len(points), 2)
    tiling = Tiling.within_budget(resampler.units(len(points)), max_pairs or all_pairs, rng)

    resamples = resampler.enumerate(at_most=n_resamples + 1)
    enumerated = resamples is not None
    if resamples is None:
        resamples = resampler.draw(max(n_resamples, statistic.least_resamples), rng)

    evaluation = statistic.evaluate(Pooled(points, tiling, runner, rng), resamples)
    values = evaluation.values[: n_resamples + 1]
    rounding = np.broadcast_to(evaluation.rounding, len(evaluation.values))[: len(values)]
    null = evaluation.offset + (values if enumerated else values[1:])
    fraction = tiling.pair_count / all_pairs
    return Outcome(evaluation, resamples, pvalue(values, rounding), len(values), null, fraction)


def pvalue(values: Floats, rounding: Floats | float = 0.0) -> float:
    """The share of `values` that reach the first. Values within their `rounding` count as tied.

    The observed value is among those counted, which makes the p-value exact and never 0.
    """
    return float(np.mean(values + rounding >= (values - rounding)[0]))


def adjusted_pvalues(observed: Floats, maxima: Floats, tolerance: float = 0.0) -> Floats:
    """For each of several `observed` statistics, the share of resamples in which some reach it.

    `maxima` holds the largest of the statistics in each resample. This is the max-T adjustment of
    Westfall and Young ("Resampling-Based Multiple Testing"). `tolerance` is the relative
    rounding error, within which values count as tied.
    """
    below = np.searchsorted(np.sort(maxima), observed - tolerance * (1 + np.abs(observed)))
    return np.asarray((len(maxima) - below) / len(maxima))
