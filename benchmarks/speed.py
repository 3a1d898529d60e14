"""Time and peak memory of the two-sample tests, beside their peers'.

    python -m benchmarks.speed [peers] [supremum] [large] [startup]
    python -m benchmarks.speed --release PATH [--data DIR]    beside the source tree at PATH

Each measurement has a process of its own, and is warmed up. Run it on an idle machine.
"""

import argparse
import subprocess
import sys
from importlib.util import find_spec
from itertools import starmap
from pathlib import Path

import numpy as np

import kernellearn as kl
from benchmarks import peers
from benchmarks.harness import best_time, in_fresh_process, package_from, print_table
from benchmarks.random_cases import random_cases

CORRELATION = 0.01
SHAPES = [(1000, 1000, 10), (2500, 2500, 10), (2500, 2500, 768)]


def default(x, y):
    return kl.two_sample_test(x, y, rng=0, progress=False).pvalue


def supremum(x, y):
    return kl.two_sample_test(x, y, kl.Bandwidths(kl.Gaussian()), rng=0, progress=False).pvalue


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


def timed_on_tables(data, count=12):
    """The mean seconds on some of the random cases, which are real tables with a difference."""
    cases = [*random_cases(data).values()]
    draws = [cases[at % len(cases)](np.random.default_rng(at)) for at in range(count)]
    default(*draws[0])
    return best_time(lambda: [default(*draw) for draw in draws], 1) / count, None


def against_release(tree, data, rounds):
    """The two take turns, and medians are given, since the machine's speed comes and goes."""

    def turn(*call):
        ours = in_fresh_process(*call)[0][0]
        with package_from(tree):
            return ours, in_fresh_process(*call)[0][0]

    def row(name, *call):
        ours, theirs = np.median([turn(*call) for _ in range(rounds)], axis=0)
        return name, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.2f}"

    calls = [
        ("{:,} v {:,} × {}".format(*shape), timed, default, *shape)
        for shape in [*SHAPES, (1500, 15_000, 40)]
    ]
    calls += [("The random cases", timed_on_tables, data)] * bool(data)
    print_table(["Size", "Seconds", "The release's", "Times as fast"], starmap(row, calls))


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
        size = f"{m:,} v {n:,} × {width}"
        return size, test.__name__, f"{seconds:.1f}", f"{gigabytes:.2f}", pvalue

    runs = [
        (default, 10_000, 10_000, 10),
        (default, 7000, 93_000, 79),
        (default, 100_000, 100_000, 10),
        (default, 1_000_000, 1_000_000, 10),
    ]
    print_table(["Size", "Test", "Seconds", "Peak GB", "p"], (row(*run) for run in runs))
    print(f"\nDistances alone take {distances_alone(10):.2f} ns a pair in 10 columns.")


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
    parser.add_argument("--data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.release:
        against_release(options.release, options.data, options.rounds)
    for name in options.parts or ([] if options.release else parts):
        parts.get(name, lambda: parser.error("unknown part"))()


if __name__ == "__main__":
    main()
