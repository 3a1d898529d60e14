"""Whether one table's numbers are rounder than the other's, and to what."""

import numpy as np

from kernellearn.arrays import Floats, Mask
from kernellearn.columns.precision import at_precision, grids, rounded
from kernellearn.tables.counts import NOTHING, Change, Contingency

_FLOAT16 = "float16 values"


def precision_change(distinct: Floats, tally: Contingency) -> Change:
    """The round values that one table has more of, if rounding can be why."""
    steps = {f"multiples of {step:,g}": on for step, on in grids(distinct)[::-1]}
    return _of_all_rows(distinct, tally, steps) or _of_some_rows(distinct, tally, steps) or NOTHING


def _of_all_rows(distinct: Floats, tally: Contingency, steps: dict[str, Mask]) -> Change | None:
    """The sparsest set of round values that holds one table, and not the other."""
    # As text, a float16 has the fewest digits that stand for it.
    is_half = (distinct.astype(np.float16) == distinct, at_precision(distinct, 16) == distinct)
    digits = {f"{n} significant digits": rounded(distinct, n) == distinct for n in (2, 3)}
    sets = [*steps.items(), *digits.items(), *((_FLOAT16, on) for on in is_half)]
    joined, found = tally.join([on for _, on in sets]), []
    shares = np.array([joined.x / tally.x.sum(), joined.y / tally.y.sum()])
    for coarse, (own, other) in enumerate((shares, shares[::-1])):
        holds = (own > 0.99) & (other < 0.9) & (np.count_nonzero(tally[coarse]) >= 5)
        # Of sets that are about as sparse, the plainest comes first.
        at = (holds & (other <= 1.1 * other[holds].min(initial=1) + 0.005)).argmax()
        name = sets[at][0]
        if holds.any() and (name == _FLOAT16 or _is_finer(distinct, tally, coarse, other[at])):
            words = f"{'lost' if coarse else 'gained'} precision: {name} in"
            found.append((name == _FLOAT16, joined.change(at, words, len(sets))))
    # Tenths that were stored as float16 are tenths no more, but they have gained nothing.
    return max(found)[1] if found else None


def _of_some_rows(distinct: Floats, tally: Contingency, steps: dict[str, Mask]) -> Change | None:
    """The round step whose multiples gained or lost most rows."""
    if not steps:
        return None
    # One common value, such as zero, lies on every grid and must not speak for them.
    others = np.arange(len(distinct)) != tally.sizes.argmax()
    # Values kept to a fixed number of digits are rounder from each power of ten on, so only
    # values of one magnitude are compared.
    magnitudes = np.floor(np.log10(np.abs(distinct).clip(1e-300, 1e300)))
    strata = [others & (magnitudes == magnitude) for magnitude in np.unique(magnitudes)]
    sizes = np.array([_within_strata(tally, on, strata) for on in steps.values()])
    name, on = list(steps.items())[(sizes >= 0.97 * sizes.max()).argmax()]
    joined = tally.join([on])
    coarse = int(joined.gains[0] > 0)
    change = joined.change(0, f"{'lost' if coarse else 'gained'} precision: {name} in", len(steps))
    # Rounding makes values repeat more often, which a change of units does not.
    repeats = tally.repeats[coarse] > tally.repeats[1 - coarse]
    is_finer = _is_finer(distinct, tally, coarse, (joined.y, joined.x)[coarse][0])
    if not repeats or not is_finer or sizes.max() < 0.6 * change.size:
        return None
    return change.discounted(tally.dispersion(~on))


def _is_finer(distinct: Floats, tally: Contingency, coarse: int, on_grid: float) -> bool:
    """Whether the other side's values are finer, and not just as coarse but moved or stretched."""
    sides = tally.x, tally.y
    gaps = [np.diff(distinct[sides[at] > 0]).min(initial=np.inf) for at in (coarse, 1 - coarse)]
    spreads = distinct[tally.quantiles(0.9)] - distinct[tally.quantiles(0.1)]
    if spreads[coarse] > 1.8 * spreads[1 - coarse] > 0:
        return False
    ratio = gaps[0] / gaps[1]
    is_part = on_grid > 0 and ratio > 0.99 and abs(ratio - np.rint(ratio)) < 0.01
    # Few rows may leave the finest step unused, but then hardly any of them repeat.
    return bool(is_part or ratio > 4 or tally.repeats[coarse] > 4 * tally.repeats[1 - coarse])


def _within_strata(tally: Contingency, inside: Mask, strata: list[Mask]) -> float:
    """The standard errors by which a region's share changed within strata (Mantel and Haenszel)."""
    whole, part = tally.join(strata), tally.join(inside & np.array(strata))
    rows = np.maximum(whole.x + whole.y, 1)
    share, in_y = (part.x + part.y) / rows, whole.y / rows
    variance = rows @ (share * (1 - share) * in_y * (1 - in_y))
    return float(abs(part.y.sum() - whole.y @ share) / np.sqrt(variance + 1e-12))
