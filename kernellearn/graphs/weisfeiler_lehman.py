"""The subtree kernel of Shervashidze et al., "Weisfeiler-Lehman Graph Kernels"."""

from dataclasses import dataclass

import numpy as np

from kernellearn import arguments
from kernellearn.graphs.base import (
    CountingKernel,
    Graph,
    blend,
    neighbours,
    node_colours,
    require_graph,
)
from kernellearn.kernels.counting import Counts

_MOST_ITERATIONS = 1000


@dataclass(frozen=True, repr=False)
class WeisfeilerLehman(CountingKernel):
    """Counts pairs of nodes, one from each graph, whose surroundings look alike.

    Nodes start with the colour of their label. In each iteration a node takes a new colour, which
    stands for its own and those of its neighbours (its successors, in a directed graph). The
    patterns are the colours of all rounds.

    Attributes:
        iterations: How many times to recolour, and so how many edges away a node can see.
        node_label: The node attribute that holds the labels. None ignores labels.
        normalize: Whether to scale the kernel to 1 between a graph and itself.
    """

    iterations: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        iterations = arguments.integer(
            "iterations", self.iterations, least=0, most=_MOST_ITERATIONS
        )
        self._set(iterations=iterations)

    def __repr__(self) -> str:
        return (
            f"WeisfeilerLehman(iterations={self.iterations}, node_label={self.node_label!r}, "
            f"normalize={self.normalize})"
        )

    def count(self, graph: Graph) -> Counts:
        starts, targets = neighbours(require_graph(graph))
        rounds = [node_colours(graph, self.node_label)]
        running = np.zeros(len(targets) + 1, np.uint64)
        for _ in range(self.iterations):
            # Colours look random, so their sum names their multiset, whatever their order.
            rounds[-1][targets].cumsum(out=running[1:])
            around = running[starts[1:]] - running[starts[:-1]]
            rounds.append(blend(rounds[-1], around))
        return Counts.of(np.concatenate(rounds))
