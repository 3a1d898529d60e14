"""Rejection rates at level 0.05 when both samples come from one distribution.

python -m benchmarks.level [--runs 2000] [--tests default supremum mmdagg mmdfuse]
"""

import argparse
from functools import partial

import numpy as np

import kernellearn as kl
from benchmarks import power
from benchmarks.harness import print_table


def paired(rng):
    subjects = rng.normal(size=(30, 3))
    return *(subjects + 0.3 * rng.normal(size=(2, 30, 3))), {"strata": [*range(30)] * 2}


def grouped(rng):
    groups = np.repeat(np.arange(20), rng.integers(1, 7, size=20))
    rows = rng.normal(size=(20, 3))[groups] + 0.5 * rng.normal(size=(len(groups), 3))
    return rows[groups < 9], rows[groups >= 9], {"groups": groups}


def searched(rng, size=200, columns=3):
    """Enough rows, ties and relations for every search to take part."""
    groups = np.arange(2 * size) // 10
    rows = rng.normal(size=(size // 5, columns))[groups] + rng.normal(size=(2 * size, columns))
    rows = np.c_[rows, rows[:, 0] * rows[:, 1] + rng.normal(size=2 * size)].round(1)
    return rows[:size], rows[size:], {"groups": groups}


def counts(rng):
    """So many rows that only near pairs count, at distances that tie."""
    return *np.split(rng.poisson(1, size=(1500, 6)), [500]), {}


CASES = {
    "normal, 30 v 30 × 5": lambda rng: (*rng.normal(size=(2, 30, 5)), {}),
    "Cauchy, 30 v 30 × 5": lambda rng: (*rng.standard_cauchy(size=(2, 30, 5)), {}),
    "binary, 30 v 30 × 5": lambda rng: (*rng.integers(2, size=(2, 30, 5)), {}),
    "10 v 1,000 × 3": lambda rng: (rng.normal(size=(10, 3)), rng.normal(size=(1000, 3)), {}),
    "20 v 20 × 500": lambda rng: (*rng.normal(size=(2, 20, 500)), {}),
    "200 v 200 × 4, related and rounded, in 40 groups": searched,
    "700 v 700 × 6, the same in 140 groups": partial(searched, size=700, columns=5),
    "counts, 500 v 1,000 × 6": counts,
    "30 pairs, with strata": paired,
    "20 groups of 1 to 6 rows, with groups": grouped,
    "the same, ignoring the groups": lambda rng: (*grouped(rng)[:2], {"blocks": 1}),
}
FAMILIES = {"default": None, "supremum": kl.Bandwidths(kl.Gaussian())}


def cell(test, case, runs):
    rejections = subsets = 0
    for run in range(runs):
        x, y, design = case(np.random.default_rng(run))
        if test in FAMILIES:
            options = {"n_resamples": 199, "rng": 10**6 + run, **design}
            result = kl.two_sample_test(x, y, FAMILIES[test], **options)
            rejections += result.pvalue <= power.LEVEL
            subsets += bool(result.subsets)
        elif design:
            return "not offered"
        else:
            rejections += power.TESTS[test](x, y, 10**6 + run)
    rate = rejections / runs
    named = f" (a subset: {subsets / runs:.3f})" * (test == "default")
    return f"{rate:.3f} ± {np.sqrt(rate * (1 - rate) / runs):.3f}{named}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--tests", nargs="+", choices=power.TESTS, default=list(FAMILIES))
    options = parser.parse_args()
    rows = (
        [name, *(cell(test, case, options.runs) for test in options.tests)]
        for name, case in CASES.items()
    )
    print_table(["Case", *options.tests], rows)


if __name__ == "__main__":
    main()
