"""The test of several samples: do any differ, and which pairs?"""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from kernellearn import arguments, plots
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.errors import InputError
from kernellearn.families.base import Family, Settings
from kernellearn.families.single import as_family
from kernellearn.inference.blindness import refuse_if_blind
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import (
    Budget,
    Evaluation,
    MMDEvaluation,
    Options,
    Pooled,
    Statistic,
    budget_of,
    run_test,
)
from kernellearn.inference.hsic.variable import Variable
from kernellearn.inference.inputs import read_samples
from kernellearn.inference.printing import aligned, paragraph
from kernellearn.inference.reach import require_reach
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.scaling import multiscale_gaussian
from kernellearn.inference.several import AgainstRest, Screen, adjust_over_pairs, pairs_of
from kernellearn.inference.two_sample import choose_statistic, permutation_test
from kernellearn.kernels.base import Kernel
from kernellearn.messages import counted, printable
from kernellearn.pairs.labellings import Labellings
from kernellearn.pairs.tiling import Tiling
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.design import least_pvalue
from kernellearn.resampling.orders import Assignments
from kernellearn.resampling.sizes import within_budget
from kernellearn.resampling.study import Study
from kernellearn.samples import Floats, Indices, SampleLike

_MOST_PAIRS, _PAIRS_PRINTED = 5000, 15
# The default test has a fixed cost, however few the rows. Of more pairs, it is run only on some.
_FEW_PAIRS = 45
# In distances. The analysis of variance, and each pair of samples' MMD², sum whole kernels.
_COST_OF_A_PAIR = 200


@dataclass(frozen=True, eq=False)
class PairResult:
    """One pair of samples in a `k_sample_test`.

    Attributes:
        mmd2: The largest MMD² over the family; without one, the unbiased MMD² under one mixture of
            Gaussians that all pairs share.
        pvalue: Adjusted over all tested pairs, and never below the overall p-value.
        test: The pair's own two-sample test, unadjusted, with its kernel and its columns. For a
            pair that was only screened, it is the screen, which has no columns.
    """

    mmd2: float
    pvalue: float
    test: TwoSampleResult = field(repr=False)


@dataclass(frozen=True, eq=False)
class KSampleResult:
    """The outcome of `k_sample_test`.

    Attributes:
        statistic: The evidence of each sample against the rest, fused. For two samples, that of
            `two_sample_test`.
        pvalue: Small if the samples do not all come from one distribution.
        pairs: Maps two samples' keys or positions, in their order or with the control first, to
            their `PairResult`.
        null_distribution: The statistic on each resample.
        notes: What was approximated or left out, in sentences.
        alpha: The level that was asked for.
    """

    statistic: float
    pvalue: float
    pairs: dict[tuple[Any, Any], PairResult] = field(repr=False)
    null_distribution: Floats = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    alpha: float = field(repr=False)

    def __str__(self) -> str:
        verdict = "differ" if self.pvalue <= self.alpha else "are not shown to differ"
        ranked = sorted(self.pairs.items(), key=lambda entry: (entry[1].pvalue, -entry[1].mmd2))
        rows = [
            [
                " v ".join(printable(key, 24) for key in keys),
                f"{pair.mmd2:.3g}",
                f"{pair.pvalue:.3g}",
            ]
            for keys, pair in ranked
        ]
        more = len(rows) - _PAIRS_PRINTED
        return paragraph(
            f"The samples {verdict} (p = {self.pvalue:.3g}).",
            *aligned([["Pair", "MMD²", "adjusted p"], *rows[:_PAIRS_PRINTED]]),
            *[f"... and {more} more in .pairs"] * (more > 0),
            notes=self.notes,
        )

    def plot(self) -> "plots.Figure":
        """Draw the null distribution and a heat map of the pairs. Needs the `plot` extra."""
        keys = list(dict.fromkeys(key for pair in self.pairs for key in pair))
        cells = {names: (pair.mmd2, pair.pvalue) for names, pair in self.pairs.items()}
        null = partial(plots.null_distribution, self.null_distribution, self.statistic, self.pvalue)
        return plots.draw([null, partial(plots.pair_map, keys, cells, alpha=self.alpha)])


def k_sample_test(
    samples: Sequence[SampleLike] | Mapping[Any, SampleLike],
    family: Family | Kernel | None = None,
    *,
    control: Hashable | None = None,
    method: str = "auto",
    estimator: str = "biased",
    n_resamples: int = 999,
    alpha: float = 0.05,
    groups: Any = None,
    strata: Any = None,
    blocks: Blocks = None,
    types: Types = None,
    missing: Missing = None,
    dayfirst: bool | None = None,
    rng: arguments.Seed = None,
    n_jobs: int | None = None,
    max_pairs: Budget = "auto",
    executor: Any = None,
    progress: bool | None = None,
) -> KSampleResult:
    """Test whether several samples come from one distribution, and which pairs of them differ.

    The overall p-value permutes all samples together, and is exact. Each pair is then permuted on
    its own, so that its level holds whatever the other samples are like.

    Args:
        samples: A list or a dict of samples with the same columns, each as in `two_sample_test`.
        family: The kernels to use. Without one, each comparison is the default test.
        control: The key or position of a sample. Only its pairs with the others are then tested.
        method: "auto", "sup" or "fused", as in `two_sample_test`.
        estimator: As in `two_sample_test`.
        n_resamples: The number of random splits, overall and for each pair.
        alpha: The level of the printed verdict, which must be within reach as in `two_sample_test`.
        groups: A label for each pooled row, one sample after another. A group counts as one point.
        strata: The same. Rows change samples only within their stratum.
        blocks: As in `two_sample_test`.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.
        rng: A seed or generator.
        n_jobs: As in `two_sample_test`.
        max_pairs: A budget of pairs of rows for each comparison. "auto" sets one for the default
            test on many rows.
        executor: As in `two_sample_test`.
        progress: As in `two_sample_test`.
    """
    statistic, named = choose_statistic(family, method, estimator), _by_key(samples)
    keys = list(named)
    if len(pairs := pairs_of(keys, control)) > _MOST_PAIRS:
        raise InputError(
            f"{len(keys):,} samples make {len(pairs):,} pairs, and the limit is {_MOST_PAIRS:,}. "
            "Name a control, or test the rows against their labels with independence_test."
        )
    called = {f"samples[{key!r}]": data for key, data in named.items()}
    given = read_samples(called, family, Hints.of(types, missing, dayfirst), groups, strata)
    study = given.study(blocks, family)
    statistic = Default(given.sources) if isinstance(statistic, Default) else statistic
    max_pairs = budget_of(max_pairs, study, isinstance(statistic, Default), _COST_OF_A_PAIR)
    options = Options.of(
        len(study.points), n_resamples=n_resamples, rng=rng, n_jobs=n_jobs, max_pairs=max_pairs,
        executor=executor, progress=progress, alpha=alpha,
    )  # fmt: skip
    study = within_budget(study, options.max_pairs)
    if family is None or method == "fused":
        _require_two_units(study, list(given.sizes))
    require_reach(least_pvalue(study.sides, study.strata), alpha)
    is_default, overall = family is None and method != "sup", None
    # Once the samples are known to differ, at most all but one of them can be alike. That does not
    # follow within strata, where two pairs may be compared in different ones.
    alike = math.comb(len(keys) - 1, 2) if control is None else len(keys) - 2
    most_true = None if study.strata.any() else alike
    places, notes = (
        np.array([[*map(keys.index, pair)] for pair in pairs]),
        study.notes,
    )

    def studies() -> Iterator[Study]:
        return (study.pair(*both) for both in options.runner.track(places, "pairs of samples"))

    if len(keys) > 2:
        resampler = Assignments(study.units, study.strata, study.sides)
        against_rest = AgainstRest(statistic, np.bincount(study.sides), with_anova=is_default)
        overall = run_test(study.points, resampler, against_rest, options)
    if overall and is_default and len(pairs) > max(_FEW_PAIRS, len(keys)):
        tests, adjusted, note = _screened(
            study, statistic, places, overall.evaluation.each, most_true, options
        )
        notes += (note,)
    else:
        tests = [permutation_test(both, statistic, options, alpha) for both in studies()]
        adjusted = adjust_over_pairs(tests, most_true)

    mmd2 = [test.statistic for test in tests]
    if family is None or method == "fused":
        yardstick = as_family(multiscale_gaussian(study.points) if family is None else family)
        mmd2 = [_mmd2(both, yardstick, options) for both in studies()]
    value = float(overall.evaluation.values[0]) if overall else tests[0].statistic
    pvalue, null = (overall or tests[0]).pvalue, (overall or tests[0]).null_distribution
    if family is not None and pvalue > alpha:
        refuse_if_blind(
            family,
            tests[0].kernel,
            study.points,
            Evaluation(np.append(tests[0].statistic, tests[0].null_distribution)),
        )
    if small := sum(least_pvalue(both.sides, both.strata) > alpha for both in studies()):
        notes += (f"In {counted(small, 'pair')}, the rows are too few for p to reach {alpha:g}.",)
    results = map(PairResult, mmd2, adjusted.clip(pvalue, 1).tolist(), map(given.for_caller, tests))
    return KSampleResult(
        value, pvalue, dict(zip(pairs, results, strict=True)), null, (*notes, *options.notes), alpha
    )


def _screened(
    study: Study,
    statistic: Statistic[Labellings, MMDEvaluation],
    pairs: Indices,
    surprisals: Floats,
    most_true: int | None,
    options: Options,
) -> tuple[list[TwoSampleResult], Floats, str]:
    """A quick test of every pair, and the default test of some; adjusted p-values; and a note.

    The default test goes to pairs with a sample whose surprisal against the rest stands out.
    """
    features = Variable("x", study.points, None).features(study.strata[study.units], options)
    study, track = study._replace(rows=np.arange(len(study.rows))), options.runner.track
    studies = (study.pair(*pair) for pair in track(pairs, "pairs of samples"))
    tests = [permutation_test(both, Screen(features, both.rows), options) for both in studies]
    screened, evidence = adjust_over_pairs(tests, most_true), surprisals[pairs].max(axis=1)
    order = np.lexsort((-evidence, screened <= 0.005))
    chosen = order[evidence[order] > math.log(10 * len(surprisals))][: 2 * len(surprisals)]
    # The pairs that get no second test still count among those that might have.
    second = [replace(test, statistic=test.null_distribution.min(), pvalue=1.0) for test in tests]
    for at in track(chosen.tolist(), "pairs that stand out"):
        tests[at] = second[at] = permutation_test(
            study.pair(*pairs[at]), statistic, options, options.alpha or 0.05
        )
    note = (
        f"All {len(pairs):,} pairs were screened by Gaussians and single columns, and "
        f"{len(chosen):,} with a sample that stands out also got the whole default test."
    )
    # Each of the two rounds has half of the level.
    return tests, 2 * np.minimum(screened, adjust_over_pairs(second, most_true)), note


def _by_key(samples: object) -> dict[Any, SampleLike]:
    if isinstance(samples, np.ndarray) and samples.ndim == 3:
        samples = list(samples)
    if not isinstance(samples, Mapping | Sequence) or isinstance(samples, str):
        raise InputError(
            f"samples must be a list or a dict of samples, got one {type(samples).__name__}. Pass "
            "[a, b, c]; to split a data frame by a column, dict(list(frame.groupby(column)))."
        )
    if len(samples) < 2:
        raise InputError(f"samples must hold at least two samples, got {len(samples)}.")
    return dict(samples if isinstance(samples, Mapping) else enumerate(samples))


def _require_two_units(study: Study, names: list[str]) -> None:
    if (counts := np.bincount(study.sides)).min() < 2:
        raise InputError(
            f"{names[counts.argmin()]} has only one row or group, and the unbiased estimator needs "
            "two. Add data, or leave that sample out."
        )


def _mmd2(both: Study, family: Family, options: Options) -> float:
    """The largest unbiased MMD² over `family`, with groups and a budget as in the test."""
    tiling = Tiling.within_budget(
        both.units, options.max_pairs or len(both.units) ** 2, options.rng
    )
    pooled = Pooled(both.points, tiling, options.runner, options.rng)
    mmd = pooled.mmd(Labellings.of(both.design.marked[:, None]))
    return family.select(mmd.functional(0), Settings(rng=options.rng)).value
