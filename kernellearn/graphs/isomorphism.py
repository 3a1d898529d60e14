"""Which graphs are the same but for the names of their nodes."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

from kernellearn.graphs.base import Graph
from kernellearn.graphs.shortest_path import ShortestPath
from kernellearn.graphs.weisfeiler_lehman import WeisfeilerLehman

_MOST_COMPARISONS = 10_000


def first_copies(graphs: Sequence[Graph]) -> list[int]:
    """The positions of the graphs that are certainly not an earlier one with its nodes renamed."""
    counters = WeisfeilerLehman().count, ShortestPath().count
    lookalikes: dict[Hashable, list[int]] = {}
    for at, graph in enumerate(graphs):
        counts = tuple(part.tobytes() for count in counters for part in count(graph))
        earlier = lookalikes.setdefault((graph.is_directed(), graph.is_multigraph(), counts), [])
        if not any(_may_be_one_graph(graphs[other], graph) for other in earlier):
            earlier.append(at)
    return sorted(at for group in lookalikes.values() for at in group)


def _may_be_one_graph(first: Graph, second: Graph) -> bool:
    """False only if no renaming works. The search can be exponential, so it is cut short."""
    import networkx as nx

    steps = itertools.count()

    def alike(one: dict[Any, Any], other: dict[Any, Any]) -> bool:
        if next(steps) > _MOST_COMPARISONS:
            raise TimeoutError
        # Attributes may be arrays, which `==` does not reduce to one answer.
        return sorted(map(repr, one.items())) == sorted(map(repr, other.items()))

    try:
        return bool(nx.is_isomorphic(first, second, alike, alike))
    except TimeoutError:
        return True
