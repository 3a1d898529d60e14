"""Cases and metrics for change points and for monitoring.

A change point t means that row t is the first row of a new segment. `data` is a folder with tcpd/
(van den Burg and Williams, "An Evaluation of Change Point Detection Algorithms"), tables/ and
wine_quality/.
"""

import json
from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score


def turing(data):
    """Each complete, real, univariate series by name: its rows, and each annotator's marks."""
    marked = json.loads((data / "tcpd/annotations.json").read_text())
    return {
        name: (pd.read_csv(data / f"tcpd/{name}.csv").to_numpy(float), list(marks.values()))
        for name, marks in sorted(marked.items())
        if not name.startswith("quality") and name not in ("run_log", "uk_coal_employ")
    }


def cover(annotators, found, n):
    """The best Jaccard overlap of each marked segment, averaged by length and over annotators."""
    ours, scores = np.unique([0, *found, n]), []
    for marks in annotators:
        theirs = np.unique([0, *marks, n])[:, None]
        shared = np.minimum(theirs[1:], ours[1:]) - np.maximum(theirs[:-1], ours[:-1])
        spanned = np.maximum(theirs[1:], ours[1:]) - np.minimum(theirs[:-1], ours[:-1])
        scores.append((shared / spanned).max(1) @ np.diff(theirs[:, 0]) / n)
    return float(np.mean(scores))


def f1(annotators, found, margin=5):
    """Precision against all marks pooled, recall averaged over annotators. Row 0 is a mark."""

    def hits(marks):
        free = {0, *found}
        for mark in sorted(marks):
            near = [t for t in free if abs(t - mark) <= margin]
            if near:
                free.remove(min(near, key=lambda t: (abs(t - mark), t)))
        return len({0, *found}) - len(free)

    sets = [{0, *marks} for marks in annotators]
    precision = hits(set().union(*sets)) / len({0, *found})
    recall = np.mean([hits(marks) / len(marks) for marks in sets])
    return float(2 * precision * recall / (precision + recall))


SETUPS = (
    "mean",
    "covariance",
    "dirichlet",
    "iris",
    "breast_cancer",
    "abalone",
    "wine_quality",
    "wine",
    "vehicle",
    "segment",
)


@cache
def labelled(data, name):
    if name in ("iris", "wine", "breast_cancer"):
        return getattr(datasets, "load_" + name)(return_X_y=True)
    if name == "wine_quality":
        table = pd.concat(
            [
                pd.read_csv(data / f"wine_quality/winequality-{colour}.csv", sep=";").assign(
                    red=colour == "red"
                )
                for colour in ("red", "white")
            ]
        ).rename(columns={"quality": "target"})
    else:
        table = pd.read_csv(data / f"tables/{name}.csv.gz")
    return pd.get_dummies(table.drop(columns="target")).to_numpy(float), table["target"].to_numpy()


def setup(data, name, seed):
    """(rows, true change points). Tables: classes with 1% of the rows or more, in random order."""
    rng = np.random.default_rng(seed)
    if name in ("mean", "covariance"):
        parts = list(rng.normal(size=(3, 200, 5)))
        parts[1] = (
            parts[1] + 2
            if name == "mean"
            else 0.3**0.5 * parts[1] + 0.7**0.5 * rng.normal(size=(200, 1))
        )
    elif name == "dirichlet":
        sizes = np.diff([0, 100, 130, 220, 320, 370, 520, 620, 740, 790, 870, 1000])
        parts = [rng.dirichlet(rng.uniform(0, 0.2, 20), size) for size in sizes]
    else:
        x, y = labelled(data, name)
        parts = [
            rng.permutation(x[y == c])
            for c in rng.permutation(np.unique(y))
            if np.mean(y == c) >= 0.01
        ]
    return np.vstack(parts), np.cumsum([len(p) for p in parts])[:-1].tolist()


def rand_index(truth, found, n):
    return adjusted_rand_score(
        *(np.searchsorted(sorted(c), np.arange(n), "right") for c in (truth, found))
    )


def autoregression(rng, n, d, *coefficients):
    """Stationary Gaussian AR noise; an AR(1) has unit variance."""
    x = lfilter([1], [1, *(-c for c in coefficients)], rng.normal(size=(n + 200, d)), axis=0)[200:]
    return x * np.sqrt(1 - coefficients[0] ** 2) if len(coefficients) == 1 else x


QUIET = (
    "iid",
    "iid_5d",
    "heavy",
    "one_class",
    "ar0.5",
    "ar0.9",
    "ar0.5_5d",
    "ar0.9_5d",
    "trend",
    "ar2",
    "seasonal",
    "walk",
    "garch",
)
DEPENDENT = ("iid:mean", "ar0.5:mean", "ar0.9:mean", "ar0.5:scale", "trend:mean", "ar0.5_5d:mean")


def quiet(name, seed, n=300):
    """A series without a change. A straight trend and a steady season count as no change."""
    rng, t = np.random.default_rng(seed), np.arange(n)[:, None]
    d = 5 if name.endswith("_5d") else 1
    if name == "one_class":
        x, y = labelled(None, "breast_cancer")
        return rng.permutation(x[y == 1])[:n]
    if name.startswith("ar"):
        return autoregression(rng, n, d, *((0.3, 0.5) if name == "ar2" else (float(name[2:5]),)))
    x = rng.standard_t(2, (n, d)) if name == "heavy" else rng.normal(size=(n, d))
    if name == "garch":
        variance = 1.0
        for i in range(1, n):
            variance = 0.1 + 0.15 * x[i - 1, 0] ** 2 + 0.75 * variance
            x[i] *= variance**0.5
    return (
        x.cumsum(0)
        if name == "walk"
        else x + {"trend": 5 * t / n, "seasonal": 2 * np.sin(t * np.pi / 6)}.get(name, 0)
    )


def dependent(name, seed):
    """Rows 100-199 of a quiet series get column 0 raised by 2 noise deviations, or tripled."""
    noise, change = name.split(":")
    x = quiet(noise, seed)
    x[100:200, 0] = x[100:200, 0] + 2 if change == "mean" else x[100:200, 0] * 3
    return x, [100, 200]


STREAMS = ("iid", "day_effect", "ar_rows", "heavy_days", "ar_days", "weekly")
FAULTS = ("shift", "big_shift", "scale", "relation", "curve", "category", "stuck")


def stream(kind, seed, batches=200, rows=100):
    """Array (batch, row, 21), in which a day's effect has a deviation of 0.3.

    Column 1 follows column 0 (r = 0.7), column 3 the square of column 2, and column 20 is a code.
    """
    rng = np.random.default_rng(seed)
    x = autoregression(rng, batches * rows, 21, 0.8 if kind == "ar_rows" else 0.0).reshape(
        batches, rows, 21
    )
    x[..., 1] = 0.7 * x[..., 0] + 0.51**0.5 * x[..., 1]
    x[..., 3] = 0.5 * (x[..., 2] ** 2 - 1) + 0.5**0.5 * x[..., 3]
    if kind == "heavy_days":
        x += 0.3 * rng.standard_t(3, (batches, 1, 21)) / 3**0.5
    elif kind in ("day_effect", "ar_days"):
        x += 0.3 * autoregression(rng, batches, 21, 0.7 if kind == "ar_days" else 0.0)[:, None]
    elif kind == "weekly":
        week = rng.normal(0, 0.3, (7, 21)) + rng.normal(0, 1, 21) * (np.arange(7) >= 5)[:, None]
        x += 0.1 * rng.normal(size=(batches, 1, 21)) + week[np.arange(batches) % 7, None]
    x[..., 20] = np.digitize(x[..., 20], [-0.8, 0.0, 0.8])
    return x


def shuffled_days(data, name, seed, batches=200):
    """Array (day, row, column) of whole days, drawn at random."""
    days = whole_days(data, name)[0]
    return days[np.random.default_rng(seed).permutation(len(days))[:batches]]


@cache
def whole_days(data, name):
    """Array (day, row, column), each day's date, and the columns' names."""
    table = pd.read_csv(data / f"tables/{name}.csv.gz")
    if name == "electricity":  # the Victoria columns are a constant filler for the first 363 days
        columns = ["nswdemand", "vicdemand", "nswprice", "vicprice", "transfer", "period", "target"]
        days = table[columns].to_numpy(float).reshape(-1, 48, 7)
        return days[363:], pd.date_range("1996-05-07", periods=len(days))[363:], columns
    columns = ["temp", "atemp", "hum", "windspeed", "target", "hr", "weathersit"]
    days = table.groupby((table["weekday"].diff().fillna(0) % 7).cumsum())
    whole = {at: day[columns].to_numpy(float) for at, day in days if len(day) == 24}
    return (
        np.array([*whole.values()]),
        pd.Timestamp("2011-01-01") + pd.to_timedelta([*whole], "D"),
        columns,
    )


def plant(x, fault, start, seed):
    """A copy of the stream with a lasting fault from batch `start`. Sizes are in row deviations."""
    rng, x = np.random.default_rng(seed), x.copy()
    centre, spread, late = x[:start, :, 4].mean(), x[:start, :, 4].std(), x[start:]
    if fault in ("shift", "big_shift"):
        late[..., 4] += spread * (0.3 if fault == "shift" else 1.0)
    elif fault == "scale":
        late[..., 4] = centre + 1.3 * (late[..., 4] - centre)
    elif fault in ("relation", "curve"):  # every batch keeps its values; only the pairing is lost
        column = 1 if fault == "relation" else 3
        late[..., column] = rng.permuted(late[..., column], axis=1)
    elif fault == "category":
        late[..., -1][rng.random(late.shape[:2]) < 0.02] = 99
    elif fault == "stuck":
        late[..., 4] = centre
    return x
