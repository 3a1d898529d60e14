"""How well `find_copies` finds planted copies in real tables, and how it scales.

    python -m benchmarks.copies --data DIR [--parts found fresh twins memory] [--tables NAME ...]

DIR holds tables/NAME.csv.gz, each with 10,000 rows or more.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import kernellearn as kl
from benchmarks.harness import in_fresh_process, print_table

ROWS, SHARE = 5000, 0.02


def with_noise(rows, table, rng):
    """Each column of many numbers gets noise of 2% of its spread, and keeps whole numbers whole."""
    for name, column in table.select_dtypes("number").items():
        if column.nunique() > 10:
            noisy = rows[name] + rng.normal(0, 0.02 * column.std(), len(rows))
            rows[name] = noisy.round().astype(int) if column.dtype.kind == "i" else noisy
    return rows


def with_a_new_cell(rows, table, rng):
    """One cell of each row is taken from a random row."""
    chosen = rng.choice(table.columns, len(rows))
    for name in table:
        rows.loc[chosen == name, name] = rng.choice(table[name], np.sum(chosen == name))
    return rows


def halves(table, rng):
    order = rng.permutation(len(table))
    return (table.iloc[order[at : at + ROWS]].reset_index(drop=True) for at in (0, ROWS))


def found(table, change, runs):
    """The share of runs that alarm, of pairs that are right, and of copies that are listed."""
    alarms = right = listed = 0
    for run in range(runs):
        rng = np.random.default_rng([run, 1])
        real, made = halves(table, rng)
        originals = rng.permutation(ROWS)[: int(SHARE * ROWS)]
        made = pd.concat([change(real.iloc[originals].copy(), table, rng), made[len(originals) :]])
        result = kl.find_copies(real, made, n_resamples=199, rng=rng)
        alarms, listed = alarms + result.found, listed + len(result.pairs)
        right += len({*enumerate(originals)} & {(p.synthetic, p.real) for p in result.pairs})
    return [
        f"{s:.0%}" for s in (alarms / runs, right / max(listed, 1), right / runs / len(originals))
    ]


def from_a_copula(real, rng):
    """Rows of a Gaussian copula with the real columns' own values. It knows no whole row."""
    ranks = real.rank(na_option="top")
    correlations = np.corrcoef(stats.norm.ppf(ranks.T / (ROWS + 1)))
    scores = rng.multivariate_normal(np.zeros(len(correlations)), correlations, ROWS)
    places = zip(real, (ROWS * stats.norm.cdf(scores.T)).astype(int), strict=True)
    return pd.DataFrame({n: real[n].array[ranks[n].to_numpy().argsort()[at]] for n, at in places})


def false_alarms(draw, runs):
    rngs = (np.random.default_rng([run, 2]) for run in range(runs))
    alarms = sum(kl.find_copies(*draw(rng), n_resamples=199, rng=rng).found for rng in rngs)
    return f"{alarms} of {runs}"


def fresh(table, runs):
    def generated(rng):
        real = next(halves(table, rng))
        return real, from_a_copula(real, rng)

    return false_alarms(lambda rng: halves(table, rng), runs), false_alarms(generated, runs // 10)


def with_twins(count, rng):
    """Two halves of a small table in which so many rows stand twice."""
    rows = rng.normal(size=(300 - count, 4))
    return rng.permutation(np.r_[rows, rows[:count]]).reshape(2, 150, 4)


def large(rows):
    """Twenty numbers and five categories, of which 1% of the rows are near copies."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2 * rows, 20))).add_prefix("n")
    table = table.assign(**{f"c{at}": rng.choice([*"abcdef"], 2 * rows) for at in range(5)})
    table.iloc[rows : rows + rows // 100] = with_noise(table[: rows // 100].copy(), table, rng)
    began = time.process_time()
    pairs = kl.find_copies(table[:rows], table[rows:]).pairs
    right = sum(pair.real == pair.synthetic for pair in pairs)
    return f"{right:,} of {len(pairs):,}", f"{time.process_time() - began:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--parts", nargs="+", default=["found", "fresh", "twins", "memory"])
    parser.add_argument(
        "--tables", nargs="+", default=["credit_card_default", "protein_casp", "bike_sharing"]
    )
    parser.add_argument("--runs", type=int, default=134, help="of fresh rows, for each table")
    options = parser.parse_args()
    tables = {n: pd.read_csv(options.data / "tables" / f"{n}.csv.gz") for n in options.tables}
    if "found" in options.parts:
        cases = ((n, change) for n in tables for change in (with_noise, with_a_new_cell))
        print_table(
            ["Table", "Copies", "Runs that alarm", "Pairs right", "Copies listed"],
            (
                [n, c.__name__, *found(tables[n], c, max(options.runs * 3 // 10, 1))]
                for n, c in cases
            ),
        )
    if "fresh" in options.parts:
        print_table(
            ["Table", "Alarms on fresh rows", "On a copula's rows"],
            ([n, *fresh(t, options.runs)] for n, t in tables.items()),
        )
    if "twins" in options.parts:
        print_table(
            ["Natural twins", "False alarms"],
            ([n, false_alarms(partial(with_twins, n), 3 * options.runs)] for n in (2, 5, 7, 12)),
        )
    if "memory" in options.parts:
        result, peak = in_fresh_process(large, 200_000)
        header = ["Rows a side", "Pairs right", "Processor seconds", "Peak GB"]
        print_table(header, [["200,000", *result, f"{peak / 1e9:.2f}"]])


if __name__ == "__main__":
    main()
