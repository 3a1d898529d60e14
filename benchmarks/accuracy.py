"""Cross-validated accuracy of learned kernels, beside equal weights and a grid-searched SVC.

    python -m benchmarks.accuracy --data DIR [--sets sonar ionosphere mfeat normals]

DIR holds uci/sonar.csv, uci/ionosphere.csv and mfeat/mfeat-{kar,mor,zer}.csv, labels last.
Every method sees the same folds and standardised columns. Whatever is searched is searched inside
the training folds.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm, sem
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernellearn as kl
from benchmarks.harness import print_table

COSTS = [1, 10, 100]


def load(folder, name):
    """The points, their labels, and the columns of each view."""
    if name == "mfeat":
        paths = [folder / "mfeat" / f"mfeat-{view}.csv" for view in ("kar", "mor", "zer")]
        tables = [pd.read_csv(path) for path in paths]
    else:
        tables = [pd.read_csv(folder / "uci" / f"{name}.csv", header=None)]
    blocks = [table.iloc[:, :-1].to_numpy(float) for table in tables]
    ends = np.cumsum([0] + [block.shape[1] for block in blocks])
    views = [slice(start, stop) for start, stop in pairwise(ends)]
    return np.hstack(blocks), tables[0].iloc[:, -1].to_numpy(), views


def methods(views):
    # Standardised rows of d columns are about √(2d) apart.
    factors = (0.25, 0.5, 1, 2) if len(views) == 1 else (0.5, 1)
    kernels = [kl.Gaussian(f * np.sqrt(v.stop - v.start)).on(v) for v in views for f in factors]
    equal = kl.Combination(kernels, [1 / len(kernels)] * len(kernels))
    gammas = np.array([0.125, 0.25, 0.5, 1, 2, 4, 8]) / views[-1].stop

    def searched(model, **grid):
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        return GridSearchCV(model, {"C": COSTS, **grid}, cv=folds, error_score="raise")

    return {
        "Hull, by margin": searched(kl.SoftMarginSVM(kl.ConvexHull(kernels), select="margin")),
        "All bandwidths, by MMD": searched(kl.SoftMarginSVM()),
        "Equal weights": searched(kl.SoftMarginSVM(equal)),
        "SVC, gamma searched too": searched(SVC(), gamma=gammas),
        "ParzenClassifier()": kl.ParzenClassifier(),
    }


def real_data(folder, names):
    columns = []
    for name in names:
        points, labels, views = load(folder, name)
        folds = StratifiedKFold(5 if len(points) < 1000 else 3, shuffle=True, random_state=0)
        column = {}
        for method, model in methods(views).items():
            pipeline = make_pipeline(StandardScaler(), model)
            scores = 100 * cross_val_score(pipeline, points, labels, cv=folds, error_score="raise")
            column[method] = f"{scores.mean():.1f} ± {sem(scores):.1f}"
        columns.append(column)
    print_table(["Method", *names], [[m, *(column[m] for column in columns)] for m in columns[0]])


def overlapping_normals():
    """Defaults on 400 points from two normals a unit apart: mean (worst) of 10 training sets."""
    rng, rows = np.random.default_rng(0), []

    def draw(count, width):
        labels = np.arange(count) % 2
        return rng.normal(size=(count, width)) + labels[:, None] / np.sqrt(width), labels

    for width in (1, 2, 10):
        test, row = draw(20_000, width), [width, f"{100 * norm.cdf(0.5):.1f}"]
        training = [draw(400, width) for _ in range(10)]
        for model in (kl.ParzenClassifier(), kl.SoftMarginSVM()):
            scores = [100 * model.fit(*sample).score(*test) for sample in training]
            row.append(f"{np.mean(scores):.1f} ({min(scores):.1f})")
        rows.append(row)
    print_table(["Dimensions", "Bayes", "ParzenClassifier()", "SoftMarginSVM()"], rows)


def main():
    sets = ["sonar", "ionosphere", "mfeat", "normals"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    options = parser.parse_args()
    if real := [name for name in options.sets if name != "normals"]:
        if options.data is None:
            parser.error(f"--data is needed for {', '.join(real)}")
        real_data(options.data, real)
    if "normals" in options.sets:
        overlapping_normals()


if __name__ == "__main__":
    main()
