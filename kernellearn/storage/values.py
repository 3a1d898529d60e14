"""The types from outside the library that a file can hold, each as a list of simpler parts.

A type goes by its package and its name, since modules within a package move between versions.
Heavy packages are imported only when a file needs them.
"""

import datetime as dt
import io
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from types import MappingProxyType
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from kernellearn.arrays import ExactNumbers


class Codec(NamedTuple):
    """`join(*split(value))` is the value again.

    Attributes:
        has_variants: Whether it also serves the subclasses that its own package defines.
    """

    split: Callable[[Any], Iterable[Any]]
    join: Callable[..., Any]
    has_variants: bool = False


def tag_of(cls: type) -> str | None:
    """The key in `CODECS` for values of this class, if there is one."""
    package = cls.__module__.partition(".")[0]
    for base in cls.__mro__:
        tag = base.__name__ if package == "builtins" else f"{package}.{base.__name__}"
        if tag in CODECS and (base is cls or CODECS[tag].has_variants):
            return tag
    return None


def _as_text(parse: Callable[[str], Any]) -> Codec:
    return Codec(lambda value: [str(value)], parse)


def _as_items(collect: Callable[[Any], Any]) -> Codec:
    return Codec(iter, lambda *items: collect(items))


def _as_pairs(collect: Callable[[Any], Any]) -> Codec:
    """Keys and values take turns, since JSON's own keys could only be text."""
    return Codec(
        lambda mapping: [part for pair in mapping.items() for part in pair],
        lambda *parts: collect(dict(zip(parts[::2], parts[1::2], strict=True))),
    )


def _split_array(array: NDArray[Any]) -> list[Any]:
    """Whether it may be written to, and its .npy file; or its shape and its items."""
    if array.dtype.hasobject:
        return [array.flags.writeable, array.shape, array.dtype.kind == "T", *array.flat]
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return [array.flags.writeable, stream.getvalue()]


def _join_array(is_writeable: bool, content: Any, is_text: bool = False, *items: Any) -> Any:
    if isinstance(content, bytes):
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    else:
        array = np.fromiter(items, object, len(items)).reshape(content)
        array = array.astype("T") if is_text else array
    array.flags.writeable = is_writeable
    return array


def _split_scalar(scalar: np.generic) -> list[Any]:
    # A number is far shorter as text than as an array of its own, and text is exact.
    is_short = scalar.dtype.kind in "biufU" and not isinstance(scalar, np.longdouble)
    return [scalar.item() if is_short else np.asarray(scalar), scalar.dtype.str]


def _join_generator(state: Any) -> np.random.Generator:
    known = (
        np.random.MT19937,
        np.random.PCG64,
        np.random.PCG64DXSM,
        np.random.Philox,
        np.random.SFC64,
    )
    bits = {cls.__name__: cls for cls in known}[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)


def _join_random_state(state: dict[str, Any]) -> np.random.RandomState:
    random = np.random.RandomState(_join_generator(state).bit_generator)
    random.set_state(state)
    return random


def _pandas() -> Any:
    return import_module("pandas")


def _split_timestamp(moment: Any) -> list[Any]:
    zone = getattr(moment.tz, "key", None) or getattr(moment.tz, "zone", None)
    return [moment.isoformat(), moment.unit, zone]


def _join_timestamp(text: str, unit: str, zone: str | None) -> Any:
    moment = _pandas().Timestamp(text).as_unit(unit)
    return moment.tz_convert(zone) if zone else moment


def _split_arrow(column: Any) -> list[bytes]:
    """A column as a stream in Arrow's own format."""
    import pyarrow as pa

    table, stream = pa.table({"": column}), io.BytesIO()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    return [stream.getvalue()]


def _join_arrow(data: bytes) -> Any:
    import pyarrow as pa

    column = pa.ipc.open_stream(data).read_all().column(0)
    column.validate(full=True)
    return column


def _sparse(name: str) -> Codec:
    return Codec(
        lambda matrix: [matrix.shape, matrix.data, matrix.indices, matrix.indptr],
        lambda shape, *arrays: getattr(import_module("scipy.sparse"), name)(arrays, shape),
    )


def _graph(name: str) -> Codec:
    def split(graph: Any) -> list[Any]:
        keys = {"keys": True} if graph.is_multigraph() else {}
        nodes, edges = graph.nodes(data=True), graph.edges(data=True, **keys)
        return [graph.graph, list(nodes), list(edges), hasattr(graph, "frozen")]

    def join(attributes: dict[Any, Any], nodes: Any, edges: Any, is_frozen: bool) -> Any:
        import networkx as nx

        graph = getattr(nx, name)()
        graph.graph.update(attributes)
        graph.add_nodes_from(nodes)
        graph.add_edges_from(edges)
        return nx.freeze(graph) if is_frozen else graph

    return Codec(split, join)


CODECS: dict[str, Codec] = {
    "float": _as_text(float),
    "complex": _as_text(complex),
    "tuple": _as_items(tuple),
    "list": _as_items(list),
    "set": _as_items(set),
    "frozenset": _as_items(frozenset),
    "dict": _as_pairs(dict),
    "mappingproxy": _as_pairs(MappingProxyType),
    "slice": Codec(lambda span: [span.start, span.stop, span.step], slice),
    "range": Codec(lambda span: [span.start, span.stop, span.step], range),
    "decimal.Decimal": _as_text(Decimal),
    "fractions.Fraction": _as_text(Fraction),
    "uuid.UUID": _as_text(UUID),
    "datetime.date": _as_text(dt.date.fromisoformat),
    "datetime.time": _as_text(dt.time.fromisoformat),
    "datetime.datetime": _as_text(dt.datetime.fromisoformat),
    "datetime.timedelta": Codec(lambda t: [t.days, t.seconds, t.microseconds], dt.timedelta),
    "numpy.ndarray": Codec(_split_array, _join_array),
    "numpy.memmap": Codec(_split_array, _join_array),
    "numpy.generic": Codec(_split_scalar, lambda item, kind: np.asarray(item, kind)[()], True),
    "numpy.dtype": Codec(lambda kind: [np.empty(0, kind)], lambda empty: empty.dtype, True),
    "numpy.Generator": Codec(lambda rng: [rng.bit_generator.state], _join_generator),
    "numpy.RandomState": Codec(lambda rng: [rng.get_state(legacy=False)], _join_random_state),
    "kernellearn.ExactNumbers": Codec(
        _split_array, lambda *parts: _join_array(*parts).view(ExactNumbers)
    ),
    "pandas.NAType": Codec(lambda _: [], lambda: _pandas().NA),
    "pandas.NaTType": Codec(lambda _: [], lambda: _pandas().NaT),
    "pandas.Timestamp": Codec(_split_timestamp, _join_timestamp),
    "pandas.Timedelta": Codec(lambda t: [t.to_numpy()], lambda span: _pandas().Timedelta(span)),
    "pandas.Period": Codec(lambda p: [str(p), p.freqstr], lambda *p: _pandas().Period(*p)),
    "pandas.Interval": Codec(
        lambda span: [span.left, span.right, span.closed], lambda *ends: _pandas().Interval(*ends)
    ),
    "pandas.Index": Codec(
        lambda index: [np.asarray(index), str(index.dtype), index.name],
        lambda items, kind, name: _pandas().Index(items, kind, name=name, tupleize_cols=False),
    ),
    "pyarrow.ChunkedArray": Codec(_split_arrow, _join_arrow),
    "pyarrow.Array": Codec(_split_arrow, lambda data: _join_arrow(data).combine_chunks(), True),
    **{f"scipy.{name}": _sparse(name) for name in ("csr_array", "csc_array", "csr_matrix")},
    **{f"networkx.{n}": _graph(n) for n in ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")},
}
