"""The test of independence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from kernellearn import arguments, plots
from kernellearn.columns.hints import Hints, Missing, Types
from kernellearn.errors import InputError
from kernellearn.families.base import Family
from kernellearn.inference.adjustment.adjust import Adjusted, adjust
from kernellearn.inference.adjustment.conditional import conditional_hsic
from kernellearn.inference.adjustment.covariates import Covariates
from kernellearn.inference.blindness import refuse_if_blind
from kernellearn.inference.driver import Options, Statistic, run_test
from kernellearn.inference.hsic.features import clearest_pair
from kernellearn.inference.hsic.statistic import HSIC, MOST_WHOLE_ROWS, HSICEvaluation, WholeHSIC
from kernellearn.inference.hsic.variable import Variable
from kernellearn.inference.inputs import Inputs, read_variables
from kernellearn.inference.printing import paragraph
from kernellearn.inference.reach import require_reach
from kernellearn.kernels.base import Kernel
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.orders import Orders, Reorderings
from kernellearn.resampling.planning import plan_independence
from kernellearn.samples import Floats, Sample, SampleLike

_MOST_POINTS_DRAWN = 1000


@dataclass(frozen=True, eq=False)
class IndependenceResult:
    """The outcome of `independence_test`.

    Attributes:
        statistic: For two kernels, their biased HSIC, trace(KHLH) / n². For several, or with large
            strata, the log of the components' mean reciprocal tail probability.
        pvalue: The share of orders of y, the observed one included, whose statistic is as large.
        kernel: The kernel on x in the strongest component. It takes the raw data.
        kernel_y: The kernel on y in that component.
        null_distribution: The statistic in each random order; in all if they were enumerated.
        notes: What was approximated or left out, in sentences.
        alpha: The level that was asked for.
    """

    statistic: float
    pvalue: float
    kernel: Kernel
    kernel_y: Kernel
    null_distribution: Floats = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)
    alpha: float = field(repr=False)
    _scatter: tuple[tuple[str, Floats], ...] = field(repr=False)

    def __str__(self) -> str:
        verdict = "depend" if self.pvalue <= self.alpha else "are not shown to depend"
        return paragraph(
            f"x and y {verdict} on each other (p = {self.pvalue:.3g}).",
            kernels={"Kernel on x": self.kernel, "Kernel on y": self.kernel_y},
            notes=self.notes,
        )

    def plot(self) -> "plots.Figure":
        """Draw the null distribution and the strongest dependence. Needs the `plot` extra."""
        null = partial(plots.null_distribution, self.null_distribution, self.statistic, self.pvalue)
        labels, values = zip(*self._scatter, strict=True)
        return plots.draw([null, partial(plots.dependence, *values, labels=labels)])


def independence_test(
    x: SampleLike,
    y: SampleLike,
    family: Family | Kernel | None = None,
    family_y: Family | Kernel | None = None,
    *,
    given: SampleLike = None,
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
    progress: bool | None = None,
) -> IndependenceResult:
    """Test whether `x` and `y`, row by row, are independent. The permutation p-value is exact.

    The statistic is HSIC, the MMD² between the joint distribution and the product of its margins.
    Time and memory are linear in the rows.

    Args:
        x: One variable: an (n, d) or 1-D array-like, a table as in `compare`, or a list of
            objects.
        y: The other, with as many rows and any columns.
        family: The kernels on x, which are fused. Without one, numbers get Gaussians of several
            widths and kernels on single columns, and a column of text labels gets `Delta`.
        family_y: The same for y.
        given: Further variables with as many rows, of any kind and width. The test is then of
            independence at equal values of these. It is approximate unless they have few values.
        n_resamples: The number of random orders. If there are no more orders than that, all are
            enumerated.
        alpha: The level of the printed verdict, which must be within reach as in `two_sample_test`.
        groups: A label for each row. A group trades its y with another group of its size.
        strata: A label for each row. The test is then of independence given this category.
        blocks: As in `two_sample_test`.
        types: As in `compare`.
        missing: As in `compare`.
        dayfirst: As in `compare`.
        rng: A seed or generator.
        n_jobs: The number of threads; by default one for each available core.
        progress: Whether to show a bar; by default on a terminal or in a notebook, for long work.
    """
    named = {"x": x, "y": y} | ({} if given is None else {"given": given})
    hints = Hints.of(types, missing, dayfirst)
    read = read_variables(named, [family, family_y, None], hints, groups, strata)
    variables = (
        Variable.of("x", read[0].points, family, "family"),
        Variable.of("y", read[1].points, family_y, "family_y"),
    )
    rows, rows_y = (len(variable.points) for variable in variables)
    if rows != rows_y or rows < 2:
        raise InputError(
            f"x and y must have the same number of rows, at least two, got {rows} and {rows_y}. "
            "Each row of x goes with that row of y; to compare two samples, use two_sample_test."
        )
    options = Options.of(
        rows, n_resamples=n_resamples, alpha=alpha, rng=rng, n_jobs=n_jobs, progress=progress
    )
    adjusted, (first, second) = _planned(variables, read, blocks, options)
    study = adjusted.study
    resampler, row_strata = Reorderings(study.units, study.strata), study.strata[study.units]
    require_reach(1 / resampler.count(at_most=math.ceil(1 / alpha)), alpha)

    of_x, of_y = (v.features(row_strata, options) for v in (first, second))
    statistic: Statistic[Orders, HSICEvaluation]
    is_small = rows <= MOST_WHOLE_ROWS and not row_strata.any() and adjusted.terms is None
    if whole := is_small and len(of_x.kernels) == len(of_y.kernels) == 1:
        statistic = WholeHSIC(of_x.kernels[0], of_y.kernels[0], second.points)
    elif adjusted.terms is None:
        near_x = first.neighbours(of_y, row_strata, options.rng)
        near_y = second.neighbours(of_x, row_strata, options.rng)
        statistic = HSIC(of_x, of_y, row_strata, near_x, near_y)
    else:
        statistic = conditional_hsic(of_x, of_y, adjusted, read[2].points.width)
        of_x, of_y = statistic.x, statistic.y
    outcome = run_test(first.points, resampler, statistic, options)

    found, kernels, scatter = outcome.evaluation, [], []
    notes = [*(note for one in read for note in one.notes), *study.notes, *options.notes]
    drawn = slice(None, None, math.ceil(len(study.rows) / _MOST_POINTS_DRAWN))
    for variable, features, kernel, feature in zip(
        (first, second), (of_x, of_y), found.kernels, clearest_pair(of_x, of_y), strict=True
    ):
        leading = found.features_lead and variable.kernel_behind(features, feature)
        kernels.append(leading or features.kernels[kernel])
        scatter.append(variable.shown(features, feature, drawn))
        notes += variable.notes(features, used=not whole)
        if variable.family is not None and outcome.pvalue > alpha:
            refuse_if_blind(variable.family, kernels[-1], variable.points, found)
    kernel_x, kernel_y = map(Inputs.on_raw_data, read, kernels)
    return IndependenceResult(
        float(found.values[0]), outcome.pvalue, kernel_x, kernel_y, outcome.null_distribution,
        tuple(notes), alpha, tuple(scatter),
    )  # fmt: skip


def _planned(
    variables: Sequence[Variable], read: Sequence[Inputs], blocks: Blocks, options: Options
) -> tuple[Adjusted, list[Variable]]:
    """The study, and x and y as it sees them. A third input that was `read` is what is given."""
    covariates = Covariates.of(read[2]) if len(read) > 2 else None
    if (count := len(read[-1].points)) != len(read[0].points):
        raise InputError(
            f"given must have a row for each of the {len(read[0].points)} rows of x, got {count}."
        )
    both = [(covariates.beside(v.points) if covariates else v.points, v.family) for v in variables]
    ids = [one.ids for one in read[:2]]
    study, tested = plan_independence(both, read[0].groups, read[0].strata, blocks, ids)
    variables = [
        replace(v, points=own if own.width == v.points.width else _first_columns(own, v.points))
        for v, own in zip(variables, tested, strict=True)
    ]
    if covariates is None:
        return Adjusted(study, ()), variables

    # Other points than measurements have no residuals, so their main features guide the fit.
    strata = study.strata[study.units]
    values = [
        v.points.numbers if v.has_residuals else v.features(strata, options).values[:, :6]
        for v in variables
    ]
    adjusted = adjust(study, covariates, values, options.rng)
    note = f"The test is at equal values of what is given: {adjusted.method()}."
    return adjusted._replace(study=adjusted.study.noting(note)), [
        replace(v, points=v.points.like(left)) if v.has_residuals else v
        for v, left in zip(variables, adjusted.variables, strict=True)
    ]


def _first_columns(wider: Sample, model: Sample) -> Sample:
    return model.like(wider.numbers[:, : model.width])
