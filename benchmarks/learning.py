"""Whether learning finds the right columns, when it beats equal weights, and how far it scales.

python -m benchmarks.learning [columns] [payoff] [scale] [--seeds 20]
"""

import argparse
import time

import numpy as np

import kernellearn as kl
from benchmarks.harness import best_time, in_fresh_process, print_table
from kernellearn.objectives import Alignment, Evidence, Ridge

RIDGES = np.geomspace(1e-4, 1e2, 25)


def named(best):
    """The two columns that a result names, or ranks first."""
    if "columns" in best.parameters:
        return set(best.parameters["columns"])
    return set(np.argsort(-best.parameters["metric"])[:2])


def columns(seeds):
    """400 rows and 20 columns. The class is the sign of the product of two of them."""
    methods = [
        (kl.ColumnSubsets(max_size=2), Alignment()),
        (kl.Metrics(), Ridge()),
        (kl.Metrics(), Evidence()),
    ]

    def rows():
        for family, objective in methods:
            found, start = 0, time.process_time()
            for seed in range(100, 100 + seeds):
                rng = np.random.default_rng(seed)
                X, pair = rng.normal(size=(400, 20)), rng.choice(20, 2, replace=False)
                y = X[:, pair].prod(axis=1) > 0
                found += named(kl.learn_kernel(X, y, family, objective=objective)) == set(pair)
            seconds = (time.process_time() - start) / seeds
            yield type(family).__name__, objective, f"{found} of {seeds}", f"{seconds:.1f}"

    print_table(["Family", "Objective", "Right pair", "CPU seconds each"], rows())


def r_squared(kernel, X, y, train):
    """On the test rows, of a ridge regression whose ridge has the least leave-one-out error."""
    values, axes = np.linalg.eigh(kernel(X[:train]))
    centred = y[:train] - y[:train].mean()
    fits = [
        (axes @ (axes.T @ centred / (values + r)), axes**2 @ (1 / (values + r))) for r in RIDGES
    ]
    dual, _ = min(fits, key=lambda fit: np.sum((fit[0] / fit[1]) ** 2))
    errors = kernel(X[train:], X[:train]) @ dual + y[:train].mean() - y[train:]
    return 1 - np.mean(errors**2) / y[train:].var()


def payoff(seeds):
    by_column = [kl.Gaussian(1.0).on(column) for column in range(20)]
    by_bandwidth = [kl.Gaussian(h) for h in (2, 4, 8, 16)]
    cases = [
        ("2 of 20 columns matter", "one kernel a column", 2, by_column),
        ("all 20 matter alike", "one kernel a column", 20, by_column),
        ("2 of 20 columns matter", "4 bandwidths, on all columns", 2, by_bandwidth),
    ]
    ways = [(Alignment(), 0), (Ridge(), 0), (Evidence(), 0), (Evidence(), 0.5), (Ridge(), 1)]

    def rows():
        for case, hull, count, kernels in cases:
            scores = []
            for seed in range(seeds):
                rng = np.random.default_rng(seed)
                X = rng.normal(size=(1150, 20))
                y = np.sin(1.5 * X[:, :count]).sum(axis=1) / np.sqrt(count / 2) + rng.normal(
                    0, 0.7, len(X)
                )
                learned = (
                    kl.learn_kernel(
                        X[:150], y[:150], kl.ConvexHull(kernels), objective=o, shrinkage=s
                    )
                    for o, s in ways
                )
                scores.append([r_squared(best.kernel, X, y, 150) for best in learned])
            yield case, hull, *(f"{100 * score:.0f}" for score in np.mean(scores, axis=0))

    print_table(
        ["Target", "Hull", "Alignment", "Ridge", "Evidence", "Evidence, half shrunk", "Equal"],
        rows(),
    )


def twenty_kernels(rows):
    """Two bandwidths on each of ten columns, of which five matter."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 10))
    y = np.sin(3 * X[:, 0]) + np.abs(X[:, 1]) + X[:, 2:5] @ [0.6, 0.4, 0.2]
    hull = kl.ConvexHull([kl.Gaussian(h).on(column) for column in range(10) for h in (0.5, 2)])
    return X, y + rng.normal(0, 0.5, rows), hull


def seconds_on_many_rows(objective):
    problem = twenty_kernels(200_000)
    return best_time(lambda: kl.learn_kernel(*problem, objective=objective), 1)


def scale(_):
    """The route of low rank: on 200,000 rows, and beside the exact one on 2,000."""
    X, y, hull = twenty_kernels(2000)

    def rows():
        for objective in Ridge(), Alignment(), Evidence():
            exact, rough = (
                kl.learn_kernel(X, y, hull, objective=objective, max_rank=r) for r in (None, 800)
            )
            gaps = np.abs(rough.weights - exact.weights).max(), abs(rough.value / exact.value - 1)
            seconds, peak = in_fresh_process(seconds_on_many_rows, objective)
            yield objective, *(f"{number:.2g}" for number in (*gaps, seconds, peak / 1e9))

    print_table(["Objective", "Gap in a weight", "Gap in value", "Seconds", "GB"], rows())

    def seconds(family):
        fits = (
            lambda: kl.learn_kernel(X, y, family, objective=Evidence()),
            lambda: kl.KernelRegressor(family).fit(X, y),
        )
        return (f"{best_time(fit, 2):.2g}" for fit in fits)

    families = {"20 kernels": hull, "the default family": kl.default_family(X)}
    print_table(
        ["Seconds on 2,000 rows", "learn_kernel under Evidence", "KernelRegressor"],
        ([name, *seconds(family)] for name, family in families.items()),
    )


def main():
    parts = {"columns": columns, "payoff": payoff, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="by default, all of: " + " ".join(parts))
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    for name in options.parts or parts:
        parts.get(name, lambda _: parser.error("unknown part"))(options.seeds)


if __name__ == "__main__":
    main()
