"""The kernel of Kondor and Lafferty, "Diffusion Kernels on Graphs"."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.graphs.base import MOST_NODES_FOR_EIGENVALUES, Graph, is_graph
from kernellearn.kernels import span
from kernellearn.kernels.base import Kernel
from kernellearn.kernels.support import Scope, Support
from kernellearn.samples import Floats, Indices, Sample


@dataclass(frozen=True, repr=False)
class Diffusion(Kernel):
    """exp(-time · L) between the nodes of one graph, with L its Laplacian.

    An entry is the heat at one node, `time` after a unit of it was put at the other.

    Attributes:
        graph: An undirected networkx graph of up to 5,000 nodes. The kernel keeps a frozen copy.
        time: How long the heat spreads. At 0 the kernel is `Delta`.
        weight: The edge attribute that holds an edge's conductance, 1 where it is missing.
            None ignores weights.
    """

    graph: Graph = field(compare=False)
    time: float = 1.0
    weight: str | None = field(default="weight", kw_only=True)
    _structure: frozenset[Hashable] = field(init=False)
    _positions: dict[Hashable, int] = field(init=False, compare=False)
    _heat: Floats = field(init=False, compare=False)

    def __post_init__(self) -> None:
        import networkx as nx

        time = arguments.non_negative("time", self.time)
        graph = _conductances(self.graph, self.weight)
        edges = ((frozenset((u, v)), w) for u, v, w in graph.edges(data=self.weight or "weight"))
        self._set(
            graph=nx.freeze(graph),
            time=time,
            _structure=frozenset([frozenset(graph), *edges]),
            _positions={node: at for at, node in enumerate(graph)},
            _heat=_heat(graph, self.weight, time),
        )

    def __repr__(self) -> str:
        return f"Diffusion(<{self.graph}>, time={self.time}, weight={self.weight!r})"

    def gram(self, x: Sample, y: Sample) -> Floats:
        return self._heat[np.ix_(self._rows(x), self._rows(y))]

    def diagonal(self, x: Sample) -> Floats:
        return self._heat.diagonal()[self._rows(x)]

    def trial_points(self, others: Sequence[Kernel]) -> list[list[Hashable]]:
        return [list(self.graph)]

    def spectral_support(self, scope: Scope) -> Support:
        reason = "A matrix exponential is strictly positive definite, here on the graph's nodes."
        return Support.everywhere(scope, reason, space="discrete")

    def function_basis(self, points: Sample) -> Floats:
        return span.of_classes(self._rows(points))

    def _rows(self, nodes: Sample) -> Indices:
        return np.array([self._position(node) for node in nodes.objects], np.intp)

    def _position(self, node: Hashable) -> int:
        # A node that is a tuple of one entry arrives as that entry, like any row of one column.
        for name in node, (node,):
            if name in self.graph:
                return self._positions[name]
        raise InputError(
            f"The points of {self!r} are the nodes of its graph, such as "
            f"{next(iter(self.graph))!r}; {repr(node)[:40]} is not one."
        )


def _conductances(graph: Graph, weight: str | None) -> Graph:
    """A checked copy of `graph` with one weighted edge for each linked pair of nodes."""
    import networkx as nx

    if not is_graph(graph):
        raise InputError(f"graph must be one networkx graph, got {repr(graph)[:40]}.")
    if graph.is_directed():
        raise InputError("graph must be undirected; pass graph.to_undirected().")
    if not 0 < len(graph) <= MOST_NODES_FOR_EIGENVALUES:
        raise InputError(
            f"graph must have from 1 to {MOST_NODES_FOR_EIGENVALUES:,} nodes, got {len(graph):,}."
        )
    if not isinstance(weight, str | None) or weight == "":
        raise InputError(f"weight must be the name of an edge attribute or None, got {weight!r}.")
    copy, key = nx.Graph(), weight or "weight"
    copy.add_nodes_from(graph.nodes)
    for u, v, data in graph.edges(data=True):
        conductance = arguments.non_negative(f"The weight of edge {u, v}", data.get(weight, 1))
        parallel = copy.get_edge_data(u, v, {key: 0})[key]
        copy.add_edges_from([(u, v, {key: parallel + conductance})])
    return copy


def _heat(graph: Graph, weight: str | None, time: float) -> Floats:
    import networkx as nx

    rates, modes = np.linalg.eigh(nx.laplacian_matrix(graph, weight=weight or "weight").toarray())
    # Each component keeps its heat for ever. Rounding must not make it leak over a long time.
    rates[rates < len(rates) * np.finfo(float).eps * rates[-1]] = 0
    with np.errstate(over="ignore", under="ignore"):
        half = modes * np.exp(-rates * time / 2)
    heat: Floats = half @ half.T
    return heat
