"""Power against time under a budget of pairs, beside ACTT and beside testing fewer rows.

python -m benchmarks.budget [--rows 16384] [--runs 30]
"""

import argparse
import time
from functools import partial
from importlib.util import find_spec

import numpy as np

import kernellearn as kl
from benchmarks import peers
from benchmarks.harness import print_table


def correlation(rng, rows):
    """Equal marginals in 10 columns; two are correlated in the second sample."""
    x, y = rng.normal(size=(2, rows, 10))
    rho = 7 / np.sqrt(rows)
    y[:, 1] = rho * y[:, 0] + np.sqrt(1 - rho**2) * y[:, 1]
    return x, y


def interaction(rng, rows):
    """Three of 4 columns' signs depend on each other; no column or pair of columns shows it."""
    x, y = rng.normal(size=(2, rows, 4))
    some = rng.random(rows) < 17 / np.sqrt(rows)
    y[some, 2] = np.abs(y[some, 2]) * np.sign(y[some, 0] * y[some, 1])
    return x, y


def ours(x, y, seed, rows=None, **options):
    result = kl.two_sample_test(x[:rows], y[:rows], rng=seed, progress=False, **options)
    return result.pvalue <= peers.LEVEL


def contenders():
    gaussians = {"family": kl.Bandwidths(kl.Gaussian()), "method": "fused"}
    tests = {
        "default, `max_pairs=1e6`": partial(ours, max_pairs=10**6),
        "default, `max_pairs=3e7`": partial(ours, max_pairs=3 * 10**7),
        "Gaussians only, `max_pairs=3e7`": partial(ours, max_pairs=3 * 10**7, **gaussians),
        "default, every pair of 4,096 v 4,096": partial(ours, rows=4096),
    }
    if find_spec("goodpoints"):
        tests |= {f"ACTT, g = {g}": partial(peers.actt, level=g) for g in (0, 2, 3)}
    return tests


def row(name, test, rows, runs):
    test(*correlation(np.random.default_rng(0), 1024), 0)
    cells = [name]
    for case in (correlation, interaction):
        seconds, rejections = [], []
        for run in range(runs):
            x, y = case(np.random.default_rng(run), rows)
            began = time.perf_counter()
            rejections.append(test(x, y, 10**6 + run))
            seconds.append(time.perf_counter() - began)
        rate = np.mean(rejections)
        cells += [
            f"{rate:.2f} ± {np.sqrt(rate * (1 - rate) / runs):.2f}",
            f"{np.median(seconds):.2f}",
        ]
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=16384, help="in each sample")
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    print_table(
        ["Test", "Power, correlation", "Seconds", "Power, interaction", "Seconds"],
        (row(name, test, options.rows, options.runs) for name, test in contenders().items()),
    )


if __name__ == "__main__":
    main()
