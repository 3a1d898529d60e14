"""Time and peak memory of the two-sample tests, beside their peers'.

    python -m benchmarks.speed [peers] [supremum] [large] [startup]
    python -m benchmarks.speed --release PATH     beside the source tree at PATH

Each measurement has a process of its own, and is warmed up. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import kernellearn as kl
from benchmarks import peers
from benchmarks.harness import best_time, in_fresh_process, package_from, print_table

CORRELATION = 0.01
BUDGET = 2_000_000_000
SHAPES = [(1000, 1000, 10), (2500, 2500, 10), (2500, 2500, 768)]


def default(x, y):
    return kl.two_sample_test(x, y, rng=0, progress=False).pvalue


def supremum(x, y):
    return kl.two_sample_test(x, y, kl.Bandwidths(kl.Gaussian()), rng=0, progress=False).pvalue


def budgeted(x, y):
    budget = min(BUDGET, len(x) * len(y) // 2)
    return kl.two_sample_test(x, y, max_pairs=budget, rng=0, progress=False).pvalue


def samples(m, n, width):
    """Standard normal columns. In the second sample, two of them are faintly correlated."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(m, width)), rng.normal(size=(n, width))
    y[:, 1] = CORRELATION * y[:, 0] + np.sqrt(1 - CORRELATION**2) * y[:, 1]
    return x, y


def timed(test, m, n, width):
    test(*samples(512, 512, width))
    x, y = samples(m, n, width)
    answers = []
    seconds = best_time(lambda: answers.append(test(x, y)), 1)
    if seconds < 5:
        seconds = min(seconds, best_time(lambda: test(x, y), 3))
    return seconds, answers[0]


def measure(test, *shape):
    """Seconds, peak gigabytes, and the test's answer."""
    (seconds, answer), peak = in_fresh_process(timed, test, *shape)
    return seconds, peak / 1e9, answer


def comparison(ours, others, shapes):
    for shape in shapes:
        own = None
        for test in (ours, *others):
            seconds, gigabytes, _ = measure(test, *shape)
            own = own or seconds
            figures = f"{seconds:.3f}", f"{seconds / own:.1f}", f"{gigabytes:.2f}"
            yield "{:,} v {:,} × {}".format(*shape), test.__name__, *figures


def against_peers():
    others = [
        peers.mmdagg,
        peers.mmdfuse,
        peers.ummd,
        *[peers.actt] * bool(find_spec("goodpoints")),
    ]
    print_table(
        ["Size", "Test", "Seconds", "× ours", "Peak GB"], comparison(default, others, SHAPES)
    )


def against_release(tree, rounds=7):
    """The two take turns, and medians are given, since the machine's speed comes and goes."""

    def turn(shape):
        ours = measure(default, *shape)[0]
        with package_from(tree):
            return ours, measure(default, *shape)[0]

    def row(shape):
        ours, theirs = np.median([turn(shape) for _ in range(rounds)], axis=0)
        figures = f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"
        return "{:,} v {:,} × {}".format(*shape), *figures

    print_table(["Size", "Seconds", "The release's", "Ratio"], map(row, SHAPES))


def against_dense():
    rows = comparison(supremum, [peers.dense_supremum], [(2500, 2500, 10)])
    print_table(["Size", "Test", "Seconds", "× ours", "Peak GB"], rows)


def distances_alone(width):
    """Nanoseconds a pair for float32 distances on every core, which no exact test can beat."""
    # These are imported late, so that an earlier release can run the rest of this file.
    from kernellearn.kernels.geometry import Geometry
    from kernellearn.pairs.tiles import rough_separations
    from kernellearn.pairs.tiling import TILE
    from kernellearn.runtime.runner import Runner

    tile = np.random.default_rng(0).normal(size=(2, TILE, width)).astype(np.float32)

    def one(*_):
        rough_separations(Geometry("euclidean"), *tile)

    seconds = best_time(lambda: list(Runner(progress=False).map(one, None, range(400), "")))
    return 1e9 * seconds / (400 * TILE**2)


def large():
    def row(test, m, n, width):
        seconds, gigabytes, pvalue = measure(test, m, n, width)
        pairs = BUDGET if test is budgeted else (m + n) * (m + n - 1) / 2
        costs = f"{1e9 * seconds / pairs:.2f}", f"{distances_alone(width):.2f}"
        return (
            f"{m:,} v {n:,} × {width}",
            test.__name__,
            f"{seconds:.1f}",
            *costs,
            f"{gigabytes:.2f}",
            pvalue,
        )

    runs = [
        (default, 10_000, 10_000, 10),
        (supremum, 20_000, 20_000, 10),
        (default, 7000, 93_000, 79),
        (default, 100_000, 100_000, 10),
        (budgeted, 1_000_000, 1_000_000, 10),
    ]
    header = ["Size", "Test", "Seconds", "ns a pair", "Distances alone", "Peak GB", "p"]
    print_table(header, (row(*run) for run in runs))


def startup():
    def row(code):
        return (
            f"`{code}`",
            f"{best_time(lambda: subprocess.run([sys.executable, '-c', code]), 7):.2f}",
        )

    print_table(
        ["New process", "Seconds"], map(row, ["import numpy, scipy.linalg", "import kernellearn"])
    )


def main():
    parts = {"peers": against_peers, "supremum": against_dense, "large": large, "startup": startup}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="by default, all of: " + " ".join(parts))
    parser.add_argument("--release", type=Path)
    options = parser.parse_args()
    if options.release:
        against_release(options.release)
    for name in options.parts or ([] if options.release else parts):
        parts.get(name, lambda: parser.error("unknown part"))()


if __name__ == "__main__":
    main()
