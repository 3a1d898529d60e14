"""Numbers that probably stand for a missing value, such as -999. A test keeps them as values."""

import re

import numpy as np

from kernellearn.arrays import Floats
from kernellearn.messages import counted, quoted

# Runs of nines, eights or sevens, the ends of integer types, and the fill values of netCDF.
_CUSTOMARY = re.compile(
    r"-9|-?(9+[789]|888+|777+)(\.9+)?|-?3276[78]|65535|-?214748364[78]|4294967295|-?[\d.]+e\+[23]\d"
)
_FAR = 3


def sentinel_notes(name: str, values: Floats) -> list[str]:
    """A note for the lowest and the highest of a column's values, where they look like codes."""
    distinct, counts = np.unique(values[np.abs(values) < 1e40], return_counts=True)
    notes = []
    for end in (0, -1) if len(distinct) > 3 else ():
        # A survey may use several codes, as in 997, 998 and 999.
        inward = distinct if end == 0 else distinct[::-1]
        codes = next((at for at in (1, 2) if not is_customary(inward[at])), 3)
        rest = inward[codes if is_customary(inward[0]) else 1 :]
        if len(rest) > 2 and _stands_apart(float(distinct[end]), int(counts[end]), rest):
            code = f"{distinct[end]:.15g}"
            notes.append(
                f"Column {quoted(name)} has the value {code} in {counted(counts[end], 'row')}, "
                "apart from all others. The test takes it for a measurement. If it stands for a "
                f"missing value, say so with --missing {quoted(f'{name}={code}')} (in Python, "
                "missing=)."
            )
    return notes


def without_codes(values: Floats) -> tuple[Floats, str]:
    """The values with NaN for those that are codes beyond reasonable doubt; and these, in words.

    Such a code is customary. It lies several times the other values' range away from them, or
    far below zero where they are never negative.
    """
    finite = values[np.isfinite(values)]
    if not len(finite) or not (is_customary(finite.min()) or is_customary(finite.max())):
        return values, ""
    distinct = np.unique(finite)
    ends = np.unique(np.r_[distinct[:3], distinct[-3:]])
    rest = np.setdiff1d(distinct, [value for value in ends if is_customary(value)])
    if len(rest) < 3:
        return values, ""
    low, high = rest[0], rest[-1]
    is_far = np.maximum(low - ends, ends - high) > _FAR * (high - low)
    codes = ends[is_far | ((ends <= -99) & (low >= 0))]
    words = " and ".join(f"{code:.15g}" for code in codes)
    return np.where(np.isin(values, codes), np.nan, values), words


def is_customary(value: float) -> bool:
    """Whether a number is one that people use for a missing value."""
    return bool(_CUSTOMARY.fullmatch(f"{value:.15g}"))


def _stands_apart(value: float, count: int, rest: Floats) -> bool:
    """Whether an extreme value is a likely code. `rest` runs from its neighbour to the far end."""
    gap, span = abs(rest[0] - value), abs(rest[-1 - len(rest) // 20] - rest[0])
    lone_negative = value < 0 <= rest.min()
    if is_customary(value):
        return bool(lone_negative or gap > span / 2)
    # Any other value has to be round and repeated. Zero is too often a true one.
    repeated = count >= 3 and len(rest) >= 10 and value != 0 and value.is_integer()
    return bool(repeated and (gap > 3 * span or (lone_negative and gap > 3 * span / len(rest))))
