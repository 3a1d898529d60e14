"""KernelClassifier and KernelRegressor beside boosting, CatBoost and a grid-searched SVM.

    python -m benchmarks.estimators tables --data DIR [--rows 2000] [--only NAME ...]
    python -m benchmarks.estimators tasks --data DIR [--rows 600] [--splits N]
    python -m benchmarks.estimators protein --data DIR
    python -m benchmarks.estimators large [--rows 1000000]

DIR holds the files that prediction_tasks.py reads. Every model has its default settings, all
cores and the same splits, and is warmed up first. Scores are accuracy or R², in percent. Losses are
the log loss or the root mean square error. `--models` chooses among the models.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernellearn as kl
from benchmarks import prediction_tasks as data
from benchmarks.harness import best_time, in_fresh_process, print_table


def searched_svm(classes, width):
    grid = {"gamma": np.array([0.1, 0.3, 1, 3]) / width, "C": [1, 10]}
    search = GridSearchCV(svm.SVC() if classes else svm.SVR(), grid, cv=3)
    model = make_pipeline(StandardScaler(), search)
    return model if classes else TransformedTargetRegressor(model, transformer=StandardScaler())


def boosting(classes, _):
    if classes:
        return ensemble.HistGradientBoostingClassifier(random_state=0)
    return ensemble.HistGradientBoostingRegressor(random_state=0)


def catboost(classes, _):
    from catboost import CatBoostClassifier, CatBoostRegressor

    return (CatBoostClassifier if classes else CatBoostRegressor)(
        verbose=False, allow_writing_files=False
    )


def ours(classes, _):
    return kl.KernelClassifier() if classes else kl.KernelRegressor()


MODELS = {"SVM": searched_svm, "boosting": boosting, "CatBoost": catboost, "ours": ours}


def warm_up(name):
    x, y = data.many_rows(60)
    model = MODELS[name](True, 30)
    model.fit(x, y).predict(x)
    if name == "ours":
        model.set_params(max_rank=20).fit(x, y).predict(x)


def measure(name, train, test, y_train, y_test):
    classes = data.has_classes(y_train)
    model, began = MODELS[name](classes, train.shape[1]), time.perf_counter()
    model.fit(train, y_train)
    found = {"seconds": time.perf_counter() - began, "score": 100 * model.score(test, y_test)}
    if classes and name != "SVM":
        found["log loss"] = log_loss(y_test, model.predict_proba(test))
    elif name == "ours":
        means, deviations = model.predict(test, return_std=True)
        found["coverage"] = 100 * np.mean(np.abs(y_test - means) <= 1.96 * deviations)
    return found


def show(table):
    rows = ([label, *(f"{value:.4g}" for value in row)] for label, row in table.iterrows())
    print_table(["", *table.columns], rows)


def tasks(options):
    # The searched SVM's time grows with the square of the rows.
    options.rows = options.rows or 600
    names = [name for name in options.models or MODELS if name != "SVM" or options.rows <= 1000]
    for name in names:
        warm_up(name)
    results = pd.DataFrame(
        {"task": task, "model": name, **measure(name, *split)}
        for task, (x, y) in data.twelve_tasks(options.data).items()
        for name in names
        for split in data.splits(x, y, options.rows, options.splits)
    )
    by_task = results.groupby(["task", "model"], sort=False).mean()
    for column in "score", "seconds":
        show(by_task[column].unstack(sort=False))
    show(by_task.groupby("model", sort=False).mean())


def on_a_table(name, train, test, y_train, y_test):
    """The loss, the seconds to fit and predict, and the milliseconds to predict one row."""
    classes = data.has_classes(y_train)
    model = MODELS[name](classes, train.shape[1])
    if name == "CatBoost":
        text = train.select_dtypes(exclude=["number", "bool"]).columns.tolist()
        train, test = (x.fillna(dict.fromkeys(text, "")) for x in (train, test))
        model.set_params(cat_features=text)
    predict, began = model.predict_proba if classes else model.predict, time.perf_counter()
    model.fit(train, y_train)
    predicted, seconds = predict(test), time.perf_counter() - began
    if classes:
        shares = predicted.clip(1e-6)
        loss = -np.mean(np.log(shares[np.arange(len(test)), y_test] / shares.sum(axis=1)))
    else:
        loss = np.sqrt(np.mean((predicted - y_test) ** 2))
    rows = [test[at : at + 1] for at in range(20)]
    each = best_time(lambda: [predict(row) for row in rows]) / len(rows)
    return {"loss": loss, "seconds": seconds, "ms a row": 1000 * each}


def tables(options):
    """Thirty real tables. Beyond 2,000 rows, only those that have over 5,000 are used."""
    rows, found = options.rows or 2000, {}
    for name in "CatBoost", "ours":
        warm_up(name)
    for table, split in data.real_tables(options.data, rows, options.only):
        theirs, own = (pd.Series(on_a_table(name, *split)) for name in ("CatBoost", "ours"))
        found[table] = pd.concat(
            [theirs.add_prefix("CatBoost's "), (own / theirs).add_suffix(" ×")]
        )
        print(table, found[table].round(4).tolist(), flush=True)
    results = pd.DataFrame(found).T
    results.loc["geometric mean"] = np.exp(np.log(results).mean())
    show(results)


def on_the_views(train, test, y_train, y_test, treatment):
    """The accuracy of a hull of each view's Gaussians, for two lists of views."""
    if treatment == "logarithms of the alignment scores":
        train, test = (
            [np.log(view) if name in data.ALIGNMENTS else view for name, view in side.items()]
            for side in (train, test)
        )
    else:
        train, test = list(train.values()), list(test.values())
    ends = np.cumsum([0, *(view.shape[1] for view in train)]).tolist()
    members = [kl.Bandwidths(kl.Gaussian().on(slice(*pair))) for pair in pairwise(ends)]
    if treatment == "Standardised members":
        model = kl.KernelClassifier(kl.ConvexHull([kl.Standardised(one) for one in members]))
    else:
        model = make_pipeline(StandardScaler(), kl.KernelClassifier(kl.ConvexHull(members)))
    return 100 * model.fit(np.hstack(train), y_train).score(np.hstack(test), y_test)


def protein(options):
    """Each treatment of the views, by cross-validation on the training rows and on the test."""
    train, test, y_train, y_test = data.protein_folds(options.data)

    def fold(known, held_out):
        # An alignment view has a column for each training protein, so the held-out ones' must go.
        views = {n: view[:, known] if n in data.ALIGNMENTS else view for n, view in train.items()}
        sides = ({n: view[rows] for n, view in views.items()} for rows in (known, held_out))
        return *sides, y_train[known], y_train[held_out]

    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(y_train, y_train)
    folds, scores = [fold(*rows) for rows in folds], {}
    for name in "standard scores", "Standardised members", "logarithms of the alignment scores":
        scores[name] = {
            "cross-validated": np.mean([on_the_views(*one, name) for one in folds]),
            "test": on_the_views(train, test, y_train, y_test, name),
        }
    show(pd.DataFrame(scores).T)


def on_many_rows(name, rows):
    warm_up(name)
    x, y = data.many_rows(rows + 50_000)
    return measure(name, x[:rows], x[rows:], y[:rows], y[rows:])


def large(options):
    results = {}
    for name in options.models or ("boosting", "CatBoost", "ours"):
        found, peak = in_fresh_process(on_many_rows, name, options.rows or 1_000_000)
        results[name] = {**found, "GB": peak / 1e9}
    show(pd.DataFrame(results).T)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, tasks, protein, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--splits", type=int)
    parser.add_argument("--only", nargs="+", default=())
    parser.add_argument("--models", nargs="+", choices=MODELS)
    options = parser.parse_args()
    parts[options.part](options)
