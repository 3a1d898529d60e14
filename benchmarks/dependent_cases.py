"""Samples whose rows depend on each other. A case draws any number of them from one population."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve, lfilter

WARM_UP = 500


def each(draw):
    """The case whose samples are separate calls of `draw`."""
    return lambda rng, count: [draw(rng) for _ in range(count)]


def arma(rng, *coefficients, rows=300, columns=1, moving=(), freedom=None):
    shape = (WARM_UP + rows, columns)
    shocks = rng.normal(size=shape) if freedom is None else rng.standard_t(freedom, shape)
    return lfilter([1, *moving], [1, *-np.array(coefficients)], shocks, axis=0)[WARM_UP:]


def series(*coefficients, **options):
    return each(lambda rng: arma(rng, *coefficients, **options))


def walks(noise=0.0, rows=300):
    return each(
        lambda rng: rng.normal(size=(rows, 1)).cumsum(axis=0) + rng.normal(0, noise, (rows, 1))
    )


def long_memory(rng, order, rows=500):
    """Fractionally integrated noise."""
    lags = np.arange(1, 4 * WARM_UP + rows)
    weights = np.cumprod(np.r_[1, (lags - 1 + order) / lags])
    return fftconvolve(rng.normal(size=len(weights)), weights)[4 * WARM_UP :][:rows, None]


def doubled(share, rows=300, columns=6, jitter=0.0, times=1):
    """In a test of independence the same rows are doubled in both variables."""

    def draw(rng, count):
        order = rng.permutation(np.r_[:rows, np.tile(np.arange(round(share * rows)), times)])
        samples = rng.normal(size=(count, rows, columns))[:, order]
        return list(rng.normal(samples, jitter))

    return draw


def subjects(named, count=30, columns=3, noise=0.3, spacing=1000, sizes=(2, 11)):
    """Subjects with 2 to 10 rows each: in runs, or shuffled and with an ID."""

    def draw(rng, samples, same=False):
        tables = []
        for at in range(samples):
            if not (same and at):
                codes = np.repeat(np.arange(count), rng.integers(*sizes, count))
                codes = rng.permutation(codes) if named else codes
            values = rng.normal(size=(count, columns))[codes]
            table = pd.DataFrame(values + noise * rng.normal(size=values.shape)).add_prefix("v")
            tables.append(
                table.assign(subject_id=codes + spacing * at * (not same)) if named else table
            )
        return tables

    draw.variables = partial(draw, samples=2, same=True)
    return draw


@cache
def _mice(data):
    table = pd.read_csv(data / "mice_protein" / "Data_Cortex_Nuclear.csv", encoding="utf-8-sig")
    return table, pd.factorize(table["MouseID"].str.partition("_")[0])[0]


def mice(data, named):
    """72 mice with 15 rows each (Higuera, Gardiner and Cios), dealt out mouse by mouse."""

    def columns():
        table = _mice(data)[0]
        return table if named else table.select_dtypes("number").dropna(axis=1)

    def draw(rng, count):
        parts = (rng.permutation(72) % count)[_mice(data)[1]]
        return [columns()[parts == part] for part in range(count)]

    def variables(rng):
        """Some proteins of one half of the mice, against others of the other half."""
        rows = (15 * rng.permutation(72)[:, None] + np.arange(15)).reshape(2, -1)
        x, y = (columns().iloc[own].reset_index(drop=True) for own in rows)
        return [x.iloc[:, :10], y.iloc[:, 10:20]]

    draw.variables = variables
    return draw


def required_cases(data):
    """The cases on which the level is promised."""
    cases = {"independent rows": series(0.0, rows=100, columns=3)}
    cases |= {
        f"AR(1) at {a}, {rows:,} rows": series(a, rows=rows)
        for a in (0.5, 0.9)
        for rows in (60, 300, 2000)
    }
    cases |= {
        "ARMA(1, 1), Student's t at 3": series(0.7, moving=[0.4], freedom=3),
        "2% of rows doubled": doubled(0.02),
        "20% of rows doubled": doubled(0.2),
        "subjects in runs": subjects(named=False),
        "subjects shuffled, with an ID": subjects(named=True),
        "random walks": walks(),
    }
    if data is not None:
        cases |= {"mice": mice(data, named=True), "mice, numbers only": mice(data, named=False)}
    return cases


def further_cases():
    """Other kinds of dependence."""
    return {
        "AR(1) at 0.5, 60 rows, 5 columns": series(0.5, rows=60, columns=5),
        "AR(1) at 0.9, 5 columns": series(0.9, columns=5),
        "AR(1) at 0.5, 30 columns": series(0.5, columns=30),
        "AR(1) at 0.3, 100 rows": series(0.3, rows=100),
        "AR(2), oscillating": series(1.4, -0.8),
        "AR(1) at 0.95, under stronger noise": each(
            lambda rng: arma(rng, 0.95, rows=1000) + 6 * rng.normal(size=(1000, 1))
        ),
        "a season, and AR(1) at 0.7": each(
            lambda rng: (
                3 * np.sin(np.linspace(0, 4 * np.pi, 400))[:, None] + arma(rng, 0.7, rows=400)
            )
        ),
        "stochastic volatility": each(
            lambda rng: rng.normal(size=(500, 1)) * np.exp(arma(rng, 0.9, rows=500) / 3)
        ),
        "a Markov chain of two states": each(
            lambda rng: np.cumsum(rng.random((500, 1)) < 0.1, axis=0) % 2
        ),
        "a walk and a total among noise": each(
            lambda rng: np.c_[
                rng.normal(size=(200, 3)),
                rng.normal(size=200).cumsum(),
                rng.exponential(size=200).cumsum(),
            ]
        ),
        "12 subjects in runs, one column": subjects(named=False, count=12, columns=1),
        "other subjects under the same IDs": subjects(named=True, spacing=0),
        "noisy subjects in runs": subjects(named=False, noise=1.0),
        "8 subjects in runs of 20 to 60": subjects(named=False, count=8, sizes=(20, 61)),
        "20% doubled, one column": doubled(0.2, columns=1),
        "10% tripled": doubled(0.1, times=2),
        "20% nearly doubled": doubled(0.2, jitter=1e-3),
        "walks under noise of 3 steps": walks(3),
        "walks under noise of 10 steps": walks(10),
        "long memory, of order 0.3": each(lambda rng: long_memory(rng, 0.3)),
        "AR(1) at 0.6 in 3 of 20 columns": each(
            lambda rng: np.c_[arma(rng, 0.6, rows=150, columns=3), rng.normal(size=(150, 17))]
        ),
        "AR(1) at 0.5 beside its time": each(
            lambda rng: np.c_[np.arange(100) / 4, arma(rng, 0.5, rows=100)]
        ),
    }
