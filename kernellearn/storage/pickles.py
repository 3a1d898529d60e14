"""Reads the pickles of earlier releases, and applies the migrations on the way."""

import inspect
import pickle
from collections.abc import Callable
from typing import IO, Any

from kernellearn.errors import InputError
from kernellearn.messages import printable
from kernellearn.storage.migrations import CHANGED, MOVED, migration


def unpickle(file: IO[bytes], name: str) -> Any:
    """What `pickle.load` gives, in today's classes."""
    try:
        return _Unpickler(file).load()
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{name} needs a class or a function that is not here: {error}. Define or install it "
            "first. Of an earlier release, only kernels, families and estimators open."
        ) from error
    except (pickle.UnpicklingError, EOFError, ValueError, LookupError) as error:
        raise InputError(
            f"{name} is damaged, or was written by neither kl.save nor pickle.dump: "
            f"{printable(error, 200)}. Restore it from a copy, or save it again."
        ) from error


def takes(migrate: Callable[..., Any], /, *items: Any, **fields: Any) -> bool:
    """Whether these are the fields that a migration was written for, and not a later release's."""
    try:
        inspect.signature(migrate).bind(*items, **fields)
    except TypeError:
        return False
    return True


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        path, find = f"{module}.{name}", super().find_class

        def today() -> Any:
            return find(*MOVED[path].rsplit(".", 1)) if path in MOVED else find(module, name)

        return _stand_in(migration(path), today) if path in CHANGED else today()


def _stand_in(migrate: Callable[..., Any], today: Callable[[], Any]) -> type:
    """A class for pickle to fill, whose objects turn into what `migrate` makes of their fields.

    A pickle does not say which release made it. So fields that `migrate` does not take are
    those of a later release, and they go to the class of `today` as they are.
    """

    class StandIn:
        def __new__(cls, *items: Any) -> Any:
            # A named tuple's items come here. Other objects start empty, and get a state.
            if not items:
                return super().__new__(cls)
            return migrate(*items) if takes(migrate, *items) else today()(*items)

        def __setstate__(self, fields: dict[str, Any]) -> None:
            # Other objects may already refer to this one, so it has to change in place.
            if takes(migrate, **fields):
                made = migrate(**fields)
                self.__class__, fields = type(made), vars(made)
            else:
                self.__class__ = today()
            vars(self).update(fields)

    return StandIn
