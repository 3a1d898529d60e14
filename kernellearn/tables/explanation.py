"""From prepared tables to the verdict, the size of the difference, and where it lies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernellearn import arguments
from kernellearn.columns.column import Column
from kernellearn.inference.balance import signed_weights
from kernellearn.inference.reach import require_reach
from kernellearn.inference.several import adjust_over_pairs
from kernellearn.inference.subsets import Subset
from kernellearn.resampling.design import Design, least_pvalue
from kernellearn.resampling.study import Study
from kernellearn.runtime.runner import Runner
from kernellearn.tables import testing
from kernellearn.tables.by_column import column_records, spread
from kernellearn.tables.changes import is_concentrated
from kernellearn.tables.counts import Balance
from kernellearn.tables.effect import Effect, held_out_effect
from kernellearn.tables.gates import counted_changes, schema_changes
from kernellearn.tables.pictures import COLUMNS_KEPT, SUBSETS_KEPT, Pictures, Region, short_names
from kernellearn.tables.preparation import PreparedTables
from kernellearn.tables.result import Comparison, Record
from kernellearn.tables.settings import ComparisonSettings

_TYPICAL_ROWS, _TYPICAL_COLUMNS, _CANDIDATE_ROWS = 3, 4, 200
# Above this p-value there is too little to learn for the learned classifier to earn its time.
_WORTH_LEARNING = 0.1
_SLOW = "too short for its own memory"


def compare_pairs(
    pairs: Sequence[PreparedTables], settings: ComparisonSettings, learn: bool = True
) -> list[Comparison]:
    """A comparison for each pair of tables, with p-values that are adjusted over the pairs.

    Without `learn`, the AUC comes from the quick classifiers alone.
    """
    # The test and the held-out rows have a generator each, so that neither moves the other.
    seeds = arguments.generator(settings.rng).integers(2**63, size=2)
    test_rng, split_rng = map(np.random.default_rng, seeds)
    track = Runner(progress=settings.progress).track
    tested = [testing.run(pair, settings, test_rng) for pair in track(pairs, "testing")]
    adjusted = adjust_over_pairs([one.test for one in tested]).tolist()
    each = list(zip(pairs, tested, adjusted, strict=True))
    results = [_explain(*one, settings, split_rng, learn) for one in track(each, "explaining")]
    if not any(result.different or result.pvalue <= settings.alpha for result in results):
        least = [least_pvalue(one.study.sides, one.study.strata) for one in tested]
        subject = "Comparing {} with {}".format(*results[np.argmax(least)].names)
        require_reach(max(least), settings.alpha, subject)
    return results


def _explain(
    pair: PreparedTables,
    tested: testing.Tested,
    pvalue: float,
    settings: ComparisonSettings,
    rng: np.random.Generator,
    learn: bool,
) -> Comparison:
    """The comparison of two tables. `pvalue` is the test's, adjusted for any other pairs."""
    (x, y), study, test = pair.tables, tested.study, tested.test
    names, significant = (x.name, y.name), pvalue <= settings.alpha
    learn = learn and pvalue <= max(settings.alpha, _WORTH_LEARNING)
    runner = Runner(settings.n_jobs, settings.progress)
    seen = pair if tested.terms is None else _with_residuals(pair, study)
    effect = held_out_effect(seen, study, rng, runner, learn=learn)
    found = [replace(s, pvalue=max(s.pvalue, pvalue)) for s in test.subsets * significant]
    balance = _balance(pair, study)
    records, shares = column_records(pair, tested, pvalue, found, effect, balance)
    left_out = pair.left_out | {name: _SLOW for name in pair.columns if name not in shares}
    changed = [record.name for record in records if record.pvalue <= settings.alpha]
    share = max([0.0, *(shares[name] for name in changed), *map(_changed_share, found)])

    # Without held-out rows there is no AUC by which to excuse a difference.
    is_large = effect.auc >= (settings.min_auc or 0) or not len(effect.positions)
    is_wide = settings.min_share is not None and share > 0 and share >= settings.min_share
    changes = schema_changes(pair, study)
    is_altered = any(change in counted_changes(settings.strict) for change in changes.values())
    # Typical rows show the columns that differ, alone or together, before any others.
    telling = [*changed, *(str(n) for s in found for n in s.columns), *(r.name for r in records)]
    shown = {name: pair.columns[name] for name in list(dict.fromkeys(telling))[:_TYPICAL_COLUMNS]}
    joint = [Region.of(s, pair) for s in [s for s in found if len(s.columns) > 1][:SUBSETS_KEPT]]
    kept = [*(r.name for r in records[:COLUMNS_KEPT]), *(n for r in joint for n in r.columns)]
    drawn = {name: pair.columns[name] for name in kept}
    return Comparison(
        different=bool((significant and (is_large or is_wide)) or is_altered),
        pvalue=pvalue,
        auc=effect.auc,
        auc_interval=effect.interval,
        columns=records,
        joint_only=significant and not changed,
        typical_rows=_typical(pair, effect, shown, found) if significant else [],
        notes=list(dict.fromkeys([*test.notes, *effect.notes])),
        names=names,
        sizes=(len(x), len(y)),
        alpha=settings.alpha,
        min_auc=settings.min_auc,
        n_resamples=len(test.null_distribution),
        fraction_of_pairs=float(test.fraction_of_pairs),
        _pictures=Pictures(
            short_names(names),
            balance.weights,
            drawn,
            joint,
            test._panels(pvalue),
            effect,
            {record.name: spread(pair.columns[record.name]) for record in records},
        ),
        subsets=[
            Record(columns=r.columns, pvalue=r.pvalue, description=r.description, shares=r.shares)
            for r in found
        ],
        changed_share=round(float(share), 12),
        left_out=[Record(name=name, reason=reason) for name, reason in left_out.items()],
        schema_changes=[Record(name=name, change=how) for name, how in changes.items()],
        min_share=settings.min_share,
        strict=settings.strict,
        block_length=test.block_length,
    )


def _with_residuals(pair: PreparedTables, study: Study) -> PreparedTables:
    """The pair with what the covariates have left of its columns of numbers."""
    columns, left = dict(pair.columns), study.points.numbers
    for (name, column), at in zip(pair.columns.items(), pair.positions, strict=True):
        if column.kind in ("number", "date"):
            values = column.values.copy()
            values[study.rows] = np.where(column.missing[study.rows], np.nan, left[:, at[0]])
            columns[name] = replace(column, values=values)
    return replace(pair, columns=columns)


def _balance(pair: PreparedTables, study: Study) -> Balance:
    """Each pooled row's weight and stratum under the design of the test. A copy weighs nothing."""
    design, rows = study.design, study.rows
    if (study.block_length or 1) > 1 and not study.strata.any():
        # Blocks weigh all rows alike, so descriptions also take in those that gaps leave out.
        design, rows = Design.of(*pair.sizes.values()), np.arange(len(pair.points))
    weights, strata = np.zeros(len(pair.points)), np.zeros(len(pair.points), np.intp)
    weights[rows], strata[rows] = signed_weights(design), design.strata[design.units]
    return Balance(weights, strata)


def _changed_share(subset: Subset) -> float:
    """The gap between a subset's shares, or 0 if that is only a slight drift of many rows."""
    x, y = subset.shares
    return abs(x - y) if subset.kind == "values" or is_concentrated(x, y) else 0.0


def _typical(
    pair: PreparedTables, effect: Effect, columns: dict[str, Column], found: list[Subset]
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
        if found and _changed_share(found[0]) and sign * np.subtract(*found[0].shares) > 0:
            own = own[
                np.argsort(~found[0].contains(pair.read)[effect.positions[own]], kind="stable")
            ]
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
