"""Write a kernel of your own, and see the theorems hold for it.

python examples/check_theorems.py [--quick]
"""

import argparse
from dataclasses import dataclass

import numpy as np

import kernellearn as kl


@dataclass(frozen=True)
class Wendland(kl.Radial):
    """(1 - r)⁴ (4r + 1) up to r = 1, and 0 beyond. Positive definite in up to three dimensions."""

    def profile(self, r):
        r = np.minimum(r, 1)
        return (1 - r) ** 4 * (4 * r + 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use fewer points")
    count = 40 if parser.parse_args().quick else 300

    rng = np.random.default_rng(0)
    x, y = rng.normal(0, 1, (count, 2)), rng.normal(1.5, 1, (count // 2, 2))
    kernel, family = Wendland(3.0), kl.ConvexHull([Wendland(h) for h in (1.0, 3.0, 9.0)])
    kl.check_kernel(kernel, x)

    risk = kl.theory.risk_identity(x, y, kernel)
    margin = kl.theory.margin_bound(x, y, kernel)
    tight = kl.theory.margin_bound(x[:1], y[:1], kernel)
    gamma, beta = kl.generalized_mmd(x, y, family).mmd, kl.averaged_mmd(x, y, family)
    between_means = (kl.mean_embedding(x, kernel) - kl.mean_embedding(y, kernel)).norm()
    # Two halves of one sample have a true γ of 0, so their γ is all estimation error.
    error = kl.generalized_mmd(x[::2], x[1::2], family).mmd
    bound = kl.theory.consistency_bound(x[::2], x[1::2], family, rng=0)
    rows = [
        ("Equation 1", "distance of means = MMD", between_means, risk.lhs, None),
        ("Theorem 1", "MMD = -(optimal risk)", risk.lhs, risk.rhs, risk.holds),
        ("Theorem 2", "margin <= MMD / 2", margin.lhs, margin.rhs, margin.holds),
        ("Theorem 2", "equal on two points", tight.lhs, tight.rhs, None),
        ("Equation 6", "MMD <= gamma", risk.lhs, gamma, risk.lhs <= gamma * (1 + 1e-9)),
        ("Section 4", "beta <= gamma", beta, gamma, beta <= gamma),
        ("Theorem 7", "error of gamma <= bound", error, bound, error <= bound),
    ]

    print(f"{kernel!r} on {len(x)} v {len(y)} points\n")
    print(f"{'Statement':<12}{'Says':<26}{'Left':>10}{'Right':>11}  Holds")
    for name, claim, left, right, holds in rows:
        verdict = np.isclose(left, right, rtol=1e-6) if holds is None else holds
        print(f"{name:<12}{claim:<26}{left:>10.6f}{right:>11.6f}  {'yes' if verdict else 'NO'}")
    chaos = kl.theory.rademacher_chaos(x, family, rng=0)
    entropy = kl.theory.entropy_integral(x, family)
    print(f"\nLemma 8: the chaos, {chaos:.3f}, is at most C times the entropy integral,")
    print(f"{entropy:.3f}. The constant C is not known.")


if __name__ == "__main__":
    main()
