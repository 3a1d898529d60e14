"""Section 5 of Sriperumbudur et al., "Kernel Choice and Classifiability for RKHS Embeddings of
Probability Distributions", with the five panels of its Figure 1.

P is N(0, 10), and Q has the density p(x)(1 + sin νx). The higher the frequency ν, the narrower
the kernel must be to tell them apart. As in that section, kernels are written exp(-r²/σ), so
σ = 2h² for our bandwidth h. The figure needs matplotlib.
"""

import argparse
import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import kernellearn as kl

ALPHA = 0.05
N_RESAMPLES = 250
FREQUENCIES = (0.5, 0.75, 1.0, 1.25, 1.5)
LISTED_SIGMAS = 2.0 ** np.array([-3, -2, -1, 0, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6])
# The bootstrap takes its supremum over these. Others have next to no say in the 95% quantile.
DENSE_SIGMAS = 2.0 ** np.arange(-4, 7.01, 0.125)
# The paper takes "the median distance" for σ, which can be read in three ways.
READINGS = {
    "σ = median": lambda median: median,
    "σ = median²": lambda median: median**2,
    "σ = 2 median²": lambda median: 2 * median**2,  # h = median, the usual heuristic
}


def draw(frequency, size, rng):
    """Points from Q; at frequency 0 that is P. As p is even and sin odd, mirroring some does it."""
    x = rng.normal(0, math.sqrt(10), size)
    return np.where(rng.uniform(-1, 1, size) < np.sin(frequency * x), x, -x)


def median_distance(points):
    """The distance within which half of all pairs lie, without listing the pairs."""
    z = np.sort(points)

    def excess_pairs(distance):
        n_within = (np.searchsorted(z, z + distance, "right") - np.arange(1, len(z) + 1)).sum()
        return n_within - math.comb(len(z), 2) / 2

    return brentq(excess_pairs, 0, z[-1] - z[0], xtol=1e-6)


def mmd2_on_the_line(points, weights, sigmas):
    """Σᵢⱼ wᵢ wⱼ exp(-(zᵢ - zⱼ)²/σ) for each σ, and each row of `weights` that sums to 0.

    By Bochner's theorem this is the integral of |Σⱼ wⱼ exp(iωzⱼ)|² against the kernel's spectrum.
    On the line a few hundred frequencies give it to seven digits, in place of millions of pairs.
    """
    spacing = 2 * math.pi / (np.ptp(points) + 4.5 * math.sqrt(sigmas.max()))
    omega = np.arange(spacing, 8.5 / math.sqrt(sigmas.min()), spacing)
    # Each wave is the one before it times the first. At ω = 0 the weights cancel.
    waves = np.cumprod(np.tile(np.exp(1j * spacing * points)[:, None], len(omega)), axis=1)
    power = np.abs((weights @ waves.view(float)).view(complex)) ** 2
    spectra = np.sqrt(sigmas / math.pi) * np.exp(-np.outer(omega**2, sigmas) / 4)
    return power @ spectra * spacing


def bootstrap_weights(size, rng):
    """Weights on the 2·size pooled points, from which both sides are drawn with replacement."""

    def counts():
        return np.bincount(rng.integers(2 * size, size=size), minlength=2 * size)

    return np.array([counts() - counts() for _ in range(N_RESAMPLES)]) / size


def bootstrap_thresholds(points, weights, sigmas):
    """The paper's critical values: one for the supremum, and an array with one for each σ.

    The library has no bootstrap: in many dimensions, the repeated points swamp the supremum.
    """
    resampled = mmd2_on_the_line(points, weights, np.append(sigmas, DENSE_SIGMAS))
    single = np.quantile(resampled[:, : sigmas.size], 1 - ALPHA, axis=0)
    return np.quantile(resampled.max(axis=1), 1 - ALPHA), single.reshape(sigmas.shape)


class Outcome(NamedTuple):
    """Which tests rejected a pair of samples, and at what scale. `run` gives arrays of each."""

    by_permutation: bool  # the supremum, by the library's test
    by_bootstrap: bool  # the supremum, by the paper's threshold
    at_medians: np.ndarray  # one kernel for each of READINGS, by the paper's threshold
    at_listed: np.ndarray  # the same for each of LISTED_SIGMAS
    selected_sigma: float
    median: float


def repetition(frequency, seed, size):
    """The outcomes for two samples from Q, and for one from P against one from Q."""
    rng = np.random.default_rng(seed)
    null = draw(frequency, 2 * size, rng)
    alternative = np.concatenate([draw(0, size, rng), draw(frequency, size, rng)])
    medians = median_distance(null), median_distance(alternative)
    sigmas = np.array([[*(read(m) for read in READINGS.values()), *LISTED_SIGMAS] for m in medians])

    # As in the paper, the two samples from Q give the thresholds for both pairs.
    supremum_threshold, thresholds = bootstrap_thresholds(
        null, bootstrap_weights(size, rng), sigmas
    )

    outcomes = []
    for at, points in enumerate((null, alternative)):
        x, y = np.split(points, 2)
        family = kl.Bandwidths(kl.Gaussian())
        test = kl.two_sample_test(x, y, family, n_resamples=N_RESAMPLES, rng=rng, n_jobs=1)
        observed = mmd2_on_the_line(points, np.repeat([1 / size, -1 / size], size), sigmas[at])
        at_medians, at_listed = np.split(observed > thresholds[at], [len(READINGS)])
        outcomes.append(
            Outcome(
                by_permutation=test.pvalue <= ALPHA,
                by_bootstrap=test.statistic > supremum_threshold,
                at_medians=at_medians,
                at_listed=at_listed,
                selected_sigma=2 * test.kernel.bandwidth**2,
                median=medians[at],
            )
        )
    return outcomes


def run(size, n_repetitions, mapper=map):
    """Outcomes under the null and under the alternative, indexed by frequency and repetition."""
    frequencies = np.repeat(FREQUENCIES, n_repetitions)
    pending = mapper(partial(repetition, size=size), frequencies, range(len(frequencies)))
    done = list(tqdm(pending, "repetitions", total=len(frequencies), mininterval=1))

    def stack(values):
        return np.reshape(values, (len(FREQUENCIES), n_repetitions, *np.shape(values[0])))

    return [Outcome(*map(stack, zip(*side, strict=True))) for side in zip(*done, strict=True)]


def percent(events):
    """How often they happened at each frequency."""
    return 100 * events.mean(axis=1)


def print_table(null, alternative):
    def row(label, values, digits=1):
        print(f"| {label} | " + " | ".join(f"{value:.{digits}f}" for value in values) + " |")

    print("The threshold is the paper's bootstrap, unless permutations are named.\n")
    row("ν", FREQUENCIES, 2)
    print("|---" * (1 + len(FREQUENCIES)) + "|")
    row("supremum, permutations: type I, %", percent(null.by_permutation))
    row("supremum, permutations: type II, %", percent(~alternative.by_permutation))
    row("supremum: type I, %", percent(null.by_bootstrap))
    row("supremum: type II, %", percent(~alternative.by_bootstrap))
    for at, name in enumerate(READINGS):
        row(f"{name}: type I, %", percent(null.at_medians[..., at]))
        row(f"{name}: type II, %", percent(~alternative.at_medians[..., at]))
    row("listed σ: least type I, %", percent(null.at_listed).min(axis=1))
    row("listed σ: most type I, %", percent(null.at_listed).max(axis=1))
    for sigma, misses in zip(LISTED_SIGMAS, percent(~alternative.at_listed).T, strict=True):
        row(f"σ = {sigma:.3g}: type II, %", misses)
    row("selected σ, median", np.median(alternative.selected_sigma, axis=1), 2)
    row("median distance, median", np.median(alternative.median, axis=1), 2)


def save_figure(null, alternative, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 7), layout="constrained")
    panel = figure.subplot_mosaic("aabbcc;dddeee")

    for method, style in (("bootstrap", "o-"), ("permutation", "x--")):
        false_alarms = percent(getattr(null, f"by_{method}"))
        misses = percent(~getattr(alternative, f"by_{method}"))
        panel["a"].plot(FREQUENCIES, false_alarms, "C3" + style, label=f"type I, {method}")
        panel["a"].plot(FREQUENCIES, misses, "C0" + style, label=f"type II, {method}")
    panel["a"].set(title="(a) Errors of the supremum", xlabel="ν", ylabel="%", xticks=FREQUENCIES)
    panel["a"].legend(fontsize="small")

    exponents = np.log2(LISTED_SIGMAS)
    for at, frequency in enumerate(FREQUENCIES):
        panel["b"].plot(exponents, percent(null.at_listed)[at], ".-", label=f"ν = {frequency}")
        panel["c"].plot(exponents, percent(~alternative.at_listed)[at], ".-")
    for (name, read), style in zip(READINGS.items(), (":", "-.", "--"), strict=True):
        exponent = math.log2(read(np.median(alternative.median)))
        panel["c"].axvline(exponent, color="black", linestyle=style, linewidth=1, label=name)
    panel["b"].set(title="(b) Type-I error of one kernel", xlabel="log₂ σ", ylabel="%")
    panel["c"].set(title="(c) Type-II error of one kernel", xlabel="log₂ σ", ylabel="%")
    panel["b"].legend(fontsize="small", ncols=2)
    panel["c"].legend(fontsize="small", loc="upper left")
    for name in "ab":
        panel[name].axhline(100 * ALPHA, color="grey", linewidth=0.8)
        panel[name].set_ylim(-0.5, max(15, panel[name].get_ylim()[1]))

    # The supremum can lie at σ = 0, which has no logarithm.
    selected = np.log2(np.maximum(alternative.selected_sigma, 2**-20))
    panel["d"].boxplot(selected.T, tick_labels=FREQUENCIES)
    panel["d"].set(title="(d) The supremum's bandwidth", xlabel="ν", ylabel="log₂ σ")
    panel["e"].boxplot(alternative.median.T, tick_labels=FREQUENCIES)
    panel["e"].set(title="(e) The median distance", xlabel="ν")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small samples, few repetitions")
    parser.add_argument("--figure", default="paper_experiment.png", help="where to save it")
    options = parser.parse_args()

    if options.quick:
        outcomes = run(size=100, n_repetitions=2)
    else:
        # One process for each core, so each keeps its linear algebra to one thread.
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(None, context, threadpool_limits, (1,)) as pool:
            outcomes = run(size=1000, n_repetitions=300, mapper=pool.map)
    print_table(*outcomes)
    save_figure(*outcomes, options.figure)
    print(f"\nThe figure is in {options.figure}.")


if __name__ == "__main__":
    main()
