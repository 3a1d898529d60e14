"""How often a test over a `Parametric` family rejects samples that do not differ."""

import argparse

import numpy as np

import kernellearn as kl
from benchmarks.harness import print_table

PER_COLUMN = kl.Parametric(kl.Gaussian, [(0.3, 30)] * 4)
SHAPES = kl.Parametric(kl.InverseMultiquadric, [(0.1, 10), (0.1, 5)])
CASES = {
    "One bandwidth a column, normal data, unbiased": (PER_COLUMN, "unbiased", False),
    "One bandwidth a column, binary data, biased": (PER_COLUMN, "biased", True),
    "Inverse multiquadric's bandwidth and shape, biased": (SHAPES, "biased", False),
}


def null_pvalue(family, estimator, binary, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(35, 4))
    x, y = np.split(points > 0 if binary else points, [20])
    return kl.two_sample_test(x, y, family, estimator=estimator, n_resamples=99, rng=rng).pvalue


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    n_runs = parser.parse_args().runs
    rows = []
    for number, (name, case) in enumerate(CASES.items()):
        pvalues = np.array([null_pvalue(*case, (number, run)) for run in range(n_runs)])
        rows.append([name, *(f"{np.mean(pvalues <= level):.3f}" for level in (0.05, 0.2, 0.5))])
    print_table(["Family", "p ≤ 0.05", "p ≤ 0.2", "p ≤ 0.5"], rows)


if __name__ == "__main__":
    main()
