"""The errors for a file that a library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from kernellearn.errors import InputError
from kernellearn.messages import printable


def require_extra(name: str, kind: str, extra: str, module: str) -> None:
    """Refuse a file of a `kind` whose library is not installed, and name the extra."""
    try:
        import_module(module)
    except ImportError:
        raise InputError(
            f"{name} is {kind}, which needs the {extra} extra: pip install '.[{extra}]' in a clone."
        ) from None


@contextmanager
def unreadable(name: str, kind: str) -> Iterator[None]:
    """Report a library's failure as the file's fault: a damaged file fails in too many ways."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{name} is too large: reading it went past the limit of the memory that is free. "
            "Keep fewer rows or columns."
        ) from None
    except Exception as error:
        raise InputError(
            f"{name} is not a readable {kind} ({printable(error, 120)}). Save it again."
        ) from None
