"""Why a file is refused: it is too large, it is damaged, or its library is not installed.

Each limit is checked before the memory is spent.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from kernellearn.errors import InputError
from kernellearn.io.cells import check_width
from kernellearn.messages import printable
from kernellearn.runtime.memory import available_bytes, require_memory

# Tables shrink 3 to 20 times when they are compressed. A file that grows far more than that is
# refused early, so that a machine with much memory does not spend minutes on unpacking it.
_MOST_GROWTH, _ALWAYS_UNPACKED = 100, 250_000_000
_SMALLER = "Keep fewer rows or columns, or use a machine with more memory."


def most_bytes(packed: int | None = None) -> int:
    """The size of the largest file that is read, or that a file of `packed` bytes may unpack to."""
    # Reading holds a file's bytes, its text and its cells at the same time.
    most = int(available_bytes() / 3)
    return most if packed is None else min(most, max(_ALWAYS_UNPACKED, _MOST_GROWTH * packed))


def check_size(name: str, size: int, limit: int) -> None:
    """Refuse a file that has grown past its limit as it is read or unpacked."""
    if size > limit:
        raise InputError(
            f"{name} is too large: it comes to more than its limit of {limit / 1e6:,.0f} MB. "
            f"{_SMALLER} If it is compressed, it may do to unpack it first."
        )


def check_shape(name: str, rows: int, columns: int, needed: float) -> None:
    """Refuse a table that is too wide, or whose reading needs more bytes than there are."""
    check_width(columns, name)
    require_memory(needed, f"{name} is too large: with {rows:,} rows, it", _SMALLER)


def from_extra(extra: str, module: str, name: str) -> Any:
    """The module that an extra installs. Without it, the file called `name` is refused."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"{name} needs the {extra} extra: pip install '.[{extra}]' in a clone."
        ) from None


@contextmanager
def unreadable(name: str, kind: str) -> Iterator[None]:
    """Report a library's failure as the file's fault: a damaged file fails in too many ways."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{name} is too large for the memory that is free. {_SMALLER}") from None
    except Exception as error:
        raise InputError(
            f"{name} is not a readable {kind} ({printable(error, 120)}). Save it again."
        ) from None
