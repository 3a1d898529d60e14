"""Kernels on a histogram that describes each graph."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from kernellearn import arguments
from kernellearn.errors import InputError
from kernellearn.graphs.base import MOST_NODES_FOR_EIGENVALUES, Graph, GraphKernel, require_graph
from kernellearn.kernels.base import Kernel, Mapped, require_kernel
from kernellearn.kernels.support import Scope, Support, supports
from kernellearn.samples import Floats, Sample

_MOST_BINS = 100_000
_BINS_AN_OCTAVE = 4
_HIGH_DEGREE_BINS = 16 * _BINS_AN_OCTAVE


@dataclass(frozen=True)
class Descriptor(Mapped, GraphKernel):
    """`kernel` on a histogram of each graph, which sums to 1 unless the graph is empty.

    The bins are fixed, so a graph's histogram does not depend on the other graphs.

    Attributes:
        name: "degree" of the nodes, their "clustering" coefficients, or the "spectrum" of the
            normalised Laplacian. The last two ignore directions, parallel edges and loops.
        kernel: A kernel on rows of numbers.
        bins: How many equal bins divide the range: [0, 1] for clustering, [0, 2] for the spectrum.
            Degrees below `bins` have a bin each, and higher ones 64 more, four to a doubling.
    """

    name: str
    kernel: Kernel
    bins: int = field(default=100, kw_only=True)

    def __post_init__(self) -> None:
        arguments.one_of("name", self.name, list(_COUNTERS))
        require_kernel("kernel", self.kernel)
        bins = arguments.integer("bins", self.bins, most=_MOST_BINS)
        self._set(bins=bins, view=_Histograms(_Histogram(self.name, bins)))

    def spectral_support(self, scope: Scope) -> Support:
        definite = all(support.definite for _, support in supports(self.kernel))
        return replace(super().spectral_support(scope), definite=definite)


@dataclass(frozen=True)
class _Histogram:
    name: str
    bins: int

    def __call__(self, graph: Graph) -> Floats:
        counts = _COUNTERS[self.name](require_graph(graph), self.bins)
        return counts / max(len(graph), 1)


@dataclass(frozen=True)
class _Histograms:
    of_one: _Histogram

    def __call__(self, graphs: Sample) -> Sample:
        return Sample(np.array(graphs.features(self.of_one)))


def _count(places: Floats, bins: int) -> Floats:
    """How many of `places`, which are measured in bins, lie in each."""
    # Values like the eigenvalue 1 sit on an edge. The nudge keeps rounding from picking the side.
    indices = np.clip(places + 1e-7, 0, bins - 1).astype(np.intp)
    return np.bincount(indices, minlength=bins).astype(np.float64)


def _degrees(graph: Graph, bins: int) -> Floats:
    degrees = np.array([degree for _, degree in graph.degree()], np.float64)
    beyond = _BINS_AN_OCTAVE * np.log2(np.maximum(degrees / bins, 1))
    return _count(np.minimum(degrees, bins) + beyond, bins + _HIGH_DEGREE_BINS)


def _clustering(graph: Graph, bins: int) -> Floats:
    import networkx as nx

    return _count(bins * np.array(list(nx.clustering(nx.Graph(graph)).values())), bins)


def _spectrum(graph: Graph, bins: int) -> Floats:
    import networkx as nx
    from scipy.sparse import csgraph

    if len(graph) > MOST_NODES_FOR_EIGENVALUES:
        raise InputError(
            f"A graph has {len(graph):,} nodes, and the 'spectrum' takes at most "
            f"{MOST_NODES_FOR_EIGENVALUES:,}. Use 'degree', 'clustering' or WeisfeilerLehman."
        )
    # `nx.Graph` merges directions and parallel edges, and SciPy's Laplacian ignores loops.
    laplacian = csgraph.laplacian(nx.to_numpy_array(nx.Graph(graph), weight=None), normed=True)
    return _count(bins / 2 * np.linalg.eigvalsh(laplacian).astype(np.float64), bins)


_COUNTERS: dict[str, Callable[[Graph, int], Floats]] = {
    "degree": _degrees,
    "clustering": _clustering,
    "spectrum": _spectrum,
}
