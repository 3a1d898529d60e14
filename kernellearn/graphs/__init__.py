"""Kernels between networkx graphs, and between the nodes of one. The only networkx."""

from kernellearn.graphs.descriptor import Descriptor
from kernellearn.graphs.diffusion import Diffusion
from kernellearn.graphs.shortest_path import ShortestPath
from kernellearn.graphs.tu import read_tu
from kernellearn.graphs.weisfeiler_lehman import WeisfeilerLehman

__all__ = ["Descriptor", "Diffusion", "ShortestPath", "WeisfeilerLehman", "read_tu"]
