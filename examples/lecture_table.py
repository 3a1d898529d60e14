"""The table of Fukumizu's lecture "Mean on RKHS and characteristic class": MMD by its asymptotic
null against Kolmogorov-Smirnov, here with kernellearn's default test beside them.

P is N(0, 1/3). Q is P with probability a, and otherwise uniform on [-1, 1], which has the same
mean and variance. The lecture prints ½·I[-1, 2], which is no density. It gives no bandwidth
either, so the usual one is taken: the median distance, under P.
"""

import argparse
import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from itertools import count, product, repeat

import numpy as np
from scipy.stats import ks_2samp, norm
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import kernellearn as kl

ALPHA = 0.05
NORMAL_SHARES = (1, 0.75, 0.5, 0.25, 0)
TESTS = ("MMD, asymptotic", "Kolmogorov-Smirnov", "default test")
KERNEL = kl.Gaussian(norm.ppf(0.75) * math.sqrt(2 / 3))


def draw(normal_share, size, rng):
    """Points from Q; with a `normal_share` of 1, from P."""
    normal, uniform = rng.normal(0, math.sqrt(1 / 3), size), rng.uniform(-1, 1, size)
    return np.where(rng.random(size) < normal_share, normal, uniform)


def acceptances(size, normal_share, seed, n_runs):
    """For each of `n_runs` pairs of samples, whether each of TESTS takes them to be alike."""
    rng = np.random.default_rng(seed)
    pilot, *pairs = [(draw(1, size, rng), draw(normal_share, size, rng)) for _ in range(1 + n_runs)]
    # With a fixed kernel, the asymptotic null depends only on the distributions and the sizes.
    # So its eigenvalues, the costly part, are estimated once for all of these runs.
    null = kl.two_sample_test(
        *pilot, KERNEL, estimator="unbiased", null="asymptotic", n_resamples=5000, rng=rng
    ).null_distribution
    critical_value = np.quantile(null, 1 - ALPHA)
    return [
        (
            kl.mmd(x, y, KERNEL, estimator="unbiased", n_jobs=1).mmd2 <= critical_value,
            ks_2samp(x, y, method="asymp").pvalue > ALPHA,
            kl.two_sample_test(x, y, rng=rng, n_jobs=1).pvalue > ALPHA,
        )
        for x, y in pairs
    ]


def acceptance_rates(sizes, n_blocks, runs_per_block, mapper=map):
    """The share of runs that accepted, indexed by size, normal share and test."""
    block_sizes, shares, _ = zip(*product(sizes, NORMAL_SHARES, range(n_blocks)), strict=True)
    pending = mapper(acceptances, block_sizes, shares, count(), repeat(runs_per_block))
    accepted = list(tqdm(pending, "blocks of runs", total=len(shares), mininterval=1))
    return np.reshape(accepted, (len(sizes), len(NORMAL_SHARES), -1, len(TESTS))).mean(axis=2)


def print_table(sizes, rates):
    print("Share of runs that accept P = Q. It should be 0.95 at a = 1, and low elsewhere.\n")
    print("| N | Test | " + " | ".join(f"a = {share}" for share in NORMAL_SHARES) + " |")
    print("|---" * (2 + len(NORMAL_SHARES)) + "|")
    for size, block in zip(sizes, rates, strict=True):
        for test, row in zip(TESTS, block.T, strict=True):
            print(f"| {size} | {test} | " + " | ".join(f"{rate:.3f}" for rate in row) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small samples, few runs")
    parser.add_argument("--blocks", type=int, default=10, help="blocks of 50 runs in each cell")
    options = parser.parse_args()

    if options.quick:
        sizes = (100,)
        rates = acceptance_rates(sizes, n_blocks=1, runs_per_block=3)
    else:
        sizes = (200, 500, 1000)
        # One process for each core, so each keeps its linear algebra to one thread.
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(None, context, threadpool_limits, (1,)) as pool:
            rates = acceptance_rates(sizes, options.blocks, runs_per_block=50, mapper=pool.map)
    print_table(sizes, rates)


if __name__ == "__main__":
    main()
