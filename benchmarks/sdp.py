"""AffineHull's structured solver beside the SDP as it is written, in cvxpy and SCS.

python -m benchmarks.sdp           time and memory, about four minutes
python -m benchmarks.sdp --check   certificates on seeded problems, and the test's level
"""

import argparse
import time
import warnings
from functools import partial

import cvxpy as cp
import numpy as np

import kernellearn as kl
from benchmarks.harness import best_time, in_fresh_process, print_table

SCS_SECONDS = 20


def problem(points, count, dim=10):
    """Normal samples that differ in one column's spread, and Gaussians from h = 1 to 16."""
    x, y = np.random.default_rng(0).normal(size=(2, points // 2, dim))
    y[:, 0] *= 1.6
    return x, y, [kl.Gaussian(h) for h in np.geomspace(1, 16, count)]


def structured(x, y, kernels, solver="auto"):
    best = kl.generalized_mmd(x, y, kl.AffineHull(kernels), solver=solver)
    return best.weights, best.status


def as_written(x, y, kernels):
    grams = np.array([kernel(np.vstack([x, y])) for kernel in kernels])
    signs = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    weights = cp.Variable(len(kernels))
    combined = sum(weights[at] * gram for at, gram in enumerate(grams))
    objective = cp.Maximize(grams @ signs @ signs @ weights)
    sdp = cp.Problem(objective, [cp.sum(weights) == 1, combined >> 0])
    with warnings.catch_warnings(action="ignore"):
        sdp.solve(cp.SCS, time_limit_secs=SCS_SECONDS)
    return weights.value, sdp.status


def timed(solve, *arguments):
    began = time.perf_counter()
    return solve(*arguments), time.perf_counter() - began


def measure(solve, x, y, kernels, repeats=1):
    """Seconds, and the table's cells: seconds, value, lowest eigenvalue and status."""
    runs = [timed(solve, x, y, kernels) for _ in range(repeats)]
    (weights, status), seconds = min(runs, key=lambda run: run[1])
    if weights is None:
        return seconds, [f"{seconds:.3g}", "", "", status]
    kernel = kl.Combination(kernels, weights)
    lowest = np.linalg.eigvalsh(kernel(np.vstack([x, y])))[0]
    value = kl.mmd(x, y, kernel).mmd2
    return seconds, [f"{seconds:.3g}", f"{value:.7f}", f"{lowest:.1e}", status]


def solve_large(points):
    (_, status), seconds = timed(structured, *problem(points, 10))
    return status, seconds


def targets(shrink):
    """The four headline figures, each beside its yardstick."""
    small = problem(200 // shrink, 5)
    plain, _ = measure(as_written, *small, repeats=2)
    ours, _ = measure(structured, *small, repeats=5)
    yield f"{200 // shrink} points, 5 kernels", f"{ours:.3f} s", f"SCS: {plain / ours:.0f}× as long"

    x, y, kernels = problem(500 // shrink, 5)
    test = best_time(lambda: kl.two_sample_test(x, y, kl.AffineHull(kernels), rng=0), 2)
    label = f"999 permutations, {500 // shrink} points, 5 kernels"
    yield label, f"{test:.2f} s", f"{test / plain:.2f} of that SCS solve"

    x, y, kernels = problem(2000 // shrink, 5)
    eigh = best_time(partial(np.linalg.eigh, kernels[1](np.vstack([x, y]))), 2)
    ours = best_time(lambda: structured(x, y, kernels), 2)
    yield f"{2000 // shrink} points, 5 kernels", f"{ours:.2f} s", f"{ours / eigh:.1f} calls of eigh"

    (status, seconds), peak = in_fresh_process(solve_large, 5000 // shrink)
    yield (
        f"{5000 // shrink} points, 10 kernels",
        f"{seconds:.1f} s",
        f"{peak / 1e9:.2f} GB, {status}",
    )


def comparison(shrink):
    for points, count, dim in [(100, 5, 10), (200, 5, 10), (400, 5, 10), (100, 5, 2), (200, 12, 2)]:
        posed = problem(points // shrink, count, dim)
        for name, solve in [("structured", structured), ("SCS, as written", as_written)]:
            yield points // shrink, count, dim, name, *measure(solve, *posed)[1]


def curve(shrink, counts):
    for points in (100, 200, 500, 1000, 2000):
        seconds = [timed(structured, *problem(points // shrink, count))[1] for count in counts]
        yield points // shrink, *(f"{each:.3g}" for each in seconds)


def seeded_problem(seed):
    """1 to 50 dimensions, 2 to 20 mixed and nearly dependent kernels, ties and tiny gains."""
    rng = np.random.default_rng(seed)
    dim, count = rng.choice([1, 2, 3, 10, 50]), rng.choice([2, 3, 5, 8, 12, 20])
    x, y = rng.normal(size=(2, rng.integers(4, 30), dim)).round(0 if seed % 5 == 0 else 9)
    kinds = [kl.Gaussian, kl.Matern, kl.InverseMultiquadric, kl.Laplacian][: 1 + seed % 4]
    lengths = (
        np.sqrt(dim) * np.geomspace(0.5, 4, count) * 10 ** (rng.uniform(0, 4) * (seed % 7 == 0))
    )
    kernels = [kinds[rng.integers(len(kinds))](h) for h in lengths]
    return x, 1.5 * y + rng.choice([0, 4]), kernels, "unbiased" if seed % 3 == 0 else "biased"


def certificates(count):
    gaps, lowest, differences = [], [], []
    for seed in range(count):
        x, y, kernels, estimator = seeded_problem(seed)
        solve = partial(kl.generalized_mmd, x, y, kl.AffineHull(kernels), estimator=estimator)
        best, members = solve(), [kl.mmd(x, y, k, estimator=estimator) for k in kernels]
        scale = max(abs(each.mmd2) for each in [best, *members])
        gaps.append((best.upper_bound - best.mmd2) / scale)
        lowest.append(np.linalg.eigvalsh(best.kernel(np.vstack([x, y])))[0] / 1e-8)
        try:
            differences.append(abs(solve(solver="scs").mmd2 - best.mmd2) / scale)
        except kl.SolverError:
            continue
    yield "Problems solved", count
    yield "Largest relative gap", f"{max(gaps):.2e}"
    yield "Lowest eigenvalue, in τ", f"{min(lowest):.4f}"
    yield "Problems that SCS certified too", len(differences)
    yield "Largest relative difference from SCS", f"{max(differences):.2e}"


def levels(runs):
    for psd in ("sample", "everywhere"):
        hull, rejected = kl.AffineHull([kl.Gaussian(h) for h in (0.5, 1.5, 4)], psd), 0
        for seed in range(runs):
            points = np.random.default_rng(seed).normal(size=(30, 2))
            test = kl.two_sample_test(points[:12], points[12:], hull, n_resamples=19, rng=seed)
            rejected += test.pvalue <= 0.05
        yield f"Null rejections at 5%, psd={psd}", f"{rejected} of {runs}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="measure accuracy, not time")
    parser.add_argument("--quick", action="store_true", help="a smoke test at small sizes")
    options = parser.parse_args()
    shrink = 20 if options.quick else 1
    if options.check:
        print_table(["Certificates", "Result"], certificates(120 // shrink))
        print_table(["Level", "Result"], levels(200 // shrink))
        return
    for solve in (structured, as_written):
        solve(*problem(20, 3))
    print_table(["Problem", "Time", "Beside"], targets(shrink))
    columns = ["Points", "Kernels", "Columns", "Solver", "Seconds", "MMD²", "Lowest eigenvalue"]
    print_table([*columns, "Status"], comparison(shrink))
    counts = (2, 5, 10, 20)
    print_table(["Points", *(f"{count} kernels, s" for count in counts)], curve(shrink, counts))


if __name__ == "__main__":
    main()
