"""Learn how much each view of the data matters, by multiple kernel learning.

A part is faulty if its position is off the centre or its vibration is high. Its temperature is
measured too, and says nothing.

python examples/learn_view_weights.py [--quick]
"""

import argparse

import numpy as np
import pandas as pd

import kernellearn as kl

VIEWS = {
    "position": ["x", "y"],
    "vibration": ["low", "middle", "high"],
    "temperature": ["inlet", "outlet"],
}


def parts(count, rng):
    """Measurements of `count` parts, and their labels."""
    columns = [column for view in VIEWS.values() for column in view]
    table = pd.DataFrame(rng.normal(size=(count, len(columns))), columns=columns)
    wear = np.hypot(table["x"], table["y"]) + 0.3 * table[VIEWS["vibration"]].sum(axis=1)
    return table, np.where(wear + rng.normal(0, 0.1, count) > 1.3, "faulty", "sound")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use fewer points")
    rng = np.random.default_rng(0)
    training, test = parts(200 if parser.parse_args().quick else 800, rng), parts(3000, rng)

    kernels = [kl.Gaussian(1.5).on(columns) for columns in VIEWS.values()]
    hull = kl.ConvexHull(kernels)
    models = {
        "largest margin": kl.SoftMarginSVM(hull, select="margin"),
        "largest MMD": kl.SoftMarginSVM(hull, select="mmd"),
        "equal weights": kl.SoftMarginSVM(kl.ConvexHull(kernels, max_weight=1 / len(kernels))),
    }
    print(f"{'':<16}" + "".join(f"{name:>13}" for name in [*VIEWS, "accuracy"]))
    for name, model in models.items():
        figures = [*model.fit(*training).weights_, model.score(*test)]
        print(f"{name:<16}" + "".join(f"{figure:>13.3f}" for figure in figures))
    print("\nThe MMD is linear in the weights, so it keeps one view. The margin can combine them.")


if __name__ == "__main__":
    main()
