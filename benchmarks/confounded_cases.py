"""Variables on which covariates act through curves. Each case gives a function of the covariates.

A case is a pair of such functions, one for either variable, and a way of adding noise.
"""

import numpy as np


def index(z):
    return z.sum(axis=1) / np.sqrt(z.shape[1])


CURVES = {
    "parabolas": lambda z: (z**2 - 1).sum(axis=1) / np.sqrt(2 * z.shape[1]),
    "sines": lambda z: 1.4 * np.sin(2 * z).sum(axis=1) / np.sqrt(z.shape[1]),
    "wave in a sum": lambda z: 1.4 * np.sin(2 * index(z)),
    "step": lambda z: 2.0 * (z[:, 0] > 0.3) - 0.8 + 0.5 * z[:, -1],
    "product": lambda z: np.tanh(2 * z[:, 0]) * z[:, -1] * 1.3,
    "radius": lambda z: 3 * np.exp(-(z**2).mean(axis=1)) - 1.4,
}
NOISES = {
    "added": lambda f, z, e: f + 0.5 * e,
    "growing": lambda f, z, e: f + 0.5 * np.exp(z[:, 0] / 2) * e,
    "warped": lambda f, z, e: np.exp(0.7 * (f + 0.6 * e)),
    "yes or no": lambda f, z, e: 1.0 * (f + e > 0),
}
LINKS = {
    "none": lambda first, second, z: second,
    "line": lambda first, second, z: second + first,
    "parabola": lambda first, second, z: second + first**2 - 1,
    "spread": lambda first, second, z: second * np.exp(first),
    "changing sign": lambda first, second, z: second + 2 * first * np.sign(z[:, 0]),
}


def draw_case(run):
    """The curve and the noise of a run. Any 24 runs in a row go through all their pairs."""
    return list(CURVES.values())[run % 6], list(NOISES.values())[run // 6 % 4]


def variables(run, rows, width, link="none", strength=0.0):
    """x, y and z, of which x and y share nothing but z unless there is a `link`."""
    rng, (curve, noise) = np.random.default_rng([run, rows, width]), draw_case(run)
    z, (first, second) = rng.normal(size=(rows, width)), rng.normal(size=(2, rows))
    second += strength * (LINKS[link](first, second, z) - second)
    return noise(curve(z), z, first), noise(curve(z), z, second), z


def tables(run, rows, width, shift=0.0):
    """Two tables of four columns and the covariates, on which a row's table depends as well."""
    rng, (curve, _) = np.random.default_rng([run, rows, width, 1]), draw_case(run)
    z = rng.normal(size=(rows, width))
    in_y = rng.random(rows) < 1 / (1 + np.exp(-1.2 * curve(z)))
    columns = {name: f(curve(z), z, rng.normal(size=rows)) for name, f in NOISES.items()}
    columns["added"] += shift * in_y
    columns |= {f"z{at}": own for at, own in enumerate(z.T)}
    x, y = ({name: own[side] for name, own in columns.items()} for side in (~in_y, in_y))
    return x, y, [f"z{at}" for at in range(width)]
