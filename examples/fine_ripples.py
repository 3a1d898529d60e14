"""The perturbed normal of `paper_experiment.py`, at higher frequencies and on fewer points.

P is N(0, 10), and Q has the density p(x)(1 + sin νx). A Gaussian kernel that is narrow enough to
see the ripple also sees the noise at every lower frequency. A cosine sees the ripple alone.
"""

import argparse

import numpy as np

import kernellearn as kl

FREQUENCIES = 0, 1, 5, 20, 40
FAMILIES = {"Gaussian bandwidths": kl.Bandwidths(kl.Gaussian()), "Frequencies": kl.Frequencies()}


def power(family, frequency, size, runs):
    """The share of runs in which the test rejects at 5%. Each family gets the same samples."""
    rng, rejections = np.random.default_rng(frequency), 0
    for _ in range(runs):
        x, z = rng.normal(0, np.sqrt(10), (2, size))
        # As p is even and the sine odd, mirroring some points of P gives points of Q.
        y = np.where(rng.uniform(-1, 1, size) < np.sin(frequency * z), z, -z)
        rejections += kl.two_sample_test(x, y, family, n_resamples=99, rng=rng).pvalue <= 0.05
    return rejections / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run of each")
    runs = 1 if parser.parse_args().quick else 100
    print("| ν | " + " | ".join(map(str, FREQUENCIES)) + " |" + "\n|---" + "|---" * 5 + "|")
    for name, family in FAMILIES.items():
        powers = (power(family, frequency, 100, runs) for frequency in FREQUENCIES)
        print(f"| {name} | " + " | ".join(f"{share:.2f}" for share in powers) + " |", flush=True)


if __name__ == "__main__":
    main()
