"""What a comparison keeps in order to draw itself."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn import plots
from kernellearn.columns.column import Column
from kernellearn.inference.balance import side_means
from kernellearn.inference.inputs import Inputs
from kernellearn.inference.subsets import Subset
from kernellearn.samples import Floats
from kernellearn.tables.counts import Contingency
from kernellearn.tables.effect import Effect

COLUMNS_KEPT, SUBSETS_KEPT, _PANELS_ABOVE_THE_TEST = 6, 3, 3
_CATEGORIES_DRAWN = 7
_SECONDS_A_YEAR = 365.2425 * 86400


def short_names(names: Sequence[str]) -> list[str]:
    """What legends and descriptions call two tables. They have no room for folders."""
    sides = [name if " = " in name else os.path.basename(name) for name in names]
    return ["first", "second"] if sides[0] == sides[1] else sides


class Region(NamedTuple):
    """What a picture needs of a subset.

    Attributes:
        columns: Its first two columns.
        inside: Which pooled rows lie in its region.
        context: Which meet its conditions on any further column.
        title: Those conditions in words, or else the two columns.
    """

    columns: list[str]
    description: str
    inside: NDArray[np.bool_]
    context: NDArray[np.bool_]
    title: str

    @classmethod
    def of(cls, subset: Subset, given: Inputs) -> "Region":
        """Find the rows of a `subset` that has been put in the table's own columns."""
        columns, further = list(map(str, subset.columns[:2])), subset.columns[2:]
        rest = tuple(c for c in subset.conditions if given.source_of(c.column).name in further)
        third = replace(subset, kind="box", columns=tuple(c.column for c in rest), conditions=rest)
        title = f"Rows with {given.words(third)}" if rest else " and ".join(columns)
        return cls(
            columns,
            subset.description,
            subset.contains(given.read),
            third.contains(given.read),
            title,
        )


@dataclass(frozen=True)
class Pictures:
    """The arrays behind a comparison's figure.

    Attributes:
        sides: What legends call the tables.
        weights: Each pooled row's weight under the design, which is negative for y's.
        columns: The pooled cells of the strongest columns, in order, and then of any others that
            the `regions` have.
        regions: The strongest subsets of two or more columns.
        of_test: The panels of the test: the MMD by bandwidth, and the null distribution.
        spreads: The standard deviation of each column that has an effect, in the effect's units.
    """

    sides: Sequence[str]
    weights: Floats
    columns: dict[str, Column]
    regions: Sequence[Region]
    of_test: list[plots.Panel]
    effect: Effect
    spreads: dict[str, float]

    def draw(self, volcano: plots.Panel | None, window: bool) -> "plots.Figure":
        """The strongest subset of several columns and the strongest columns, then the test."""
        drawn = [*map(self.region_panel, self.regions[:1]), *map(self.column_panel, self.columns)]
        first = [volcano] if volcano else []
        drawn = drawn[: _PANELS_ABOVE_THE_TEST - len(first)] + first
        return plots.draw(drawn + self.test_panels(), window=window)

    def test_panels(self) -> list[plots.Panel]:
        """The MMD by bandwidth, the null distribution and the witness."""
        rows, witness = self.effect.positions, self.effect.witness
        if (line := next(filter(None, map(self._as_line, self.columns)), None)) is not None:
            label, along = line.label, line.values[rows]
        else:
            label, along = "held-out rows, by witness", witness.argsort().argsort().astype(float)
        from_x = self.weights[rows] > 0
        scores = partial(plots.witness, along, witness, from_x, label=label, sides=self.sides)
        return [*self.of_test, scores]

    def column_panel(self, name: str) -> plots.Panel:
        """One column in both tables: histograms of numbers, or bars for categories."""
        if (line := self._as_line(name)) is not None:
            return partial(plots.histograms, line, self.weights, sides=self.sides)
        labels, x, y = self._most_changed(name)
        top = list(range(len(labels)))[:_CATEGORIES_DRAWN]
        if order := self.columns[name].levels:
            top.sort(key=lambda at: [*order, None].index(labels[at]))
        shown = [labels[at] or "(missing)" for at in top]
        return partial(plots.shares, shown, x[top], y[top], label=name, sides=self.sides)

    def region_panel(self, region: Region) -> plots.Panel:
        """A subset's first two columns together, in the rows that any third one admits."""
        both = [self._as_line(name) or self._as_places(name) for name in region.columns]
        rows = self.weights * region.context, region.inside
        return partial(plots.two_columns, both, *rows, title=region.title, sides=self.sides)

    def _most_changed(self, name: str) -> tuple[list[str | None], Floats, Floats]:
        """The categories, None for missing, and their shares in each table; most changed first."""
        labels, counts = Contingency.by_label(self.columns[name], self.weights)
        absent = side_means(self.columns[name].missing, self.weights)
        x, y = np.column_stack([absent, [counts.x / counts.m, counts.y / counts.n]])
        order = [at for at in np.argsort(-np.abs(x - y).round(9), kind="stable") if x[at] or y[at]]
        return [labels[at - 1] if at else None for at in order], x[order], y[order]

    def _as_places(self, name: str) -> plots.Coordinate:
        """A place on an axis for each of the most changed categories, and one for all others."""
        labels = self._most_changed(name)[0]
        places = {label: at for at, label in enumerate(labels[:_CATEGORIES_DRAWN])}
        values = [
            places.get(cell, len(places)) for cell in self.columns[name].as_categories().values
        ]
        others = ["(other)"] * (len(labels) > len(places))
        ticks = [*(label or "(missing)" for label in places), *others]
        return plots.Coordinate(name, np.array(values, float), ticks)

    def _as_line(self, name: str) -> plots.Coordinate | None:
        """An axis label and a number for each row, unless the column holds categories."""
        column = self.columns[name]
        if column.kind == "date":
            return plots.Coordinate(f"{name} (year)", 1970 + column.values / _SECONDS_A_YEAR)
        if column.kind == "text":
            lengths = [np.nan if text is None else len(text) for text in column.values]
            return plots.Coordinate(f"{name} (characters)", np.array(lengths, float))
        if column.kind not in ("number", "embedding"):
            return None
        # Beyond this size, the arithmetic of drawing overflows.
        values = np.where(np.isinf(column.values), column.values, column.values.clip(-1e150, 1e150))
        if column.kind == "number":
            return plots.Coordinate(name, values)
        filled = np.nan_to_num(values, posinf=0, neginf=0)
        entry = int(np.argmax(np.abs(self.weights @ filled) / (filled.std(axis=0) + 1e-300)))
        return plots.Coordinate(f"{name}[{entry}]", values[:, entry])
