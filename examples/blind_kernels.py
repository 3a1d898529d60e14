"""A polynomial and a sinc kernel miss a difference that a Gaussian finds.

    python examples/blind_kernels.py [--quick] [--output blind_kernels.png]

One density is the standard normal, and the other is the same with a fast ripple on it. The ripple
leaves the low moments and the low frequencies as they were, and those are all that the first two
kernels see.
"""

import argparse

import numpy as np

import kernellearn as kl
from kernellearn import plots

RIPPLE = 6.0
KERNELS = [kl.Polynomial(3), kl.Sinc(1.0), kl.Gaussian(0.25)]


def share_kept(t):
    return (1 + np.cos(RIPPLE * t)) / 2


def draw(count, rng):
    """`count` points from each density; the rippled ones by thinning normal ones."""
    proposals = rng.normal(size=10 * count)
    kept = proposals[rng.random(len(proposals)) < share_kept(proposals)]
    return rng.normal(size=count), kept[:count]


def plot(path):
    t = np.linspace(-6, 6, 601)
    normal = np.exp(-t * t / 2) / np.sqrt(2 * np.pi)
    rippled = 2 * share_kept(t) * normal
    difference = (normal - rippled) * (t[1] - t[0])
    figure, (densities, spectra, witnesses) = plots.panels(3, window=False)

    densities.plot(t, normal, color="black", label="normal")
    densities.plot(t, rippled, color="grey", label="rippled")
    densities.set(title="Two densities", xlabel="x", xlim=(-3.5, 3.5))

    omega = np.linspace(0, 11, 400)
    transform = np.abs(np.cos(np.outer(omega, t)) @ difference)
    spectra.fill_between(omega, transform / transform.max(), color="0.85", label="difference")
    for at, kernel in enumerate(KERNELS[1:], start=1):
        spectrum = kernel.spectral_density(omega)
        spectra.plot(omega, spectrum / spectrum.max(), color=f"C{at}", label=type(kernel).__name__)
    spectra.set(title="Spectra, scaled to 1", xlabel="frequency")

    for kernel, style in zip(KERNELS, ("-", "--", "-"), strict=True):
        witnesses.plot(t, kernel(t) @ difference, style, label=type(kernel).__name__)
    witnesses.set(title="Difference of mean embeddings", xlabel="x", xlim=(-3.5, 3.5))

    for ax in densities, spectra, witnesses:
        ax.legend(frameon=False, fontsize="small", loc="upper right")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="run fewer tests")
    parser.add_argument("--output", default="blind_kernels.png", help="where to save the plot")
    options = parser.parse_args()
    runs = 10 if options.quick else 100

    rng = np.random.default_rng(0)
    samples = [draw(200, rng) for _ in range(runs)]
    for kernel in KERNELS:
        answer = kl.theory.is_characteristic(kernel)
        tests = [kl.two_sample_test(x, y, kernel, n_resamples=199, rng=rng) for x, y in samples]
        found = sum(test.pvalue <= 0.05 for test in tests)
        print(f"{kernel!r} finds the difference in {found} of {runs} tests at the 5% level.")
        print(f"  Characteristic: {answer.verdict}. {answer.reason}\n")

    pair = kl.theory.counterexample(KERNELS[0])
    print(f"{KERNELS[0]!r} cannot tell these apart either:")
    for name, row in ("points", pair.points[:, 0]), ("p", pair.p), ("q", pair.q):
        print(f"  {name:<7}" + "".join(f"{value:8.4f}" for value in row))
    plot(options.output)
    print(f"\nSaved {options.output}")


if __name__ == "__main__":
    main()
