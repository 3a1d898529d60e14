"""From a test of two tables to the verdict, the size of the difference, and where it lies."""

from dataclasses import replace

import numpy as np

from kernellearn.inference.result import TwoSampleResult
from kernellearn.io.table import Column
from kernellearn.resampling.blocks import Study
from kernellearn.resampling.design import Design
from kernellearn.runtime.runner import Runner
from kernellearn.samples import Sample
from kernellearn.tables.changes import describe
from kernellearn.tables.effect import Effect, held_out_effect
from kernellearn.tables.pictures import Pictures, short_names
from kernellearn.tables.preparation import Prepared
from kernellearn.tables.regions import Region, regions
from kernellearn.tables.result import Comparison, Record
from kernellearn.tables.settings import Settings

_TYPICAL_ROWS, _TYPICAL_COLUMNS, _CANDIDATE_ROWS = 3, 4, 200
# Above this p-value there is too little to learn for the learned classifier to earn its time.
_WORTH_LEARNING = 0.1


def explain(
    pair: Prepared,
    test: TwoSampleResult,
    pvalue: float,
    settings: Settings,
    rng: np.random.Generator,
    *,
    learn: bool = True,
) -> Comparison:
    """The comparison of two tables. `pvalue` is the test's, adjusted for any other pairs."""
    x, y = pair.tables
    m, names, significant = len(x), (x.name, y.name), pvalue <= settings.alpha
    effect = _effect(pair, settings, rng, learn and pvalue <= max(settings.alpha, _WORTH_LEARNING))
    found = regions(test.subsets, pair.columns, pair.encoded, m, short_names(names)) * significant
    found = [region._replace(pvalue=max(region.pvalue, pvalue)) for region in found]
    records, shares = _columns(pair, test, pvalue, found, effect)
    changed = [record.name for record in records if record.pvalue <= settings.alpha]
    share = max([0.0, *(shares[name] for name in changed), *(region.share for region in found)])

    # Without held-out rows there is no AUC by which to excuse a difference.
    is_large = effect.auc >= (settings.min_auc or 0) or not len(effect.positions)
    is_concentrated = settings.min_share is not None and share > 0 and share >= settings.min_share
    is_altered = settings.strict and bool(pair.changes)
    # Typical rows show the columns that differ, alone or together, before any others.
    telling = [*changed, *(name for r in found for name in r.columns), *(r.name for r in records)]
    shown = {name: pair.columns[name] for name in list(dict.fromkeys(telling))[:_TYPICAL_COLUMNS]}
    return Comparison(
        different=bool((significant and (is_large or is_concentrated)) or is_altered),
        pvalue=pvalue,
        auc=effect.auc,
        auc_interval=effect.interval,
        columns=records,
        joint_only=significant and not changed,
        typical_rows=_typical(pair, effect, shown, found) if significant else [],
        notes=list(dict.fromkeys(pair.notes)),
        names=names,
        sizes=(m, len(y)),
        alpha=settings.alpha,
        min_auc=settings.min_auc,
        n_resamples=len(test.null_distribution),
        fraction_of_pairs=float(test.fraction_of_pairs),
        _pictures=Pictures.of(names, m, pair.columns, records, found, test, effect),
        subsets=[
            Record(columns=r.columns, pvalue=r.pvalue, description=r.description, shares=r.shares)
            for r in found
        ],
        changed_share=round(float(share), 12),
        left_out=[Record(name=name, reason=reason) for name, reason in pair.left_out.items()],
        schema_changes=[Record(name=name, change=how) for name, how in pair.changes.items()],
        min_share=settings.min_share,
        strict=settings.strict,
        block_length=test.block_length,
    )


def _effect(pair: Prepared, settings: Settings, rng: np.random.Generator, learn: bool) -> Effect:
    """Hold rows out by the test's own design: whole groups, whole small strata or whole blocks."""
    (m, n), columns, encoded = map(len, pair.tables), pair.columns, pair.encoded
    groups, strata = pair.labels.get("groups"), pair.labels.get("strata")
    rows, design = np.arange(m + n), Design.of(m, n, groups, strata)
    if settings.blocks is not None:
        study = Study.of(Sample(encoded.matrix), {"x": m, "y": n}, groups, strata, settings.blocks)
        rows, design = study.rows, study.design
        columns = {name: column.take(rows) for name, column in columns.items()}
        encoded = encoded._replace(matrix=encoded.matrix[rows])
    runner = Runner(settings.n_jobs, settings.progress)
    effect = held_out_effect(columns, encoded, design, rng, runner, pair.notes, learn=learn)
    return replace(effect, positions=rows[effect.positions])


def _columns(
    pair: Prepared, test: TwoSampleResult, pvalue: float, found: list[Region], effect: Effect
) -> tuple[list[Record], dict[str, float]]:
    """A record for each column, strongest first, and the share of rows that its change concerns.

    The test's p-values are adjusted over all of the matrix's columns, so the least among those that
    encode one table column is valid for it. A difference in a table of one column is that column's.
    """
    assert test.column_pvalues is not None
    assert test.column_evidence is not None
    alone = {region.columns[0]: region.pvalue for region in found if len(region.columns) == 1}
    ranked, shares, only_one = [], {}, len(pair.columns) == 1
    for name, at in pair.encoded.positions.items():
        own = 0.0 if only_one else min(float(test.column_pvalues[at].min()), alone.get(name, 1.0))
        words, shares[name] = describe(pair.columns[name], len(pair.tables[0]))
        auc = effect.auc if only_one else round(effect.column_aucs[name], 12)
        record = Record(name=name, pvalue=max(own, pvalue), description=words, auc=auc)
        ranked.append((record.pvalue, -float(test.column_evidence[at].max()), name, record))
    return [entry[-1] for entry in sorted(ranked)], shares


def _typical(
    pair: Prepared, effect: Effect, columns: dict[str, Column], found: list[Region]
) -> list[Record]:
    """The held-out rows of x where the witness is highest, and of y where it is lowest.

    If the change is concentrated in a region, the table that fills it shows its rows from there.
    """
    records = []
    m = len(pair.tables[0])
    for side, table, sign in zip("xy", pair.tables, (1, -1), strict=True):
        own = np.flatnonzero(
            ((effect.positions < m) == (side == "x")) & (sign * effect.witness > 0)
        )
        own = own[np.argsort(-sign * effect.witness[own], kind="stable")]
        if found and found[0].share and sign * np.subtract(*found[0].shares) > 0:
            own = own[np.argsort(~found[0].inside[effect.positions[own]], kind="stable")]
        # Of rows that would look the same in the report, one is enough.
        distinct: dict[str, Record] = {}
        for at in own[:_CANDIDATE_ROWS]:
            position = effect.positions[at]
            row = position if side == "x" else position - m
            record = Record(
                table=side,
                row=int(table.rows[row]),
                line=None if table.lines is None else int(table.lines[row]),
                witness=float(effect.witness[at]),
                cells={name: column.cell(position) for name, column in columns.items()},
            )
            distinct.setdefault(repr(record.cells), record)
        records += list(distinct.values())[:_TYPICAL_ROWS]
    return records
