"""Covariates as numbers, and whether two samples overlap in them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kernellearn.errors import InputError
from kernellearn.inference.inputs import Inputs
from kernellearn.messages import quoted
from kernellearn.runtime.memory import require_memory
from kernellearn.samples import Floats, Indices, Sample

_LEAST_SHARED_ROWS, _LEAST_SHARED = 2, 0.05


class Covariates(NamedTuple):
    """A row of numbers for each row of a study.

    Attributes:
        numbers: Measurements, with the median for a blank and a column that marks the blanks.
        codes: From the name of each category to its code in each row.
    """

    numbers: Sample
    codes: Mapping[str, Indices]

    @classmethod
    def of(cls, given: Inputs) -> "Covariates":
        """The covariates that were read as `given`. An ID counts as a category if it repeats."""
        if not given.points.is_numeric:
            raise InputError("Covariates must be numbers or categories. Pass an array or a table.")
        labels = {n: c.values for n, c in given.columns.items() if c.kind == "category"}
        codes = {
            name: np.unique(own.astype(str), return_inverse=True)[1]
            for name, own in {**labels, **given.ids}.items()
        }
        codes = {n: own for n, own in codes.items() if n in labels or 2 * own.max() < len(own)}
        spelled = [given.encoding.positions[name] for name in labels if given.encoding]
        others = np.setdiff1d(np.arange(given.points.width), np.concatenate([[], *spelled]))
        names = tuple(map(given.points.column_label, others.tolist()))
        return cls(Sample(given.points.numbers[:, others], names=names), codes)

    def take(self, rows: Indices) -> "Covariates":
        """Those of some rows."""
        codes = {n: np.unique(own[rows], return_inverse=True)[1] for n, own in self.codes.items()}
        return Covariates(self.numbers[rows], codes)

    def columns(self) -> dict[str, Floats]:
        """Each column's values or codes, by its name."""
        names = map(str, self.numbers.names or ())
        codes = {name: own.astype(float) for name, own in self.codes.items()}
        return dict(zip(names, self.numbers.numbers.T, strict=True)) | codes

    def beside(self, points: Sample) -> Sample:
        """`points`, and then any covariate by which the rows are sorted, to explain their order."""
        columns = {name: own for name, own in self.columns().items() if _is_sorted(own)}
        if not columns or not points.is_numeric or points.faults:
            return points
        names = (*map(points.column_label, range(points.width)), *columns)
        return Sample(np.column_stack([points.cells, *columns.values()]), names=names)

    def combinations(self) -> Indices:
        """A number for each row, which rows with equal covariates share."""
        table = np.column_stack([*self.columns().values()])
        return np.unique(table, axis=0, return_inverse=True)[1].ravel()

    def standardized(self) -> Floats:
        """The numbers and an indicator for each category but the first, if they vary."""
        rows = len(self.numbers)
        width = self.numbers.width + sum(int(own.max()) for own in self.codes.values())
        remedy = "Use fewer rows, or pass a category of many values as strata."
        require_memory(8 * rows * (3 * width + 1500), "Adjusting for the covariates", remedy)
        marks = [own[:, None] == np.arange(1, own.max() + 1) for own in self.codes.values()]
        values = np.hstack([self.numbers.numbers, *marks])
        values = values[:, np.ptp(values, axis=0) > 0]
        values -= values.mean(axis=0)
        return np.asarray(values / values.std(axis=0))

    def require_overlap(self, in_x: np.ndarray) -> None:
        """Refuse a covariate of which hardly a value lies within the reach of both samples."""
        for name, values in self.columns().items():
            x, y = values[in_x], values[~in_x]
            if name in self.codes:
                shared = np.isin(x, y), np.isin(y, x)
            else:
                shared = (x >= y.min()) & (x <= y.max()), (y >= x.min()) & (y <= x.max())
            least = max(_LEAST_SHARED_ROWS, _LEAST_SHARED * min(len(x), len(y)))
            # One sample may lie wholly between two neighbours of the other.
            if sum(map(np.sum, shared)) < 2 * least:
                raise InputError(
                    f"The two tables hardly overlap in the covariate {quoted(name)}, so its effect "
                    "cannot be told from a difference between them. Add rows with values that "
                    "both have, or do not adjust for it."
                )


def _is_sorted(values: Floats) -> bool:
    """Whether the values rise or fall throughout, but for a few fresh starts."""
    steps = np.diff(values)
    return bool(min(np.sum(steps > 0), np.sum(steps < 0)) <= 1 + len(values) // 100)
