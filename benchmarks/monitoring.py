"""The monitor's false alarms, delays and speed, beside daily Kolmogorov-Smirnov tests.

python -m benchmarks.monitoring DATA [levels|delays|calendar|speed] [--runs N] [--streams ...]
"""

import argparse
import copy
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import kstwobign

import kernellearn as kl
from benchmarks import stream_cases as cases
from benchmarks.harness import best_time, print_table
from benchmarks.order_cases import day_of_orders

REFERENCE, REAL = 100, ("electricity", "bike_sharing")
CULPRITS = {"relation": {"0", "1"}, "curve": {"2", "3"}, "category": {"20"}}


def batches_of(data, name, seed):
    if name == "orders":
        return [day_of_orders(day, seed, notes=False) for day in range(2 * REFERENCE)]
    return cases.shuffled_days(data, name, seed) if name in REAL else cases.stream(name, seed)


def started(name, batches):
    """A monitor of the first batches. The weekly stream has a date in one more column."""
    if name == "orders":
        return kl.Monitor(pd.concat(batches[:REFERENCE]), batches="placed")
    if name == "weekly":
        return kl.Monitor(dated(batches)[: batches[:REFERENCE, :, 0].size], batches="date")
    return kl.Monitor(np.vstack(batches[:REFERENCE]), batches=batches.shape[1])


def dated(batches):
    dates = pd.date_range("2024-01-01", periods=len(batches)).repeat(batches.shape[1])
    return pd.DataFrame(np.vstack(batches)).rename(columns=str).assign(date=dates)


def first_alarm(monitor, name, batches):
    results = map(monitor.check, batches[REFERENCE + len(monitor.history) :])
    if name in ("weekly", "orders"):
        # One table of many days is read more quickly, and is still checked day by day.
        table = dated(batches) if name == "weekly" else pd.concat(batches)
        monitor.check(table[sum(map(len, batches[:REFERENCE])) :])
        results = monitor.history
    return next((result for result in results if result.alarm), None)


def first_rejection(batches):
    """The first check at which a column's test rejects. Bonferroni covers columns and checks."""
    reference, rows = np.sort(np.vstack(batches[:REFERENCE]), axis=0).T, batches.shape[1]
    limit = kstwobign.isf(0.05 / 100 / len(reference)) * (1 / rows + 1 / reference.shape[1]) ** 0.5
    for check, batch in enumerate(batches[REFERENCE:]):
        for known, own in zip(reference, np.sort(batch, axis=0).T, strict=True):
            for side in ("left", "right"):
                gaps = (
                    known.searchsorted(own, side) / len(known) - own.searchsorted(own, side) / rows
                )
                if np.abs(gaps).max() > limit:
                    return check
    return np.inf


def levels(options):
    def row(name):
        ours, theirs = [], []
        for seed in options.seeds:
            batches = batches_of(options.data, name, seed)
            ours.append(first_alarm(started(name, batches), name, batches) is not None)
            if name != "orders" and len(theirs) < 40:
                theirs.append(first_rejection(batches) < np.inf)
        return name, f"{sum(ours)} of {len(ours)}", f"{sum(theirs)} of {len(theirs)}"

    names = options.streams or (*cases.STREAMS, *REAL, "orders")
    print_table(
        ["any false alarm in 100 checks", "kernellearn", "Kolmogorov-Smirnov"], map(row, names)
    )


def delays(options):
    """Each fault begins at check 10, so that its start has to be found."""

    def rows(name):
        ours, theirs, starts, columns = (
            {f: [] for f in cases.FAULTS},
            {f: [] for f in cases.FAULTS},
            [],
            [],
        )
        for seed in options.seeds:
            quiet = batches_of(options.data, name, seed)
            monitor = started(name, quiet)
            if first_alarm(monitor, name, quiet[: REFERENCE + 10]):
                continue
            for fault in cases.FAULTS:
                faulty = cases.plant(quiet, fault, REFERENCE + 10, seed)[: REFERENCE + 70]
                result = first_alarm(copy.copy(monitor), name, faulty)
                ours[fault].append(result.number - 9 if result else np.inf)
                theirs[fault].append(first_rejection(faulty) - 9 if name == "iid" else np.nan)
                if result:
                    starts.append(abs(result.start - 10) <= 2)
                    columns.append(result.columns[0].name in CULPRITS.get(fault, {"4"}))
        yield name, *map(median, ours.values()), f"{np.mean(starts):.0%}", f"{np.mean(columns):.0%}"
        if name == "iid":
            yield "Kolmogorov-Smirnov", *map(median, theirs.values()), "", ""

    header = ["median delay", *cases.FAULTS, "start within 2", "right column"]
    print_table(header, (row for name in options.streams or cases.STREAMS for row in rows(name)))


def median(delays):
    return f"{np.median(delays):g}".replace("inf", "over 60")


def calendar(options):
    """The real tables in their own order, with their dates."""
    for name, only in (("bike_sharing", 4), ("bike_sharing", 7), ("electricity", 7)):
        days, dates, columns = cases.whole_days(options.data, name)
        table = pd.DataFrame(np.vstack(days), columns=columns).assign(
            date=dates.repeat(days.shape[1])
        )
        watched = columns if only == 7 else [*columns[:4], "weathersit"]
        for length in (100, 365):
            is_early = table["date"] < dates[0] + pd.Timedelta(days=length)
            monitor = kl.Monitor(table[is_early], batches="date", only=watched)
            monitor.check(table[~is_early])
            first = next((check for check in monitor.history if check.alarm), None)
            print(
                f"\n{name}, {len(watched)} columns, after {length} days:",
                len(monitor.history),
                "checks",
            )
            print(first or "No alarm.")


def speed(options):
    rng, names = np.random.default_rng(0), [f"x{at}" for at in range(50)]

    def frame(rows):
        table = pd.DataFrame(rng.normal(size=(rows, 50)), columns=names)
        return table.assign(**{name: rng.choice([*"abcdef"], rows) for name in names[45:]})

    # A short reference, against which `compare` is at its quickest. A check takes as long with any.
    reference, batches = frame(100_000), [frame(10_000) for _ in range(5)]
    monitor = kl.Monitor(reference, batches=10_000, horizon=10)
    kl.compare(reference[:500], batches[0][:500])
    rows = [
        ("check", best_time(lambda: monitor.check(batches.pop()), 4)),
        (
            "compare, with 2,000 rows of each",
            best_time(lambda: kl.compare(reference[:2000], batches[0][:2000]), 1),
        ),
        ("compare, with the reference", best_time(lambda: kl.compare(reference, batches[0]), 1)),
    ]
    print_table(["10,000 rows by 50 columns", "seconds"], ((n, f"{t:.3f}") for n, t in rows))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (levels, delays, calendar, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--streams", nargs="+")
    given = parser.parse_args()
    given.seeds = range(given.first_seed, given.first_seed + given.runs)
    for part in [parts[given.part]] if given.part else parts.values():
        part(given)
