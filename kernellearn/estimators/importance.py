"""How much a fitted function depends on each column."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernellearn.arrays import Floats, Mask
from kernellearn.estimators.reading import RowReader
from kernellearn.samples import Sample

# Changed rows are predicted in batches of about this many cells. Wide tables get fewer rows.
_BATCH_CELLS, _ALL_CELLS, _LEAST_ROWS = 2_000_000, 20_000_000, 16


@dataclass(frozen=True, eq=False)
class Importances:
    """Sobol's total effects: the variance of the fit as one column varies and the others stay.

    They cost a prediction for each column, so they are worked out only when first asked for.
    """

    reader: RowReader
    fit: Callable[[Sample], Floats]

    @cached_property
    def shares(self) -> Floats:
        """One for each column, summing to 1."""
        examples, encoding = self.reader.examples, self.reader.encoding
        # All the numbers that stand for one column of X vary together.
        owners = self.reader.owners
        width = len(encoding.schema.fields) if encoding else examples.width
        if not examples.has_columns:
            raise AttributeError("feature_importances_ needs an X with columns, not objects.")
        count = min(len(examples), max(_LEAST_ROWS, _ALL_CELLS // (cells := width * len(owners))))
        batches = np.array_split(np.arange(width), min(width, 1 + count * cells // _BATCH_CELLS))
        effects = []
        for columns in batches:
            # Both values come from other rows. A row's own would count the noise fitted at it.
            first, second = (
                self._borrowing(count, columns[:, None] == owners, shift) for shift in (1, 2)
            )
            effects += list(np.sum((first - second).reshape(len(columns), -1) ** 2, axis=1))
        total = np.sum(effects)
        return np.array(effects) / total if total > 0 else np.full(width, 1 / width)

    def _borrowing(self, count: int, varied: Mask, shift: int) -> Floats:
        """The fit at `count` rows, for each set of `varied` columns with values from other rows."""
        examples, own = self.reader.examples, np.arange(count)
        cells = examples.cells
        changed = np.where(varied[:, None], cells[(own + shift) % len(cells)], cells[own])
        return self.fit(examples.like(changed.reshape(-1, examples.width)))
