"""Every type that a file can hold comes back as it was, and no class is left off the list."""

import dataclasses
import datetime as dt
import inspect
import json
import pkgutil
import typing
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType
from uuid import UUID

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

import kernellearn as kl
from kernellearn.arrays import ExactNumbers
from kernellearn.storage import classes, values
from kernellearn.storage.listed import LISTED
from kernellearn.storage.records import from_records, to_records


def through_json(value):
    """`value`, stored and read back as a field of one of the library's objects."""
    holder, kept = kl.Linear(), []
    vars(holder)["value"] = value
    records = to_records(holder, lambda data: kept.append(data) or len(kept) - 1)
    return from_records(json.loads(json.dumps(records, allow_nan=False)), kept.__getitem__).value


MOMENT = pd.Timestamp("2024-03-31 02:30:00.000000001", tz="UTC")
VALUES = [
    *(float("-inf"), float("nan"), -0.0, 1j, 10**40, "\ud800 é", b"\x00\xff"),
    *({(1, 2): [None], 3: {4}, None: frozenset("a")}, MappingProxyType({1: 2})),
    *(slice(None, 3), range(1, 9, 2), Decimal("1.10"), Fraction(1, 3), UUID(int=7)),
    *(dt.date(1, 1, 1), dt.time(1, 2, 3, 4), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)),
    *(dt.timedelta(-1, 2, 3), np.float32(0.1), np.str_("a"), np.uint64(2**63), np.True_),
    *(np.datetime64("2024-01", "M"), np.timedelta64("NaT", "s"), np.dtype("<M8[s]")),
    np.array([[1, "a"], [None, 2.5]], object),
    np.fromiter([(1, 2), [3, 4]], object),
    np.array(["a", "bc"], "T"),
    np.array([10**30, 1], object).view(ExactNumbers),
    *(pd.NA, pd.NaT, MOMENT, MOMENT.tz_convert("Europe/Berlin"), pd.Timedelta(1, "ns")),
    *(pd.Period("2024Q1"), pd.Interval(0, 1.5), pd.Index(["a", "b"], object, name="c")),
    *(pd.Index([1, 2]), pa.array(["a", None, "b"])[1:], pa.chunked_array([[1], [2, None]])),
    *(kind([[0, 1.0]]) for kind in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix)),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_comes_back_with_its_type(value):
    twin = through_json(value)
    assert type(twin) is type(value)
    assert str(twin) == str(value)
    for detail in "dtype", "type", "tz", "unit", "name":
        assert str(getattr(twin, detail, None)) == str(getattr(value, detail, None))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_graph_keeps_its_order_its_edges_and_its_attributes(kind):
    graph = kind(name="g")
    graph.add_nodes_from([("lone", {"label": (1, 2)}), (3, 4), 0])
    graph.add_edges_from([(0, (3, 4), {"weight": 2}), (0, (3, 4)), ((3, 4), 0), (0, 0)])
    twin, frozen = through_json([graph, nx.freeze(graph.copy())])
    assert (type(twin), list(twin)) == (kind, list(graph))
    assert nx.utils.graphs_equal(twin, graph)
    assert (nx.is_frozen(twin), nx.is_frozen(frozen)) == (False, True)


@pytest.mark.parametrize("rng", [np.random.default_rng(1), np.random.RandomState(1)])
def test_a_generator_goes_on_where_it_was(rng):
    rng.normal()
    assert through_json(rng).normal(size=3).tolist() == rng.normal(size=3).tolist()


@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    ),
    st.booleans(),
)
def test_an_array_keeps_its_bits_and_stays_read_only(array, is_writeable):
    array = array.T
    array.flags.writeable = is_writeable
    twin = through_json(array)
    assert (twin.dtype, twin.shape, twin.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert twin.flags.writeable == is_writeable


def test_a_memory_map_is_stored_by_its_content(tmp_path):
    np.save(tmp_path / "rows.npy", np.eye(2))
    assert through_json(np.load(tmp_path / "rows.npy", mmap_mode="r")).tolist() == [[1, 0], [0, 1]]


def test_what_was_shared_stays_shared():
    rows = np.eye(2)
    first, second, copy = through_json([rows, rows, rows.copy()])
    assert first is second
    assert first is not copy


def test_every_class_that_a_saved_object_may_hold_is_listed():
    """If this fails, add the classes that it names to storage/listed.py, or take them out."""

    def named_in(hint):
        yield from [hint] if isinstance(hint, type) else ()
        for part in () if typing.get_origin(hint) is Callable else typing.get_args(hint):
            yield from named_in(part)

    def is_base(cls):
        return any(sub.__module__.startswith("kernellearn.") for sub in cls.__subclasses__())

    listed = [
        pkgutil.resolve_name(f"kernellearn.{module}:{name}")
        for module, names in LISTED.items()
        for name in names.split()
    ]
    assert all(map(classes.is_listed, listed))
    public = [
        getattr(room, name) for room in (kl, kl.graphs, kl.objectives) for name in room.__all__
    ]
    wanted = [
        cls
        for cls in filter(inspect.isclass, public)
        if issubclass(cls, kl.Kernel | kl.Family | kl.Objective) or hasattr(cls, "fit")
    ]
    for cls in filter(dataclasses.is_dataclass, listed):
        for field in dataclasses.fields(cls):
            # A class that is defined further down is named in quotes.
            hint = vars(inspect.getmodule(cls)).get(str(field.type), field.type)
            wanted += named_in(hint)
    missing = {
        classes.path_of(cls)
        for cls in wanted
        if cls.__module__.startswith("kernellearn.")
        and not (inspect.isabstract(cls) or is_base(cls) or values.tag_of(cls))
        and not (getattr(cls, "_is_protocol", False) or classes.is_listed(cls))
    }
    assert missing == set()
