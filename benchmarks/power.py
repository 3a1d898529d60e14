"""Rejection rates at level 0.05, beside MMDAgg, MMD-FUSE, the median heuristic and the supremum.

    python -m benchmarks.power --data DIR [--suite NAME] [--runs 400]

DIR holds wine_quality/, for the faults uci/ and higgs/, and for the random cases tables/. Every
test sees the same samples, and the peers get standardised columns. `--cache FILE` keeps finished
cells, to resume a run.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import ttest_ind
from sklearn.ensemble import HistGradientBoostingClassifier

import kernellearn as kl
from benchmarks import peers
from benchmarks.fault_cases import fault_cases, more_fault_cases
from benchmarks.harness import print_table
from benchmarks.needle_cases import needle_cases
from benchmarks.peers import LEVEL
from benchmarks.power_cases import FURTHER_CASES, PUBLISHED_BLOBS, standard_cases
from benchmarks.random_cases import random_cases


def standardised(x, y):
    spread = np.vstack([x, y]).std(axis=0)
    spread[spread == 0] = 1
    return x / spread, y / spread


def default(x, y, seed):
    return kl.two_sample_test(x, y, rng=seed).pvalue <= LEVEL


def learned(x, y, seed):
    return kl.two_sample_test(x, y, method="learned", rng=seed).pvalue <= LEVEL


def boosting(x, y, seed):
    """Gradient boosting trained on half the rows, and a t-test of its scores on the rest."""
    m, n = len(x) // 2, len(y) // 2
    model = HistGradientBoostingClassifier(max_iter=60, early_stopping=False, random_state=seed)
    model.fit(np.r_[x[:m], y[:n]], np.arange(m + n) < m)
    scores = (model.predict_proba(rows)[:, 1] for rows in (x[m:], y[n:]))
    return ttest_ind(*scores, alternative="greater").pvalue <= LEVEL


def supremum(x, y, seed):
    family = kl.Bandwidths(kl.Gaussian())
    return kl.two_sample_test(*standardised(x, y), family, rng=seed).pvalue <= LEVEL


def median_heuristic(x, y, seed):
    x, y = standardised(x, y)
    kernel = kl.Gaussian(np.median(pdist(np.vstack([x, y]))))
    return kl.two_sample_test(x, y, kernel, rng=seed).pvalue <= LEVEL


def mmdagg(x, y, seed):
    return peers.mmdagg(*standardised(x, y), seed)


def mmdfuse(x, y, seed):
    return peers.mmdfuse(*standardised(x, y), seed)


TESTS = {
    test.__name__: test
    for test in (median_heuristic, supremum, mmdagg, mmdfuse, boosting, learned, default)
}
SUITES = {
    "standard": standard_cases,
    "further": lambda _: FURTHER_CASES,
    "blobs": lambda _: PUBLISHED_BLOBS,
    "needles": needle_cases,
    "faults": fault_cases,
    "more-faults": more_fault_cases,
    "random": random_cases,
}


def rejection_rate(test, case, runs):
    # The resampling's seed differs from the data's, so that the two streams are independent.
    draws = (case(np.random.default_rng(run)) for run in range(runs))
    return float(np.mean([test(x, y, 10**6 + run) for run, (x, y) in enumerate(draws)]))


def rows(cases, tests, runs, cache):
    known = json.loads(cache.read_text()) if cache and cache.exists() else {}
    table = []
    for name, case in cases.items():
        keys = [f"{name} {test} {runs}" for test in tests]
        for key, test in zip(keys, tests, strict=True):
            if key not in known:
                known[key] = rejection_rate(TESTS[test], case, runs)
                if cache:
                    cache.write_text(json.dumps(known))
        table.append([known[key] for key in keys])
        yield [name, *(f"{p:.2f} ± {np.sqrt(p * (1 - p) / runs):.2f}" for p in table[-1])]
    rates = np.array(table)
    errors = np.sqrt((rates * (1 - rates)).sum(axis=0) / runs) / len(rates)
    yield ["**mean**", *(f"{p:.3f} ± {e:.3f}" for p, e in zip(rates.mean(0), errors, strict=True))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--suite", choices=SUITES, default="standard")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--tests", nargs="+", choices=TESTS, default=[*list(TESTS)[:4], "default"])
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    if options.suite not in ("further", "blobs") and options.data is None:
        parser.error(f"the suite {options.suite} needs --data")
    table = rows(SUITES[options.suite](options.data), options.tests, options.runs, options.cache)
    print_table(["Case", *options.tests], table)


if __name__ == "__main__":
    main()
