"""Real tables, twelve further tasks, and the protein folds. Whole-number targets are classes."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split

VIEWS = [
    "Composition", "Hydrophobicity", "L1", "L4", "L14", "L30", "Polarity", "Polarizability",
    "Secondary", "SWblosum62", "SWpam50", "Volume",
]  # fmt: skip
ALIGNMENTS = ["SWblosum62", "SWpam50"]


def labelled(folder, name, noise=0):
    table = pd.read_csv(folder / "uci" / name, header=None)
    junk = np.random.default_rng(0).normal(size=(len(table), noise))
    return np.c_[table.iloc[:, :-1].to_numpy(float), junk], pd.factorize(table.iloc[:, -1])[0]


def twelve_tasks(folder):
    higgs = np.loadtxt(folder / "higgs/higgs_7000.tsv")
    wine = np.loadtxt(folder / "wine_quality/winequality-white.csv", delimiter=";", skiprows=1)
    wine = np.unique(wine, axis=0)
    normal = np.random.default_rng(0).normal(size=(5000, 30))
    return {
        "sonar": labelled(folder, "sonar.csv"),
        "ionosphere": labelled(folder, "ionosphere.csv"),
        "spambase": labelled(folder, "spambase.data"),
        "magic": labelled(folder, "magic04.data"),
        "higgs": (higgs[:, 1:], higgs[:, 0].astype(int)),
        "good wine": (wine[:, :11], (wine[:, 11] > 5).astype(int)),
        "ionosphere + 100 noise": labelled(folder, "ionosphere.csv", 100),
        "magic + 40 noise": labelled(folder, "magic04.data", 40),
        "xor in 30": (normal, (normal[:, 0] * normal[:, 1] > 0).astype(int)),
        "wine grade": (wine[:, :11], wine[:, 11]),
        "alcohol": (wine[:, :10], wine[:, 10]),
        "friedman in 20": make_friedman1(5000, 20, noise=1.0, random_state=0),
    }


def real_tables(folder, rows, only=()):
    """Each table's name and split: a quarter, up to 5,000 rows, to test on, and `rows` to train."""
    for entry in pd.read_csv(folder / "tables/index.csv").itertuples():
        if entry.name in only if only else rows <= 2000 or entry.rows > 5000:
            x = pd.read_csv(folder / f"tables/{entry.name}.csv.gz")
            y = x.pop("target")
            y = pd.factorize(y, sort=True)[0] if entry.task == "classes" else y.to_numpy(float)
            order = np.random.default_rng(0).permutation(len(y))
            test, train = np.split(order, [min(len(y) // 4, 5000)])
            yield entry.name, (x.iloc[train[:rows]], x.iloc[test], y[train[:rows]], y[test])


def has_classes(y):
    return y.dtype.kind != "f"


def splits(x, y, rows, count=None):
    """Three splits, or six of a small set, with at most 70% of it to train on."""
    train = min(rows, int(0.7 * len(x)))
    sizes = {"train_size": train, "test_size": min(1500, len(x) - train)}
    for seed in range(count or (3 if len(x) > 1000 else 6)):
        stratify = y if has_classes(y) else None
        yield train_test_split(x, y, random_state=seed, stratify=stratify, **sizes)


def many_rows(rows):
    """30 columns, of which five decide the class through Friedman's function and noise."""
    x, y = make_friedman1(rows, 30, noise=1.0, random_state=0)
    return x, (y > 14.4).astype(int)


def protein_folds(folder):
    """The given split, as `train_test_split` would return it, with each view under its name."""

    def read(name, part):
        return np.loadtxt(folder / "protein_fold" / f"{name}_{part}.csv", delimiter=",")

    train, test = ({view: read(view, part) for view in VIEWS} for part in ("Train", "Test"))
    return train, test, *(read("t", part).astype(int) for part in ("Train", "Test"))
