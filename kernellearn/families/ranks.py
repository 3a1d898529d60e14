"""Kernels on the ranks of numbers, and on whether categories are equal."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kernellearn.families.base import Traits
from kernellearn.families.tuning import (
    FIRST_AMPLITUDE,
    SCALE_STEP,
    WEIGHT_STEP,
    Array,
    KernelBlock,
    Tunable,
    Tuned,
)
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.encoded import ByContent, Encoded
from kernellearn.pairs.knots import Knots, with_blanks
from kernellearn.pairs.prepared import OnArrays
from kernellearn.pairs.table_loops import FINE, rank_products, rank_sums
from kernellearn.samples import Floats, Indices, Sample
from kernellearn.solvers.evidence import growth

_MOST_KNOTS = 4096
# Past this many columns, only half as many of the most promising are tuned.
_MOST_COLUMNS = 200
_SCREENED_ROWS, _MEASURED_ROWS = 4400, 200
_PARTS = ("broad tents", "fine tents", "Laplace", "narrow Laplace")


@dataclass(frozen=True)
class Ranks(Tuned):
    """Kernels of the gaps in rank, with a scale or a weight for each column of a table.

    A gap is the share of the rows that lie between two numbers, and 1 between two categories. The
    kernels are sums of tents on single columns' gaps, whose functions are additive, and the Laplace
    kernel of a weighted sum of all gaps, in which the columns interact.
    """

    @property
    def traits(self) -> Traits:
        return Traits(depends_on_sample=True, reads_tables=True)

    def representatives(self, points: Sample, count: int) -> list[Kernel]:
        view = Ranking.of(points)
        width = view(points[:1]).width
        even = np.full((3, width), 1 / width) * [[2], [1], [1]]
        kernels = [OnRanks(even, corner) for corner in np.eye(len(_PARTS))]
        if 1 < width <= _MOST_COLUMNS:
            kernels += [OnRanks(np.tile(one, (3, 1)), np.eye(4)[3]) for one in np.eye(width)]
        return [Encoded(kernel, view) for kernel in kernels]

    def start(self, points: Sample, outputs: Floats) -> Tunable:
        view = Ranking.of(points, _promising(points[:_SCREENED_ROWS], outputs[:_SCREENED_ROWS]))
        ranks = _by_column(view(points[:_MEASURED_ROWS]).numbers)
        gaps, width = rank_sums(ranks, ranks, np.ones((3, len(ranks))))[0], len(ranks)
        each = [1 / (2 * gaps.mean() or 1), 1 / width, 1 / width / FINE]
        return _Climbing(view, np.outer(each, np.ones(width)), FIRST_AMPLITUDE)


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(ByContent):
    """Rows as the midranks of their `numbers`, then marks for blanks, then codes of `categories`.

    A blank number stands at the middle rank. Categories that were seen at most once share a code.

    Attributes:
        midranks: One for each knot of the `numbers`.
        blanks: The columns of numbers that had blanks.
    """

    title: ClassVar[str] = "ranks"

    numbers: Knots
    midranks: Floats
    blanks: Indices
    categories: Knots

    @classmethod
    def of(cls, points: Sample, columns: Indices | None = None) -> "Ranking":
        """Fitted to these rows, in whatever order, for all their columns or for some."""
        coded, is_code = points.coded, points.is_code
        numbers, categories, midranks, blanks = {}, {}, [np.empty(0)], []
        for at in range(points.width) if columns is None else columns.tolist():
            values, counts = np.unique(with_blanks(coded[:, at]), return_counts=True)
            if is_code[at]:
                categories[at] = values[counts > 1]
                continue
            if len(values) > 1 and np.isinf(values[0]):
                blanks.append(at)
                values, counts = values[1:], counts[1:]
            if len(values) > 1:
                kept = np.linspace(0, len(values) - 1, min(len(values), _MOST_KNOTS)).astype(
                    np.intp
                )
                ranks = ((counts.cumsum() - counts / 2) / counts.sum())[kept]
                numbers[at] = values[kept]
                midranks.append(np.append(ranks, ranks[-1]))
        # If every column is constant, one feature that is always 0 stands for them.
        categories = categories if categories or numbers or blanks else {0: np.empty(0)}
        of_numbers, of_categories = (Knots.of([*k], [*k.values()]) for k in (numbers, categories))
        return cls(of_numbers, np.concatenate(midranks), np.array(blanks, np.intp), of_categories)

    def __call__(self, points: Sample) -> Sample:
        coded, knots = points.coded, self.numbers
        cells, high = coded[:, knots.columns], knots.above(coded)
        low = np.maximum(high - 1, knots.starts[:-1])
        start, span = knots.values[low], knots.values[high] - knots.values[low]
        along = (cells - start) / np.where(span > 0, span, np.inf)
        ranks = self.midranks[low] + along * (self.midranks[high] - self.midranks[low])
        parts = [np.where(np.isnan(cells), 0.5, ranks)]
        if len(self.blanks):
            # The midranks of any two values are a half apart.
            parts.append(np.isnan(coded[:, self.blanks]) / 2)
        if len(self.categories.columns):
            parts.append(self.categories.equal(coded))
        # Column by column is how the compiled loops read them.
        return Sample(np.asfortranarray(np.concatenate(parts, axis=1)))


def _promising(points: Sample, outputs: Floats) -> Indices | None:
    """Of very many columns, those whose ranks go most with the outputs, along a line or a V."""
    from scipy.stats import rankdata

    if points.width <= _MOST_COLUMNS:
        return None
    ranks, strength = rankdata(with_blanks(points.coded), axis=0) / len(points), 0.0
    for shape in ranks, np.abs(ranks - 0.5):
        centred = shape - shape.mean(axis=0)
        strength += np.sum((outputs.T @ centred) ** 2, axis=0) / (centred.var(axis=0) + 1e-6)
    return np.sort(np.argsort(-strength, kind="stable")[: _MOST_COLUMNS // 2])


def _by_column(ranks: Array) -> Array:
    """Always writable, since a second kind of array would be compiled for anew."""
    return np.array(ranks.T, order="C", copy=None if ranks.flags.writeable else True)


@dataclass(frozen=True, eq=False, repr=False)
class OnRanks(ByContent, OnArrays):
    """A weighted sum of the four kinds of kernel in `Ranks`, which share one pass over the gaps.

    Attributes:
        columns: For each column, its scale in the sum of the gaps, and its weights in the sums of
            broad and of fine tents. The last two rows sum to 1.
        weights: Those of the broad tents, the fine tents, and two widths of the Laplace kernel.
    """

    proven_definite: ClassVar[bool] = True

    columns: Floats
    weights: Floats

    def __repr__(self) -> str:
        pairs = zip(self.weights, _PARTS, strict=True)
        return "<" + " + ".join(f"{weight:.2g} {name}" for weight, name in pairs if weight) + ">"

    def between(self, left: Array, right: Array) -> Array:
        broad, fine, wide, narrow = self.weights.tolist()
        weights = (self.columns * [[-1], [broad], [fine]]).astype(left.dtype)
        gaps, total = rank_sums(_by_column(left), _by_column(right), weights)
        if wide or narrow:
            # The floor keeps clear of subnormal numbers, which are slow.
            floor = -15 if left.dtype == np.float32 else -40
            laplace = np.exp(np.maximum(gaps, floor, out=gaps), out=gaps)
            total += laplace * (wide + narrow * laplace * laplace * laplace)
        return total

    def diagonal(self, x: Sample) -> Floats:
        return np.full(len(x), self.weights.sum())


@dataclass(frozen=True)
class _Climbing(Tunable):
    """The tents, whose weights are not yet scaled, plus `amplitude` times the Laplace kernel."""

    view: Ranking
    columns: Floats
    amplitude: float

    def on(self, points: Sample) -> KernelBlock:
        ranks = _by_column(self.view(points).numbers.astype(np.float32))
        gaps, gram = rank_sums(ranks, ranks, self.columns.astype(np.float32))
        # The floor keeps clear of subnormal numbers, which are slow.
        exponents = np.subtract(np.float32(np.log(self.amplitude)), gaps, out=gaps)
        laplace = np.exp(np.maximum(exponents, -25, out=exponents), out=exponents)
        gram += laplace

        def slopes(matrix: Array) -> Floats:
            by_column = rank_products(ranks, laplace, matrix) * self.columns * [[-1], [1], [1]]
            return np.append(by_column, np.vdot(matrix, laplace))

        return KernelBlock(gram, slopes)

    def stepped(self, explained: Floats, spent: Floats) -> Tunable:
        steps = np.array([SCALE_STEP, WEIGHT_STEP, WEIGHT_STEP]).T[:, :, None]
        factors = growth(explained[:-1].reshape(3, -1), spent[:-1].reshape(3, -1), *steps)
        amplitude = self.amplitude * float(growth(explained[-1], spent[-1], WEIGHT_STEP[0]))
        return replace(self, columns=self.columns * factors, amplitude=amplitude)

    def parts(self) -> list[Kernel]:
        return [self.mixed(corner) for corner in np.eye(len(_PARTS))]

    def mixed(self, weights: Floats) -> Kernel:
        columns = self.columns.copy()
        columns[1:] /= columns[1:].sum(axis=1, keepdims=True)
        return Encoded(OnRanks(columns, weights), self.view)
