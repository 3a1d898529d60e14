"""A record for each column: its p-values, its q-value, its effect, and its change in words."""

import numpy as np
import pandas as pd

from kernellearn.columns.column import Column
from kernellearn.columns.dates import DAY
from kernellearn.columns.for_tests import places
from kernellearn.columns.sentinels import without_codes
from kernellearn.inference.by_column.effects import mean_differences
from kernellearn.inference.by_column.pvalues import qvalues
from kernellearn.inference.subsets import Subset
from kernellearn.messages import quoted
from kernellearn.resampling.study import Study
from kernellearn.samples import Floats
from kernellearn.tables.changes import describe, describe_centre
from kernellearn.tables.counts import Balance
from kernellearn.tables.effect import Effect
from kernellearn.tables.preparation import PreparedTables
from kernellearn.tables.result import Record
from kernellearn.tables.testing import Tested

_CELLS_AT_ONCE = 1 << 22
# In a wide table, a column that shows nothing is not worth a search for its clearest change.
_MOST_SEARCHED, _QUIET = 200, 0.05


def column_records(
    pair: PreparedTables,
    tested: Tested,
    pvalue: float,
    found: list[Subset],
    effect: Effect,
    balance: Balance,
) -> tuple[list[Record], dict[str, float]]:
    """The records, strongest first, and the share of rows that each column's change concerns.

    Columns that the study holds constant get none. A difference in a table of one column is that
    column's.
    """
    study, terms, test, raw = tested
    assert test.column_pvalues is not None
    alone = {s.columns[0]: s.pvalue for s in found if len(s.columns) == 1}
    each = enumerate(zip(pair.columns, pair.positions, strict=True))
    used = {n: at for at, (n, own) in each if not (study.slow and np.isin(own, study.slow).all())}
    sizes = effects([pair.columns[name] for name in used], study, terms)
    records, shares, only_one = [], {}, len(pair.columns) == 1
    for (name, at), qvalue, (measure, size, low, high) in zip(
        used.items(), qvalues(raw[list(used.values())]), sizes, strict=True
    ):
        own = 0.0 if only_one else min(float(test.column_pvalues[at]), alone.get(name, 1.0))
        is_quiet = len(used) > _MOST_SEARCHED and raw[at] > _QUIET and own == 1
        words, shares[name] = (describe_centre if is_quiet else describe)(
            pair.columns[name], balance
        )
        record = Record(
            name=name,
            pvalue=max(own, pvalue),
            description=words,
            auc=effect.auc if only_one else round(effect.column_aucs[name], 12),
            raw_pvalue=float(raw[at]),
            qvalue=float(qvalue),
            effect=None if np.isnan(size) else size,
            effect_interval=None if np.isnan(low + high) else (low, high),
            measure=None if np.isnan(size) else measure,
        )
        records.append(record)
    return sorted(records, key=lambda r: (r.pvalue, r.raw_pvalue, r.name)), shares


def spread(column: Column) -> float:
    """The pooled rows' standard deviation in the units of the effect; 0 if there is none."""
    values = _measured(column)[1]
    values = values[np.isfinite(values)]
    size = np.abs(values).max(initial=0)
    return float(size and size * (values / size).std())


def effects(
    columns: list[Column], study: Study, terms: Floats | None
) -> list[tuple[str, float, float, float]]:
    """For each column: what is measured, y's value less x's, and the ends of its interval."""
    found = []
    step = max(_CELLS_AT_ONCE // len(study.rows), 1)
    for start in range(0, len(columns), step):
        measures, values = zip(*map(_measured, columns[start : start + step]), strict=True)
        table = mean_differences(np.array(values).T[study.rows], study.design, terms)
        found += [(measure, *row) for measure, row in zip(measures, table.tolist(), strict=True)]
    return found


def _measured(column: Column) -> tuple[str, Floats]:
    """What has a mean in a column, in words and in numbers. If nothing has, they are all NaN."""
    if column.kind == "number":
        values, codes = without_codes(column.values)
        return f"mean, without {codes}" if codes else "mean", values
    if column.kind == "boolean":
        return "share of True", column.values
    if column.kind == "date":
        return "mean, in days", column.values / DAY
    if column.kind == "category" and len(pd.unique(column.values[~column.missing])) == 2:
        order = places(column)
        last = int(np.nanargmax(order))
        marks = np.where(column.missing, np.nan, order == order[last])
        return f"share of {quoted(column.values[last])}", marks
    return "", np.full(len(column.values), np.nan)
