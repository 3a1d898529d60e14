"""The estimators' intervals, probabilities, explanations and files, on real tables.

    python -m benchmarks.trust intervals --data DIR [--rows 2000] [--only NAME ...] [--cache DIR]
    python -m benchmarks.trust probabilities --data DIR [the same]
    python -m benchmarks.trust stream --data DIR [--rows 2000] [--length 2000000]

DIR holds index.csv, with each table's name and task, and NAME.csv.gz with a column "target". A
quarter of a table, up to 5,000 rows, is tested on. --cache keeps CatBoost's predictions.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import kernellearn as kl
from benchmarks.harness import in_fresh_process, print_table
from kernellearn import cli
from kernellearn.predicting.scores import Chances, PredictedAmounts


def splits(options, task):
    index = pd.read_csv(options.data / "index.csv")
    # A short table would only repeat its run on fewer rows.
    wanted = (index["task"] == task) & ((index["rows"] > 8000) | (options.rows <= 2000))
    for name in (name for name in index["name"][wanted] if name in (options.only or [name])):
        x = pd.read_csv(options.data / f"{name}.csv.gz")
        y = x.pop("target")
        y = pd.factorize(y, sort=True)[0] if task == "classes" else y.to_numpy(float)
        order = np.random.default_rng(0).permutation(len(y))
        test, train = np.split(order, [min(len(y) // 4, 5000)])
        train = train[: options.rows]
        yield name, x.iloc[train], y[train], x.iloc[test], y[test]


def catboost(kind, x, y, **settings):
    """A fitted model, and the function that prepares rows for it."""
    import catboost

    text = [name for name in x if not pd.api.types.is_numeric_dtype(x[name])]

    def prepared(frame):
        return frame.assign(**{n: frame[n].astype(object).fillna("").astype(str) for n in text})

    settings |= {"verbose": 0, "cat_features": text, "allow_writing_files": False}
    return getattr(catboost, kind)(**settings).fit(prepared(x), y), prepared


def conformal_quantiles(x, y, later):
    """Romano, Patterson and Candès's method, with a fifth of the rows to calibrate on."""
    cut, loss = len(y) * 4 // 5, "MultiQuantile:alpha=0.025,0.975"
    model, prepared = catboost("CatBoostRegressor", x[:cut], y[:cut], loss_function=loss)
    low, high = model.predict(prepared(x[cut:])).T
    misses = np.sort(np.maximum(low - y[cut:], y[cut:] - high))
    margin = misses[min(int(np.ceil(0.95 * (len(misses) + 1))), len(misses)) - 1]
    return model.predict(prepared(later)) + np.array([-margin, margin])


def catboost_probabilities(x, y, later):
    model, prepared = catboost("CatBoostClassifier", x, y)
    return model.predict_proba(prepared(later))


def cached(options, name, peer, *split):
    path = options.cache and options.cache / f"{peer.__name__}-{name}-{options.rows}.npy"
    if path and path.exists():
        return np.load(path)
    found = peer(*split)
    if path:
        np.save(path, found)
    return found


def fitted(model, x, y, later):
    """The model; its file's size, and the time and relative error of explaining 100 rows."""
    type(model)().fit(x[:300], y[:300]).explain(later[:1])
    began = time.process_time()
    model.fit(x, y)
    middle = time.process_time()
    found = model.explain(later[:100])
    ratio = (time.process_time() - middle) / (middle - began)
    error = np.linalg.norm(found.errors) / np.linalg.norm(found.contributions)
    with tempfile.TemporaryDirectory() as folder:
        kl.save(model, path := Path(folder, "model.kl"))
        return model, {"MB": path.stat().st_size / 1e6, "explain / fit": ratio, "its error": error}


def interval_score(y, low, high):
    return np.mean(high - low + 40 * ((low - y).clip(0) + (y - high).clip(0)))


def intervals(options):
    for name, x, y, later, seen in splits(options, "numbers"):
        model, costs = fitted(kl.KernelRegressor(), x, y, later)
        ours, theirs = (
            model.predict_interval(later),
            cached(options, name, conformal_quantiles, x, y, later).T,
        )
        trust = PredictedAmounts(seen, model.predict(later), *ours).trust()
        yield (
            name,
            {
                "test rows": len(seen),
                "coverage": trust["coverage"],
                "worst fifth": min(trust["coverage_by_fifth"]),
                "CatBoost's coverage": np.mean((theirs[0] <= seen) & (seen <= theirs[1])),
                "score over CatBoost's": interval_score(seen, *ours)
                / interval_score(seen, *theirs),
                "least bound": ours[0].min(),
                **costs,
            },
        )


def probabilities(options):
    for name, x, y, later, seen in splits(options, "classes"):
        model, costs = fitted(kl.KernelClassifier(), x, y, later)
        ours = Chances(seen, model.predict_proba(later))
        theirs = Chances(seen, cached(options, name, catboost_probabilities, x, y, later))
        yield (
            name,
            {
                "calibration error": ours.trust()["calibration_error"],
                "CatBoost's": theirs.trust()["calibration_error"],
                "log loss over CatBoost's": ours.scores()["log_loss"] / theirs.scores()["log_loss"],
                **costs,
            },
        )


def stream(options):
    """`kernellearn predict` on a long CSV file, in a process of its own."""
    options.only = options.only or ["california_housing"]
    for name, x, y, later, _ in splits(options, "numbers"):
        with tempfile.TemporaryDirectory() as folder:
            model, rows, out = (f"{folder}/{file}" for file in ("model.kl", "rows.csv", "out.csv"))
            kl.save(kl.KernelRegressor().fit(x, y), model)
            later = later.iloc[np.arange(options.length) % len(later)].reset_index(drop=True)
            later.to_csv(rows, index_label="row_id")
            began = time.perf_counter()
            code, peak = in_fresh_process(cli.main, ["predict", model, rows, "--out", out])
            yield (
                name,
                {"exit code": code, "seconds": time.perf_counter() - began, "GB": peak / 1e9},
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (intervals, probabilities, stream)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--length", type=int, default=2_000_000)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    table = pd.DataFrame(dict(parts[options.part](options))).T
    table.loc["mean"] = table.mean()
    print_table(
        ["", *table], ([name, *(f"{v:.4g}" for v in row)] for name, row in table.iterrows())
    )
