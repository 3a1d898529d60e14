"""The training rows that would vouch for each other, and so must be held out together."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from kernellearn.arrays import Mask
from kernellearn.columns.encoding import Encoding
from kernellearn.columns.names import find_name
from kernellearn.columns.omissions import is_subject_name, names_subjects
from kernellearn.columns.table import Table
from kernellearn.errors import InputError
from kernellearn.messages import listed, quoted
from kernellearn.regression.training import Training
from kernellearn.resampling.groups import find_groups, find_stretches
from kernellearn.samples import Floats, Indices

# With fewer of the rows in groups than this, holding them out one by one flatters too little to
# matter. With fewer stretches, nothing could be told of the errors on a new one.
_LEAST_SHARE, _LEAST_GROUPS = 0.1, 3
_ROWS_OF_A_SUBJECT, _ENOUGH_STRANGERS, _CLEARLY = 20, 200, 4


class Grouping(NamedTuple):
    """Each row's group, numbered from 0.

    Attributes:
        kind: They are "given"; or "alike" in an ID or in all cells; or neighbours, in "runs" of one
            subject or in stretches of "time".
        column: The ID that marks them, if one does.
    """

    labels: Indices
    notes: tuple[str, ...]
    kind: Literal["given", "alike", "runs", "time"]
    column: str | None = None

    @property
    def are_large(self) -> bool:
        """Whether they have more rows than repeated measurements do, and so may well come again."""
        return bool(np.bincount(self.labels)[self.labels].mean() > _ROWS_OF_A_SUBJECT)


def given_groups(groups: Any, X: Any) -> Indices | None:
    """The argument of `fit`, checked: a label for each row, or the name of a column of X."""
    if groups is None:
        return None
    if isinstance(groups, str):
        names = X.columns if isinstance(X, Table) else {}
        if (name := find_name(groups, names)) is None:
            raise InputError(
                f"groups names {quoted(groups)}, which is not among the columns ({listed(names)}). "
                "Pass a label for each row."
            )
        groups = np.where((raw := names[name]).holds(()), np.nan, raw.labels)
    labels = np.asarray(groups, object)
    if labels.shape != (len(X),):
        raise InputError(
            f"groups has shape {labels.shape}, but X has {len(X)} rows; give one a row."
        )
    codes = pd.factorize(labels)[0]
    if codes.min() < 0:
        raise InputError(f"groups has no label at row {codes.argmin()}. Give it one of its own.")
    return np.asarray(codes, np.intp)


def with_groups(
    training: Training, X: Any, encoding: Encoding | None, given: Indices | None
) -> tuple[Training, tuple[str, ...]]:
    """The rows with their groups, as `given` for the rows of X or else as found; and any notes."""
    if given is not None:
        found: Grouping | None = Grouping(given[training.origins], (), "given")
        if not np.ptp(given[training.origins]):
            raise InputError(
                "groups has one label only, so none can be held out. Give finer groups, or none."
            )
    else:
        found = _found(training, X, encoding) if training.points.is_numeric else None
    if found is None:
        return training, ()
    labels = _numbered(found.labels)
    is_whole = spare_groups(labels, training.y if training.are_classes else None)
    if _are_a_category(training, labels, found.column) or (
        found.kind == "alike" and found.are_large
    ):
        # Later rows may be of a known group or of a new one, so the errors of both are needed.
        # A group of one row is new without our help.
        is_whole &= (labels % 2 == 1) & (np.sum(np.bincount(labels) == 1) < _ENOUGH_STRANGERS)
    if (labels := only_whole(labels, is_whole)).max() + 1 == len(labels):
        return training, ()
    notes = [f"{note} Errors were judged on whole groups." for note in found.notes[:1]]
    return training._replace(groups=labels), (*notes, *found.notes[1:])


def spare_groups(labels: Indices, classes: Indices | None) -> Mask:
    """The rows that can leave with their group. A class must not leave with its only one."""
    if classes is None:
        return np.ones(len(labels), bool)
    pairs = np.unique(classes * len(labels) + labels)
    return np.asarray(np.bincount(pairs // len(labels))[classes] > 1)


def only_whole(labels: Indices, is_whole: Mask) -> Indices:
    """The groups, in which each other row stands alone."""
    return _numbered(np.where(is_whole, labels, -1 - np.arange(len(labels))))


def _found(training: Training, X: Any, encoding: Encoding | None) -> Grouping | None:
    # Exact copies have been merged. The other rows are looked at in the order of X.
    origins, firsts, places = np.unique(training.origins, return_index=True, return_inverse=True)
    matrix, table = training.points.cells[firsts], X if isinstance(X, Table) else None
    found = alike_rows(table, encoding, matrix, origins)
    if found is None:
        y = training.y[firsts].reshape(len(firsts), -1)[:, 0]
        found = in_stretches(
            encoding, matrix, np.unique(y, return_inverse=True)[1], training.are_classes
        )
    return found and found._replace(labels=found.labels[places])


def alike_rows(
    table: Table | None, encoding: Encoding | None, matrix: Floats, rows: Any = slice(None)
) -> Grouping | None:
    """The rows that share an ID or nearly copy each other. `matrix` encodes `rows` of the table."""
    ids = {}
    for name, field in encoding.schema.fields.items() if table and encoding else ():
        if table and (field.is_id or is_subject_name(name)):
            labels = np.where(field.blanks(raw := table.columns[name]), np.nan, raw.labels)[rows]
            if field.is_id or names_subjects(name, field.kind, [labels]):
                ids[name] = labels
    if (found := find_groups(matrix, ids)) is None:
        return None
    sizes = np.bincount(found.labels)
    if sizes[sizes > 1].sum() < _LEAST_SHARE * len(matrix) or sizes.max() > len(matrix) / 2:
        return None
    column = next((name for name in ids if quoted(name) in found.notes[0]), None)
    return Grouping(found.labels, found.notes, "alike", column)


def in_stretches(
    encoding: Encoding | None, matrix: Floats, codes: Indices, are_classes: bool
) -> Grouping | None:
    """Neighbouring rows, if they are alike in their targets' `codes` and not merely sorted."""
    if not follows_its_neighbours(codes):
        return None
    # A table may be sorted by its target. So that counts only where a date gives the order.
    dates = [at for at, kind in enumerate(encoding.kinds if encoding else ()) if kind == "date"]
    steps = np.diff(matrix[:, dates], axis=0)
    is_dated = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)).any()
    turns = np.sign(np.diff(codes))
    is_sorted = np.count_nonzero(turns) == codes.max() if are_classes else np.ptp(turns) < 2
    if is_sorted and not is_dated:
        return None
    found = find_stretches(np.column_stack([matrix, codes]) if is_dated else matrix)
    if found is None or found.labels.max() + 1 < _LEAST_GROUPS:
        return None
    return Grouping(found.labels, found.notes, "runs" if "runs" in found.notes[0] else "time")


def follows_its_neighbours(codes: Indices) -> bool:
    """Whether each value is clearly correlated with the one before it."""
    centred = codes - codes.mean()
    return bool(centred[1:] @ centred[:-1] > _CLEARLY * (centred @ centred) / np.sqrt(len(codes)))


def _numbered(labels: Indices) -> Indices:
    """In the order in which they first come, which is random."""
    return np.asarray(pd.factorize(labels)[0], np.intp)


def _are_a_category(training: Training, labels: Indices, marked_by: str | None) -> bool:
    """Whether a column tells the model which group a row is of."""
    points, count = training.points, labels.max() + 1
    columns = points.cells[:, points.is_code].T if points.is_numeric else ()
    names = [str(points.column_label(at)) for at in np.flatnonzero(points.is_code).tolist()]
    return marked_by in names or any(
        len(np.unique(column)) == count == len(np.unique(column * count + labels))
        for column in columns
    )
