"""From prepared tables to the verdict, the size of the difference, and where it lies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernellearn import arguments
from kernellearn.columns.column import Column
from kernellearn.inference.balance import signed_weights
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import Options
from kernellearn.inference.reach import require_reach
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.several import adjust_over_pairs
from kernellearn.inference.subsets import Subset
from kernellearn.inference.two_sample import permutation_test
from kernellearn.messages import option
from kernellearn.resampling.design import Design, least_pvalue
from kernellearn.resampling.study import Study
from kernellearn.runtime.runner import Runner
from kernellearn.tables.changes import describe, is_concentrated
from kernellearn.tables.counts import Balance
from kernellearn.tables.effect import Effect, held_out_effect
from kernellearn.tables.gates import counted_changes, schema_changes
from kernellearn.tables.pictures import COLUMNS_KEPT, SUBSETS_KEPT, Pictures, Region, short_names
from kernellearn.tables.preparation import Prepared
from kernellearn.tables.result import Comparison, Record
from kernellearn.tables.settings import Settings

AUTOMATIC_PAIRS = 2_000_000_000
_TYPICAL_ROWS, _TYPICAL_COLUMNS, _CANDIDATE_ROWS = 3, 4, 200
# Above this p-value there is too little to learn for the learned classifier to earn its time.
_WORTH_LEARNING = 0.1
_SLOW = "too short for its own memory"


def compare_pairs(
    pairs: Sequence[Prepared], settings: Settings, learn: bool = True
) -> list[Comparison]:
    """A comparison for each pair of tables, with p-values that are adjusted over the pairs.

    Without `learn`, the AUC comes from the quick classifiers alone.
    """
    # The test and the held-out rows have a generator each, so that neither moves the other.
    seeds = arguments.generator(settings.rng).integers(2**63, size=2)
    test_rng, split_rng = map(np.random.default_rng, seeds)
    track = Runner(progress=settings.progress).track
    studies, tests = zip(
        *(_test(p, settings, test_rng) for p in track(pairs, "testing")), strict=True
    )
    each = list(zip(pairs, studies, tests, adjust_over_pairs(tests).tolist(), strict=True))
    results = [_explain(*one, settings, split_rng, learn) for one in track(each, "explaining")]
    if not any(result.different or result.pvalue <= settings.alpha for result in results):
        least = [least_pvalue(study.sides, study.strata) for study in studies]
        subject = "Comparing {} with {}".format(*results[np.argmax(least)].names)
        require_reach(max(least), settings.alpha, subject)
    return results


def _test(
    pair: Prepared, settings: Settings, rng: np.random.Generator
) -> tuple[Study, TwoSampleResult]:
    """The default test of the pair, in the table's own columns and with all its caveats."""
    pair.require_a_design()
    study = pair.study(settings.blocks, None)
    budget = AUTOMATIC_PAIRS if isinstance(settings.max_pairs, str) else settings.max_pairs
    options = Options.of(
        len(study.points), n_resamples=settings.n_resamples, rng=rng, n_jobs=settings.n_jobs,
        max_pairs=budget, executor=settings.executor, progress=settings.progress,
        alpha=settings.alpha,
    )  # fmt: skip
    test = permutation_test(study, Default(pair.sources), options, settings.alpha)
    spread_out = pair.points.width > len(pair.columns)
    remark = " Each category's indicator, and each entry of a list, counts as a column here."
    notes = [note + remark * (spread_out and "of columns" in note) for note in test.notes]
    if test.fraction_of_pairs < 1:
        notes.append(
            f"To bound the time, the test had a budget of {100 * test.fraction_of_pairs:.3g}% of "
            "the pairs of rows. The p-value stays exact, but a small difference is easier to "
            f"miss; {option('max_pairs')} sets the budget."
        )
    sides = short_names([table.name for table in pair.tables])
    return study, pair.explained(replace(test, notes=tuple(notes)), sides)


def _explain(
    pair: Prepared,
    study: Study,
    test: TwoSampleResult,
    pvalue: float,
    settings: Settings,
    rng: np.random.Generator,
    learn: bool,
) -> Comparison:
    """The comparison of two tables. `pvalue` is the test's, adjusted for any other pairs."""
    x, y = pair.tables
    names, significant = (x.name, y.name), pvalue <= settings.alpha
    learn = learn and pvalue <= max(settings.alpha, _WORTH_LEARNING)
    runner = Runner(settings.n_jobs, settings.progress)
    effect = held_out_effect(pair, study, rng, runner, learn=learn)
    found = [replace(s, pvalue=max(s.pvalue, pvalue)) for s in test.subsets * significant]
    balance = _balance(pair, study)
    records, shares = _columns(pair, test, pvalue, found, effect, balance)
    each = zip(pair.columns, pair.positions, strict=True)
    slow = {name: _SLOW for name, at in each if study.slow and np.isin(at, study.slow).all()}
    records, left_out = [r for r in records if r.name not in slow], pair.left_out | slow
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
            short_names(names), balance.weights, drawn, joint, test._panels(pvalue), effect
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


def _balance(pair: Prepared, study: Study) -> Balance:
    """Each row's weight and stratum under the design of the test."""
    design = study.design
    if len(study.rows) < len(pair.points) or (study.block_length or 1) > 1:
        # Blocks weigh all rows alike, so descriptions also take in those that gaps leave out.
        design = Design.of(len(pair.tables[0]), len(pair.tables[1]), pair.groups, pair.strata)
    return Balance(signed_weights(design), design.strata[design.units])


def _changed_share(subset: Subset) -> float:
    """The gap between a subset's shares, or 0 if that is only a slight drift of many rows."""
    x, y = subset.shares
    return abs(x - y) if subset.kind == "values" or is_concentrated(x, y) else 0.0


def _columns(
    pair: Prepared,
    test: TwoSampleResult,
    pvalue: float,
    found: list[Subset],
    effect: Effect,
    balance: Balance,
) -> tuple[list[Record], dict[str, float]]:
    """A record for each column, strongest first, and the share of rows that its change concerns.

    A difference in a table of one column is that column's.
    """
    assert test.column_pvalues is not None
    assert test.column_evidence is not None
    alone = {s.columns[0]: s.pvalue for s in found if len(s.columns) == 1}
    ranked, shares, only_one = [], {}, len(pair.columns) == 1
    for at, name in enumerate(pair.columns):
        own = 0.0 if only_one else min(float(test.column_pvalues[at]), alone.get(name, 1.0))
        words, shares[name] = describe(pair.columns[name], balance)
        auc = effect.auc if only_one else round(effect.column_aucs[name], 12)
        record = Record(name=name, pvalue=max(own, pvalue), description=words, auc=auc)
        ranked.append((record.pvalue, -float(test.column_evidence[at]), name, record))
    return [entry[-1] for entry in sorted(ranked)], shares


def _typical(
    pair: Prepared, effect: Effect, columns: dict[str, Column], found: list[Subset]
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
