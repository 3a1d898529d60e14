"""Which method computes a sum over pairs. The choice goes by size alone, never by the labels."""

FEW_PAIRS = 100_000
"""Up to this many pairs, NumPy on one thread is done before compiled code has even been loaded."""

_FEW_CELLS = 2000
_VALUES_PER_TWO_SIZES = 100_000

MANY_PASSES = 12
"""A search that passes over the pairs again and again counts them this many times."""

# From this many kernel values on, condensing the distances is clearly the quicker way.
_MANY_VALUES = 50_000_000


def threads(pairs: int) -> bool:
    """Whether a pass over this many pairs is worth sharing out."""
    return pairs > FEW_PAIRS


def repays_loading(pairs: int) -> bool:
    """Whether a single pass saves the second and the 100 MB of loading compiled code."""
    return pairs > 20_000_000


def compiles(pairs: int) -> bool:
    """Whether a pass over this many pairs uses compiled code and threads, and not plain NumPy."""
    return pairs > FEW_PAIRS and _can_compile()


def counts_compiled(rows: int, columns: int) -> bool:
    """Whether the cells of a table are counted by compiled code, even if its pairs are few."""
    return rows * columns > _FEW_CELLS and _can_compile()


def _can_compile() -> bool:
    from kernellearn.pairs import jit

    return jit.ENABLED


def sweeps(pairs: int, kernels: int, sizes: int = 1) -> bool:
    """Whether radial kernels go through the sweep for many resamples, and not the dense path.

    The dense path rounds no distance to a bin, so it is kept unless the sweep is clearly quicker.
    Groups of so many different `sizes` make it slow, as every two sizes have bins of their own.
    """
    if sizes > 1 and pairs * kernels < _VALUES_PER_TWO_SIZES * sizes**2:
        return False
    return pairs * kernels > 500_000 or (pairs > 5000 and kernels > 4)


def tabulates(pairs: int, kernels: int) -> bool:
    """Whether the SDP's dozens of passes take smooth radial kernels from a table of polynomials."""
    return kernels > 3 and pairs * kernels > 15_000_000 and _can_compile()


def condenses(pairs: int, kernels: int) -> bool:
    """Whether smooth radial kernels are summed from the distances' moments, not pair by pair."""
    return pairs * kernels >= _MANY_VALUES
