"""Reading the format of the TUDataset collection of graphs."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.graphs.base import Graph

_MARKER = "_graph_indicator.txt"


class Dataset(NamedTuple):
    """Graphs, and the class of each if the files give one."""

    graphs: list[Graph]
    labels: NDArray[np.int64] | None


def read_tu(folder: str | os.PathLike[str]) -> Dataset:
    """Read a data set in the TU format, as undirected networkx graphs.

    Args:
        folder: Holds `NAME_A.txt` and `NAME_graph_indicator.txt`, and any of the optional files.

    Returns:
        `graphs, labels`. Each graph's nodes are numbered from 0. The files' node and edge labels
        are in the attribute "label", and their vectors in "attributes", as are a graph's own.
    """
    import networkx as nx

    files = _Files(folder)
    owners = files.required("graph_indicator", columns=1)[:, 0] - 1
    ends = files.required("A", columns=2) - 1
    _check_numbering(files, owners, ends)

    graphs = [nx.Graph() for _ in range(owners.max() + 1)]
    nodes = []
    for owner, attributes in zip(owners, files.attributes("node", len(owners)), strict=True):
        nodes.append(len(graphs[owner]))
        graphs[owner].add_node(nodes[-1], **attributes)
    for (u, v), attributes in zip(ends.tolist(), files.attributes("edge", len(ends)), strict=True):
        graphs[owners[u]].add_edge(nodes[u], nodes[v], **attributes)
    for graph, attributes in zip(graphs, files.attributes("graph", len(graphs)), strict=True):
        graph.graph.update(attributes)
    labelled = "label" in graphs[0].graph
    return Dataset(graphs, np.array([g.graph["label"] for g in graphs]) if labelled else None)


class _Files:
    """The comma-separated tables of one data set."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        if not isinstance(folder, str | os.PathLike) or not os.path.isdir(folder):
            raise InputError(f"folder must be an unpacked data set's folder; {folder!r} is none.")
        markers = sorted(Path(folder).glob(f"[!.]*{_MARKER}"))
        if len(markers) != 1:
            raise InputError(
                f"{folder} must hold one file named NAME{_MARKER}, but holds {len(markers)}. "
                "Pass the folder of one data set."
            )
        self._prefix = str(markers[0]).removesuffix(_MARKER)

    def path(self, part: str) -> Path:
        return Path(f"{self._prefix}_{part}.txt")

    def required(self, part: str, columns: int) -> NDArray[Any]:
        table = self._read(part, np.int64)
        if table.size and table.shape[1] != columns:
            raise InputError(f"{self.path(part)} must have {columns} numbers on each line.")
        return table.reshape(-1, columns)

    def attributes(self, kind: str, count: int) -> list[dict[str, Any]]:
        """What the optional files say of each of the `count` nodes, edges or graphs."""
        found: list[dict[str, Any]] = [{} for _ in range(count)]
        for key, part, dtype in ("label", "labels", np.int64), ("attributes", "attributes", float):
            if not (path := self.path(f"{kind}_{part}")).exists():
                continue
            rows = self._read(f"{kind}_{part}", dtype).tolist()
            if len(rows) != count:
                raise InputError(f"{path} has {len(rows)} lines, but there are {count} {kind}s.")
            for attributes, row in zip(found, rows, strict=True):
                attributes[key] = row[0] if key == "label" and len(row) == 1 else tuple(row)
        return found

    def _read(self, part: str, dtype: type) -> NDArray[Any]:
        try:
            text = self.path(part).read_text("utf-8-sig")
            lines = [line for line in text.splitlines() if line.strip()]
            return np.loadtxt(lines, dtype, delimiter=",", ndmin=2) if lines else np.empty(0, dtype)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path(part)} cannot be read: {error}") from None


def _check_numbering(files: _Files, owners: NDArray[Any], ends: NDArray[Any]) -> None:
    # A skipped number is an empty graph, but more graphs than nodes means a damaged file.
    if not len(owners) or owners.min() < 0 or owners.max() >= len(owners):
        raise InputError(
            f"{files.path('graph_indicator')} must give each node's graph, counting from 1."
        )
    outside = ((ends < 0) | (ends >= len(owners))).any(axis=1)
    bad = outside if outside.any() else owners[ends[:, 0]] != owners[ends[:, 1]]
    if bad.any():
        u, v = ends[bad.argmax()] + 1
        raise InputError(
            f"{files.path('A')} has the edge {u}, {v}, but an edge must join two nodes of one "
            f"graph, numbered from 1 to {len(owners)}."
        )
