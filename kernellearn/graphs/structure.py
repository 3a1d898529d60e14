"""A networkx graph, checked and turned into arrays."""

from typing import Any, TypeAlias

import numpy as np

from kernellearn.errors import InputError
from kernellearn.samples import Indices

Graph: TypeAlias = Any
"""A networkx graph of any of the four kinds."""

# Where all eigenvalues are needed, time grows with the cube of the number of nodes.
MOST_NODES_FOR_EIGENVALUES = 5000


def is_graph(value: object) -> bool:
    """Whether `value` is a networkx graph."""
    import networkx as nx

    return isinstance(value, nx.Graph)


def require_graph(point: object) -> Graph:
    """`point`, which must be a networkx graph."""
    if not is_graph(point):
        raise InputError(
            f"A graph kernel takes a list of networkx graphs, but one point is "
            f"{repr(point)[:40]}. Convert an adjacency matrix with networkx.from_numpy_array."
        )
    return point


def neighbours(graph: Graph) -> tuple[Indices, Indices]:
    """`starts` and `targets`: the edges from node i lead to `targets[starts[i]:starts[i + 1]]`.

    Nodes are numbered in the graph's order. Parallel edges are repeated.
    """
    position = {node: at for at, node in enumerate(graph)}
    adjacency = dict(graph.adjacency())
    rows = [adjacency[node] for node in position]
    if graph.is_multigraph():
        rows = [[target for target, edges in row.items() for _ in edges] for row in rows]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.intp)
    return starts, np.array([position[target] for row in rows for target in row], np.intp)
