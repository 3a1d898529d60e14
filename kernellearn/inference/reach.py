"""A test that could not have rejected must not answer. It gets more resamples, or is refused."""

import math

from kernellearn.errors import InputError

# With the least number, only the very largest statistic would reject, which costs power.
_SPARE, _AFFORDABLE = 5, 20_000


def enough_resamples(asked: int, alpha: float, most: int) -> int:
    """The resamples `asked` for or, if no p-value from them reaches `alpha`, more."""
    if 1 / (asked + 1) <= alpha:
        return asked
    if 1 / (most + 1) > alpha:
        raise InputError(
            f"alpha={alpha:g} is out of reach, as these rows allow at most {most:,} resamples. "
            "Raise alpha; for very small p-values, use one kernel and null='asymptotic'."
        )
    return min(max(math.ceil(1 / alpha), min(round(_SPARE / alpha), _AFFORDABLE) - 1), most)


def require_reach(least: float, alpha: float | None, subject: str = "This design") -> None:
    """Refuse a design whose `least` p-value is above `alpha`."""
    if alpha is not None and least > alpha * (1 + 1e-9):
        raise InputError(
            f"{subject} allows so few arrangements of the rows that the least p-value possible is "
            f"{least:.3g}, and alpha={alpha:g} is out of reach. Add rows or groups, in strata "
            "where they can trade places, or raise alpha."
        )
