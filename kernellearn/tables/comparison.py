"""`compare`: do two tables differ, by how much, and where?"""

from typing import Any

from kernellearn import arguments
from kernellearn.columns.hints import Missing, Types
from kernellearn.columns.schema import Names
from kernellearn.inference.driver import Budget
from kernellearn.resampling.blocks import Blocks
from kernellearn.tables.explanation import compare_pairs
from kernellearn.tables.preparation import prepare
from kernellearn.tables.result import Comparison
from kernellearn.tables.settings import ComparisonSettings


def compare(
    x: Any,
    y: Any,
    *,
    ignore: Names = (),
    only: Names | None = None,
    types: Types = None,
    missing: Missing = (),
    dayfirst: bool | None = None,
    groups: str | int | None = None,
    strata: str | int | None = None,
    blocks: Blocks = None,
    covariates: Names | None = (),
    alpha: float = 0.05,
    min_auc: float | None = None,
    min_share: float | None = None,
    strict: bool | None = None,
    n_resamples: int = 999,
    rng: arguments.Seed = 0,
    n_jobs: int | None = None,
    max_pairs: Budget = "auto",
    executor: Any = None,
    progress: bool | None = None,
) -> Comparison:
    """Test whether two tables hold rows from one distribution, and explain the answer.

    Columns are matched by name. IDs, row numbers, constants and dates that move with the export are
    left out, a changed share of missing values is a difference, and no row is dropped.

    Args:
        x: A pandas, polars or Arrow frame, a dict, records, an array, or the path of a file
            for `read_table`.
        y: The other table.
        ignore: Columns to leave out.
        only: The columns to compare, even if they would otherwise be left out.
        types: For any column, its kind in place of a guess: "number", "category", "text",
            "embedding", "id" or "date". An ID is left out, unless `only` names it.
        missing: Further codes for a missing value: a list for all columns, or a dict from a
            column to its own. An empty list there switches the usual codes, such as NA, off.
        dayfirst: Whether 01/02/2024 is in February. It is needed only where no date shows that.
        groups: A column that marks dependent rows, such as one patient's. A group counts once.
        strata: A column within whose values the tables are compared. A pair is a stratum of two.
        blocks: How many neighbouring rows move as one. By default, time order, copied rows and
            repeating IDs are found and allowed for; 1 switches that off.
        covariates: Columns to adjust for, such as age and site. The tables are then compared at
            equal values of these, whose effects may be curved.
        alpha: The largest p-value that counts as a difference.
        min_auc: If given, a significant difference counts only if its AUC reaches this.
        min_share: If given, a significant change that is concentrated in at least this share of
            the rows counts even below `min_auc`.
        strict: By default, a lost, emptied or retyped column is a difference by itself. True adds
            new and filled ones, and False passes over them all.
        n_resamples: The number of permutations. The least p-value is 1 / (n_resamples + 1), so
            more are drawn if `alpha` needs them.
        rng: A seed or generator. The default is fixed, so that a run can be repeated.
        n_jobs: The number of threads; by default, one for each core.
        max_pairs: A budget of pairs of rows, or None for all. "auto" sets one on very many rows.
        executor: A `concurrent.futures.Executor` or a Dask client to do the work.
        progress: Whether to show a progress bar; by default, on a terminal once work is slow.

    Returns:
        The verdict, the effect size, the columns and rows behind it, and a note of every guess.

    Raises:
        InputError: If a table cannot be read, or the two leave nothing to compare.
    """
    settings = ComparisonSettings(
        ignore=ignore, only=only, types=types, missing=missing, groups=groups, strata=strata,
        blocks=blocks, alpha=alpha, min_auc=min_auc, min_share=min_share, strict=strict,
        n_resamples=n_resamples, rng=rng, n_jobs=n_jobs, max_pairs=max_pairs, executor=executor,
        progress=progress, dayfirst=dayfirst, covariates=covariates,
    )  # fmt: skip
    return compare_pairs([prepare([x, y], settings)], settings)[0]
