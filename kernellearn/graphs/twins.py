"""Pairs of different graphs that graph kernels confuse."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kernellearn.graphs.structure import Graph
from kernellearn.graphs.weisfeiler_lehman import WeisfeilerLehman


def confusable_pairs(node_labels: Iterable[str]) -> Iterator[list[Graph]]:
    """Pairs of graphs, the smaller first. All nodes have one value for each of `node_labels`."""
    import networkx as nx

    # Every node has two neighbours, so recolouring never tells any two nodes apart.
    hexagon, triangles = nx.cycle_graph(6), nx.disjoint_union(*[nx.cycle_graph(3)] * 2)
    # Strongly regular with the same parameters, so their paths, triangles and spectra agree too.
    rook = nx.cartesian_product(*[nx.complete_graph(4)] * 2)
    shrikhande = nx.Graph(
        ((i, j), ((i + di) % 4, (j + dj) % 4))
        for i, j in rook
        for di, dj in ((0, 1), (1, 0), (1, 1))
    )
    for name in node_labels:
        for graph in hexagon, triangles, rook, shrikhande:
            nx.set_node_attributes(graph, 0, name)
    yield [hexagon, triangles]
    yield [rook, shrikhande]


def first_copies(graphs: Sequence[Graph]) -> list[int]:
    """The positions of the graphs that are not an earlier one with its nodes renamed."""
    count = WeisfeilerLehman().counter
    lookalikes: dict[bytes, list[int]] = {}
    for at, graph in enumerate(graphs):
        earlier = lookalikes.setdefault(b"".join(part.tobytes() for part in count(graph)), [])
        if not any(_are_one_graph(graphs[other], graph) for other in earlier):
            earlier.append(at)
    return sorted(at for group in lookalikes.values() for at in group)


def _are_one_graph(first: Graph, second: Graph) -> bool:
    import networkx as nx

    def alike(one: dict[Any, Any], other: dict[Any, Any]) -> bool:
        # Attributes may be arrays, which `==` does not reduce to one answer.
        return sorted(map(repr, one.items())) == sorted(map(repr, other.items()))

    kinds = {(graph.is_directed(), graph.is_multigraph()) for graph in (first, second)}
    return len(kinds) == 1 and bool(nx.is_isomorphic(first, second, alike, alike))
