"""What two variables' moves from row to row have in common. Unlike levels, moves do not wander."""

import numpy as np

from kernellearn.resampling.series import Series, critical
from kernellearn.samples import Floats

_CLEAR, _HINT, _MOST_COLUMNS, _STRETCH = 0.001, 0.2, 64, 12


def move_together(first: Series, second: Series) -> bool:
    """Whether a column of one clearly rises and falls with a column of the other.

    That proves a link, whatever the memory of either, so there is no false alarm to prevent.
    """
    # Two series that merely grow are not linked, so each stretch loses its mean move.
    stretches = np.arange(0, len(first) - len(first.starts), _STRETCH)
    left, right = (
        Series(_moves(one, 1)[first.joined], stretches).centred().values for one in (first, second)
    )
    products, squares = np.abs(left.T @ right), (left**2).T @ right**2
    # What a test is given stands in both variables, and may be all that links them.
    if (products**2 > (1 - 1e-9) * np.outer((left**2).sum(axis=0), (right**2).sum(axis=0))).any():
        return False
    return bool((products > critical(_CLEAR / 2 / products.size) * np.sqrt(squares)).any())


def jump_together(first: Series, second: Series) -> bool:
    """Whether their large moves fall between the same rows, as they do where runs are shared."""
    squares = (_moves(one, 1)[:-1] ** 2 + _moves(one, 2) ** 2 for one in (first, second))
    # The cube root of a sum of squares is nearly normal.
    left, right = (np.cbrt(one.sum(axis=1)) for one in squares)
    products = (left - left.mean()) * (right - right.mean())
    return bool(products.sum() > critical(_HINT) * np.linalg.norm(products))


def _moves(series: Series, lag: int) -> Floats:
    levels = series.holding(series.values[:, :_MOST_COLUMNS]).standardized().values.clip(-4, 4)
    return np.asarray(levels[lag:] - levels[:-lag])
