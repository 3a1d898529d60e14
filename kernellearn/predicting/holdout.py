"""Which rows a model is tested on: rows that are as new to it as those that it will meet."""

import re
from typing import NamedTuple

import numpy as np

from kernellearn.arrays import Floats, Indices
from kernellearn.columns.encoding import Encoding
from kernellearn.columns.names import words
from kernellearn.estimators.grouping import (
    alike_rows,
    follows_its_neighbours,
    in_stretches,
    only_whole,
    spare_groups,
)
from kernellearn.messages import counted, quoted
from kernellearn.predicting.task import Task
from kernellearn.regression.training import dealt

_PARTS = 5
# Further parts are held out in turn until so many rows have been tested on.
_ENOUGH_TESTED = 200
_NEARLY_ALL = 0.95
_OF_BIRTH = re.compile(r"birth|born|dob|geburt|naissance|nacimiento")


class Holdout(NamedTuple):
    """The sets of rows that are held out in turn.

    Attributes:
        by: "random", "group" or "time".
        column: The one that gives the groups or the time, if one does.
        order: All rows, in the order of their time if they have one.
    """

    by: str
    column: str | None
    parts: list[Indices]
    order: Indices

    def __str__(self) -> str:
        rows = counted(sum(map(len, self.parts)), "row")
        if self.by == "time":
            if self.column:
                return f"the latest {rows} by {quoted(self.column)}"
            return f"the last {rows}, since neighbouring rows are alike"
        turns = f", in {len(self.parts)} turns" if len(self.parts) > 1 else ""
        if self.by == "random":
            return f"{rows} at random{turns}"
        key = f"by {quoted(self.column)}" if self.column else "of rows that are alike"
        return f"{rows} in whole groups {key}{turns}"


def choose_holdout(
    task: Task, encoding: Encoding, matrix: Floats, rng: np.random.Generator
) -> Holdout:
    """By group or by time where the user or the rows call for it. `matrix` encodes the features."""
    rows, codes = np.arange(len(task.y)), np.unique(task.y, return_inverse=True)[1]
    if task.times is not None:
        return _by_time(task.timed_by, task.times)
    if task.groups is not None:
        return _in_turns("group", task.grouped_by, task.groups, task, rng)
    groups, dated = alike_rows(task.features, encoding, matrix), _clock(encoding, matrix, codes)
    # A large group, such as a shop, is likely to be met again at a later time.
    if groups and not (dated and groups.are_large):
        return _in_turns("group", groups.column, groups.labels, task, rng)
    if dated:
        return _by_time(*dated)
    if stretches := in_stretches(encoding, matrix, codes, task.are_classes):
        if stretches.kind == "runs":
            return _in_turns("group", None, stretches.labels, task, rng)
        return _by_time(None, rows.astype(float))
    return _in_turns("random", None, rows, task, rng)


def _clock(encoding: Encoding, matrix: Floats, codes: Indices) -> tuple[str, Floats] | None:
    """The date by which the rows are in order, or else one along which the target drifts."""
    dates = {
        name: days
        for name, positions in encoding.positions.items()
        if encoding.schema.fields[name].kind == "date"
        and not _OF_BIRTH.search(" ".join(words(name)))
        and np.mean(~np.isnan(days := matrix[:, positions[0]])) >= _NEARLY_ALL
        and np.nanquantile(days, 1 / _PARTS) < np.nanmax(days)
    }
    for name, days in dates.items():
        steps = np.sign(np.nan_to_num(np.diff(days)))
        if abs(steps.sum()) >= (2 * _NEARLY_ALL - 1) * np.count_nonzero(steps):
            return name, days
    for name, days in dates.items():
        # Rows of one day are shuffled, since the file may be sorted by the target.
        luck = np.random.default_rng(0).random(len(days))
        if follows_its_neighbours(codes[np.lexsort((luck, days))]):
            return name, days
    return None


def _by_time(column: str | None, times: Floats) -> Holdout:
    """The last part. Rows of one time stay together, and one without a time counts as old."""
    times = np.nan_to_num(times, nan=-np.inf)
    order = np.argsort(times, kind="stable")
    cut = times[order[-max(len(times) // _PARTS, 1)]]
    later = np.flatnonzero(times >= cut if cut > times.min() else times > cut)
    return Holdout("time", column, [later] if len(later) else [], order)


def _in_turns(
    by: str, column: str | None, groups: Indices, task: Task, rng: np.random.Generator
) -> Holdout:
    shuffle = rng.permutation(len(groups))
    labels = np.unique(groups, return_inverse=True)[1][shuffle]
    classes = np.unique(task.y, return_inverse=True)[1][shuffle] if task.are_classes else None
    if not (is_whole := spare_groups(labels, classes)).any():
        by, column = "random", None
    parts = [
        np.sort(shuffle[part]) for part in dealt(only_whole(labels, is_whole), classes, _PARTS)
    ]
    turns = 1 + np.searchsorted(np.cumsum([len(part) for part in parts]), _ENOUGH_TESTED)
    return Holdout(by, column, parts[:turns] if len(parts) > 1 else [], np.arange(len(groups)))
