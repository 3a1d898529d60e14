"""Narrow logarithmic bins of separations, fitted to the data's range."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.samples import Floats

# The bits of a positive float32, read as an integer, are a piecewise linear logarithm.
_OCTAVE = 1 << 23
_INFINITY = 255 * _OCTAVE
LOW_SHIFT = 19  # 16 bins an octave below the core
HIGH_SHIFT = 16  # 128 above it, where a few far points make all the pairs
_CORE_BINS_PER_OCTAVE = 256  # at least, and of distance rather than separation
_MOST_CORE_BINS = 4096
_WIDTH_PER_SPREAD = 0.016


@dataclass(frozen=True)
class DistanceBins:
    """Bin 0 holds separation 0. Then come coarse bins, a fine core, and coarse bins again.

    Attributes:
        scale: What separations are multiplied by before they are rounded to float32.
        start, stop: The bits at which the core begins and ends.
        shift: The low bits that the core drops.
        top: The bits at which the last bin begins.
        floor: The bits up to which a separation counts as 0.
    """

    scale: float
    start: int
    stop: int
    shift: int
    top: int = _INFINITY
    floor: int = 0

    @classmethod
    def fit(cls, separations: Floats, power: int, widening: int = 1) -> "DistanceBins":
        """Bins that resolve a subsample's square matrix of distances to the `power`.

        Bins with a `widening` are also fewer: they take the very smallest separations for 0.
        """
        apart = separations > 0
        # An odd factor keeps round numbers away from the edges, where rounding would part ties.
        known = quantiles(separations[apart] if apart.any() else np.ones(1), 0.01, 0.5, 0.99)
        scale = 1.0372819 / float(known[1])
        bits = _bits(separations, scale).astype(np.float64)
        low, middle, high = _bits(known, scale).tolist()
        margin = min(high - low, 2 * _OCTAVE) + 1
        start = max(int(low - margin) >> LOW_SHIFT, 1) << LOW_SHIFT
        stop = min((int(high + margin) >> LOW_SHIFT) + 1 << LOW_SHIFT, _INFINITY)

        # Only what is left after each point's own average drives the null, and in high dimension
        # that is a sliver of an octave.
        bits = np.where(apart, bits.clip(start, stop), middle)
        residuals = bits - bits.mean(axis=0) - bits.mean(axis=1, keepdims=True) + bits.mean()
        spread = 1.48 * quantiles(np.abs(residuals), 0.5).item()
        widest = power * _OCTAVE / _CORE_BINS_PER_OCTAVE
        wanted = int(math.log2(widening * min(1 + _WIDTH_PER_SPREAD * spread, widest)))
        affordable = math.ceil(math.log2((stop - start) / _MOST_CORE_BINS))
        floor = max(start - 24 * _OCTAVE, 0) * (widening > 1)
        return cls(scale, start, stop, max(wanted, affordable), floor=floor)

    def up_to(self, largest: float) -> "DistanceBins":
        """These bins without those beyond `largest`, which is on their scale already."""
        top = (int(_bits(np.array([largest]), 1)[0]) >> HIGH_SHIFT) + 1 << HIGH_SHIFT
        return replace(self, top=min(max(top, self.stop), _INFINITY))

    @property
    def rule(self) -> tuple[int, int, int, int, int]:
        """What compiled code needs to find a bin."""
        return self.floor, self.start, self.stop, self.shift, self.top

    def __len__(self) -> int:
        return len(self.edges())

    def edges(self) -> NDArray[np.int64]:
        """The first bits of each bin."""
        return np.concatenate(
            [
                [0, self.floor + 1],
                np.arange(self.floor + (1 << LOW_SHIFT), self.start, 1 << LOW_SHIFT),
                np.arange(self.start, self.stop, 1 << self.shift),
                np.arange(self.stop, self.top + 1, 1 << HIGH_SHIFT),
            ]
        )

    def keys(self, separations: NDArray[Any]) -> NDArray[np.intp]:
        """The bin of each separation."""
        return np.searchsorted(self.edges(), _bits(separations, self.scale), "right") - 1

    def ceiling(self, separation: float) -> float:
        """Where the bin of a separation ends, on the bins' scale."""
        ends = np.append(self.edges()[1:], _INFINITY).astype(np.int32).view(np.float32)
        return float(ends[self.keys(np.array([separation]))[0]])

    def centres(self) -> Floats:
        """The separation that stands for each bin."""
        edges = self.edges()
        middles = np.append((edges[:-1] + edges[1:]) // 2, self.top - 1)
        middles[0] = 0
        return middles.astype(np.int32).view(np.float32).astype(np.float64) / self.scale


def quantiles(values: Floats, *shares: float) -> Floats:
    """Some of the `values` that have these shares below them. NumPy's take far longer on few."""
    return np.asarray(np.sort(values, None)[(np.array(shares) * values.size).astype(int)])


def _bits(separations: NDArray[Any], scale: float) -> NDArray[np.int32]:
    with np.errstate(over="ignore"):
        return np.asarray((separations * scale).astype(np.float32).view(np.int32))
