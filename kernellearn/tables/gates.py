"""Which changes to the columns themselves are real, and which of those count as a difference."""

import numpy as np

from kernellearn.arrays import Mask
from kernellearn.resampling.study import Study
from kernellearn.tables.preparation import PreparedTables

# All sparse columns together may raise a false alarm this often, beside the test's own.
_BY_CHANCE = 0.005


def counted_changes(strict: bool | None) -> tuple[str, ...]:
    """The changes that make two tables different."""
    losses = ("lost", "emptied", "retyped")
    return {None: losses, True: (*losses, "new", "filled"), False: ()}[strict]


def schema_changes(pair: PreparedTables, study: Study) -> dict[str, str]:
    """The pair's changes, less sparse columns whose values may lie in one table by chance."""
    level = _BY_CHANCE / max(1, sum(column.missing.any() for column in pair.columns.values()))
    return {
        name: change
        for name, change in pair.changes.items()
        if name not in pair.present or _chance(pair.present[name], pair, study) <= level
    }


def _chance(present: Mask, pair: PreparedTables, study: Study) -> float:
    """The chance that all units with a value lie in one table. It is 0 if they fill that table."""
    if any(side.all() for side in np.split(present, [len(pair.tables[0])])):
        return 0.0
    filled = np.unique(study.units[present[study.rows]])
    sizes, strata = np.bincount(study.strata), study.strata[filled]
    own = np.bincount(study.strata, np.isin(study.sides, study.sides[filled]))
    # The units with a value are drawn one by one, each from those that its stratum has left.
    order = np.sort(strata)
    drawn = np.arange(len(order)) - order.searchsorted(order)
    return float(np.prod((own[order] - drawn) / (sizes[order] - drawn)))
