"""The one place where a caller's input becomes a checked sample."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from kernellearn import arrays
from kernellearn.arrays import (
    ExactNumbers,
    Points,
    is_missing,
    is_sequence,
    numeric_if_possible,
    snapshot,
)
from kernellearn.columns.hints import Hints
from kernellearn.errors import InputError

Floats: TypeAlias = arrays.Floats
Indices: TypeAlias = arrays.Indices
SampleLike: TypeAlias = Any
"""An (n, d) or 1-D array-like, a table, or a sequence of objects that the kernel knows."""

T = TypeVar("T")

LARGEST_VALUE, SMALLEST_RANGE = arrays.LARGEST_VALUE, arrays.SMALLEST_RANGE
_BLOCK_CELLS = 1 << 20


class Reader(Protocol):
    """Has learned what a table's columns are, and reads later rows accordingly."""

    def points(self, data: Any, name: str) -> Points:
        """The rows of `data`, which messages call `name`."""


class Sample:
    """Checked points: rows of numbers, rows with text in them, or objects such as graphs.

    Arrays are held in the types they came in, one after another. Pooling two samples joins
    nothing, and a memory map is read only as far as its rows are asked for.

    Attributes:
        names: The columns' names, if the points came in a data frame.
        from_lists: Whether each row came as a list or tuple of text or whole numbers. Such rows
            may be sequences of tokens that only happen to be equally long.
        kinds: Each column's kind, if the points came in a table that is not plain numbers. It
            is "unread" if the cells do not fit it.
        faults: For each column, None or why its values are refused, such as a blank. That is an
            error only for a kernel that looks at the column, and that takes no blanks.
        reader: What read the table, and will read later rows in the same way.
    """

    from_lists = False
    kinds: tuple[str, ...] | None = None
    faults: tuple[str | None, ...] | None = None
    reader: Reader | None = None

    def __init__(
        self,
        *parts: NDArray[Any],
        names: tuple[Hashable, ...] | None = None,
        memo: dict[Hashable, Any] | None = None,
        from_lists: bool = False,
    ) -> None:
        self._parts = parts
        self.names = names
        self.from_lists = from_lists
        self._memo = {} if memo is None else memo

    @classmethod
    def of(cls, points: Points, reader: Reader | None = None) -> "Sample":
        """The sample of rows that have been read."""
        sample = cls(points.values, names=points.names)
        sample.kinds, sample.reader = points.kinds, reader
        sample.faults = points.faults if any(points.faults or ()) else None
        return sample

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __repr__(self) -> str:
        return f"<Sample of {len(self)} points>"

    def __getstate__(self) -> dict[str, Any]:
        # The memo is keyed by object identity, which does not survive pickling.
        return {**self.__dict__, "_memo": {}}

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Sample":
        """The points at a slice, at non-negative positions, or under a boolean mask."""
        if len(self._parts) == 1:
            return self.like(self._parts[0][rows])
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self)))
        elif rows.dtype == bool:
            rows = np.flatnonzero(rows)
        taken = np.empty((len(rows), *self._parts[0].shape[1:]), np.result_type(*self._parts))
        start = 0
        for part in self._parts:
            inside = (rows >= start) & (rows < start + len(part))
            if inside.all():
                return self.like(part[rows - start].astype(taken.dtype, copy=False))
            taken[inside] = part[rows[inside] - start]
            start += len(part)
        return self.like(taken)

    def like(self, *parts: NDArray[Any]) -> "Sample":
        """Other rows with these columns."""
        if self.is_numeric:
            parts = tuple(one.view(ExactNumbers) if one.dtype == object else one for one in parts)
        return self._with(parts)

    def _with(self, parts: Iterable[NDArray[Any]], **changes: Any) -> "Sample":
        sample = Sample()
        vars(sample).update(vars(self), _parts=tuple(parts), **changes)
        return sample

    @property
    def has_columns(self) -> bool:
        """Whether the points are rows of a table, and not a plain list of objects."""
        return self._parts[0].ndim == 2

    @property
    def is_numeric(self) -> bool:
        """Whether the points are rows of numbers."""
        return all(map(arrays.are_numbers, self._parts))

    @property
    def width(self) -> int:
        """The number of columns; 1 for objects."""
        return math.prod(self._parts[0].shape[1:])

    @property
    def cells(self) -> NDArray[Any]:
        """All points in one read-only array, in which a blank is NaN or None."""
        joined = self._parts[0] if len(self._parts) == 1 else np.concatenate(self._parts)
        view = np.asarray(joined, np.float64 if self.is_numeric else object).view()
        view.flags.writeable = False
        return view

    @property
    def values(self) -> NDArray[Any]:
        """All points in one read-only array: float64 of shape (n, d), or of objects."""
        self._refuse_faults()
        return self.cells

    def _refuse_faults(self) -> None:
        for fault in filter(None, self.faults or ()):
            raise InputError(fault)

    @property
    def is_code(self) -> NDArray[np.bool_]:
        """Which columns of `coded` hold categories."""
        if self.kinds is not None:
            return np.isin(self.kinds, ["category", "text", "id"])
        if self.is_numeric or not self.has_columns:
            return np.full(self.width, not self.is_numeric)
        return np.array([not self.select([at]).is_numeric for at in range(self.width)])

    @property
    def coded(self) -> Floats:
        """All points as float64, with NaN for a blank and a code for each category.

        A code depends on its label alone, so that any two samples agree on it.
        """
        if self.is_numeric:
            return self.cells
        from kernellearn.columns.for_kernels import coded

        if "unread" in (kinds := self.kinds or ()):
            self.select([kinds.index("unread")])._refuse_faults()
        return coded(self.cells.reshape(len(self), -1), self.is_code)

    def read_by(self, reader: Reader) -> "Sample":
        """These points as another `reader` makes them out, such as that of a learned kernel."""
        from kernellearn.columns.for_kernels import as_table

        table = as_table(Points(self.cells.reshape(len(self), -1), self.names, self.kinds))
        return Sample.of(reader.points(table, "The points"), reader)

    @property
    def numbers(self) -> Floats:
        """All points as float64, of shape (n, d). Refuses points that are not numbers."""
        if not self.is_numeric:
            cells = self.values.reshape(len(self), -1)
            text = ((at, cell) for at, cell in np.ndenumerate(cells) if not isinstance(cell, Real))
            (_, column), cell = next(text, ((0, 0), cells[0, 0]))
            if not self.has_columns and is_sequence(cell):
                raise InputError(
                    f"Rows of numbers are needed here, but the rows, such as {repr(cell)[:40]}, "
                    "are nested or differ in length. Give every row of both samples the same "
                    "columns or, for sequences of tokens, use Spectrum."
                )
            raise InputError(
                f"Numbers are needed here, but column {self.column_label(column)!r} holds "
                f"{repr(cell)[:40]}. Encode it as numbers, pick columns with .on(...), choose a "
                "kernel for such points (Delta, Spectrum, graphs), or name no kernel."
            )
        return self.values

    @property
    def objects(self) -> list[Any]:
        """Each point as one Python object: its only cell, or else a tuple. Integers stay exact."""
        self._refuse_faults()
        tables = (part.reshape(len(part), self.width).tolist() for part in self._parts)
        return [row[0] if len(row) == 1 else tuple(row) for table in tables for row in table]

    @property
    def identities(self) -> list[Hashable]:
        """A key for each point, shared by equal rows of numbers and by the very same objects."""
        if self.is_numeric:
            return self.objects
        rows = self.values.reshape(len(self), self.width).tolist()
        return [(None, *map(id, row)) for row in rows]

    def take(self, rows: slice | Indices, columns: Indices) -> Floats:
        """Some rows of some columns, given in rising order, as float64."""
        if not self.has_columns:
            return self[rows].numbers
        self._refuse_faults()
        window = Sample(*(part[:, columns[0] : columns[-1] + 1] for part in self._parts))
        values = window[rows].numbers
        return values if window.width == len(columns) else values[:, columns - columns[0]]

    def column_label(self, position: int) -> Hashable:
        """A column's name if it has one, else its position."""
        return position if self.names is None else self.names[position]

    def runs(self) -> list[slice]:
        """Consecutive runs of rows, each a few megabytes."""
        step, count = max(1, _BLOCK_CELLS // self.width), len(self)
        return [slice(start, min(start + step, count)) for start in range(0, count, step)]

    def blocks(self) -> Iterator[tuple[slice, "Sample"]]:
        """Each of the `runs`, with its points."""
        return ((rows, self[rows]) for rows in self.runs())

    def select(self, columns: slice | Sequence[Hashable]) -> "Sample":
        """Some columns: a slice, positions, or names."""
        if not self.has_columns:
            raise InputError("These points are objects without columns; drop .on(...).")
        if isinstance(columns, slice):
            positions = list(range(self.width)[columns])
        else:
            positions = [at for column in columns for at in self._positions(column)]
        if not positions:
            raise InputError(f"{columns!r} selects none of the {self.width} columns; widen it.")
        return self._columns(positions)

    def _columns(self, positions: list[int]) -> "Sample":
        parts = (numeric_if_possible(part[:, positions]) for part in self._parts)
        some = Sample(*parts, memo=self._memo)
        for attribute in "names", "kinds", "faults":
            if (each := getattr(self, attribute)) is not None:
                setattr(some, attribute, tuple(each[at] for at in positions))
        return some

    def _positions(self, column: Hashable) -> list[int]:
        """Where a column is. An array or struct column of a frame is in several places."""
        if isinstance(column, int):
            if not -self.width <= column < self.width:
                raise InputError(
                    f"There is no column {column}: positions run from 0 to {self.width - 1}."
                )
            return [column]
        if self.names is None:
            raise InputError(
                f"Column {column!r} is asked for by name, but the points have no column names. "
                "Pass a data frame, or give positions."
            )
        if column in self.names:
            return [self.names.index(column)]
        starts = f"{column}[", f"{column}."
        found = [at for at, name in enumerate(self.names) if str(name).startswith(starts)]
        if not found:
            raise InputError(f"There is no column {column!r}; choose from {list(self.names)}.")
        return found

    def features(self, describe: Callable[[Any], T], key: Hashable = None) -> list[T]:
        """`describe(point)` for each object, computed once for this sample and its slices.

        Calls with an equal `key`, which is `describe` itself by default, share their results.
        """
        known: dict[Hashable, tuple[Any, T]] = self._memo.setdefault(key or describe, {})
        points, identities = self.objects, self.identities
        for identity, point in zip(identities, points, strict=True):
            if identity not in known:
                # Holding the point keeps the ids of its cells from being reused.
                known[identity] = point, describe(point)
        return [known[identity][1] for identity in identities]

    def match(
        self, other: SampleLike, name: str, own_name: str = "the sample", *, strict: bool = False
    ) -> "Sample":
        """`other` as a checked sample with these columns. If `strict`, it may have no others."""
        if self.reader is not None and not isinstance(other, Sample):
            return _checked(Sample.of(self.reader.points(other, name), self.reader), name)
        sample = as_sample(other, name)
        if self.may_differ_in_length(sample):
            return sample._as_sequences()
        if self.names is not None and sample.names is not None and sample.names != self.names:
            if unshared := set(self.names) ^ {n for n in sample.names if strict or n in self.names}:
                raise InputError(
                    f"{name} and {own_name} must have the same columns, but only one has "
                    f"{sorted(unshared, key=str)}. Select the same columns from both."
                )
            sample = sample._columns([sample.names.index(column) for column in self.names])
        if sample.width != self.width:
            raise InputError(
                f"{name} has {sample.width} columns but {own_name} has {self.width}. Give both "
                "the same columns; a 1-D array counts as points on the line, not as one row."
            )
        parts = [part.reshape(len(part), *self._parts[0].shape[1:]) for part in sample._parts]
        if not self.has_columns:
            parts = [np.asarray(part, object) for part in parts]
        return sample._with(parts, names=self.names or sample.names)

    def may_differ_in_length(self, other: "Sample") -> bool:
        """Whether both samples hold sequences, and not the rows of tables that should be alike."""
        if self.names or other.names:
            return False
        if self.has_columns and other.has_columns:
            return self.from_lists and other.from_lists and self.width != other.width
        table, plain = (self, other) if self.has_columns else (other, self)
        if table.width == 1:
            # One column usually holds labels or texts, and not sequences of a single token.
            return table.from_lists and any(map(is_sequence, plain.values))
        return table.from_lists or any(map(is_sequence, plain.values))

    def _as_sequences(self) -> "Sample":
        """These points as a plain list of objects, in which each row has become a tuple."""
        if not self.has_columns:
            return self
        rows = (tuple(row) for part in self._parts for row in part.tolist())
        return Sample(np.fromiter(rows, object, len(self)), memo=self._memo)


def as_sample(data: SampleLike, name: str = "x", hints: Hints | None = None) -> Sample:
    """Check a caller's points. `name` is what error messages call them."""
    return as_samples({name: data}, hints)[0]


def as_samples(named: Mapping[str, SampleLike], hints: Hints | None = None) -> list[Sample]:
    """Some samples, checked, with the same columns in the same order. Messages use their keys."""
    hints = hints or Hints()
    plain = {name: arrays.plain_frame(data) or data for name, data in named.items()}
    has_tables = hints.concern_numbers or any(map(arrays.is_table, plain.values()))
    if has_tables and not any(isinstance(data, Sample) for data in plain.values()):
        from kernellearn.columns.for_kernels import Verbatim

        reader, tables = Verbatim.of(named, hints)
        read = (Sample.of(reader.points(table, ""), reader) for table in tables)
        return [_checked(sample, name) for name, sample in zip(named, read, strict=True)]
    own_name, *others = plain
    first, rest = _one_sample(plain[own_name], own_name), []
    for name in others:
        other = named[name] if first.reader else _one_sample(plain[name], name)
        rest.append(first.match(other, name, own_name, strict=True))
        first = rest[-1].match(first, own_name, name)
    return [first, *rest]


def _one_sample(data: SampleLike, name: str) -> Sample:
    if isinstance(data, Sample):
        return data
    if arrays.is_table(data):
        return as_sample(data, name)
    array, names = data[:2] if isinstance(data, Points) else (arrays.as_array(data, name), None)
    array = arrays.checked_array(array, name)
    listed = isinstance(data, Sequence) and not names and is_sequence(data[0]) and array.ndim == 2
    return _checked(Sample(array, names=names, from_lists=listed and array.dtype.kind != "f"), name)


def matched(x: SampleLike, y: SampleLike) -> tuple[Sample, Sample]:
    """Both samples checked, with the same columns in the same order."""
    first, second = as_samples({"x": x, "y": y})
    return first, second


def pool(x: SampleLike, y: SampleLike) -> tuple[Sample, int]:
    """Both samples as one, x's points first, and the number of x's points."""
    points, sizes = pool_all({"x": x, "y": y})
    return points, sizes["x"]


def pool_all(
    named: Mapping[str, SampleLike], hints: Hints | None = None
) -> tuple[Sample, dict[str, int]]:
    """The samples as one, in order, and the size of each. Messages call them by their keys."""
    samples = as_samples({name: snapshot(data) for name, data in named.items()}, hints)
    if not samples[0].has_columns:
        samples = [sample._as_sequences() for sample in samples]
    parts = arrays.kept_exact([part for sample in samples for part in sample._parts])
    for at in range(1, len(parts)):
        parts[0], parts[at] = arrays.at_common_precision(parts[0], parts[at])
    each = zip(*(sample.faults for sample in samples if sample.faults), strict=True)
    faults = tuple(next(filter(None, own), None) for own in each) or None
    from_lists = all(sample.from_lists for sample in samples)
    points = samples[0]._with(parts, _memo={}, from_lists=from_lists, faults=faults)
    if points.is_numeric:
        sizes = (np.abs(block.cells).max() for _, block in points.blocks())
        if 0 < next((size for size in sizes if size), 0) < SMALLEST_RANGE:
            raise InputError(
                f"The values of {' and '.join(named)} are below {SMALLEST_RANGE:g}; scale them up."
            )
    return points, dict(zip(named, map(len, samples), strict=True))


def _checked(sample: Sample, name: str) -> Sample:
    """`sample`, with a fault for each column that has a blank or a number out of range."""
    faults = list(sample.faults or [None] * sample.width)
    for rows, block in sample.blocks():
        cells = block.cells.reshape(len(block), -1)
        bad = arrays.unusable(cells)
        for column in np.flatnonzero(bad.any(axis=0)).tolist() if bad.any() else ():
            row = bad[:, column].argmax()
            fault = (
                f"{name} has {str(cells[row, column])[:40].replace('nan', 'NaN')} at row "
                f"{rows.start + row}, column {sample.column_label(column)!r}. This kernel needs "
                f"values that are present, finite and at most {LARGEST_VALUE:g} in size: fill it "
                "in, drop the row, or name no kernel."
            )
            if not (sample.has_columns and is_missing(cells[row, column])):
                raise InputError(fault)
            faults[column] = faults[column] or fault
    sample.faults = tuple(faults) if any(faults) else None
    return sample
