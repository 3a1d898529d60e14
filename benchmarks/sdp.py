"""AffineHull's SDP beside DSDP, SCS and an earlier release.

python -m benchmarks.sdp peers                    DSDP and SCS, about three minutes
python -m benchmarks.sdp solves --release PATH    beside the source tree at PATH, two minutes
python -m benchmarks.sdp kinds --release PATH     other kernels and dimensions, likewise
python -m benchmarks.sdp tests --release PATH     permutation tests and learn_kernel
python -m benchmarks.sdp memory                   2,000 points with 5 and with 50 kernels
python -m benchmarks.sdp large --size 12000 30    one large problem
python -m benchmarks.sdp check                    certificates on seeded problems, and the level
"""

import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy.linalg import lapack
from threadpoolctl import threadpool_limits

import kernellearn as kl
from benchmarks.harness import best_time, print_table

HERE = Path(__file__).parents[1]
SIZES = {
    "solves": [(2000, 20), (2000, 50), (5000, 10)],
    "kinds": [(2000, 50, 3, "G"), (2000, 50, 100, "G"), (2000, 50, 10, "L"), (2000, 50, 6, "GLMI")],
    "memory": [(2000, 5), (2000, 50)],
    "large": [(12000, 30)],
}
KINDS = {"G": kl.Gaussian, "L": kl.Laplacian, "M": kl.Matern, "I": kl.InverseMultiquadric}


def problem(points, count, dim=10, kinds="G"):
    """Normal samples that differ in one column's spread, and kernels with h in a ratio of 16."""
    x, y = np.random.default_rng(0).normal(size=(2, points // 2, dim))
    y[:, 0] *= 1.6
    lengths = np.sqrt(dim / 10) * np.geomspace(1, 16, count)
    # Manhattan distances are longer, by about the root of the dimension.
    scales = {kind: np.sqrt(dim) if kind == "L" else 1 for kind in kinds}
    return x, y, [KINDS[kind](scales[kind] * h) for kind, h in zip(cycle(kinds), lengths)]


def solve(x, y, kernels, **options):
    best = kl.generalized_mmd(x, y, kl.AffineHull(kernels), progress=False, **options)
    return best.mmd2, best.status


def test(x, y, kernels, resamples):
    hull = kl.AffineHull(kernels)
    return kl.two_sample_test(x, y, hull, n_resamples=resamples, rng=0, progress=False).pvalue, ""


def learn(x, y, kernels):
    labels = np.repeat([0, 1], [len(x), len(y)])
    best = kl.learn_kernel(np.vstack([x, y]), labels, kl.AffineHull(kernels))
    return best.value, best.status


def timed(function, *arguments, **options):
    began = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - began


def cholesky_seconds(points):
    """One factorisation by LAPACK, which is the least that a proof of feasibility can cost."""
    times = []
    for _ in range(1 + 6000 // points):
        matrix = np.full((points, points), 0.5, order="F")
        np.fill_diagonal(matrix, 1)
        _, seconds = timed(lapack.dpotrf, matrix, lower=True, clean=False, overwrite_a=True)
        times.append(seconds)
    return min(times)


def as_written(x, y, kernels):
    """The members' MMD² and their Gram matrices plus τI. The peers are not timed on this."""
    grams = np.array([kernel(np.vstack([x, y])) for kernel in kernels])
    signs = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    return grams @ signs @ signs, grams + 1e-8 * np.eye(len(signs))


def dsdp(gains, grams):
    """DSDP takes no equations, so the last weight is what the others leave of 1."""
    from cvxopt import matrix, solvers

    rises, changes = gains[:-1] - gains[-1], (grams[:-1] - grams[-1]).reshape(len(gains) - 1, -1)
    found = solvers.sdp(
        matrix(-rises), Gs=[matrix(-changes.T)], hs=[matrix(grams[-1])], solver="dsdp"
    )
    return gains[-1] + rises @ np.ravel(found["x"]), found["status"]


def scs(gains, grams):
    import cvxpy as cp

    weights = cp.Variable(len(gains))
    combined = sum(weights[at] * gram for at, gram in enumerate(grams))
    sdp = cp.Problem(cp.Maximize(gains @ weights), [cp.sum(weights) == 1, combined >> 0])
    return sdp.solve(cp.SCS, time_limit_secs=20), sdp.status


def peers(shrink):
    """Everything runs on one thread, as the peers do."""
    with threadpool_limits(1):
        for peer, points, repeats in [(scs, 200, 1), (dsdp, 200, 5), (dsdp, 1000, 1)]:
            points //= shrink
            peer(*as_written(*problem(20, 3)))
            posed = problem(points, 5)
            ours, written = partial(solve, *posed, n_jobs=1), as_written(*posed)
            value, seconds, theirs = ours()[0], np.inf, np.inf
            for _ in range(repeats):
                (other, status), took = timed(peer, *written)
                seconds, theirs = min(seconds, best_time(ours)), min(theirs, took)
            yield (
                *(points, f"{seconds:.3g}", f"{seconds / cholesky_seconds(points):.0f}"),
                *(peer.__name__.upper(), f"{theirs:.3g}", f"{theirs / seconds:.0f}"),
                *(f"{abs(other / value - 1):.0e}", status),
            )


def resident(field):
    """The process's present (VmRSS) or peak (VmHWM) memory in bytes. Linux only."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status[field].split()[0])


def work(task, size, *arguments):
    """Run one task after a small one of its kind, which loads the libraries, and print figures."""
    task, warm = globals()[task], min(size[0], 500 if task == "test" else 120)
    task(*problem(warm, min(size[1], 5)), *(min(resamples, 199) for resamples in arguments))
    posed, libraries = problem(*size), resident("VmRSS")
    runs = [timed(task, *posed, *arguments)]
    while sum(seconds for _, seconds in runs) < 1.5 and len(runs) < 5:
        runs.append(timed(task, *posed, *arguments))
    (value, status), seconds = min(runs, key=lambda run: run[1])
    peak = resident("VmHWM")
    arrays = (peak - libraries) / (8 * size[0] ** 2)
    figures = {"value": value, "status": status, "seconds": seconds, "peak": peak, "arrays": arrays}
    print(json.dumps(figures))


def measured(tree, *job):
    """The figures of `work(*job)`, in a new process that takes kernellearn from `tree`."""
    command = [sys.executable, "-P", __file__, "work", "--job", json.dumps(job)]
    environment = {**os.environ, "PYTHONPATH": str(tree)}
    return json.loads(subprocess.check_output(command, env=environment))


def solves(sizes, release=None):
    for size in sizes:
        ours = measured(HERE, "solve", size)
        # OpenBLAS's threaded factorisation can crash at 20,000 points, so it is not timed there.
        ratio = f"{ours['seconds'] / cholesky_seconds(size[0]):.1f}" if size[0] <= 12_000 else ""
        row = [*size, f"{ours['seconds']:.3g}", ratio]
        row += [f"{ours['peak'] / 1e9:.2f}", f"{ours['arrays']:.1f}", ours["status"]]
        if release:
            old = measured(release, "solve", size)
            row += [f"{old['seconds']:.3g}", f"{old['peak'] / 1e9:.2f}"]
            row += [
                f"{old['seconds'] / ours['seconds']:.1f}",
                f"{ours['value'] / old['value'] - 1:.0e}",
            ]
        yield row


def tests(shrink, release):
    for points, count, dim, resamples in [
        (60, 4, 2, 999),
        (200, 10, 2, 99),
        (500, 5, 10, 999),
        (2000, 5, 10, 199),
    ]:
        job = "test", (max(points // shrink, 20), count, dim), resamples // shrink
        ours, old = measured(HERE, *job), measured(release or HERE, *job)
        seconds = [f"{each['seconds']:.3g}" for each in (ours, old)]
        yield (
            *job[1],
            job[2],
            *seconds,
            f"{old['seconds'] / ours['seconds']:.1f}",
            ours["value"],
            old["value"],
        )


def learning(shrink):
    size = (2000 // shrink, 5)
    ours, single = measured(HERE, "learn", size), measured(HERE, "solve", size)
    yield (
        *size,
        f"{ours['seconds']:.3g}",
        f"{ours['seconds'] / single['seconds']:.1f}",
        ours["status"],
    )


def seeded_problem(seed):
    """1 to 50 dimensions, 2 to 20 mixed and nearly dependent kernels, ties and tiny gains."""
    rng = np.random.default_rng(seed)
    dim, count = rng.choice([1, 2, 3, 10, 50]), rng.choice([2, 3, 5, 8, 12, 20])
    x, y = rng.normal(size=(2, rng.integers(4, 90), dim)).round(0 if seed % 5 == 0 else 9)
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
        select = partial(kl.generalized_mmd, x, y, kl.AffineHull(kernels), estimator=estimator)
        best, members = select(), [kl.mmd(x, y, k, estimator=estimator) for k in kernels]
        scale = max(abs(each.mmd2) for each in [best, *members])
        gaps.append((best.upper_bound - best.mmd2) / scale)
        lowest.append(np.linalg.eigvalsh(best.kernel(np.vstack([x, y])))[0] / 1e-8)
        if len(x) > 40:
            continue
        try:
            differences.append(abs(select(solver="scs").mmd2 - best.mmd2) / scale)
        except kl.SolverError:
            continue
    yield "Problems solved", count
    yield "Largest relative gap", f"{max(gaps):.2e}"
    yield "Lowest eigenvalue, in τ", f"{min(lowest):.4f}"
    yield "Problems of up to 80 points that SCS certified too", len(differences)
    yield "Largest relative difference from SCS", f"{max(differences, default=0):.2e}"


def levels(runs):
    for psd in ("sample", "everywhere"):
        hull, rejected = kl.AffineHull([kl.Gaussian(h) for h in (0.5, 1.5, 4)], psd), 0
        for seed in range(runs):
            points = np.random.default_rng(seed).normal(size=(30, 2))
            result = kl.two_sample_test(points[:12], points[12:], hull, n_resamples=19, rng=seed)
            rejected += result.pvalue <= 0.05
        yield f"Null rejections at 5%, psd={psd}", f"{rejected} of {runs}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["peers", *SIZES, "tests", "check", "work"])
    parser.add_argument("--release", type=Path, help="a source tree of the release to compare with")
    parser.add_argument("--size", type=int, nargs=2, action="append", metavar=("POINTS", "KERNELS"))
    parser.add_argument("--quick", action="store_true", help="a smoke test at small sizes")
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    shrink = 20 if options.quick else 1
    if options.part == "work":
        work(*options.job)
    elif options.part == "peers":
        ours = ["Points", "Seconds", "In Choleskys"]
        theirs = ["Peer", "Seconds", "Times ours", "Values differ by", "Its status"]
        print_table([*ours, *theirs], peers(shrink))
    elif options.part == "tests":
        sizes, times = ["Points", "Kernels", "Columns"], ["Seconds", "Release", "Times ours"]
        print_table([*sizes, "Permutations", *times, "p", "Its p"], tests(shrink, options.release))
        print_table([*sizes[:2], "learn_kernel, s", "In solves", "Status"], learning(shrink))
    elif options.part == "check":
        print_table(["Certificates", "Result"], certificates(120 // shrink))
        print_table(["Level", "Result"], levels(200 // shrink))
    else:
        sizes = [(points // shrink, *rest) for points, *rest in options.size or SIZES[options.part]]
        columns = ["Points", "Kernels", "Columns", "Kinds"][: len(sizes[0])]
        columns += ["Seconds", "In Choleskys", "Peak, GB", "Arrays", "Status"]
        if options.release:
            columns += ["Release, s", "Its peak, GB", "Times ours", "Values differ by"]
        print_table(columns, solves(sizes, options.release))


if __name__ == "__main__":
    main()
