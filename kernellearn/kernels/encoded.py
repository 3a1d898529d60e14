"""A kernel that was learned on a table's encoding, as a kernel on the table itself."""

from collections.abc import Callable
from dataclasses import dataclass, field

from kernellearn.kernels.base import Kernel, Mapped
from kernellearn.samples import Reader, Sample


@dataclass(frozen=True)
class Encoded(Mapped):
    """A kernel on features, as a kernel on the raw columns."""

    kernel: Kernel
    view: Callable[[Sample], Sample] = field(repr=False)


@dataclass(frozen=True)
class ReadBy:
    """The view that hands the points to a `reader`."""

    reader: Reader

    def __call__(self, points: Sample) -> Sample:
        return points if points.reader is self.reader else points.read_by(self.reader)
