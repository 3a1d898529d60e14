"""`KernelRegressor` on series and on smooth functions, against the usual tools.

    python -m benchmarks.series forecasts FOLDER    errors and coverage, against ETS
    python -m benchmarks.series functions FOLDER    against scikit-learn's Gaussian process
    python -m benchmarks.series periods             how often a period is found, or falsely claimed
    python -m benchmarks.series speed               time and memory

The peers' scores are kept in the folder, since they take far longer than ours.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import gmean

import kernellearn as kl
from benchmarks import function_cases, series_cases
from benchmarks.harness import best_time, in_fresh_process, print_table


def kept(path, names, score):
    """`score(name)` for each name, from the file where that has it."""
    known = json.loads(path.read_text()) if path.exists() else {}
    for name in names:
        if name not in known:
            known[name] = score(name)
            path.write_text(json.dumps(known))
    return np.array([known[name] for name in names])


def periods_of(model):
    found = [part.period for part in model.structure_ if part.period]
    return [p / pd.Timedelta(days=1) if isinstance(p, pd.Timedelta) else p for p in found]


def forecasts(folder):
    rows, suites = [], {"classics": series_cases.classics(), "M3": series_cases.m3_monthly()}
    for suite, cases in suites.items():
        scores, found = {}, []
        for peer in series_cases.ets, series_cases.auto_ets:

            def score(name, peer=peer, cases=cases):
                return series_cases.scores(cases[name], *peer(cases[name]))

            scores[peer.__name__] = kept(folder / f"{peer.__name__}.json", cases, score)
        ours = []
        for case in cases.values():
            model, new = kl.KernelRegressor().fit(case.t[:, None], case.y), case.t_new[:, None]
            ours.append(series_cases.scores(case, model.predict(new), *model.predict_interval(new)))
            found += [series_cases.period_found(case, periods_of(model))] if case.cycle else []
        for name, table in {**scores, "ours": np.array(ours)}.items():
            errors, covered = table.T
            ratio, seen = gmean(errors / scores["ets"][:, 0]), f"{sum(found)} of {len(found)}"
            told = seen if name == "ours" else "told"
            rows.append([suite, name, f"{ratio:.3f}", f"{covered.mean():.1%}", told])
    print_table(["Series", "Forecaster", "Error over ETS's", "Coverage", "Periods found"], rows)


def functions(folder, seeds):
    def peer(key):
        name, size, seed = key.split()
        X, y, new, truth = function_cases.sample(name, int(size), int(seed))
        return function_cases.scores(truth, *function_cases.scikit_learn(X, y, new))

    def ours(key):
        name, size, seed = key.split()
        X, y, new, truth = function_cases.sample(name, int(size), int(seed))
        return function_cases.scores(truth, *kl.KernelRegressor().fit(X, y).predict(new, True))

    def rows():
        for size in 80, 200:
            smooth = []
            for name in function_cases.FUNCTIONS:
                keys = [f"{name} {size} {seed}" for seed in seeds]
                errors, covered = np.transpose([ours(key) for key in keys])
                ratio = gmean(errors / kept(folder / "functions.json", keys, peer)[:, 0])
                smooth += [(ratio, covered.mean())] * (name != "kink")
                yield size, name, f"{gmean(errors):.2g}", f"{ratio:.2f}", f"{covered.mean():.0%}"
            ratios, covered = np.transpose(smooth)
            yield size, "all but the kink", "", f"{gmean(ratios):.2f}", f"{covered.mean():.0%}"

    print_table(["Rows", "Function", "RMSE", "Over scikit-learn's", "Coverage"], rows())


def daily(size, rng):
    """A trend, a week and a year, in noise as large as the week."""
    t = np.arange(size)
    year = 3 * np.sin(2 * np.pi * t / 365.25 + rng.uniform(0, 7))
    return t[:, None], 30 + 5 * t / size + rng.normal(size=7)[t % 7] + year + rng.normal(size=size)


def periods(runs=60):
    rng = np.random.default_rng(7)

    def rows():
        for name, low, high in ("white noise", 0, 0), ("AR(1)", -0.6, 0.95), ("random walk", 1, 1):
            claims = 0
            for size in np.resize([50, 120, 400], runs):
                y = lfilter([1], [1, -rng.uniform(low, high)], rng.normal(size=size))
                claims += any(periods_of(kl.KernelRegressor().fit(np.arange(size)[:, None], y)))
            yield name, "any", f"{claims} of {runs}"
        found = [periods_of(kl.KernelRegressor().fit(*daily(1100, rng))) for _ in range(runs // 6)]
        both = sum(len(p) == 2 and np.allclose(sorted(p), [7, 365.25], rtol=0.02) for p in found)
        yield "three years of days", "7 and 365, and no other", f"{both} of {len(found)}"

    print_table(["Series", "Period", "Claimed in"], rows())


def seconds_to_fit(size):
    kl.KernelRegressor().fit(*daily(120, np.random.default_rng(0)))
    X, y = daily(size, np.random.default_rng(0))
    began = time.process_time()
    kl.KernelRegressor().fit(X, y)
    return time.process_time() - began


def speed():
    cases = series_cases.classics()

    def against_ets():
        for name in "co2", "usmelec", "hyndsight":
            case = cases[name]
            fit = partial(kl.KernelRegressor().fit, case.t[:, None], case.y)
            ours, ets = (best_time(f, 2) for f in (fit, partial(series_cases.ets_search, case)))
            yield name, len(case.y), f"{ours:.2f}", f"{ours / ets:.2f}"

    def by_size():
        for size in 5000, 50_000:
            seconds, peak = in_fresh_process(seconds_to_fit, size)
            yield size, f"{seconds:.1f}", f"{peak / 1e6:.0f}"

    print_table(["Series", "Rows", "Seconds", "Over ETS's"], against_ets())
    print_table(["Days", "Processor seconds", "Peak MB"], by_size())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["forecasts", "functions", "periods", "speed"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--seeds", type=int, nargs="+", default=[1], help="of the functions")
    options = parser.parse_args()
    {
        "forecasts": partial(forecasts, options.folder),
        "functions": partial(functions, options.folder, options.seeds),
        "periods": periods,
        "speed": speed,
    }[options.what]()


if __name__ == "__main__":
    main()
