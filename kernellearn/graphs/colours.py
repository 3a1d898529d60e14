"""64-bit names for labels and patterns, the same in every process and for every graph."""

import hashlib
import math
from collections.abc import Hashable
from enum import Enum
from functools import lru_cache
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernellearn.errors import InputError
from kernellearn.graphs.structure import Graph

Colours: TypeAlias = NDArray[np.uint64]

# The constants of the SplitMix64 generator.
_STEP, _FIRST, _SECOND = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)
_HALF = np.uint64(32)


def blend(first: Colours, second: Colours) -> Colours:
    """A colour for each ordered pair, which looks unrelated to any other pair's."""
    mixed: Colours = first * _STEP + second
    for factor in _FIRST, _SECOND:
        mixed ^= mixed >> _HALF
        mixed *= factor
    mixed ^= mixed >> _HALF
    return mixed


def node_colours(graph: Graph, node_label: str | None) -> Colours:
    """A colour for each node, from its attribute `node_label`. Without one, all are alike."""
    if node_label is None:
        return np.full(len(graph), _colour(None), np.uint64)
    colours = []
    for node, attributes in graph.nodes(data=True):
        if node_label not in attributes:
            raise InputError(
                f"node_label is {node_label!r}, but node {node!r} has only the attributes "
                f"{list(attributes)}. Label every node, or pass node_label=None."
            )
        colours.append(_colour(_spelling(attributes[node_label])))
    return np.array(colours, np.uint64)


def _spelling(label: object) -> Hashable:
    """The label in plain types, so that equal labels, like 1 and 1.0, have one `repr`."""
    if type(label) in (int, str, bytes) or label is None:
        return label
    if isinstance(label, np.generic | np.ndarray):
        return _spelling(label.tolist())
    if isinstance(label, Enum):
        return _spelling(label.value)
    if isinstance(label, Real) and math.isfinite(label):
        return int(float(label)) if label % 1 == 0 else float(label)
    if isinstance(label, tuple | list):
        return tuple(map(_spelling, label))
    raise InputError(
        f"A node's label must be a string, a finite number or a tuple of those, got {label!r}."
    )


@lru_cache(maxsize=1 << 14)
def _colour(spelling: Hashable) -> int:
    return int.from_bytes(hashlib.blake2b(repr(spelling).encode(), digest_size=8).digest())
