"""An object as a list of records that JSON can hold, and back.

A record is a tag and its parts. A part is a JSON scalar, or [n] for what record n stands for.
Records refer only to earlier ones, so shared objects stay shared, and the last is the whole.
"""

import math
from collections.abc import Callable
from typing import Any

from kernellearn.errors import InputError
from kernellearn.storage import classes, values

Record = list[Any]


def to_records(thing: object, keep: Callable[[bytes], str]) -> list[Record]:
    """The records of `thing`. Bytes go to `keep`, which gives the name that they are kept under."""
    name = type(thing).__name__
    if classes.is_unfitted(thing):
        raise InputError(f"This {name} is not fitted, so there is nothing to save. Call fit first.")
    if not classes.is_listed(type(thing)):
        raise _refusal(thing, "This object")
    writer = _Writer(keep)
    try:
        writer.part(thing, name)
    except RecursionError:
        raise InputError(f"This {name} is nested too deeply to be saved. Flatten it.") from None
    return writer.records


class _Writer:
    def __init__(self, keep: Callable[[bytes], str]) -> None:
        self.records: list[Record] = []
        self._keep = keep
        # Holding each object keeps its id from passing to another. One under way has no number.
        self._seen: dict[int, tuple[object, int | None]] = {}

    def part(self, value: Any, place: str) -> Any:
        """What stands for `value` in a record. `place` says where it was found, for messages."""
        kind = type(value)
        if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, None
            self.records.append(self._record(value, place))
            self._seen[id(value)] = value, len(self.records) - 1
        if (number := self._seen[id(value)][1]) is None:
            raise InputError(f"{place} contains itself, so it cannot be saved. Remove the cycle.")
        return [number]

    def _record(self, value: Any, place: str) -> Record:
        if type(value) is bytes:
            return ["bytes", self._keep(value)]
        if isinstance(value, type) and classes.is_listed_kernel(value):
            return ["class", classes.path_of(value)]
        if classes.is_listed(type(value)):
            fields = classes.fields_of(value).items()
            parts = {name: self.part(field, f"{place}.{name}") for name, field in fields}
            kind = "named tuple" if isinstance(value, tuple) else "object"
            return [kind, classes.path_of(type(value)), parts]
        if (tag := values.tag_of(type(value))) is None:
            raise _refusal(value, place)
        return [tag, *(self.part(item, place) for item in values.CODECS[tag].split(value))]


def _refusal(value: object, place: str) -> InputError:
    is_code = hasattr(value, "__qualname__")
    path = classes.path_of(value if is_code else type(value))
    what = f"the function or class {path}" if is_code else f"of the class {path}"
    return InputError(
        f"{place} cannot be saved, since it is {what}. A file holds data and no code, and so only "
        "the library's own kernels, families and fitted estimators. Build it from those, or use "
        "pickle.dump and kl.load(path, allow_pickle=True)."
    )


def from_records(records: list[Record], fetch: Callable[[str], bytes]) -> Any:
    """What `to_records` was given. `fetch` gives the bytes that were kept under a name."""
    made: list[Any] = []

    def value(part: Any) -> Any:
        return made[part[0]] if isinstance(part, list) else part

    for tag, *parts in records:
        if tag == "bytes":
            made.append(fetch(*parts))
        elif tag == "class":
            made.append(classes.kernel_class(*parts))
        elif tag in ("object", "named tuple"):
            path, fields = parts
            fields = {name: value(part) for name, part in fields.items()}
            made.append(classes.restored(path, fields, is_tuple=tag == "named tuple"))
        elif tag in values.CODECS:
            made.append(values.CODECS[tag].join(*map(value, parts)))
        else:
            raise ValueError(f"it holds a {tag!r}, which is nothing that kl.save writes")
    return made[-1]
