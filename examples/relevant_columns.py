"""Search a box of parameters: first one bandwidth for each column, then a kernel's shape.

A column that does not differ only blurs the distances, so the search gives it a long bandwidth.
The short bandwidths that remain name the columns that differ. A column that differs much less
than another can be dropped too.
"""

import argparse

import numpy as np

import kernellearn as kl


def samples(size, n_columns, rng):
    """Two samples in which columns 1 and 4 are shifted, and the others agree."""
    x, y = rng.normal(size=(2, size, n_columns))
    y[:, 1] += 0.8
    y[:, 4] -= 0.8
    return x, y


def find_the_columns(x, y):
    family = kl.Parametric(kl.Gaussian, [(0.3, 100)] * x.shape[1])
    # The biased estimator favours narrow kernels even where nothing differs.
    best = kl.generalized_mmd(x, y, family, estimator="unbiased")
    common = kl.generalized_mmd(x, y, kl.Bandwidths(kl.Gaussian()), estimator="unbiased")
    print(f"MMD² with one bandwidth for all columns: {common.mmd2:.4f}")
    print(f"MMD² with one for each column:           {best.mmd2:.4f} ({best.status})")
    for column, bandwidth in enumerate(best.kernel.bandwidth):
        print(f"  column {column}: {bandwidth:6.2f}{'  differs' if bandwidth < 5 else ''}")

    # The bandwidths were fitted to these samples, so the test searches anew in its resamples.
    test = kl.two_sample_test(x, y, family, estimator="unbiased", rng=0)
    print(f"p = {test.pvalue:.3f}\n")


def find_the_shape(x, y):
    families = {
        # These kernels are mixtures of Gaussians, so none of them beats the best Gaussian, and
        # the shape runs to its most Gaussian end.
        "Gaussian": kl.Bandwidths(kl.Gaussian()),
        "Matérn": kl.Parametric(lambda h, nu: kl.Matern(h, nu=nu), [(0.1, 10), (0.1, 5)]),
        "inverse multiquadric": kl.Parametric(kl.InverseMultiquadric, [(0.1, 10), (0.1, 5)]),
        # Where the bandwidth must be too long, a rough shape makes up for it.
        "Matérn, h ≥ 10": kl.Parametric(kl.Matern, [(10, 100), (0.01, 5)]),
    }
    for name, family in families.items():
        best = kl.generalized_mmd(x, y, family, estimator="unbiased")
        print(f"{name:>20}: MMD² = {best.mmd2:.4f} at {best.kernel}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller samples")
    size = 60 if parser.parse_args().quick else 200
    x, y = samples(size, 10, np.random.default_rng(0))
    find_the_columns(x, y)
    find_the_shape(x[:, [1, 4]], y[:, [1, 4]])


if __name__ == "__main__":
    main()
