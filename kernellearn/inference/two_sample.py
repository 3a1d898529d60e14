"""The two-sample test."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernellearn import arguments
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.discrepancy.embedding import Embedding
from kernellearn.errors import InputError
from kernellearn.families.bandwidths import Bandwidths
from kernellearn.families.base import Family
from kernellearn.families.single import as_family
from kernellearn.inference.asymptotic import asymptotic_test
from kernellearn.inference.balance import signed_weights
from kernellearn.inference.blindness import refuse_if_blind
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import (
    Budget,
    Evaluation,
    MMDEvaluation,
    Options,
    Outcome,
    Statistic,
    adjusted_pvalues,
    budget_of,
    run_test,
)
from kernellearn.inference.fused import TOLERANCE, Fused
from kernellearn.inference.inputs import read_samples
from kernellearn.inference.learned import learn_on_part
from kernellearn.inference.reach import require_reach
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.supremum import Supremum
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.classic import Gaussian
from kernellearn.messages import option
from kernellearn.pairs.labellings import Labellings
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.design import least_pvalue
from kernellearn.resampling.permutations import Permutations
from kernellearn.resampling.sizes import within_budget
from kernellearn.resampling.study import Study
from kernellearn.samples import SampleLike


def two_sample_test(
    x: SampleLike,
    y: SampleLike,
    family: Family | Kernel | None = None,
    *,
    method: str = "auto",
    estimator: str = "biased",
    null: str = "permutation",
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
) -> TwoSampleResult:
    """Test whether `x` and `y` come from one distribution. The permutation p-value is exact.

    Time order, copied rows and repeating IDs are found and allowed for, and the notes say how.

    Args:
        x: A sample: an (n, d) or 1-D array-like, a table as in `compare`, or a list of objects.
        y: Another, of any size, with the same columns.
        family: The kernels to use, chosen among anew in every resample. Without one, the default
            test scales the columns and fuses kernels of its own.
        method: "sup" takes the largest MMD² over the family. "fused" weighs each member against
            its own null and combines them. "learned" learns a kernel of the family, by default of
            `Metrics()`, on up to half of the rows, and tests the others. "auto" is "sup" with a
            family and "fused" without.
        estimator: "biased" or "unbiased", for "sup". The other methods use the unbiased one.
        null: "permutation", or "asymptotic" for one kernel without groups or strata.
        n_resamples: The number of random splits. If there are no more splits than that, all are
            enumerated.
        alpha: The level. If no p-value could reach it, more resamples are drawn or the test is
            refused. The result's `subsets` are those with an adjusted p-value of at most this.
        groups: A label for each pooled row, x's first, or a column's name. A group counts as one
            point.
        strata: The same. Rows change sides only within their stratum; a pair is a stratum of two.
        blocks: How many neighbouring rows move as one, which makes the p-value approximate. By
            default the rows decide. "auto" says that they are in time order, and not merely
            sorted. 1 takes them as independent, and passes over copies and IDs too.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.
        rng: A seed or generator.
        n_jobs: The number of threads; by default one for each available core.
        max_pairs: A budget of pairs of rows, which makes the cost linear in the rows, or None for
            all. The p-value stays exact. "auto" sets one for the default test on very many rows.
        executor: A `concurrent.futures.Executor` or a Dask client to scan the pairs on.
        progress: Whether to show a bar; by default on a terminal or in a notebook, for long work.
    """
    learns = arguments.one_of("method", method, ("auto", "sup", "fused", "learned")) == "learned"
    statistic = choose_statistic(family, "sup" if learns else method, estimator)
    alpha = arguments.probability("alpha", alpha)
    is_asymptotic = arguments.one_of("null", null, ("permutation", "asymptotic")) == "asymptotic"
    given = read_samples(
        {"x": x, "y": y}, family, Hints.of(types, missing, dayfirst), groups, strata
    )
    study = given.study(blocks, family)
    statistic = Default(given.sources) if isinstance(statistic, Default) else statistic
    max_pairs = budget_of(max_pairs, study, isinstance(statistic, Default))
    options = Options.of(
        len(study.points), n_resamples=n_resamples, rng=rng, n_jobs=n_jobs, max_pairs=max_pairs,
        executor=executor, progress=progress, alpha=None if is_asymptotic else alpha,
    )  # fmt: skip
    study = within_budget(study, options.max_pairs)
    if is_asymptotic:
        refused = {"groups": groups, "strata": strata, "blocks": None if blocks == 1 else blocks}
        kernel = _fixed_kernel(family, method, max_pairs=max_pairs, **refused)
        if len(study.sides) == len(study.units) and not study.strata.any():
            m = int(np.sum(study.sides == 0))
            result = asymptotic_test(study.points, m, kernel, estimator, options)
            if result.pvalue > alpha:
                evaluation = Evaluation(np.array([result.statistic]))
                refuse_if_blind(kernel, kernel, study.points, evaluation)
            return replace(result, notes=study.notes)
        study = study.noting("The asymptotic null needs independent rows, so they were permuted.")

    if learns:
        family, study = learn_on_part(study, family, options)
        statistic = Supremum(as_family(family), "unbiased")
    require_reach(least_pvalue(study.sides, study.strata), alpha)
    result = permutation_test(study, statistic, options, alpha, family)
    study.design.warn_if_starved(result.fraction_of_pairs)
    return given.for_caller(result)


def permutation_test(
    study: Study,
    statistic: Statistic[Labellings, MMDEvaluation],
    options: Options,
    alpha: float = 0.05,
    family: Family | Kernel | None = None,
) -> TwoSampleResult:
    """Test a study of two samples. If the caller named a `family`, it must not be blind."""
    outcome = run_test(study.points, Permutations(study.design), statistic, options)
    if family is not None and outcome.pvalue > alpha:
        refuse_if_blind(family, outcome.evaluation.kernel, study.points, outcome.evaluation)
    return two_sample_result(study, outcome, options._replace(alpha=alpha))


def two_sample_result(
    study: Study, outcome: Outcome[MMDEvaluation], options: Options
) -> TwoSampleResult:
    """What the driver found, with the subsets and the columns that stand behind it."""
    points, design, alpha = study.points, study.design, options.alpha
    found, fraction, weights = outcome.evaluation, outcome.fraction_of_pairs, signed_weights(design)
    subsets, on_subsets = found.subsets(outcome.counted, outcome.pvalue, alpha, weights)
    cautions = design.starved(fraction)
    if fraction < 1:
        cautions.append(
            f"To bound the time, the test had a budget of {100 * fraction:.3g}% of the pairs of "
            f"rows. The p-value stays exact; {option('max_pairs')} sets the budget."
        )
    result = TwoSampleResult(
        statistic=found.observed,
        pvalue=outcome.pvalue,
        kernel=found.kernel,
        null_distribution=outcome.null_distribution,
        witness=Embedding(points, found.kernel, weights, options.runner.local()),
        fraction_of_pairs=fraction,
        curve=found.curve(study),
        notes=(*study.notes, *options.notes, *cautions, *found.notes, *on_subsets),
        block_length=study.block_length,
        subsets=tuple(subsets),
    )
    if found.columns is not None:
        observed, maxima = found.columns[:, 0], found.columns[:, : outcome.counted].max(axis=0)
        # No column can be said to differ more surely than the samples as a whole do.
        pvalues = np.maximum(adjusted_pvalues(observed, maxima, TOLERANCE), outcome.pvalue)
        result = replace(result, column_pvalues=pvalues, column_evidence=observed.copy())
    return result


def choose_statistic(
    family: Family | Kernel | None, method: str = "auto", estimator: str = "biased"
) -> Statistic[Labellings, MMDEvaluation]:
    """The statistic that these arguments of `two_sample_test` ask for."""
    arguments.one_of("method", method, ("auto", "sup", "fused"))
    arguments.one_of("estimator", estimator, ("biased", "unbiased"))
    if family is None:
        return Supremum(Bandwidths(Gaussian()), estimator) if method == "sup" else Default()
    return Fused(as_family(family)) if method == "fused" else Supremum(as_family(family), estimator)


def _fixed_kernel(family: Family | Kernel | None, method: str, **refused: Any) -> Kernel:
    """The one kernel of an asymptotic test, which can take none of the `refused` arguments."""
    if not isinstance(family, Kernel) or method in ("fused", "learned"):
        raise InputError(
            "null='asymptotic' holds only for one kernel fixed in advance, without fusing or "
            "learning. Pass a kernel such as Gaussian(1.0), or use null='permutation'."
        )
    if given := [name for name, value in refused.items() if value is not None]:
        raise InputError(f"null='asymptotic' cannot take {given[0]}; use null='permutation'.")
    return family
