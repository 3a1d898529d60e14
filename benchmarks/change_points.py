"""Change points: accuracy, false alarms, speed and memory, beside changeforest and ruptures.

python -m benchmarks.change_points DATA [setups|quiet|dependent|turing|scale] [--runs N]
"""

import argparse
import time
from pathlib import Path

import numpy as np

import kernellearn as kl
from benchmarks import stream_cases as cases
from benchmarks.harness import in_fresh_process, print_table


def ours(x, alpha=0.05):
    return kl.change_points(x, alpha=alpha).positions


def forest(x):
    from changeforest import changeforest

    return changeforest(np.ascontiguousarray(x), "random_forest", "bs").split_points()


def pelt(x):
    """Changes in the mean, at the usual penalty of twice the log of the length for each column."""
    from ruptures import KernelCPD

    standard = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-12)
    return KernelCPD("linear").fit(standard).predict(pen=2 * x.shape[1] * np.log(len(x)))[:-1]


def setups(options):
    methods = {"kernellearn": ours, "changeforest": forest, "ruptures": pelt}
    indices, seconds = ({method: [] for method in methods} for _ in range(2))

    def row(name):
        for method, find in methods.items():
            find(cases.setup(options.data, "iris", 0)[0])
            runs = []
            for seed in options.seeds[: options.forests if find is forest else None]:
                x, truth = cases.setup(options.data, name, seed)
                began = time.perf_counter()
                found = find(x)
                runs.append((time.perf_counter() - began, cases.rand_index(truth, found, len(x))))
            for table, mean in zip(
                (seconds, indices), np.mean(runs or [[np.nan] * 2], 0), strict=True
            ):
                table[method].append(mean)
        return name, *(f"{own[-1]:.3f}" for own in indices.values())

    print_table(["adjusted Rand index", *methods], map(row, cases.SETUPS))
    print("| mean |", " | ".join(f"{np.mean(own):.3f}" for own in indices.values()), "|")
    print("| seconds for all |", " | ".join(f"{sum(own):.2f}" for own in seconds.values()), "|")


def _beside_peers(title, names, outcome, options):
    def row(name):
        runs = {ours: None, forest: options.forests, pelt: None}
        outcomes = (
            [outcome(name, seed, find) for seed in options.seeds[:most]]
            for find, most in runs.items()
        )
        return name, *(f"{np.mean(own or np.nan):.3f} of {len(own)}" for own in outcomes)

    print_table([title, "kernellearn", "changeforest", "ruptures"], map(row, names))


def quiet(options):
    def is_alarm(name, seed, find):
        return bool(find(cases.quiet(name, seed)))

    _beside_peers("false alarms", cases.QUIET, is_alarm, options)


def dependent(options):
    def index(name, seed, find):
        x, truth = cases.dependent(name, seed)
        return cases.rand_index(truth, find(x), len(x))

    _beside_peers("adjusted Rand index", cases.DEPENDENT, index, options)


def turing(options):
    def row(method, find):
        scores = []
        for x, marks in cases.turing(options.data).values():
            found = find(x)
            scores.append((cases.cover(marks, found, len(x)), cases.f1(marks, found)))
        return method, *(f"{score:.3f}" for score in np.mean(scores, axis=0))

    methods = {"kernellearn": ours, "kernellearn, alpha=None": lambda x: ours(x, None)}
    methods |= {"changeforest": forest, "ruptures": pelt, "no change": lambda _: []}
    print_table(["Turing series", "cover", "F1"], map(row, methods, methods.values()))


def _long_history(rows, carry):
    """Ten columns, with a change of level, of spread, and of a relation."""
    rng, x = np.random.default_rng(0), np.empty((rows, 10))
    for column in x.T:
        column[:] = cases.autoregression(rng, rows, 1, carry)[:, 0]
    truth = [int(share * rows) for share in (0.21, 0.52, 0.83)]
    x[truth[0] :, 0] += 1
    x[truth[1] :, 1] *= 1.5
    x[truth[2] :, 2] = 0.8 * x[truth[2] :, 2] + 0.6 * x[truth[2] :, 3]
    ours(x[:500])
    began = time.process_time()
    found = ours(x)
    return time.process_time() - began, truth, found


def scale(options):
    def row(rows, carry):
        (seconds, truth, found), peak = in_fresh_process(_long_history, rows, carry)
        return f"{rows:,}", carry, f"{seconds:.1f}", f"{peak / 1e9:.2f}", truth, found

    runs = (row(rows, carry) for carry in (0.0, 0.7) for rows in (100_000, 1_000_000))
    print_table(
        ["rows", "autocorrelation", "processor seconds", "peak GB", "changes", "found"], runs
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (setups, quiet, dependent, turing, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--forests", type=int, default=10, help="runs of changeforest")
    parser.add_argument("--first-seed", type=int, default=3000)
    given = parser.parse_args()
    given.seeds = range(given.first_seed, given.first_seed + given.runs)
    for part in [parts[given.part]] if given.part else parts.values():
        part(given)
