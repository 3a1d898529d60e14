"""Reads the pickles of earlier releases, and applies the migrations on the way."""

import inspect
import pickle
from collections.abc import Callable
from typing import IO, Any

from kernellearn.storage.migrations import CHANGED, MOVED


def unpickle(file: IO[bytes]) -> Any:
    """What `pickle.load` gives, in today's classes."""
    return _Unpickler(file).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        path, find = f"{module}.{name}", super().find_class

        def today() -> Any:
            return find(*MOVED[path].rsplit(".", 1)) if path in MOVED else find(module, name)

        return _stand_in(CHANGED[path], today) if path in CHANGED else today()


def _stand_in(migrate: Callable[..., Any], today: Callable[[], Any]) -> type:
    """A class for pickle to fill, whose objects turn into what `migrate` makes of their fields.

    A pickle does not say which release made it. So fields that `migrate` does not take are
    those of a later release, and they go to the class of `today` as they are.
    """

    def is_old(*items: Any, **fields: Any) -> bool:
        try:
            inspect.signature(migrate).bind(*items, **fields)
        except TypeError:
            return False
        return True

    class StandIn:
        def __new__(cls, *items: Any) -> Any:
            # A named tuple's items come here. Other objects start empty, and get a state.
            if not items:
                return super().__new__(cls)
            return migrate(*items) if is_old(*items) else today()(*items)

        def __setstate__(self, fields: dict[str, Any]) -> None:
            # Other objects may already refer to this one, so it has to change in place.
            if is_old(**fields):
                made = migrate(**fields)
                self.__class__, fields = type(made), vars(made)
            else:
                self.__class__ = today()
            vars(self).update(fields)

    return StandIn
