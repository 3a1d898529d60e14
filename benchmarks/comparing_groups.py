"""The table of columns, covariates, `given` and `sample_size`, against their peers.

    python -m benchmarks.comparing_groups --data DIR [--parts NAME ...] [--runs 400]

The parts are the functions in PARTS. DIR holds mice_protein/. The peers are SciPy's Welch test,
statsmodels' mixed model and causal-learn's KCI test. Levels and powers use 199 resamples.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy import signal, stats

import kernellearn as kl
from benchmarks import confounded_cases
from benchmarks.harness import print_table
from kernellearn.inference.by_column.pvalues import qvalues, raw_pvalues
from kernellearn.inference.default.statistic import Default
from kernellearn.inference.driver import Options, run_test
from kernellearn.resampling.permutations import Permutations
from kernellearn.resampling.planning import plan
from kernellearn.samples import Sample
from kernellearn.tables import testing
from kernellearn.tables.by_column import effects
from kernellearn.tables.preparation import prepare
from kernellearn.tables.settings import ComparisonSettings

COLUMNS, CHANGED = 5000, 50


def wide(case, rng):
    values = rng.standard_t(3 if "heavy" in case else 1e6, size=(30, COLUMNS))
    if "correlated" in case:
        values = 0.6 * values + 0.8 * np.repeat(rng.normal(size=(30, 50)), COLUMNS // 50, axis=1)
    changed, signs = rng.permutation(COLUMNS)[:CHANGED], rng.choice([-1, 1], (15, CHANGED))
    if "shift" in case:
        values[15:, changed] += (2.4 if "heavy" in case else 1.6) * signs[0]
    elif "spread" in case:
        values[15:, changed] *= 5
    else:
        values[15:, changed] = signs + 0.1 * values[15:, changed]
    values *= 10 ** rng.uniform(-3, 3, COLUMNS) if "units" in case else 1
    return values[:15], values[15:], changed


def column_pvalues(x, y, run):
    """The raw p-values of `compare`, without the time that it takes to judge the columns' kinds."""
    study = plan(Sample(x, y), {"x": len(x), "y": len(y)})
    seed = np.random.default_rng(run).integers(2**63, size=2)[0]
    options = Options.of(len(study.rows), n_resamples=199, rng=int(seed))
    outcome = run_test(study.points, Permutations(study.design), Default(), options)
    return raw_pvalues(testing.pooled_evidence(study, outcome, options))


def check_the_shortcut():
    x, y, _ = wide("shift, correlated", np.random.default_rng(0))
    # `compare` takes the columns in the order of their names.
    frames = (pd.DataFrame(own[:, :500]).rename(columns="{:03}".format) for own in (x, y))
    table = kl.compare(*frames, n_resamples=199, rng=1).to_frame().sort_values("name")
    np.testing.assert_allclose(qvalues(column_pvalues(x[:, :500], y[:, :500], 1)), table["qvalue"])


def discoveries(options):
    check_the_shortcut()

    def row(case):
        found = []
        # The share of false discoveries varies most among correlated columns.
        for run in range(max(options.runs // (4 if "correlated" in case else 20), 2)):
            x, y, changed = wide(case, np.random.default_rng([run, 7]))
            ours, welch = column_pvalues(x, y, run), stats.ttest_ind(x, y, equal_var=False)
            ours, welch = (qvalues(pvalues) <= 0.05 for pvalues in (ours, welch.pvalue))
            right = ours[changed].sum()
            found.append([right, welch[changed].sum(), 1 - right / ours.sum() if ours.any() else 0])
        return [case, len(found), *np.mean(found, axis=0).round(3), stats.sem(found)[2].round(3)]

    cases = ["shift, correlated", "shift", "shift, unlike units", "shift, heavy tails"]
    header = ["Change", "Runs", "Found", "By Welch", "False discovery rate", "Its standard error"]
    print_table(header, map(row, [*cases, "spread", "shape"]))


def designed(design, run):
    """Two tables in whose column v the second lies higher by 1, and the options of the design."""
    rng = np.random.default_rng([run, 18])
    if design == "covariates":
        x, y, names = confounded_cases.tables(4000 + run, 200, 1 + run % 5, shift=1.0)
        x, y = ({"v": own["added"], **{name: own[name] for name in names}} for own in (x, y))
        return x, y, {"covariates": names}
    rows = {"plain": 15, "pairs": 15, "blocks": 600}.get(design, 60)
    side, values = np.repeat([0, 1], rows), rng.normal(size=2 * rows)
    labels = {
        "groups": np.arange(2 * rows) // 5,
        "strata": rng.binomial(3, 0.3 + 0.4 * side),
        "pairs": np.arange(2 * rows) % rows,
    }.get(design)
    if design == "blocks":
        values = signal.lfilter([1], [1, -0.7], values)
    table = pd.DataFrame({"v": side + values * (1 + side)})
    if labels is None:
        return table[:rows], table[rows:], {}
    table = table.assign(v=table["v"] + 2 * rng.normal(size=2 * rows)[labels], label=labels)
    return table[:rows], table[rows:], {"groups" if design == "groups" else "strata": "label"}


def coverage(options):
    def row(design):
        covered = 0
        for run in range(options.runs):
            x, y, named = designed(design, run)
            pair = prepare([x, y], settings := ComparisonSettings(**named))
            adjusted = testing.planned(pair, settings.blocks, np.random.default_rng(run))
            *_, low, high = effects([pair.columns["v"]], adjusted.study, adjusted.terms)[0]
            covered += low <= 1 <= high
        return design, f"{covered / options.runs:.1%}"

    designs = ["plain", "groups", "strata", "pairs", "blocks", "covariates"]
    print_table(["Design", "Intervals that cover"], map(row, designs))


def mice(options):
    from statsmodels.regression.mixed_linear_model import MixedLM

    table = kl.read_table(options.data / "mice_protein" / "Data_Cortex_Nuclear.csv")
    table = table.assign(MouseID=table["MouseID"].str.split("_").str[0])
    proteins, in_y = [name for name in table if name.endswith("_N")], table["Genotype"] == "Ts65Dn"
    ours = kl.compare(table[~in_y], table[in_y], groups="MouseID", only=proteins).columns
    both = agree = 0
    for column in (column for column in ours if column.raw_pvalue <= 0.05):
        rows = table[column.name].notna()
        terms = np.c_[np.ones(rows.sum()), in_y[rows]]
        with warnings.catch_warnings(action="ignore"):
            fit = MixedLM(table[column.name][rows].to_numpy(), terms, table["MouseID"][rows]).fit()
        both += (is_significant := fit.pvalues[1] <= 0.05)
        agree += is_significant and fit.params[1] * column.effect > 0
    print_table(["Proteins significant in both", "With equal signs"], [[both, agree]])


def conditional_pvalue(x, y, z, run):
    return kl.independence_test(x, y, given=z, n_resamples=199, rng=run).pvalue


def kci_pvalue(x, y, z, _):
    from causallearn.utils.KCI.KCI import KCI_CInd

    return KCI_CInd().compute_pvalue(x[:, None], y[:, None], z)[0]


def confounded(options):
    """Every second run has curves on which the terms were not tuned."""

    def pvalue(test, width, run):
        case = {"run": 20_000 + run // 2, "rows": options.rows, "width": width}
        case["further"] = 2 if run % 2 else run // 2 % 5 // 3
        if test == "given":
            return conditional_pvalue(*confounded_cases.variables(**case), run)
        x, y, names = confounded_cases.tables(**case)
        pair = prepare([x, y], settings := ComparisonSettings(n_resamples=199, covariates=names))
        return testing.run(pair, settings, np.random.default_rng(run)).test.pvalue

    def row(test, width):
        alarms = np.array([pvalue(test, width, run) <= 0.05 for run in range(options.runs)])
        return test, width, *(f"{own.mean():.1%}" for own in (alarms, alarms[::2], alarms[1::2]))

    header = ["Test", "Covariates", "False alarms", "On curves that were tuned on", "On others"]
    print_table(header, (row(test, n) for test in ("given", "compare") for n in range(1, 6)))


def against_kci(options):
    kci = Memory(options.cache, verbose=0).cache(kci_pvalue)

    def row(link, strength):
        runs = range(4000, 4000 + max(options.runs // 5, 1))
        draw = confounded_cases.variables
        cases = [(*draw(r // 2, 200, 1 + r % 5, link, strength, r % 2 * 2), r) for r in runs]
        tests = conditional_pvalue, kci
        return link, *(f"{np.mean([test(*c) <= 0.05 for c in cases]):.2f}" for test in tests)

    links = {"none": 0, "line": 0.3, "parabola": 0.3, "spread": 0.5, "changing sign": 0.25}
    print_table(["Dependence", "Rejections", "By KCI"], (row(*link) for link in links.items()))


def shifted(rows, rng, width, shift=0.0, scale=1.0, columns=1):
    x, y = rng.normal(size=(2, rows, width))
    y[:, :columns] = scale * y[:, :columns] + shift
    return x, y


def correlated(rows, rng):
    x, y = rng.normal(size=(2, rows, 4))
    y[:, 1] = 0.7 * y[:, 0] + 0.51**0.5 * y[:, 1]
    return x, y


def contaminated(rows, rng):
    x, y = rng.lognormal(0, 0.5, size=(2, rows, 2))
    y[:, 0] += 5 * (rng.random(rows) < 0.15)
    return x, y


def categories(rows, rng):
    shares = [0.5, 0.3, 0.2], [0.25, 0.35, 0.4]
    return [{"kind": rng.choice([*"abc"], rows, p=own), "v": rng.random(rows)} for own in shares]


# Each difference has its pilot's rows, and roughly the rows that it needs.
PILOTS = {
    "A shift in one column": (partial(shifted, width=1, shift=0.8), 80, 36),
    "A shift in one of ten": (partial(shifted, width=10, shift=0.7), 100, 78),
    "A small shift in all ten": (partial(shifted, width=10, shift=0.3, columns=10), 60, 55),
    "A spread in one of three": (partial(shifted, width=3, scale=1.7), 150, 78),
    "A correlation in two of four": (correlated, 150, 68),
    "Outliers in a skewed column": (contaminated, 200, 60),
    "Shares of categories": (categories, 200, 65),
}


def power_curve(draw, around, runs):
    """The default test's power as a function of the rows, from its probits at three sizes."""
    rng, grid = np.random.default_rng(around), np.round(around * np.array([0.7, 1, 1.4]))

    def power(rows):
        tests = (
            kl.two_sample_test(*draw(rows, rng), n_resamples=499, rng=rng) for _ in range(runs)
        )
        return (sum(test.pvalue <= 0.05 for test in tests) + 0.5) / (runs + 1)

    probits = stats.norm.ppf([power(int(rows)) for rows in grid])
    line = np.polyfit(np.sqrt(grid), probits, 1, w=np.exp(-0.18 * probits**2))
    return lambda rows: stats.norm.cdf(line[0] * np.sqrt(rows) + line[1])


def sizes(options):
    def row(name):
        (draw, rows, around), answers = PILOTS[name], []
        power, rng = power_curve(draw, around, options.runs // 4), np.random.default_rng([rows, 11])
        while len(answers) < max(options.runs // 10, 1):
            answer = kl.sample_size(*draw(rows, rng), rng=rng)
            answers += [(answer.rows, *answer.interval)] * (not answer.is_lower_bound)
        powers, lows, highs = power(np.transpose(answers))
        quartiles = (f"{value:.2f}" for value in np.quantile(powers, [0.5, 0.25, 0.75]))
        covered = np.mean((lows <= 0.8) & (highs >= 0.8))
        return name, rows, int(np.median(answers, axis=0)[0]), *quartiles, f"{covered:.0%}"

    header = ["Difference", "Pilot's rows", "Median answer", "Median power", "Lower quartile"]
    print_table([*header, "Upper", "Intervals that cover"], map(row, PILOTS))


def times(_):
    def seconds(function, *arguments, **options):
        began = time.process_time()
        function(*arguments, **options)
        return time.process_time() - began

    x, y, _ = wide("shift", np.random.default_rng(0))
    kl.compare(x[:, :99], y[:, :99])
    rows = [
        ["`compare`, default test", seconds(kl.compare, x, y), seconds(kl.two_sample_test, x, y)]
    ]
    x, y, z = confounded_cases.variables(1, 2000, 3)
    kl.independence_test(x[:99], y[:99], given=z[:99]), kci_pvalue(x[:99], y[:99], z[:99], 0)
    ours = seconds(kl.independence_test, x, y, given=z)
    rows.append(["`given`, KCI", ours, seconds(kci_pvalue, x, y, z, 0)])
    print_table(
        ["Ours, the other", "Processor seconds", "The other's", "Ratio"],
        ([name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2g}"] for name, a, b in rows),
    )


PARTS = {
    f.__name__: f for f in (discoveries, coverage, mice, confounded, against_kci, sizes, times)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=400, help="for a level; others take fewer")
    parser.add_argument("--rows", type=int, default=300, help="of the confounded tables")
    parser.add_argument("--cache", type=Path, help="a folder that keeps KCI's p-values")
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
