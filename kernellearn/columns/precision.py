"""The precision of numbers: which values count as equal, and on what grid they lie."""

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import Floats

# Arithmetic, or a program that writes 15 digits, leaves errors of up to this share of a value.
_LAST_DIGITS, _ACCUMULATED = 5e-15, 1e-12
# Rounding to a grid that is this much finer than a column's spread loses nothing of interest.
_FINEST_STEP = 1e-3


def stored_bits(values: Floats) -> int:
    """32 if the values were once float32, as 0.10000000149011612 was, and otherwise 64."""
    some = np.unique(values.ravel()[:: values.size // 2000 + 1])
    long = some[(np.abs(some) < 2**23) & ~_is_near(rounded(some, 9), some)]
    widened = _is_near(_narrowed(long, 32), long).sum()
    return 32 if 4 * widened > len(long) else 64


def at_precision(values: Floats, bits: int) -> Floats:
    """The values, with those that are equal at this precision made exactly equal."""
    if bits == 64:
        return values if values.ndim > 1 else _without_rounding_errors(values)
    narrow = _narrowed(values, bits)
    if values.ndim > 1:
        return narrow
    # The shortest decimal that stands for a value is what the user wrote, and expects to read.
    tidy = narrow
    for digits in (7, 6) if bits == 32 else (4, 3):
        short = rounded(narrow, digits)
        tidy = np.where(_narrowed(short, bits) == narrow, short, tidy)
    return tidy


def _narrowed(values: Floats, bits: int) -> Floats:
    """Each value rounded to a narrower type, unless it lies beyond that type's range."""
    with np.errstate(over="ignore"):
        narrow = values.astype(f"float{bits}").astype(np.float64)
    return np.where(np.isinf(narrow), values, narrow)


def rounded(values: Floats, digits: int) -> Floats:
    """Each value to this many significant digits."""
    with np.errstate(all="ignore"):
        places = digits - 1 - np.floor(np.log10(np.abs(values)))
        scale = 10 ** np.abs(places)
        short = np.where(
            places > 0, (values * scale).round() / scale, (values / scale).round() * scale
        )
    return np.where(np.isfinite(short), short, values)


def _is_near(a: Floats, b: Floats) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.abs(a - b) <= _LAST_DIGITS * np.abs(b))


def _without_rounding_errors(values: Floats) -> Floats:
    """The values, with such neighbours as 0.3 and 0.1 + 0.2 replaced by the lower one."""
    finite = np.isfinite(values)
    distinct = np.unique(values[finite])
    if len(distinct) < 2:
        return values
    # Halves cannot overflow. A column that varies only in its late digits keeps those.
    halves, whole = distinct / 2, distinct == distinct.round()
    size, span = np.abs(halves), halves[-1] - halves[0]
    slack = np.maximum(_LAST_DIGITS * size, np.minimum(_ACCUMULATED * size, 1e-9 * span))
    joined = (halves[1:] - halves[:-1] <= slack[1:]) & ~(whole[1:] & whole[:-1])
    if not joined.any():
        return values
    lowest = np.maximum.accumulate(np.where(np.r_[False, joined], 0, np.arange(len(distinct))))
    # A long chain of neighbours is a dense column, not one value.
    chains = lowest[halves - halves[lowest] > 2 * slack]
    merged = np.where(np.isin(lowest, chains), distinct, distinct[lowest])
    result = values.copy()
    result[finite] = merged[np.searchsorted(distinct, values[finite])]
    return result


def grids(distinct: Floats) -> list[tuple[float, NDArray[np.bool_]]]:
    """Round steps such as 0.1, 0.25 or 5, from fine to coarse, each with its multiples' mask.

    `distinct` holds a column's distinct values in rising order. A step is left out if hardly any
    of them are multiples of it, or if all are.
    """
    finite = distinct[np.abs(distinct) < 1e15]
    if len(finite) < 8:
        return []
    spread = finite[-1 - len(finite) // 6] - finite[len(finite) // 6] + 1e-300
    powers = np.arange(np.floor(np.log10(_FINEST_STEP * spread)), np.log10(spread) + 1)
    steps = np.outer(10**powers, [1, 2, 2.5, 5]).ravel()
    # Every step is a multiple of this one, so one look rules all of them out for most columns.
    if _is_multiple(distinct, steps[0] / 2).sum() < 2:
        return []
    steps = steps[(steps >= _FINEST_STEP * spread) & (steps <= spread)]
    found = [(float(f"{step:.2g}"), _is_multiple(distinct, step)) for step in steps]
    return [(step, on) for step, on in found if 2 <= on.sum() < len(finite)]


def _is_multiple(values: Floats, step: float) -> NDArray[np.bool_]:
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(values / step - (values / step).round()) < 1e-6)
