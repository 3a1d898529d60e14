"""Variables on which covariates act through curves. Each case gives a function of the covariates.

A case is such a function for either variable, and a way of adding noise. With `further` at 1 or 2,
curves, covariates and errors are of other kinds. The terms were not tuned on the curves of 2.
"""

import numpy as np
from scipy import stats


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
FURTHER_CURVES = {
    "exponential": lambda z: np.exp(0.6 * index(z)),
    "kinks": lambda z: np.abs(z - 0.4).sum(axis=1),
    "saturation": lambda z: np.tanh(2.5 * index(z)),
    "largest": lambda z: z.max(axis=1),
    "peak": lambda z: 1 / (1 + 4 * (z[:, 0] - 0.5) ** 2) + 0.15 * z[:, -1],
    "cubic": lambda z: np.clip(z**3 - 2 * z, -6, 6).sum(axis=1),
    "wave in a product": lambda z: np.cos(z[:, 0] * z[:, -1]),
}
HELD_OUT_CURVES = {
    "ratio": lambda z: z[:, 0] / (1 + z[:, -1] ** 2),
    "median": lambda z: np.median(z, axis=1) ** 2,
    "roots": lambda z: np.sqrt(np.abs(z)).sum(axis=1),
    "stairs": lambda z: np.floor(z[:, 0]) + 0.5 * z[:, -1] ** 2,
    "ring": lambda z: np.sin(2.5 * np.sqrt((z**2).mean(axis=1))),
    "multiplied risks": lambda z: np.prod(1 + 0.4 * np.tanh(z), axis=1),
    "two layers": lambda z: np.tanh(z @ np.cos(np.outer(range(z.shape[1]), [1, 2, 4])) + 0.5).sum(
        1
    ),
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


def draw_case(run, rows, width, rng, further):
    """The covariates, their effects on two variables, and a function that draws errors."""
    z = rng.normal(size=(rows, width))
    if not further:
        return z, [list(CURVES.values())[run % 6](z)] * 2, rng.normal
    # In turn, the covariates are correlated, uniform and skewed.
    shared, skewed = rng.normal(size=(rows, 1)), rng.gamma(4, 0.5, z.shape) - 2
    z = [0.8 * z + 0.6 * shared, rng.uniform(-2, 2, z.shape), skewed][run % 3]
    curves = list((FURTHER_CURVES if further == 1 else HELD_OUT_CURVES).values())
    first, second = curves[run % 7](z), curves[run // 7 % 7](z)
    first, second = stats.zscore(first), stats.zscore(second)
    return z, [first, 0.8 * first + 0.6 * second], lambda size: 0.8 * rng.standard_t(5, size)


def variables(run, rows, width, link="none", strength=0.0, further=0):
    """x, y and z, of which x and y share nothing but z unless there is a `link`."""
    rng, noise = np.random.default_rng([run, rows, width]), list(NOISES.values())[run // 6 % 4]
    z, (on_x, on_y), errors = draw_case(run, rows, width, rng, further)
    first, second = errors(size=(2, rows))
    second += strength * (LINKS[link](first, second, z) - second)
    return noise(on_x, z, first), noise(on_y, z, second), z


def tables(run, rows, width, shift=0.0, further=0):
    """Two tables of four columns and the covariates, on which a row's table depends as well."""
    rng = np.random.default_rng([run, rows, width, 1])
    z, (on_table, on_columns), errors = draw_case(run, rows, width, rng, further)
    in_y = rng.random(rows) < 1 / (1 + np.exp(-1.2 * on_table))
    columns = {name: f(on_columns, z, errors(size=rows)) for name, f in NOISES.items()}
    columns["added"] += shift * in_y
    columns |= {f"z{at}": own for at, own in enumerate(z.T)}
    x, y = ({name: own[side] for name, own in columns.items()} for side in (~in_y, in_y))
    return x, y, [f"z{at}" for at in range(width)]
