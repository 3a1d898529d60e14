"""The test of two prepared tables: overall, and column by column."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.adjustment.adjust import Adjusted, adjust
from kernellearn.inference.adjustment.statistic import AdjustedMMD
from kernellearn.inference.by_column.evidence import column_evidence
from kernellearn.inference.by_column.pvalues import by_source, raw_pvalues
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import MMDEvaluation, Options, Outcome, budget_of, run_test
from kernellearn.inference.linear_model import LinearModel
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.two_sample import two_sample_result
from kernellearn.messages import listed
from kernellearn.pairs.labellings import Labellings
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.permutations import Permutations
from kernellearn.resampling.sizes import within_budget
from kernellearn.resampling.study import Study
from kernellearn.samples import Floats
from kernellearn.tables.pictures import short_names
from kernellearn.tables.preparation import PreparedTables
from kernellearn.tables.settings import ComparisonSettings

# The columns pool their splits, so many columns need few. So do many rows, whose sums are normal.
_POOLED_SPLITS, _MOST_MARKS, _FEWEST_SPLITS = 2_000_000, 200_000_000, 200
_LEAST_INFORMATION = 0.04


class Tested(NamedTuple):
    """What the test of a pair found, in the table's own columns.

    Attributes:
        terms: What the study's rows were adjusted for beyond their strata, if anything.
        raw_pvalues: Each column's p-value by itself.
    """

    study: Study
    terms: Floats | None
    test: TwoSampleResult
    raw_pvalues: Floats


def run(pair: PreparedTables, settings: ComparisonSettings, rng: np.random.Generator) -> Tested:
    """The default test, or its counterpart under covariates, with all its caveats."""
    adjusted = planned(pair, settings.blocks, rng)
    study, model, is_plain = adjusted.study, adjusted.model_of_units(), adjusted.terms is None
    budget = budget_of(settings.max_pairs, study, is_default=True)
    options = Options.of(
        len(study.points), n_resamples=settings.n_resamples, rng=rng, n_jobs=settings.n_jobs,
        max_pairs=budget if is_plain else None, executor=settings.executor,
        progress=settings.progress, alpha=settings.alpha,
    )  # fmt: skip
    study = within_budget(study, options.max_pairs)
    statistic = Default(pair.sources) if is_plain else AdjustedMMD(study.units, model)
    outcome = run_test(study.points, Permutations(study.design), statistic, options)
    test = two_sample_result(study, outcome, options)
    evidence = pooled_evidence(study, outcome, options) if is_plain else outcome.evaluation.columns
    assert evidence is not None

    spread_out = pair.points.width > len(pair.columns)
    remark = " Each category's indicator, and each entry of a list, counts as a column here."
    notes = [note + remark * (spread_out and "of columns" in note) for note in test.notes]
    sides = short_names([table.name for table in pair.tables])
    test = pair.explained(replace(test, notes=tuple(notes)), sides)
    return Tested(study, adjusted.terms, test, raw_pvalues(by_source(evidence, pair.positions)))


def pooled_evidence(study: Study, outcome: Outcome[MMDEvaluation], options: Options) -> Floats:
    """Each column's evidence in enough of the splits that the default test has searched."""
    splits, searches = outcome.resamples, outcome.evaluation.columns
    assert searches is not None
    # The first few of an enumeration would be no random choice.
    if study.design.count_splits(len(splits) + 1) > len(splits):
        enough = min(_POOLED_SPLITS // study.points.width, _MOST_MARKS // len(study.sides))
        splits = Labellings(splits.words, min(max(enough, _FEWEST_SPLITS), len(splits)))
    how = LinearModel.of(study.strata), splits, options.runner.local(), searches[:, : len(splits)]
    return column_evidence(study.points, study.units, *how)


def planned(pair: PreparedTables, blocks: Blocks, rng: np.random.Generator) -> Adjusted:
    """The pair's study. Under covariates, it has their cells and what they leave of the points."""
    pair.require_a_design()
    if (covariates := pair.covariates) is None:
        return Adjusted(pair.study(blocks, None), ())
    covariates.require_overlap(np.arange(len(pair.points)) < len(pair.tables[0]))
    study = replace(pair, points=covariates.beside(pair.points)).study(blocks, None)
    study = study._replace(slow=tuple(at for at in study.slow if at < pair.points.width))
    study = study._replace(points=study.held(pair.points[study.rows]))
    variables = study.points.numbers, study.sides[study.units, None].astype(float)
    adjusted = adjust(study, covariates, variables, rng)

    models = adjusted.model_of_units(), LinearModel.of(study.strata)
    left, whole = (np.sum(model.residuals(study.sides * 1.0) ** 2) for model in models)
    names = listed(covariates.columns())
    if left <= max(_LEAST_INFORMATION * whole, 0.5):
        raise InputError(
            f"The covariates ({names}) all but decide which table a row is in. The tables do not "
            "overlap in them, so nothing is left to compare. Use fewer, or add rows that match."
        )
    kept = f"{left / whole:.0%}"
    note = f"Adjusted for {names}: {adjusted.method()}. That leaves {kept} of the information."
    note += " No subsets were searched." * (adjusted.terms is not None)
    points = study.points.like(adjusted.variables[0])
    return adjusted._replace(study=adjusted.study._replace(points=points).noting(note))
