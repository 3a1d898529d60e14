"""What `kernellearn predict` does: a table of predictions for each chunk of a file."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from kernellearn import plots
from kernellearn.columns.hints import Hints
from kernellearn.columns.names import find_name, has_id_name, is_index, partners
from kernellearn.columns.raw import RawColumn
from kernellearn.columns.schema import Names, TablePool
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.estimators.classifier import KernelClassifier
from kernellearn.estimators.regressor import KernelRegressor
from kernellearn.io.cells import Cells, unique_names
from kernellearn.messages import counted, listed, printable, quoted
from kernellearn.tables.summary import Section, Summary

_PICTURED_ROWS = 20_000


@dataclass
class Predictions:
    """Predicts the chunks of one file, and keeps what the report says of them.

    Attributes:
        hints, ignore, only: What the user says of the file's columns. A column that the model
            needs, and that is left out, counts as blank.
    """

    model: KernelClassifier | KernelRegressor
    confidence_level: float
    hints: Hints
    ignore: Names | None
    only: Names | None
    source: str = ""
    destination: str = ""
    rows: int = 0
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_alarming = False

    def __post_init__(self) -> None:
        self._novel, self._classes = Counter[str](), Counter[str]()
        self._pictured, self._stride, self._total = np.empty(0), 1, 0.0

    def __str__(self) -> str:
        return self.summary().as_text()

    def tables(self, chunks: Iterable[tuple[int, Cells]]) -> Iterator[pa.Table]:
        """For each chunk, its IDs and its predictions."""
        for first, cells in chunks:
            table = Table.of(cells, "")
            table = replace(table, rows=first + table.rows)
            if not first:
                self._settle(table)
            ids = [table.columns[name].given for name in self._ids]
            blanks = dict.fromkeys(self._blanked, RawColumn(pa.nulls(len(table))))
            columns = {
                name: table.columns[name] for name in table.columns if name not in self._spare
            }
            found = self._predict(replace(table, columns=columns | blanks))
            names = unique_names([*found, *self._ids], "", [])
            self.columns = names[len(found) :] + names[: len(found)]
            self.rows, self.notes = self.rows + len(table), [*cells.notes, *self._own_notes]
            yield pa.table([*ids, *found.values()], self.columns)

    def _settle(self, table: Table) -> None:
        """Decide on the first chunk which columns are IDs, and how the others are read."""
        pool, kinds = TablePool([("", table)], self.hints), self.model.columns_
        known = partners([*map(str, kinds)], pool.names) if table.has_header else {}
        if not table.has_header and len(kinds) == len(pool.names):
            known = dict(zip(map(str, kinds), pool.names, strict=True))
        elif not table.has_header:
            known = {str(name): str(name) for name in kinds if str(name) in pool.names}
        kind_of = {known[str(name)]: kind for name, kind in kinds.items() if str(name) in known}
        for name, kind in pool.declared.items():
            if kind not in ("id", kind_of.get(name, kind)):
                raise InputError(
                    f"--type calls {quoted(name)} {kind}, but the model learned it as "
                    f"{kind_of[name]}. Leave the type out, or fit the model with it."
                )
        left_out = {*pool.resolve("ignore", self.ignore or ())}
        if self.only:
            left_out |= {*pool.names} - {*pool.resolve("only", self.only), *pool.declared}
        self._ids = [
            name
            for name in pool.names
            if name not in left_out and _is_id(name, pool.declared.get(name) or kind_of.get(name))
        ]
        self._blanked, self.source = left_out & {*kind_of}, table.name
        self._spare = set() if table.has_header else {*pool.names} - {*kind_of}
        self._own_notes = []
        if self._blanked:
            self._own_notes.append(f"Taken for blank: {listed(sorted(self._blanked))}.")
        self.model = _with_hints(self.model, self.hints)

    def _predict(self, table: Table) -> dict[str, Any]:
        model = self.model
        points = model._points(table)
        self._novel.update(model._novel_cells(points))
        if isinstance(model, KernelRegressor):
            means, lows, highs = model._forecast(points, self.confidence_level)
            parts = {"prediction": means, "low": lows, "high": highs}
            self._keep(means.reshape(len(means), -1)[:, 0])
            if means.ndim == 1:
                return parts
            return {f"{k}_{at}": v[:, at] for at in range(means.shape[1]) for k, v in parts.items()}
        probabilities = np.exp(model._logs(points))
        labels = model.classes_[probabilities.argmax(axis=1)].tolist()
        self._keep(probabilities.max(axis=1))
        self._classes.update(map(str, labels))
        columns = zip(model.classes_, probabilities.T, strict=True)
        return {"prediction": pa.array(labels), **{f"probability_{c}": own for c, own in columns}}

    def _keep(self, values: Any) -> None:
        """Keep evenly spaced values for the picture, however many there will be."""
        self._total += float(values.sum())
        self._pictured = np.append(
            self._pictured, values[-self.rows % self._stride :: self._stride]
        )
        while len(self._pictured) > _PICTURED_ROWS:
            self._pictured, self._stride = self._pictured[::2], 2 * self._stride

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON report."""
        mean = self._total / self.rows
        found = (
            {"classes": dict(self._classes.most_common()), "mean_confidence": mean}
            if self._classes
            else {"confidence_level": self.confidence_level, "mean_prediction": mean}
        )
        novel = {"novel": dict(self._novel.most_common()), "notes": self.notes}
        return {"rows": self.rows, "columns": self.columns, **found, **novel}

    def summary(self) -> Summary:
        """The words and tables of the report."""
        mean = self._total / self.rows
        findings = [
            f"Wrote {listed(self.columns)} to {self.destination}.",
            f"The model is {mean:.1%} sure on average."
            if self._classes
            else f"The mean prediction is {mean:,.6g}. Between low and high lie "
            f"{100 * self.confidence_level:g}% of such values.",
        ]
        classes, novel = (
            [[printable(name, 40), f"{count:,}"] for name, count in counter.most_common()]
            for counter in (self._classes, self._novel)
        )
        sections = [
            Section("Predicted classes", ["class", "rows"], classes),
            Section("New to the model: blanks, categories, far values", ["column", "rows"], novel),
        ]
        subject = f"{counted(self.rows, 'row')} of {self.source}"
        return Summary("Predicted", subject, findings, sections, self.notes)

    def pictures(self) -> list[tuple[plots.Panel, str]]:
        """The panel of the page, with its caption."""
        label = "probability of the predicted class" if self._classes else "prediction"
        panel = partial(plots.spread_of_predictions, self._pictured, label=label)
        return [(panel, "How the predictions are spread.")]


def _is_id(name: str, kind: str | None) -> bool:
    """Whether a column names the rows. It has no `kind` if the model does not know it."""
    return kind == "id" or has_id_name(name) or is_index(name)


def _with_hints(model: Any, hints: Hints) -> Any:
    """The model, reading this file's codes for a missing value and its order of day and month."""
    if not (hints.codes or hints.dayfirst is not None):
        return model
    if (encoding := model._reader.encoding) is None:
        raise InputError("--missing and --dayfirst need a model with the default kernel.")
    fields = dict(encoding.schema.fields)
    for name, old in fields.items():
        own = [codes for column, codes in hints.own_codes if find_name(column, fields) == name]
        fields[name] = replace(
            old,
            missing=(*old.missing, *hints.codes, *(code for codes in own for code in codes)),
            dayfirst=old.dayfirst if hints.dayfirst is None else hints.dayfirst,
        )
    schema, model = replace(encoding.schema, fields=fields), copy.copy(model)
    model._reader = replace(model._reader, encoding=replace(encoding, schema=schema))
    return model
