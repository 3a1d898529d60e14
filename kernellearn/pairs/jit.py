"""How this package compiles a function."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

ENABLED = not numba.config.DISABLE_JIT
"""False under NUMBA_DISABLE_JIT=1, where the loops would be plain Python and far too slow."""


def compiled(function: F) -> F:
    """Compile `function` to run without the GIL, cached on disk if some folder can be written.

    The cache misses edits to callees in other files, so a compiled function calls none.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy", fastmath={"contract"})(function)
    with contextlib.suppress(RuntimeError):  # Numba raises this if it can write nowhere.
        dispatcher._cache = _OptionalCache(function)
    return cast(F, dispatcher)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """The cache of `cache=True`, except that a damaged file or a full disk only costs time."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # Unpickling a damaged file can raise nearly anything.
            with contextlib.suppress(OSError):
                self.flush()  # This empties the index, so that the function is saved anew.
            return None

    def save_overload(self, *entry: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(*entry)


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait on a terminal, when the first of this package's functions is compiled."""

    is_due = True

    def on_start(self, compilation: Any) -> None:
        function = compilation.data["dispatcher"]
        if not (self.is_due and (function.__module__ or "").startswith("kernellearn.")):
            return
        self.is_due = False
        if isinstance(function._cache, _OptionalCache):
            future = "They are saved, so this happens once for each kind of task."
        else:
            future = "To have them saved, set NUMBA_CACHE_DIR to a folder that can be written."
        # Standard error may be missing or closed.
        with contextlib.suppress(AttributeError, ValueError, OSError):
            if sys.stderr.isatty():
                print(f"Compiling kernellearn's loops, for some seconds. {future}", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


_notice = _Notice()
event.register("numba:compile", _notice)
