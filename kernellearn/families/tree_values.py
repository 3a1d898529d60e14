"""A linear functional of the kernel at a tree: the sum of its coefficients within the cells."""

import numpy as np

from kernellearn.families.forest import Array, Forest
from kernellearn.pairs.functional import LinearFunctional
from kernellearn.pairs.tree_loops import CHILD, LAST_BIN, node_sums
from kernellearn.samples import Floats

_MOST_DIRECTIONS = 3
# A direction is worth a tree if its eigenvalue is at least this share of the largest.
_WEAKEST = 0.1
_FEW_ROWS = 300


def leading_directions(functional: LinearFunctional) -> Floats:
    """The eigenvectors of the coefficients' largest eigenvalues, with a row for each point."""
    from scipy.sparse.linalg import ArpackError, eigsh

    left, right = functional.left, functional.right
    if right is not None:
        basis = np.linalg.qr(right)[0]
        values, vectors = np.linalg.eigh((basis.T @ left) @ (right.T @ basis))
        vectors = basis @ vectors
        # The sign must follow from the labels, and not from the order of the rows.
        vectors *= np.where(right[:, 0] @ vectors < 0, -1, 1)
    else:
        try:
            start = np.cos(np.arange(len(left)))
            few = len(left) <= _FEW_ROWS
            values, vectors = (
                np.linalg.eigh(left)
                if few
                else eigsh(left, _MOST_DIRECTIONS, which="LA", v0=start, tol=1e-4)
            )
        except ArpackError:  # It finds nothing in a matrix of zeros.
            values, vectors = np.linalg.eigh(left)
    count = np.clip(np.sum(values > _WEAKEST * abs(values[-1])), 1, _MOST_DIRECTIONS)
    directions = np.zeros((len(functional.points), count))
    directions[functional.tiling.rows] = vectors[:, ::-1][:, :count]
    return directions


def value_of(functional: LinearFunctional, tree: Forest, leaves: Array | None = None) -> float:
    """The functional at one tree. Coefficients of low rank need no pass over the pairs."""
    if (right := functional.right) is None:
        return float(functional.evaluate([tree])[0])
    tiling = functional.tiling
    cells = (tree.leaves(functional.points)[0] if leaves is None else leaves)[tiling.rows]

    def within(groups: Array) -> float:
        keys = np.unique(groups * len(tree.nodes) + cells, return_inverse=True)[1]
        sides = zip(functional.left.T, right.T, strict=True)
        return sum(float(np.bincount(keys, a) @ np.bincount(keys, b)) for a, b in sides)

    # A pair counts if its rows share a block but not a unit.
    blocks = np.repeat(np.arange(len(tiling.blocks) - 1), np.diff(tiling.blocks))
    own = within(tiling.units) if tiling.grouped else float(np.vdot(functional.left, right))
    return (within(blocks) - own) / 2 + float(functional.diagonal.sum())


def pruned(functional: LinearFunctional, nodes: Array, leaves: Array) -> Array:
    """The part of a tree, from its root, with the largest sum of the coefficients within cells."""
    leaves = leaves[functional.tiling.rows]
    sums = node_sums(nodes, leaves, np.ascontiguousarray(functional.left))
    if functional.right is None:
        values = node_sums(nodes, leaves, np.ascontiguousarray(sums.T)).diagonal().tolist()
    else:
        values = np.vecdot(
            sums, node_sums(nodes, leaves, np.ascontiguousarray(functional.right))
        ).tolist()
    children, pays = nodes[:, CHILD].tolist(), [False] * len(nodes)
    rounding = 1e-12 * max(map(abs, values))
    for node, child in reversed(list(enumerate(children))):
        if child != node and (split := values[child] + values[child + 1]) > values[node] + rounding:
            values[node], pays[node] = split, True
    kept, rows = [0], []
    for place, node in enumerate(kept):
        if pays[node]:
            rows.append([*nodes[node, :CHILD], len(kept)])
            kept += [children[node], children[node] + 1]
        else:
            rows.append([0, 0, LAST_BIN, place])
    return np.array(rows, np.int32)


def best_stump(functional: LinearFunctional, bins: Array) -> Array:
    """The best of all trees of depth 1 on binned numbers. Every pair must count."""
    from scipy.sparse import csr_array

    left, right, count = functional.left, functional.right, len(bins)
    best, nodes = 0.0, [[0, 0, LAST_BIN, 0]]
    for column, own in enumerate(bins[functional.tiling.rows].T):
        members = csr_array((np.ones(count), (own, np.arange(count))))
        between = (members @ left) @ (members if right is None else members @ right).T
        # The blanks, in bin 0, go with the low values or with the high ones.
        for low in range(min(2, len(between))):
            inside = between[low:, low:].cumsum(axis=0).cumsum(axis=1).diagonal()
            # A split loses the pairs that it parts.
            gains = inside - between[low:].sum(axis=1).cumsum()
            if gains.max() > best:
                split = [column, low, low + int(gains.argmax()), 1]
                best, nodes = gains.max(), [split, [0, 0, LAST_BIN, 1], [0, 0, LAST_BIN, 2]]
    return np.array(nodes, np.int32)
