"""Labels such as ticket numbers, which advance with the rows and so are new by nature."""

import numpy as np
import pandas as pd

from kernellearn.columns.column import Column

_SAMPLE, _FEWEST, _IN_STEP = 2000, 20, 0.9


def are_serial(column: Column) -> bool:
    """Whether a column has labels that seldom repeat, and sort about as its rows stand."""
    if column.values.dtype != object:
        return False
    labels = column.values[~column.missing]
    labels = labels[:: 1 + len(labels) // _SAMPLE]
    ranks, distinct = pd.factorize(labels, sort=True)
    if len(distinct) < max(_FEWEST, len(labels) / 2):
        return False
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > _IN_STEP)
