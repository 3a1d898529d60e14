"""Rows that depend on each other, under default settings: false alarms, power, and time.

    python -m benchmarks.dependent_rows --data DIR [--parts level further shift cost time]
    python -m benchmarks.dependent_rows --data DIR --parts level --quick --resamples 99

DIR holds mice_protein/ and wine_quality/.
"""

import argparse
import re
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import kernellearn as kl
from benchmarks.dependent_cases import arma, further_cases, required_cases
from benchmarks.harness import print_table
from benchmarks.needle_cases import needle_cases
from benchmarks.power_cases import FURTHER_CASES, standard_cases
from kernellearn.inference import k_sample
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import run_test
from kernellearn.inference.hsic.statistic import HSIC
from kernellearn.inference.several import AgainstRest
from kernellearn.resampling.planning import plan
from kernellearn.samples import pool
from kernellearn.tables import testing

LEVEL = 0.05


def variables(case, rng):
    return case.variables(rng) if hasattr(case, "variables") else case(rng, 2)


TESTS = {
    "two_sample": lambda case, rng: partial(kl.two_sample_test, *case(rng, 2)),
    "k_sample": lambda case, rng: partial(kl.k_sample_test, case(rng, 3)),
    "independence": lambda case, rng: partial(kl.independence_test, *variables(case, rng)),
    "compare": lambda case, rng: partial(kl.compare, *case(rng, 2)),
}


class Verdict(Exception):
    """Carries a test's p-value out, past the work on its pairs or its explanation."""


@contextmanager
def verdicts_only(resamples):
    """Tests that stop at their overall p-value, and draw no more resamples than they count."""

    def stop(*arguments):
        raise Verdict(run_test(*arguments).pvalue)

    with ExitStack() as stack:
        for module in k_sample, testing:
            stack.enter_context(patch.object(module, "run_test", stop))
        for statistic in Default, AgainstRest, HSIC:
            stack.enter_context(patch.object(statistic, "least_resamples", resamples))
        yield


def outcome(test, case, run, options):
    """Whether one run rejects, is refused, or has an AUC that is sure of a difference."""
    # Each test has data of its own.
    call = TESTS[test](case, np.random.default_rng([options.seed, list(TESTS).index(test), run]))
    try:
        with verdicts_only(options.resamples) if options.quick else nullcontext():
            result = call(rng=10**6 + run, n_resamples=options.resamples, n_jobs=1)
    except kl.InputError:
        return {"refused": 1}
    except Verdict as verdict:
        return {"": verdict.args[0] <= LEVEL}
    return {"": result.pvalue <= LEVEL, "AUC": test == "compare" and result.auc_interval[0] > 0.5}


def rejections(test, case, options):
    """The share of runs that reject, and in brackets those of the other outcomes."""
    counts = Counter()
    for run in range(options.runs):
        counts.update(outcome(test, case, run, options))
    rejected = f"{counts.pop('', 0) / options.runs:.4f}"
    return rejected + "".join(f" ({name} {n / options.runs:.4f})" for name, n in (+counts).items())


def rejection_table(cases, options):
    chosen = {name: case for name, case in cases.items() if re.search(options.cases, name)}
    rows = (
        [name, *(rejections(test, case, options) for test in options.tests)]
        for name, case in chosen.items()
    )
    print_table(["Rejected", *options.tests], rows)


def shifted(rng, count):
    """AR(1) at 0.9, of which the last sample is higher by the series' own standard deviation."""
    *others, last = (arma(rng, 0.9, rows=1000) for _ in range(count))
    return [*others, last + (1 - 0.9**2) ** -0.5]


def planned(x, y):
    return plan(pool(x, y)[0], {"x": len(x), "y": len(y)})


def power_lost(case, is_sorted, options):
    """The share of runs whose design is not the plain one, and the power that this costs.

    In the other runs the test is the plain test, with the same p-value, so they need not be run.
    """
    changed = lost = 0
    for run in range(options.runs):
        rng = np.random.default_rng(run)
        x, y = case(rng)
        if is_sorted:
            column = rng.integers(x.shape[1])
            x, y = (rows[np.argsort(rows[:, column], kind="stable")] for rows in (x, y))
        test = partial(kl.two_sample_test, x, y, rng=10**6 + run, n_resamples=options.resamples)
        try:
            if not planned(x, y).notes:
                continue
            found = test().pvalue <= LEVEL
        except kl.InputError:
            found = False
        changed += 1
        lost += int(test(blocks=1).pvalue <= LEVEL) - int(found)
    return changed / options.runs, lost / options.runs


def cost(options):
    cases = standard_cases(options.data) | FURTHER_CASES | needle_cases(options.data)
    table = {
        name: [*power_lost(case, False, options), *power_lost(case, True, options)]
        for name, case in cases.items()
    }
    table["**mean**"] = np.mean(list(table.values()), axis=0)
    header = ["Independent rows", "Design changed", "Power lost", "Sorted: changed", "Power lost"]
    print_table(header, ([name, *(f"{v:.3f}" for v in row)] for name, row in table.items()))


def seconds(function, repeats=9):
    function()
    times = []
    for _ in range(repeats):
        began = time.process_time()
        function()
        times.append(time.process_time() - began)
    return np.median(times)


def timing(_):
    rng, rows = np.random.default_rng(0), []
    for shape in (30, 2), (100, 5), (300, 1), (500, 10), (200, 50), (50, 1000), (5000, 10):
        x, y = rng.normal(size=(2, *shape))
        test = seconds(partial(kl.two_sample_test, x, y, blocks=1, rng=0))
        by_size = np.argsort(np.array([x, y])[:, :, 0])
        series = (arma(rng, 0.5, rows=shape[0], columns=shape[1]) for _ in "xy")
        kinds = (x, y), (x.round(), y.round()), (x[by_size[0]], y[by_size[1]]), series
        sizes, pooled = dict.fromkeys("xy", shape[0]), (pool(*kind)[0] for kind in kinds)
        shares = (f"{seconds(partial(plan, points, sizes)) / test:.1%}" for points in pooled)
        rows.append(["{:,} × {:,}".format(*shape), f"{1000 * test:.0f}", *shares])
    header = ["Each sample", "Test, CPU ms", "Checks", "Whole numbers", "Sorted", "AR(1) at 0.5"]
    print_table(header, rows)


PARTS = {
    "level": lambda options: rejection_table(required_cases(options.data), options),
    "further": lambda options: rejection_table(further_cases(), options),
    "shift": lambda options: rejection_table({"AR(1) at 0.9, shifted": shifted}, options),
    "cost": cost,
    "time": timing,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tests", nargs="+", choices=TESTS, default=list(TESTS))
    parser.add_argument("--cases", default="", help="a regular expression for the cases' names")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=999)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help=verdicts_only.__doc__)
    options = parser.parse_args()
    if "cost" in options.parts and options.data is None:
        parser.error("the part cost needs --data")
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
