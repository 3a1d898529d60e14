"""What each part of the default test is worth: the power that a suite loses without it.

    python -m benchmarks.parts --data DIR [--runs 60] [--suites NAME ...]

The parts' values are kept as the test runs, and then fused again with one part left out.
"""

import argparse
from pathlib import Path
from unittest import mock

import numpy as np

import kernellearn as kl
from benchmarks.harness import print_table
from benchmarks.peers import LEVEL
from benchmarks.power import SUITES
from kernellearn.inference.default import statistic
from kernellearn.inference.default.search import Search
from kernellearn.inference.driver import pvalue


def pvalues(x, y, seed):
    """The test's p-value, and then the one that it would have without each part."""
    terms = dict.fromkeys(statistic.PARTS, 0.0)

    def recording(part, weights):
        def run(view):
            for one in (found := part(view)):
                surprisal = one.pooled if isinstance(one, Search) else one.surprisal
                weight = view.by_width(*weights) * one.weight
                terms[part] = terms[part] + weight * np.exp(np.minimum(surprisal, 100))
            return found

        return run

    parts = {recording(*entry): entry[1] for entry in statistic.PARTS.items()}
    with mock.patch.object(statistic, "PARTS", parts):
        whole = kl.two_sample_test(x, y, rng=seed).pvalue
    return [whole, *(pvalue(sum(t for p, t in terms.items() if p != out)) for out in terms)]


def rows(suites, data, runs):
    for suite in suites:
        rates = {}
        for name, case in SUITES[suite](data).items():
            found = [pvalues(*case(np.random.default_rng(run)), 10**6 + run) for run in range(runs)]
            rates[name] = np.mean(np.array(found) <= LEVEL, axis=0)
        for name, (whole, *without) in (
            rates | {f"**{suite}**": np.mean([*rates.values()], 0)}
        ).items():
            yield name, f"{whole:.3f}", *(f"{whole - one:.3f}" for one in without)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    options = parser.parse_args()
    header = ["Case", "Power", *(part.__name__ for part in statistic.PARTS)]
    print_table(header, rows(options.suites, options.data, options.runs))


if __name__ == "__main__":
    main()
