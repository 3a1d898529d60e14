"""Power against time on large samples, beside counting every pair, ACTT and testing fewer rows.

python -m benchmarks.budget [--rows 16384] [--runs 30]
"""

import argparse
import re
import time
from functools import partial
from importlib.util import find_spec
from unittest import mock

import numpy as np

import kernellearn as kl
from benchmarks import peers
from benchmarks.harness import print_table
from kernellearn.inference.default.rows import low_rank
from kernellearn.inference.default.statistic import PARTS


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


def tilted(rng, rows, width, shape, z):
    """Normal rows, and the same tilted so far that its `shape` would show at about `z`."""
    x, y = rng.normal(size=(rows, width)), rng.normal(size=(3 * rows, width))
    score = shape(y)
    chances = (1 + z * np.sqrt(2 / rows) * (score - score.mean()) / score.std()).clip(0)
    return x, y[rng.choice(len(y), rows, replace=False, p=chances / chances.sum())]


# The last four are there for the Gaussians: the searches of few columns see little of them.
CASES = {
    "correlation": correlation,
    "interaction": interaction,
    "fine ripples": partial(tilted, width=2, z=16, shape=lambda y: np.sin(12 * y).prod(1)),
    "wave in 3 of 5": partial(tilted, width=5, z=10, shape=lambda y: np.sin(1.5 * y[:, :3].sum(1))),
    "bump in 10": partial(
        tilted, width=10, z=7, shape=lambda y: np.exp(-((y - 0.4) ** 2).sum(1) / 2)
    ),
    "wave in 10": partial(tilted, width=10, z=8.5, shape=lambda y: np.sin(0.55 * y.sum(1) + 0.7)),
}


def ours(x, y, seed, rows=None, **options):
    result = kl.two_sample_test(x[:rows], y[:rows], rng=seed, progress=False, **options)
    return result.pvalue <= peers.LEVEL


def without_low_rank(x, y, seed):
    with mock.patch.dict(PARTS):
        del PARTS[low_rank]
        return ours(x, y, seed)


def with_whole_gaussians(x, y, seed):
    with mock.patch("kernellearn.inference.default.rows._near_share", return_value=1):
        return ours(x, y, seed, max_pairs=None)


def contenders():
    gaussians = {"family": kl.Bandwidths(kl.Gaussian()), "method": "fused"}
    tests = {
        "default": ours,
        "default, without low-rank features": without_low_rank,
        "default, with whole Gaussians": with_whole_gaussians,
        "default, `max_pairs=1e6`": partial(ours, max_pairs=10**6),
        "Gaussians only, `max_pairs=3e7`": partial(ours, max_pairs=3 * 10**7, **gaussians),
        "default, on 4,096 v 4,096": partial(ours, rows=4096),
    }
    if find_spec("goodpoints"):
        tests |= {f"ACTT, g = {g}": partial(peers.actt, level=g) for g in (0, 2, 3)}
    return tests


def row(name, test, rows, runs):
    test(*correlation(np.random.default_rng(0), 1024), 0)
    seconds, rates = [], []
    for case in CASES.values():
        rejections = 0
        for run in range(runs):
            x, y = case(np.random.default_rng(500 + run), rows)
            began = time.perf_counter()
            rejections += test(x, y, 10**6 + run)
            seconds.append(time.perf_counter() - began)
        rates.append(rejections / runs)
    return name, *(f"{one:.2f}" for one in (*rates, np.mean(rates), np.median(seconds)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=16384, help="in each sample")
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--tests", default="", help="a regular expression for the tests' names")
    options = parser.parse_args()
    chosen = (entry for entry in contenders().items() if re.search(options.tests, entry[0]))
    rows = (row(*entry, options.rows, options.runs) for entry in chosen)
    print_table(["Test", *CASES, "Mean power", "Seconds"], rows)


if __name__ == "__main__":
    main()
