"""Many labellings of the same units, one bit for each unit and labelling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kernellearn.samples import Floats, Indices

Words: TypeAlias = NDArray[np.uint64]

WORDS = 16
LANES = 64 * WORDS
"""The labellings that one pass over the pairs serves."""


def aligned_words(*shape: int) -> Words:
    """Zeros that start on a cache line, so that no vector straddles two."""
    buffer = np.zeros(math.prod(shape) + WORDS, np.uint64)
    start = -buffer.ctypes.data // 8 % WORDS
    return buffer[start : start + math.prod(shape)].reshape(shape)


def aligned_singles(*shape: int) -> NDArray[np.float32]:
    """The same in float32. The last length must be even."""
    return aligned_words(*shape[:-1], shape[-1] // 2).view(np.float32)


def _bit_counts(words: Words) -> NDArray[np.int64]:
    """For each bit of a row, how many rows have it set."""
    if len(words) <= 255:
        # Up to 255 bits fit a byte, so eight labellings add up in each word.
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")
        return np.asarray(bits.view(np.uint64).sum(axis=0).view(np.uint8), np.int64)
    # A full adder turns three rows into one of ones and one of twos.
    third = len(words) // 3
    a, b, c = words[: 3 * third].reshape(3, third, -1)
    odd = a ^ b
    return _bit_counts(np.vstack([odd ^ c, words[3 * third :]])) + 2 * _bit_counts(a & b | odd & c)


@dataclass(frozen=True)
class Labellings:
    """Bit b of a unit's row says whether labelling b marks the unit.

    Attributes:
        words: Rows padded to a multiple of `LANES` bits. A last row of zeros stands for no unit.
        count: The number of labellings.
    """

    words: Words
    count: int

    @classmethod
    def blank(cls, units: int, count: int) -> "Labellings":
        """Labellings that mark nothing yet."""
        return cls(aligned_words(units + 1, WORDS * -(-count // LANES)), count)

    @classmethod
    def of(cls, marks: NDArray[Any]) -> "Labellings":
        """Pack a (units, labellings) array of truth values."""
        labellings = cls.blank(*marks.shape)
        labellings.write(np.arange(len(marks)), marks)
        return labellings

    def __len__(self) -> int:
        return self.count

    @property
    def unit_count(self) -> int:
        """The number of units."""
        return len(self.words) - 1

    def write(self, units: Indices, marks: NDArray[Any]) -> None:
        """Set some units' rows from a (units, labellings) array of truth values."""
        packed = np.packbits(marks, axis=1, bitorder="little")
        self.words.view(np.uint8)[units, : packed.shape[1]] = packed

    def marks(self, units: slice | Indices, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """A (units, labellings) array of zeros and ones."""
        packed = self.words[:-1][units].view(np.uint8)
        bits = np.unpackbits(packed, axis=1, count=self.count, bitorder="little")
        return bits.astype(dtype, copy=False)

    def labelling(self, index: int) -> NDArray[np.bool_]:
        """The units that one labelling marks."""
        byte = self.words.view(np.uint8)[:-1, index // 8]
        return np.asarray(byte >> (index % 8) & 1, bool)

    def tally(self, units: Indices) -> NDArray[np.int64]:
        """How many of `units` each labelling marks."""
        step = max(255, 2**18 // self.words.shape[1])
        runs = (self.words[units[start : start + step]] for start in range(0, len(units), step))
        return sum((_bit_counts(run)[: self.count] for run in runs), np.zeros(self.count, np.int64))

    def rates(self) -> Floats:
        """The share of the labellings that mark each unit."""
        # The bits beyond the last labelling are not all zero.
        used = np.packbits(np.arange(64 * self.words.shape[1]) < self.count, bitorder="little")
        runs = np.array_split(self.words[:-1], 1 + self.words.size // 2**20)
        marked = [np.bitwise_count(run & used.view(np.uint64)).sum(axis=1) for run in runs]
        return np.asarray(np.concatenate(marked) / self.count)

    def sum_marked(self, values: Floats) -> Floats:
        """The sum of the units' `values` over those that each labelling marks."""
        runs = (slice(start, start + 512) for start in range(0, len(values), 512))
        return sum(
            (values[run] @ self.marks(run, np.float64) for run in runs), np.zeros(self.count)
        )

    def passes(self) -> Iterator[tuple[slice, "Labellings"]]:
        """The labellings, `LANES` at a time, each lot with its place among all."""
        for start in range(0, self.count, LANES):
            stop = min(start + LANES, self.count)
            words = np.ascontiguousarray(self.words[:, start // 64 : start // 64 + WORDS])
            yield slice(start, stop), Labellings(words, stop - start)
