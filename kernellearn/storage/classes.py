"""An object of the library as its fields, and back. Only listed classes are ever constructed."""

import dataclasses
import inspect
from functools import cached_property
from importlib import import_module
from typing import Any

from kernellearn.kernels.base import Kernel
from kernellearn.storage.listed import LISTED
from kernellearn.storage.migrations import CHANGED, MOVED, migration
from kernellearn.storage.pickles import takes

_PATHS = {
    f"kernellearn.{module}.{name}" for module, names in LISTED.items() for name in names.split()
}


def path_of(thing: Any) -> str:
    """Where a class or a function is defined."""
    return f"{getattr(thing, '__module__', None)}.{thing.__qualname__}"


def is_listed(cls: type) -> bool:
    """Whether a file can hold objects of exactly this class."""
    return path_of(cls) in _PATHS


def is_listed_kernel(cls: type) -> bool:
    """Whether a file can hold the class itself, as `Parametric(Gaussian, ...)` needs."""
    return is_listed(cls) and issubclass(cls, Kernel)


def is_unfitted(thing: object) -> bool:
    """Whether it is an estimator without any of the attributes that `fit` sets."""
    return _is_estimator(type(thing)) and not any(name.endswith("_") for name in vars(thing))


def _is_estimator(cls: type) -> bool:
    return hasattr(cls, "get_params")


def fields_of(thing: Any) -> dict[str, Any]:
    """An object's state, without its caches and without what belongs to this process."""
    if isinstance(thing, tuple):
        return dict(thing._asdict())  # type: ignore[attr-defined]
    fields = {
        name: None if name == "executor" else field
        for name, field in (thing.__getstate__() or {}).items()
        if not isinstance(inspect.getattr_static(type(thing), name, None), cached_property)
    }
    # scikit-learn keeps here how a pipeline is to route arguments, which is no part of the fit.
    fields.pop("_metadata_request", None)
    return fields


def kernel_class(path: str) -> type:
    """The kernel's class that a file names."""
    if not is_listed_kernel(cls := _today(path)):
        raise ValueError(f"it names {path} as a kernel")
    return cls


def restored(path: str, fields: dict[str, Any], *, is_tuple: bool) -> Any:
    """Today's object for the fields that one of the class at `path` had."""
    items, named = (fields.values(), {}) if is_tuple else ((), fields)
    if path in CHANGED and takes(migration(path), *items, **named):
        return migration(path)(*items, **named)
    cls: Any = _today(path)
    if issubclass(cls, tuple):
        return cls(**fields)
    for name in fields:
        if name.startswith("__") or inspect.isroutine(getattr(cls, name, None)):
            raise ValueError(f"it would replace the method {name} of {path}")
    # The constructor is passed over, since it would fit or check anew what is already settled.
    thing, state = object.__new__(cls), {**_later_defaults(cls, fields), **fields}
    if hasattr(cls, "__setstate__"):
        thing.__setstate__(state)
    else:
        vars(thing).update(state)
    return thing


def _today(path: str) -> type:
    path = MOVED.get(path, path)
    if path not in _PATHS:
        raise ValueError(f"it names {path}, which is not a class that kl.save writes")
    module, name = path.rsplit(".", 1)
    cls: type = getattr(import_module(module), name)
    return cls


def _later_defaults(cls: type, fields: dict[str, Any]) -> dict[str, Any]:
    """The defaults of the fields and parameters that the class has gained since it was stored."""
    if _is_estimator(cls):
        return {name: p.default for name, p in inspect.signature(cls).parameters.items()}
    defaults = {}
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.name in fields:
            continue
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
        elif field.default is dataclasses.MISSING:
            raise ValueError(f"its {cls.__name__} lacks the field {field.name}")
    return defaults
