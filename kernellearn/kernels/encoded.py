"""A kernel that was learned on a table's encoding, as a kernel on the table itself."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property

import numpy as np

from kernellearn.kernels.base import Kernel, Mapped
from kernellearn.samples import Reader, Sample


class ByContent:
    """For a frozen dataclass of arrays: equal contents make equal objects, which share work."""

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(_content(self)).digest()

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._digest == other._digest


def _content(value: object) -> bytes:
    if is_dataclass(value):
        return b"|".join(_content(getattr(value, entry.name)) for entry in fields(value))
    return np.asarray(value).tobytes()


@dataclass(frozen=True, repr=False)
class Encoded(Mapped):
    """A kernel on the features that a fitted `view` gives, as a kernel on the raw columns."""

    kernel: Kernel
    view: Callable[[Sample], Sample]

    def __repr__(self) -> str:
        title = getattr(self.view, "title", None)
        return f"{self.kernel!r} on {title}" if title else f"Encoded({self.kernel!r})"

    @property
    def proven_definite(self) -> bool:
        """Whether the inner kernel is, which no view can change."""
        return bool(getattr(self.kernel, "proven_definite", False))


@dataclass(frozen=True)
class ReadBy:
    """The view that hands the points to a `reader`."""

    reader: Reader

    def __call__(self, points: Sample) -> Sample:
        return points if points.reader is self.reader else points.read_by(self.reader)
