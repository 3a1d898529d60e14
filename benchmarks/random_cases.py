"""An endless supply of hidden differences in real tables, so that no test is tuned to a list.

Both samples come from one table. The second is tilted by a random shape on one to four random
columns, just so far that someone who knew the shape would see it at 6.5 standard errors. A perfect
search of 100,000 shapes would have a power of about 0.9.
"""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata

Z = 6.5
TABLES = [
    "california_housing", "cpu_act", "credit_card_default", "kin8nm", "king_county", "letter",
    "protein_casp", "satimage",
]  # fmt: skip


@cache
def table(data, name):
    frame = pd.read_csv(data / "tables" / f"{name}.csv.gz")
    return frame.drop(columns="target").select_dtypes("number").dropna().to_numpy(float)


def ranks(values):
    return (rankdata(values, axis=0) - 0.5) / len(values)


def wave(rows, rng):
    u = ranks(rows[:, : rng.integers(1, 4)])
    angles = np.pi * rng.uniform(1, 5, u.shape[1]) * u + rng.uniform(0, 6, u.shape[1])
    return np.cos(angles).prod(axis=1)


def bump(rows, rng):
    u = ranks(rows[:, : rng.integers(2, 4)])
    return np.exp(-(((u - rng.choice(u)) / rng.uniform(0.12, 0.3)) ** 2).sum(axis=1))


def stripes(rows, rng):
    u = ranks(rows[:, : rng.integers(2, 5)])
    frequency = rng.uniform(1, 4)
    return np.cos(np.pi * frequency * ranks(u @ rng.normal(size=u.shape[1])) + rng.uniform(0, 6))


def residual_in_a_subgroup(rows, rng):
    u = ranks(rows)
    others = np.c_[np.ones(len(u)), u[:, 1:]]
    residual = ranks(u[:, 0] - others @ np.linalg.lstsq(others, u[:, 0])[0]) - 0.5
    change = residual if rng.random() < 0.5 else abs(residual) - 0.25
    return change * (abs(u[:, 1] - rng.uniform(0.2, 0.8)) < 0.2)


def chances(score, n):
    """The mildest tilt of `n` rows that reaches `Z`, as each row's chance; None if none does."""
    for strength in np.geomspace(0.05, 2, 80):
        chance = np.exp(strength * score)
        chance *= n / chance.sum()
        mean = chance @ score / n
        if mean * np.sqrt(n / (1 + chance @ (score - mean) ** 2 / n)) >= Z:
            return chance if chance.max() <= 1 else None
    return None


def tilted(rng, data, shape):
    """Two samples of 400 to 1,200 rows."""
    while True:
        rows = table(data, rng.choice(TABLES))
        rows = rng.permutation(rows)[:8000][:, rng.permutation(rows.shape[1])]
        n, score = int(rng.integers(400, 1200)), shape(rows, rng)
        if score.std() >= 0.02:
            score = rng.choice([-1, 1]) * (score - score.mean()) / score.std()
            if (chance := chances(score[n:], n)) is not None:
                columns = rng.permutation(rows.shape[1])
                return rows[:n, columns], rows[n:][rng.random(len(chance)) < chance][:, columns]


def random_cases(data):
    shapes = wave, bump, stripes, residual_in_a_subgroup
    return {shape.__name__: partial(tilted, data=data, shape=shape) for shape in shapes}
