"""The kernel of Borgwardt and Kriegel, "Shortest-Path Kernels on Graphs"."""

from dataclasses import dataclass

import numpy as np

from kernellearn.graphs.base import (
    CountingKernel,
    Graph,
    blend,
    neighbours,
    node_colours,
    require_graph,
)
from kernellearn.kernels.counting import Counts

_BLOCK_CELLS = 1 << 20


@dataclass(frozen=True)
class ShortestPath(CountingKernel):
    """Counts pairs of shortest paths, one from each graph, with equal lengths and end labels.

    Each ordered pair of distinct, connected nodes has one path. Its length is in edges.

    Attributes:
        node_label: The node attribute that holds the labels. None ignores labels.
        normalize: Whether to scale the kernel to 1 between a graph and itself.
    """

    def count(self, graph: Graph) -> Counts:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        starts, targets = neighbours(require_graph(graph))
        colours, size = node_colours(graph, self.node_label), len(graph)
        if not len(targets):
            return Counts.of(colours[:0])
        edges = (np.ones(len(targets)), targets.astype(np.int32), starts.astype(np.int32))
        adjacency = csr_array(edges, shape=(size, size))
        blocks = []
        for sources in np.array_split(np.arange(size), min(size, 1 + size * size // _BLOCK_CELLS)):
            lengths = dijkstra(adjacency, indices=sources, unweighted=True)
            rows, ends = np.nonzero((lengths > 0) & (lengths < np.inf))
            walked = blend(colours[sources[rows]], lengths[rows, ends].astype(np.uint64))
            blocks.append(Counts.of(blend(walked, colours[ends])))
        patterns, times = map(np.concatenate, zip(*blocks, strict=True))
        distinct, places = np.unique(patterns, return_inverse=True)
        return Counts(distinct, np.bincount(places, times).astype(np.float64))
