"""The time that `read_table` takes on a long CSV file, as a ratio to that of pandas.

Run as `python -m benchmarks.reading`. The aim is a ratio of at most 2.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import kernellearn as kl
from benchmarks.harness import best_time, print_table
from kernellearn.io.reading import read_cells


def tables(rows):
    """Twenty columns of numbers, and twenty of the sort that a shop exports."""
    rng = np.random.default_rng(0)
    yield "Numbers", {f"x{at}": rng.normal(size=rows).round(6) for at in range(20)}
    towns = pa.array([f"Town {at}" for at in range(200)])
    mixed = {"day": np.datetime64("2020-01-01") + rng.integers(1500, size=rows)}
    for at in range(9):
        mixed[f"price{at}"] = pa.array(
            rng.lognormal(3, 1, rows).round(2), mask=rng.random(rows) < 0.02
        )
    mixed |= {f"count{at}": rng.poisson(20, rows) for at in range(6)}
    mixed |= {f"town{at}": towns.take(rng.integers(200, size=rows)) for at in range(4)}
    yield "Numbers with blanks, quoted labels and dates", mixed


def timed(label, columns, path):
    pyarrow.csv.write_csv(pa.table(columns), path)
    readers = (pd.read_csv, read_cells, kl.read_table)
    peer, cells, ours = (best_time(partial(read, path)) for read in readers)
    return label, f"{peer:.2f} s", f"{cells / peer:.2f}", f"{ours / peer:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            [f"{rows:,} rows by 20 columns", "pandas", "Cells alone, ratio", "`read_table`, ratio"],
            (timed(*table, Path(folder, "table.csv")) for table in tables(rows)),
        )


if __name__ == "__main__":
    main()
