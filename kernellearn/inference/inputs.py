"""A test's samples, read together: plain numbers as they are, and tables through one schema."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from kernellearn import arrays
from kernellearn.columns.hints import Hints
from kernellearn.inference.result import TwoSampleResult
from kernellearn.inference.subsets import RowCondition, Subset
from kernellearn.inference.wording import NamedColumn, region_words, with_shares
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.encoded import Encoded, ReadBy
from kernellearn.resampling.blocks import Blocks
from kernellearn.resampling.planning import plan
from kernellearn.resampling.study import Study
from kernellearn.samples import Floats, Indices, Sample, SampleLike, pool_all

if TYPE_CHECKING:
    from kernellearn.columns.column import Column
    from kernellearn.columns.encoding import Encoding
    from kernellearn.columns.schema import Schema
    from kernellearn.columns.selection import ColumnSelection


@dataclass(frozen=True, eq=False)
class Inputs:
    """Pooled samples, one after another.

    Attributes:
        sizes: Each sample's rows, under what messages call it.
        groups: The caller's labels, or those of the column that the caller named.
        strata: The same.
        ids: Each row's label, or None, in the columns that were left out as IDs.
        times: Each row's seconds in the columns that were left out as dates.
        encoding: What made the `points` of the tables' `columns`, if they needed one.
    """

    points: Sample
    sizes: dict[str, int]
    groups: Any = None
    strata: Any = None
    notes: tuple[str, ...] = ()
    ids: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    encoding: "Encoding | None" = None
    columns: "Mapping[str, Column]" = field(default_factory=dict)
    times: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def encoded(
        cls,
        chosen: "ColumnSelection",
        schema: "Schema",
        called: Iterable[str],
        *design: Any,
        **more: Any,
    ) -> Self:
        """The `chosen` columns as numbers. The `design` is the rows' groups and strata."""
        from kernellearn.columns.for_tests import encoding_for_tests

        encoding = encoding_for_tests(schema, chosen.columns, chosen.notes)
        points = Sample.of(encoding.of_matrix(encoding.matrix(chosen.columns)), encoding)
        sizes = dict(zip(called, map(len, chosen.pool.tables), strict=True))
        groups, strata = design
        found = (*chosen.notes,), chosen.ids, encoding, chosen.columns, chosen.times
        return cls(points, sizes, groups, strata, *found, **more)

    def study(self, blocks: Blocks, family: Any, **needs: Any) -> Study:
        """The rows to test and their design, with all notes so far. `plan` explains `needs`."""
        design = self.groups, self.strata, blocks, family
        study = plan(self.points, self.sizes, *design, ids=self.ids, times=self.times, **needs)
        return study._replace(notes=(*self.notes, *study.notes))

    def on_raw_data(self, kernel: Kernel) -> Kernel:
        """A kernel on the `points` as one that takes rows as the caller has them."""
        return kernel if self.encoding is None else Encoded(kernel, ReadBy(self.encoding))

    def explained(
        self, result: TwoSampleResult, sides: Sequence[str] = ("x", "y")
    ) -> TwoSampleResult:
        """A result on the `points`, in terms of the caller's own columns."""
        if self.encoding is None:
            return result
        # A column may be spread over several of the points', so two subsets can have the same ones.
        distinct: dict[frozenset[Hashable], Subset] = {}
        for subset in result.subsets:
            keys = tuple(dict.fromkeys(self.source_of(label).name for label in subset.columns))
            words = with_shares(self.words(subset), subset.shares, sides)
            distinct.setdefault(frozenset(keys), replace(subset, columns=keys, description=words))
        subsets = [one for keys, one in distinct.items() if not any(k < keys for k in distinct)]
        result = replace(result, kernel=self.on_raw_data(result.kernel), subsets=tuple(subsets))
        if result.column_pvalues is None or result.column_evidence is None:
            return result
        pvalues = [result.column_pvalues[at].min(initial=1) for at in self.positions]
        evidence = [result.column_evidence[at].max(initial=0) for at in self.positions]
        return replace(result, column_pvalues=np.array(pvalues), column_evidence=np.array(evidence))

    def for_caller(self, result: TwoSampleResult) -> TwoSampleResult:
        """`explained`, with subsets whose conditions name and read the caller's own columns."""
        if self.encoding is None:
            return result

        def renamed(one: RowCondition) -> RowCondition:
            name = self.source_of(one.column).name
            return one if name == one.column else replace(one, column=name, feature=one.column)

        result, encode = self.explained(result), self.encoding.feature
        subsets = (
            replace(one, conditions=(*map(renamed, one.conditions),), _encode=encode)
            for one in result.subsets
        )
        return replace(result, subsets=tuple(subsets))

    def words(self, subset: Subset) -> str:
        """The region of a subset of the `points`, in the caller's own columns and units."""
        return region_words(
            subset.kind, subset.columns, subset.conditions, self.read, self.source_of
        )

    def read(self, label: Hashable) -> Floats:
        """One column of the `points`."""
        return self.points.numbers[:, (self.points.names or ()).index(label)]

    def source_of(self, label: Hashable) -> NamedColumn:
        """The caller's column behind one of the encoded `points`."""
        assert self.encoding is not None
        schema = self.encoding.schema
        name = next(name for name, labels in self.encoding.labels.items() if label in labels)
        key, column = schema.keys[list(schema.fields).index(name)], self.columns[name]
        if column.kind in ("embedding", "text"):
            return NamedColumn(key, np.where(column.missing, np.nan, 0))
        shown = column if column.kind in ("number", "date") else column.as_categories()
        return NamedColumn(key, shown.values, column.kind == "date")

    @property
    def positions(self) -> list[Indices]:
        """For each of the caller's columns, those of the `points` that stand for it."""
        if self.encoding is None:
            return list(np.arange(self.points.width)[:, None])
        nowhere = np.empty(0, np.intp)
        return [self.encoding.positions.get(name, nowhere) for name in self.encoding.schema.fields]

    @property
    def sources(self) -> list[int] | None:
        """A number for each column of the `points`. Those that encode one value share theirs."""
        return None if self.encoding is None else self.encoding.sources


def read_samples(
    named: Mapping[str, SampleLike],
    family: object,
    hints: Hints,
    groups: Any = None,
    strata: Any = None,
    *,
    is_comparison: bool = True,
) -> Inputs:
    """The samples as the kernels of `family` take them or, if that is None, the default ones.

    `groups` and `strata` may name columns. A comparison leaves out row numbers and the dates that
    move with an export, which would make any two exports differ.
    """
    design = {"groups": groups, "strata": strata}
    by_column = {argument: name for argument, name in design.items() if isinstance(name, str)}
    needs_schema = family is None and (hints.concern_numbers or any(map(_is_mixed, named.values())))
    if not (by_column or needs_schema) or any(isinstance(one, Sample) for one in named.values()):
        points, sizes = pool_all(named, hints)
        return Inputs(points, sizes, groups, strata, getattr(points.reader, "notes", ()))

    from kernellearn.columns.names import is_index
    from kernellearn.columns.schema import TablePool
    from kernellearn.columns.selection import ColumnSelection

    pool = TablePool(named.items(), hints)
    pool.require_same_columns(but_for=filter(is_index, pool.names))
    by_column = {key: pool.resolve(key, name)[0] for key, name in by_column.items()}
    groups, strata = (pool.labels(k, by_column[k]) if k in by_column else design[k] for k in design)
    if family is not None:
        points, sizes = pool_all(dict(zip(named, pool.tables, strict=True)), hints)
        others = [
            at for at, name in enumerate(points.names or ()) if name not in by_column.values()
        ]
        return Inputs(points.select(others), sizes, groups, strata, tuple(pool.notes))
    chosen = ColumnSelection(pool, [*by_column.values()], is_comparison=is_comparison)
    return Inputs.encoded(chosen, pool.schema(), named, groups, strata)


def read_variables(
    named: Mapping[str, SampleLike], families: Sequence[object], hints: Hints, *design: Any
) -> list[Inputs]:
    """Variables with columns of their own. The `design` may name columns of the first."""
    own = [hints] * len(named)
    if hints.kinds or hints.own_codes:
        from kernellearn.columns.names import find_name
        from kernellearn.columns.table import Table

        named = {key: Table.of(data, key) for key, data in named.items()}

        def concerns(at: int, name: str) -> bool:
            holders = [bool(find_name(name, table.columns)) for table in named.values()]
            # A hint that names no column at all goes to the last variable, which refuses it.
            return holders[at] or (at == len(holders) - 1 and not any(holders))

        own = [hints.about(partial(concerns, at)) for at in range(len(named))]
    return [
        read_samples({key: data}, families[at], own[at], *design * (at == 0), is_comparison=False)
        for at, (key, data) in enumerate(named.items())
    ]


def _is_mixed(data: SampleLike) -> bool:
    """Whether `data` has text, blanks or dates, or a column that may name or count its rows."""
    if plain := arrays.plain_frame(data):
        from kernellearn.columns.omissions import may_be_left_out

        return bool(np.isnan(plain.values.astype(float)).any()) or may_be_left_out(plain)
    if arrays.is_table(data):
        return True
    if isinstance(data, Sample) or np.ma.isMaskedArray(data):
        return False
    cells = arrays.numeric_if_possible(arrays.as_array(data, "A sample"))
    if cells.dtype.kind == "f":
        # A sum needs no second array, which matters for a memory map.
        with np.errstate(all="ignore"):
            return bool(np.isnan(cells.sum())) and bool(np.isnan(cells).any())
    is_objects = cells.dtype == object and not isinstance(cells, arrays.ExactNumbers)
    return cells.dtype.kind in "UT" or (is_objects and all(map(_is_cell, cells.flat[:100])))


def _is_cell(value: object) -> bool:
    return not hasattr(value, "__len__") or isinstance(value, str)
