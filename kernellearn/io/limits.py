"""How large a file may be. Each limit is checked before the memory is spent."""

from kernellearn.errors import InputError
from kernellearn.io.cells import check_width
from kernellearn.runtime.memory import available_bytes, require_memory

# Tables shrink 3 to 20 times when they are compressed. A file that grows far more than that is
# refused early, so that a machine with much memory does not spend minutes on unpacking it.
_MOST_GROWTH, _ALWAYS_UNPACKED = 100, 250_000_000
# Reading holds a file's bytes, its text and its cells at the same time.
_COPIES = 3
SMALLER = "Keep fewer rows or columns, or use a machine with more memory."


def most_bytes() -> int:
    """The size of the largest file that there is memory to read."""
    return int(available_bytes() / _COPIES)


def most_unpacked(packed: int) -> int:
    """The most bytes that a compressed file of `packed` bytes may unpack to."""
    return min(most_bytes(), max(_ALWAYS_UNPACKED, _MOST_GROWTH * packed))


def too_large(name: str, limit: int) -> InputError:
    """The error for a file that was given up after `limit` bytes."""
    return InputError(
        f"{name} is too large: the memory that is free sets a limit of {limit / 1e6:,.0f} MB. "
        f"{SMALLER}"
    )


def unpacks_too_far(name: str, limit: int) -> InputError:
    """The error for a compressed file that was given up after `limit` bytes."""
    return InputError(
        f"{name} is too large: it unpacks to more than its limit of {limit / 1e6:,.0f} MB. Keep "
        "fewer rows or columns, or, if there is memory for it, give the table uncompressed."
    )


def check_shape(name: str, rows: int, columns: int, needed: float) -> None:
    """Refuse a table that is too wide, or whose reading needs more bytes than there are."""
    check_width(columns, name)
    require_memory(needed, f"{name} is too large: with {rows:,} rows, it", SMALLER)
