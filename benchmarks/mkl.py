"""Multiple kernel learning against the plain cvxpy formulation of the same problem.

    python -m benchmarks.mkl [--points 1000] [--solvers SCS CLARABEL] [--limit 90]

Our time is a whole `fit`, Gram matrices and the final SVM included. cvxpy is given the Gram
matrices, cut down to their numerical rank, which is the form that it solves fastest.
"""

import argparse
import math
import multiprocessing
import time

import cvxpy as cp
import numpy as np

import kernellearn as kl


def plain_qcqp(grams, signs, cost, fit_intercept, **options):
    """The optimal value and the kernels' weights, by Lanckriet et al.'s QCQP as printed."""
    alpha, level = cp.Variable(len(signs), nonneg=True), cp.Variable()
    signed = cp.multiply(signs, alpha)
    quadratic = [cp.sum_squares(root(gram) @ signed) / 2 <= level for gram in grams]
    capped = [alpha <= cost] if cost < math.inf else []
    balanced = [cp.sum(signed) == 0] if fit_intercept else []
    problem = cp.Problem(cp.Maximize(cp.sum(alpha) - level), quadratic + capped + balanced)
    problem.solve(**options)
    return problem.value, np.ravel([constraint.dual_value for constraint in quadratic])


def root(gram):
    """A matrix R with RᵀR = gram, and as few rows as float64 allows."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-12 * values[-1]
    return (vectors[:, kept] * np.sqrt(values[kept])).T


def timed(grams, signs, solver):
    """The seconds that the plain formulation takes at C = 1, and its answer."""
    start = time.perf_counter()
    answer = plain_qcqp(grams, signs, 1.0, True, solver=solver)
    return time.perf_counter() - start, *answer


def five_views(count):
    """Two classes in five views of four columns, ever less telling, and two kernels on each."""
    rng = np.random.default_rng(0)
    signs = np.where(rng.random(count) < 0.4, 1.0, -1.0)
    points = rng.normal(size=(count, 20)) + signs[:, None] * np.repeat([0.4, 0.3, 0.2, 0.1, 0], 4)
    views = [slice(start, start + 4) for start in range(0, 20, 4)]
    return points, signs, [kl.Gaussian(h).on(view) for view in views for h in (1.5, 4.0)]


def main():
    from benchmarks.harness import best_time, print_table

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1000)
    parser.add_argument("--solvers", nargs="+", default=["SCS", "CLARABEL"])
    parser.add_argument("--limit", type=float, default=90, help="seconds for each solver")
    options = parser.parse_args()

    points, signs, kernels = five_views(options.points)
    grams = [kernel(points) for kernel in kernels]
    model = kl.SoftMarginSVM(kl.ConvexHull(kernels), select="margin").fit(points, signs)
    ours = best_time(lambda: model.fit(points, signs), 3)
    objective = np.abs(model.dual_coef_).sum() - 0.5 / model.margin_**2
    rows = [["kernellearn", f"{ours:.2f}", "1", f"{objective:.6f}", ""]]
    for solver in options.solvers:
        # A solver's own time limit leaves out its set-up, which takes minutes here.
        with multiprocessing.get_context("spawn").Pool(1) as worker:
            worker.apply(timed, ([gram[:30, :30] for gram in grams], signs[:30], solver))
            try:
                job = worker.apply_async(timed, (grams, signs, solver))
                seconds, value, weights = job.get(options.limit)
                distance = np.abs(weights - model.weights_).max()
                row = [f"{seconds:.2f}", f"{seconds / ours:.0f}", f"{value:.6f}", f"{distance:.0e}"]
            except multiprocessing.TimeoutError:
                row = [f"over {options.limit:g}", f"over {options.limit / ours:.0f}", "stopped", ""]
        rows.append([f"cvxpy, {solver}", *row])
    print(f"{options.points} points, {len(kernels)} kernels; our gap is {model.duality_gap_:.0e}\n")
    print_table(["Method", "Seconds", "Times ours", "Objective", "Weights differ by"], rows)


if __name__ == "__main__":
    main()
