"""What the kernels between graphs share: checked graphs as arrays, colours, and base classes.

A colour is a 64-bit name for a label or a pattern, the same in every process and for every graph.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.counting import Codes, Counting, label_code
from kernellearn.kernels.support import Scope, Support
from kernellearn.samples import Indices

Graph: TypeAlias = Any
"""A networkx graph of any of the four kinds."""

# Where all eigenvalues are needed, time grows with the cube of the number of nodes.
MOST_NODES_FOR_EIGENVALUES = 5000

# The constants of the SplitMix64 generator.
_STEP, _FIRST, _SECOND = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)
_HALF = np.uint64(32)


class GraphKernel(Kernel):
    """Base of the kernels that compare two graphs by some of their features."""

    def spectral_support(self, scope: Scope) -> Support:
        return Support.bounded(
            scope,
            f"{self!r} sees only features that different graphs can share, as the 4 x 4 rook's "
            "graph and the Shrikhande graph do.",
        )

    def trial_points(self, others: Sequence[Kernel]) -> list[list[Graph]]:
        import networkx as nx

        # Every node has two neighbours, so recolouring never tells any two nodes apart.
        hexagon, triangles = nx.cycle_graph(6), nx.disjoint_union(*[nx.cycle_graph(3)] * 2)
        # These two are strongly regular with the same parameters, so their paths, triangles and
        # spectra agree too.
        rook = nx.cartesian_product(*[nx.complete_graph(4)] * 2)
        shrikhande = nx.Graph(
            ((i, j), ((i + di) % 4, (j + dj) % 4))
            for i, j in rook
            for di, dj in ((0, 1), (1, 0), (1, 1))
        )
        for name in {getattr(kernel, "node_label", None) for kernel in others} - {None}:
            for graph in hexagon, triangles, rook, shrikhande:
                nx.set_node_attributes(graph, 0, name)
        return [[hexagon, triangles], [rook, shrikhande]]


@dataclass(frozen=True, kw_only=True)
class CountingKernel(GraphKernel, Counting):
    """The dot product of two graphs' counts of patterns.

    Attributes:
        node_label: The node attribute that holds the labels. None ignores labels.
        normalize: Whether to scale each graph's counts to length 1, which takes out its size.
    """

    node_label: str | None = None
    normalize: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.node_label, str | None):
            raise InputError(
                f"node_label must be the name of a node attribute or None, got {self.node_label!r}."
            )
        arguments.flag("normalize", self.normalize)


def is_graph(value: object) -> bool:
    """Whether `value` is a networkx graph."""
    # No graph can exist before networkx is imported, and it need not even be installed.
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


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


def blend(first: Codes, second: Codes) -> Codes:
    """A colour for each ordered pair, which looks unrelated to any other pair's."""
    mixed: Codes = first * _STEP + second
    for factor in _FIRST, _SECOND:
        mixed ^= mixed >> _HALF
        mixed *= factor
    mixed ^= mixed >> _HALF
    return mixed


def node_colours(graph: Graph, node_label: str | None) -> Codes:
    """A colour for each node, from its attribute `node_label`. Without one, all are alike."""
    if node_label is None:
        return np.full(len(graph), label_code(None), np.uint64)
    colours = []
    for node, attributes in graph.nodes(data=True):
        if node_label not in attributes:
            raise InputError(
                f"node_label is {node_label!r}, but node {node!r} has only the attributes "
                f"{list(attributes)}. Label every node, or pass node_label=None."
            )
        colours.append(label_code(attributes[node_label]))
    return np.array(colours, np.uint64)
