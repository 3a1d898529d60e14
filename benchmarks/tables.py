"""How often `compare` raises a false alarm on real tables, and its AUC interval covers 0.5.

Run as `python -m benchmarks.tables --data DIR`, where DIR holds penguins/penguins_raw.csv and
mice_protein/Data_Cortex_Nuclear.csv. Nothing is timed.
"""

import argparse
from pathlib import Path

import numpy as np

import kernellearn as kl
from benchmarks.harness import print_table


def random_halves(label, table, units, runs, **options):
    """A row of results for `runs` random splits of the `units`, one for each row of `table`."""
    alarms = covered = 0
    distinct = np.unique(units)
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        first = np.isin(units, rng.permutation(distinct)[: len(distinct) // 2])
        result = kl.compare(table[first], table[~first], n_resamples=199, rng=rng, **options)
        alarms += result.different
        covered += result.auc_interval[0] <= 0.5 <= result.auc_interval[1]
    return label, runs, f"{alarms / runs:.1%}", f"{covered / runs:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--runs", type=int, default=400, help="splits of the penguins")
    options = parser.parse_args()
    penguins = kl.read_table(options.data / "penguins" / "penguins_raw.csv")
    mice = kl.read_table(options.data / "mice_protein" / "Data_Cortex_Nuclear.csv")
    mice = mice.assign(MouseID=mice["MouseID"].str.split("_").str[0])
    mouse, runs = mice["MouseID"].to_numpy(str), options.runs
    cases = [
        ("Penguins, rows", penguins, np.arange(len(penguins)), runs, None),
        ("Mice, with `groups`", mice, mouse, max(1, runs // 4), "MouseID"),
        ("Mice, without `groups`", mice, mouse, max(1, runs // 40), None),
    ]
    print_table(
        ["Random halves of", "Splits", "Called different", "Interval covers 0.5"],
        (random_halves(*case, groups=groups) for *case, groups in cases),
    )


if __name__ == "__main__":
    main()
