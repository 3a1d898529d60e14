"""Which rows are held out, and which columns are said to give the target away."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from kernellearn.columns.for_models import encoding_for_models
from kernellearn.columns.hints import Hints
from kernellearn.columns.table import Table
from kernellearn.predicting.holdout import choose_holdout
from kernellearn.predicting.leaks import leaking_columns
from kernellearn.predicting.task import Task

ROWS = np.arange(400)
DAYS = pd.Timestamp(2022, 1, 1) + pd.to_timedelta(ROWS // 2, "D")
A, NOISE = np.random.default_rng(0).normal(size=(2, 400))
SHUFFLE = np.random.default_rng(1).permutation(400)


def plan(columns, rows=ROWS, **flags):
    frame = pd.DataFrame({"a": A, "y": A + NOISE} | columns).iloc[rows]
    task = Task.of(Table.of(frame, "X"), "y", Hints(), **flags)
    encoding, matrix, _ = encoding_for_models(task.features, task.hints)
    codes = np.unique(task.y, return_inverse=True)[1]
    holdout = choose_holdout(task, encoding, matrix, np.random.default_rng(0))
    return holdout, leaking_columns(encoding, matrix, codes, task.are_classes, holdout.parts)


@pytest.mark.parametrize(
    ("columns", "rows", "by", "column"),
    [
        ({}, ROWS, "random", None),
        ({}, np.argsort(A + NOISE), "random", None),
        ({}, np.argsort(A), "random", None),
        ({"y": A + NOISE > 0}, np.argsort(A + NOISE > 0, kind="stable"), "random", None),
        ({"day": DAYS}, ROWS, "time", "day"),
        ({"day": DAYS}, ROWS[::-1], "time", "day"),
        ({"day": DAYS}, SHUFFLE, "random", None),
        ({"day": DAYS, "y": NOISE.cumsum()}, SHUFFLE, "time", "day"),
        ({"born": DAYS, "y": ROWS + NOISE}, SHUFFLE, "random", None),
        (
            {"a": lfilter([1], [1, -0.9], A), "y": lfilter([1], [1, -0.9], NOISE)},
            ROWS,
            "time",
            None,
        ),
        ({"patient_id": ROWS // 5}, SHUFFLE, "group", "patient_id"),
        ({"patient": [f"P{row // 5}" for row in ROWS]}, SHUFFLE, "group", "patient"),
        ({"y": np.array([*"bdac"])[ROWS // 100], "a": A + ROWS // 100}, ROWS, "random", None),
        (
            {"y": [f"c{row // 10}" for row in ROWS], "lot_id": ROWS // 10},
            SHUFFLE,
            "random",
            None,
        ),
    ],
)
def test_rows_are_held_out_as_they_call_for(columns, rows, by, column):
    holdout, leaks = plan(columns, rows)
    assert (holdout.by, holdout.column) == (by, column)
    assert leaks == [name for name in ("born", "lot_id") if name in columns]
    for part in holdout.parts if column else ():
        keys = np.asarray(columns[column])[rows]
        assert not set(keys[part]) & set(np.delete(keys, part))
        assert by == "group" or keys[part].min() > np.delete(keys, part).max()


def test_the_users_word_comes_first():
    columns = {"patient_id": ROWS // 5, "site": ROWS % 7, "week": SHUFFLE // 10}
    assert plan(columns, groups="site")[0][:2] == ("group", "site")
    (part,) = plan(columns, time="week")[0].parts
    assert set(columns["week"][part]) == {*range(32, 40)}


@pytest.mark.parametrize(
    ("y", "leak"),
    [
        (A + NOISE, np.exp(-A - NOISE)),
        (A + NOISE > 0, A + NOISE),
        (NOISE > 1, np.where(NOISE > 1, A, np.nan)),
        (
            np.array([*"wxyz"])[np.digitize(NOISE, [-1, 0, 1])],
            np.array([*"dacb"])[np.digitize(NOISE, [-1, 0, 1])],
        ),
    ],
    ids=["another unit", "before rounding", "filled in afterwards", "recoded"],
)
def test_a_leak_is_named(y, leak):
    assert plan({"y": y, "leak": leak})[1] == ["leak"]
