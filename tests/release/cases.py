"""The kernels, families and estimators that the releases stored, and how each is then used.

The pickles name this module's classes and functions, and the stored values come from its data.
So an existing case is never edited.
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import kernellearn as kl
from kernellearn.families.base import Selection

# Unlike a Generator's, RandomState's stream is the same in every version of NumPy.
_random = np.random.RandomState(0)
X = _random.normal(size=(14, 2))
Y = _random.normal(size=(12, 2)) * [1.0, 1.6] + [0.7, 0.0]
POOLED, LABELS = np.vstack([X, Y]), np.repeat(["x", "y"], [14, 12])
PROBES = _random.normal(size=(3, 2))
WORDS = ["banana", "bandana", "cabana", "sonata", "toccata", "cantata"]
GRAPHS = [nx.path_graph(4), nx.cycle_graph(5), nx.star_graph(3), nx.complete_graph(4)]
BEFORE, AFTER = (
    pd.DataFrame(
        {
            "size": (_random.normal(size=40) + shift).round(3),
            "noise": _random.normal(size=40).round(3),
            "colour": _random.choice(["red", "green", "blue"], 40),
        }
    )
    for shift in (0.0, 2.0)
)


@dataclass(frozen=True)
class OneColumn(kl.Family):
    """A user's family, as the release's manual shows it."""

    kernel: kl.Kernel

    def representatives(self, points, count):
        return [self.kernel.on(column) for column in range(points.width)]

    def select(self, objective, settings):
        kernels = self.representatives(objective.points, 0)
        values = objective.evaluate(kernels)
        best = values.argmax()
        return Selection(kernels[best], values[best], np.ones(1), values[best], "optimal", "max")


@dataclass(frozen=True)
class PoweredExponential(kl.Radial):
    """A user's radial kernel, as the release's manual shows it."""

    gaussian_mixture = True

    def profile(self, r):
        return np.exp(-(r**1.5))


@dataclass(frozen=True)
class Cosines(kl.Kernel):
    """A user's kernel that defines only `gram`."""

    def gram(self, x, y):
        return np.cos(x.numbers[:, :1] - y.numbers[:, 0])


def inner_products(a, b):
    return a @ b.T


def decay(points):
    return 1 / (1 + (points**2).sum(axis=1))


def first_weight_at_least_a_fifth(weights):
    return [weights[0] >= 0.2]


GAUSSIAN = kl.Gaussian(1.5)
MEMBERS = [kl.Gaussian(0.5), kl.Gaussian(2.0), kl.Laplacian(1.0)]
DEGREES = kl.graphs.Descriptor("degree", kl.Gaussian())

# Each kernel, with the points that it is evaluated on.
KERNELS = {
    "Gaussian": (GAUSSIAN, PROBES),
    "Gaussian by column": (kl.Gaussian([1.0, 3.0]), PROBES),
    "Laplacian": (kl.Laplacian(2.0), PROBES),
    "Matern": (kl.Matern(1.2, nu=2.5), PROBES),
    "InverseMultiquadric": (kl.InverseMultiquadric(1.1, beta=0.7), PROBES),
    "ExpDistance": (kl.ExpDistance(2.0, distance=cdist), PROBES),
    "BSpline": (kl.BSpline(2.0), PROBES),
    "Sinc": (kl.Sinc(1.3), PROBES),
    "Periodic": (kl.Periodic(0.8, period=3.0), PROBES),
    "Linear": (kl.Linear(), PROBES),
    "Polynomial": (kl.Polynomial(2, offset=0.5), PROBES),
    "ExpDot": (kl.ExpDot(2.0), PROBES),
    "Weighted": (kl.Weighted(GAUSSIAN, decay), PROBES),
    "Delta": (kl.Delta(), ["a", "b", "a"]),
    "Combination": (kl.Combination(MEMBERS, [0.2, 0.3, 0.5]), PROBES),
    "Custom": (kl.Custom(inner_products), PROBES),
    "Precomputed": (kl.Precomputed(PROBES @ PROBES.T), [2, 0, 1]),
    "view": (GAUSSIAN.on(1), PROBES),
    "view by name": (GAUSSIAN.on(["noise"]), BEFORE[["size", "noise"]][:3]),
    "sum": (GAUSSIAN + 2 * kl.Linear(), PROBES),
    "product": (GAUSSIAN.on(0) * kl.Laplacian().on(1), PROBES),
    "WeisfeilerLehman": (kl.graphs.WeisfeilerLehman(2, normalize=True), GRAPHS),
    "ShortestPath": (kl.graphs.ShortestPath(), GRAPHS),
    "Descriptor": (DEGREES, GRAPHS),
    "Diffusion": (kl.graphs.Diffusion(nx.path_graph(4), 0.5), [0, 1, 3]),
    "Spectrum": (kl.Spectrum(2), WORDS),
    "Spectrum, counts": (kl.Spectrum(3, normalize=False), WORDS),
    "Transformed": (kl.Transformed(GAUSSIAN, [[1.0, 0.5], [0.0, 2.0]]), PROBES),
    "view by slice": (kl.Matern().on(slice(1, None)), PROBES),
    "a user's Radial": (PoweredExponential(2.0), PROBES),
    "a user's Kernel": (Cosines(), PROBES),
}

FAMILIES = {
    "Bandwidths": kl.Bandwidths(kl.Gaussian()),
    "bounded Bandwidths": kl.Bandwidths(kl.Laplacian(), 0.5, 8.0),
    "Bandwidths of a user's Radial": kl.Bandwidths(PoweredExponential()),
    "ConvexHull": kl.ConvexHull(MEMBERS, max_weight=0.6),
    "ConvexHull of families": kl.ConvexHull([kl.Bandwidths(GAUSSIAN.on(0)), GAUSSIAN.on(1)]),
    "constrained ConvexHull": kl.ConvexHull(MEMBERS, constraints=first_weight_at_least_a_fifth),
    "AffineHull": kl.AffineHull(MEMBERS),
    "AffineHull with unlabeled": kl.AffineHull(MEMBERS, unlabeled=PROBES),
    "AffineHull everywhere": kl.AffineHull(MEMBERS[:2], "everywhere"),
    "Parametric": kl.Parametric(kl.Gaussian, [(0.5, 10.0)] * 2, n_starts=2),
    "ColumnSubsets": kl.ColumnSubsets(max_size=2),
    "ColumnSubsets of a kernel": kl.ColumnSubsets(GAUSSIAN, 1),
    "Metrics": kl.Metrics(),
    "full Metrics": kl.Metrics(kl.Matern(), "full"),
    "a user's Family": OneColumn(GAUSSIAN),
}


def mixed_table(rows):
    """A column of each kind that the estimators of 0.1 took, and a number that depends on them."""
    size, day = _random.lognormal(size=rows), _random.randint(400, size=rows)
    colour = _random.choice(["red", "green", "blue"], rows)
    shop, member = _random.permutation(rows) % 36, _random.rand(rows) < 0.4
    hours = pd.to_timedelta(_random.randint(24, size=rows), "h")
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    table = pd.DataFrame(
        {
            "size": np.where(_random.rand(rows) < 0.1, np.nan, size.round(2)),
            "count": _random.poisson(3, rows),
            "numeral": _random.normal(size=rows).round(1).astype(str),
            "colour": np.where(_random.rand(rows) < 0.1, None, colour),
            "grade": pd.Categorical(_random.choice([1, 2, 5], rows)),
            "shop": [f"shop {number}" for number in shop],
            "member": member,
            "when": (when + hours).where(_random.rand(rows) > 0.05),
            "day": when.strftime("%Y-%m-%d"),
            "wait": hours,
            "remark": [f"order {row} came late to shop {shop[row]}" for row in range(rows)],
            "constant": 1.0,
        }
    )
    return table, np.log(size) + (colour == "red") + member + day / 200 + shop % 2


TABLE, AMOUNT = mixed_table(96)
NEW_TABLE = mixed_table(6)[0]
# The later rows have new categories, and a blank in a column that had none.
NEW_TABLE.loc[0, ["colour", "shop"]] = "pink", "shop 99"
NEW_TABLE["count"] = [1, np.nan, 40, 2, 3, 0]
ARRAY, NEW_ARRAY = _random.normal(size=(70, 4)), _random.normal(size=(5, 4))
WAVE = np.sin(2 * (ARRAY[:, 0] - ARRAY[:, 1])) + 0.05 * _random.normal(size=70)
FRAME, NEW_FRAME = (pd.DataFrame(rows, columns=list("abcd")) for rows in (ARRAY, NEW_ARRAY))
GAPPY = np.where(_random.rand(70, 4) < 0.1, np.nan, ARRAY)
THIRDS = np.array(["low", "middle", "high"])[np.digitize(WAVE, [-0.5, 0.5])]
VIEWS = kl.ConvexHull([kl.Bandwidths(kl.Gaussian().on(c)) for c in (["a", "b"], ["c", "d"])])
SPECTRA = kl.ConvexHull([kl.Spectrum(2), kl.Spectrum(3)])

# Each estimator, with its training rows, their targets and some later rows.
MODELS = {
    "regressor, table": (kl.KernelRegressor(), TABLE, AMOUNT, NEW_TABLE),
    "regressor, table, low rank": (kl.KernelRegressor(max_rank=20), TABLE, AMOUNT, NEW_TABLE),
    "regressor, array": (kl.KernelRegressor(), ARRAY, WAVE, NEW_ARRAY),
    "regressor, two targets": (
        kl.KernelRegressor(),
        GAPPY[:40],
        np.column_stack([WAVE, 100 * ARRAY[:, 2]])[:40],
        NEW_ARRAY,
    ),
    "regressor, kernel": (kl.KernelRegressor(GAUSSIAN, max_rank=15), ARRAY, WAVE, NEW_ARRAY),
    "regressor, hull": (
        kl.KernelRegressor(VIEWS, objective=kl.objectives.Ridge(0.1)),
        FRAME[:40],
        WAVE[:40],
        NEW_FRAME,
    ),
    "regressor, a user's Radial": (
        kl.KernelRegressor(PoweredExponential(2.0), objective=kl.objectives.Evidence()),
        ARRAY[:30],
        WAVE[:30],
        NEW_ARRAY,
    ),
    "classifier, table": (kl.KernelClassifier(), TABLE, AMOUNT > 2, NEW_TABLE),
    "classifier, three classes": (kl.KernelClassifier(), GAPPY, THIRDS, NEW_ARRAY),
    "classifier, low rank": (
        kl.KernelClassifier(max_rank=20, class_weight="balanced"),
        FRAME,
        THIRDS,
        NEW_FRAME,
    ),
    "classifier, a class without weight": (
        kl.KernelClassifier(GAUSSIAN, class_weight={"low": 1, "middle": 0, "high": 2}),
        ARRAY,
        THIRDS,
        NEW_ARRAY,
    ),
    "classifier, hull": (kl.KernelClassifier(VIEWS), FRAME, WAVE > 0, NEW_FRAME),
    "classifier, Metrics": (
        kl.KernelClassifier(kl.Metrics(kind="full"), objective=kl.objectives.Alignment()),
        POOLED,
        LABELS,
        PROBES,
    ),
    "classifier, words": (
        kl.KernelClassifier(SPECTRA, objective=kl.objectives.Margin(2.0)),
        WORDS,
        [0, 0, 0, 1, 1, 1],
        ["havana", "fermata"],
    ),
    "classifier, graphs": (
        kl.KernelClassifier(kl.graphs.WeisfeilerLehman(), objective=kl.objectives.MMD()),
        GRAPHS,
        [0, 1, 0, 1],
        [nx.path_graph(6), nx.wheel_graph(5)],
    ),
    "matrix, table": (kl.KernelMatrix(), TABLE[:30], AMOUNT[:30], NEW_TABLE[:3]),
    "matrix, hull": (kl.KernelMatrix(kl.ConvexHull(MEMBERS)), POOLED, LABELS, PROBES),
    "matrix, no target": (kl.KernelMatrix(), X, None, PROBES),
    "Parzen": (kl.ParzenClassifier(), POOLED, LABELS, PROBES),
    "Parzen, a user's Family": (kl.ParzenClassifier(OneColumn(GAUSSIAN)), POOLED, LABELS, PROBES),
    "soft margin": (kl.SoftMarginSVM(GAUSSIAN, C=2.0), POOLED, LABELS, PROBES),
    "soft margin, three classes": (
        kl.SoftMarginSVM(kl.ConvexHull(MEMBERS), select="margin"),
        FRAME[:40],
        THIRDS[:40],
        NEW_FRAME,
    ),
    "hard margin": (kl.HardMarginSVM(kl.Laplacian(1.0)), POOLED, LABELS, PROBES),
}

FITTED = (
    "classes_ n_features_in_ feature_names_in_ weights_ rank_ feature_importances_ margin_ "
    "support_ dual_coef_ intercept_"
)
METHODS = "predict predict_proba decision_function transform"


def stored_objects():
    """What a release stores, by name."""
    return {
        **{f"kernel: {name}": kernel for name, (kernel, _) in KERNELS.items()},
        **{f"family: {name}": family for name, family in FAMILIES.items()},
        **{f"model: {name}": model.fit(x, y) for name, (model, x, y, _) in MODELS.items()},
    }


def use(name, thing):
    """What a program gets from one of the `stored_objects`."""
    kind, which = name.split(": ")
    if kind == "kernel":
        points = KERNELS[which][1]
        return {"gram": thing(points), "diag": thing.diag(points)}
    if kind == "family":
        best = kl.generalized_mmd(X, Y, thing)
        return {"mmd2": best.mmd2, "gram": best.kernel(PROBES), "weights": best.weights}
    return use_model(thing, *MODELS[which][1:])


def use_model(model, x, y, later):
    found = {name: getattr(model, name) for name in FITTED.split() if hasattr(model, name)}
    found |= {name: getattr(model, name)(later) for name in METHODS.split() if hasattr(model, name)}
    if isinstance(model, kl.KernelRegressor):
        found["std"] = model.predict(later, return_std=True)[1]
    # In 0.1 a kernel took only complete rows.
    complete = x.dropna()[:3] if isinstance(x, pd.DataFrame) else later
    kernels = model.kernel_ if isinstance(model.kernel_, tuple) else [model.kernel_]
    return found | {"grams": [kernel(complete) for kernel in kernels]}
