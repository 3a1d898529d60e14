"""Compiled loops that grow a tree on binned columns, and send rows down it.

A tree is a table with a row for each node: its column, the lowest and the highest bin that go to
its first child, and that child's row. The second child follows the first. A leaf is its own first
child and takes every bin, so rows can descend without a branch. Bin 0 holds the blanks.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernellearn.pairs.jit import compiled
from kernellearn.samples import Floats, Indices

Array = NDArray[Any]

COLUMN, LOW, HIGH, CHILD = range(4)
SOURCE, SHIFT, OFFSET, SIZE, SINGLE = range(5)
"""The rows of a view, which has an entry for each column that a tree may see: which column that is;
that 2^shift of its bins count as one, from an offset; how many that leaves; and whether each is a
single category."""
LAST_BIN = 2**16 - 1
_ROWS_AT_ONCE, _TREES_AT_ONCE = 512, 32


@compiled
def _coarse(bins: Array, rows: Indices, view: Indices) -> Array:
    """The `rows` as a `view` has them. Blanks keep a bin of their own."""
    coarse = np.empty((len(rows), view.shape[1]), np.uint8)
    columns, shifts, offsets = view[SOURCE], view[SHIFT], view[OFFSET]
    for i in range(len(rows)):
        row = bins[np.uint64(rows[i])]
        for k in range(len(columns)):
            fine = np.int64(row[np.uint64(columns[k])])
            coarse[i, k] = (((fine - 1 + offsets[k]) >> shifts[k]) + 1) * (fine > 0)
    return coarse


@compiled
def _count(sums: Floats, bins: Array, rows: Array, slopes: Floats, masses: Floats) -> None:
    """Fill `sums` with the slope and the mass of the `rows` in each bin of each column."""
    flat = sums.reshape(-1)
    for at in range(len(flat)):
        flat[at] = 0
    for row in rows:
        slope, mass, own = slopes[row], masses[row], bins[row]
        for k in range(len(own)):
            sums[k, own[k], 0] += slope
            sums[k, own[k], 1] += mass


@compiled
def _best_range(
    sums: Floats, size: int, slope: float, mass: float, ridge: float, least: float, is_category: int
) -> tuple[float, int, int]:
    """The range of one column's bins whose split has the largest Σ slope² / (mass + ridge)."""

    def score(inside: float, weight: float) -> float:
        first, second = weight + ridge, mass - weight + ridge
        value = (inside * inside * second + (slope - inside) * (slope - inside) * first) / (
            first * second
        )
        return value * (min(weight, mass - weight) >= least)

    best, low, high = 0.0, 0, 0
    # The blanks go with the low values, and then with the high ones.
    for start in range(2 if sums[0, 1] > 1e-9 * mass else 1):
        inside = weight = 0.0
        for end in range(start, size):
            inside += sums[end, 0]
            weight += sums[end, 1]
            found = score(inside, weight)
            if found > best * (1 + 1e-12):
                best, low, high = found, start, end
    if is_category:
        for level in range(1, size):
            found = score(sums[level, 0], sums[level, 1])
            if found > best * (1 + 1e-12):
                best, low, high = found, level, level
    return best, low, high


@compiled
def _best_split(
    sums: Floats, view: Indices, ridge: float, least: float, luck: Floats
) -> tuple[int, int, int]:
    """The column and the range of bins with the largest gain. The column is -1 if none gains."""
    slope = mass = 0.0
    for at in range(view[SIZE, 0]):
        slope, mass = slope + sums[0, at, 0], mass + sums[0, at, 1]
    whole, best, found = slope * slope / (mass + ridge), 0.0, (-1, 0, 0)
    for k in range(len(sums) if mass >= 2 * least else 0):
        score, low, high = _best_range(
            sums[k], view[SIZE, k], slope, mass, ridge, least, view[SINGLE, k]
        )
        gain = (score - whole) * luck[k]
        if gain > best * (1 + 1e-12):
            best, found = gain, (k, low, high)
    return found


@compiled
def _write(nodes: Array, node: int, column: int, low: int, high: int, child: int) -> None:
    nodes[node, COLUMN], nodes[node, LOW], nodes[node, HIGH], nodes[node, CHILD] = (
        column,
        low,
        high,
        child,
    )


@compiled
def _part(rows: Array, spare: Array, bins: Array, column: int, low: int, high: int) -> int:
    """Move the `rows` whose bin lies in a range to the front, in order, and count them."""
    inside = outside = 0
    for row in rows:
        within = np.uint64(np.int64(bins[row, column]) - low) <= np.uint64(high - low)
        rows[np.uint64(inside)] = spare[np.uint64(outside)] = row
        inside, outside = inside + int(within), outside + 1 - int(within)
    for at in range(outside):
        rows[inside + at] = spare[at]
    return inside


@compiled
def grow(
    fine: Array,
    chosen: Indices,
    view: Indices,
    all_slopes: Floats,
    all_masses: Floats,
    depth: int,
    ridge: float,
    least: float,
    luck: Floats,
) -> Array:
    """A tree on the `chosen` rows, whose splits most raise the cells' Σ slope² / (mass + ridge).

    A cell has at `least` so many times the mean mass of a row. The columns' gains are multiplied by
    the numbers in `luck`, in turn.
    """
    bins, count, sizes = _coarse(fine, chosen, view), len(chosen), view[SIZE]
    rows, spare = np.empty(count, np.uint32), np.empty(count, np.uint32)
    slopes, masses, widest, total = np.empty(count), np.empty(count), 0, 0.0
    for row in range(count):
        rows[row], slopes[row], masses[row] = row, all_slopes[chosen[row]], all_masses[chosen[row]]
        total += masses[row]
    for size in sizes:
        widest = max(widest, size)
    depth, least = min(depth, count + 1), least * total / max(count, 1) + 1e-100
    nodes = np.empty((min(2 << min(depth, 40), 2 * count + 1), 4), np.int32)
    sums = np.empty((depth, len(sizes), widest, 2))
    _count(sums[0], bins, rows, slopes, masses)
    _write(nodes, 0, 0, 0, LAST_BIN, 0)
    # The nodes that wait to be split: each one's row in `nodes`, its run of `rows`, and its level.
    waiting, used, draws = [(0, 0, count, 1)], 1, 0
    while waiting:
        node, start, stop, level = waiting.pop()
        own = sums[len(waiting)]
        k, low, high = _best_split(
            own, view, ridge, least, luck[draws % (len(luck) - len(sizes) + 1) :]
        )
        draws += len(sizes)
        middle = start + (_part(rows[start:stop], spare, bins, k, low, high) if k >= 0 else 0)
        if not start < middle < stop:
            continue
        shift, offset = view[SHIFT, k], view[OFFSET, k]
        low, high = (
            max(((low - 1) << shift) + 1 - offset, 1) * (low > 0),
            max((high << shift) - offset, 0),
        )
        _write(nodes, node, view[SOURCE, k], low, high, used)
        for child in range(used, used + 2):
            _write(nodes, child, 0, 0, LAST_BIN, child)
        used += 2
        if level < depth:
            larger, smaller = (
                (used - 2, start, middle, level + 1),
                (used - 1, middle, stop, level + 1),
            )
            if middle - start < stop - middle:
                larger, smaller = smaller, larger
            waiting.append(larger)
            # Only the smaller child is counted. The larger has what is left of its parent's sums.
            _count(sums[len(waiting)], bins, rows[smaller[1] : smaller[2]], slopes, masses)
            whole, counted = own.reshape(-1), sums[len(waiting)].reshape(-1)
            for at in range(len(counted)):
                whole[at] -= counted[at]
            waiting.append(smaller)
    return nodes[:used]


@compiled
def descend(nodes: Array, root: int, depth: int, bins: Array, leaves: Array) -> None:
    """Fill `leaves` with the node at which each row ends."""
    for start in range(0, len(bins), _ROWS_AT_ONCE):
        some, places = bins[start : start + _ROWS_AT_ONCE], leaves[start : start + _ROWS_AT_ONCE]
        for i in range(len(places)):
            places[i] = root
        for _ in range(depth):
            for i in range(len(places)):
                at = places[i]
                above = np.uint32(some[i, np.uint32(nodes[at, COLUMN])] - nodes[at, LOW])
                outside = above > np.uint32(nodes[at, HIGH] - nodes[at, LOW])
                places[i] = nodes[at, CHILD] + outside


@compiled
def node_sums(nodes: Array, leaves: Array, table: Floats) -> Floats:
    """For each node of one tree, the sum of the rows of `table` that pass through it."""
    sums = np.zeros((len(nodes), table.shape[1]))
    for i in range(len(table)):
        for c in range(table.shape[1]):
            sums[leaves[i], c] += table[i, c]
    for node in range(len(nodes) - 1, -1, -1):
        child = nodes[node, CHILD]
        for c in range(table.shape[1] if child != node else 0):
            sums[node, c] = sums[child, c] + sums[child + 1, c]
    return sums


@compiled
def take_step(
    scores: Floats,
    nodes: Array,
    leaves: Array,
    slopes: Floats,
    masses: Floats,
    ridge: float,
    rate: float,
) -> tuple[Array, float]:
    """Move the `scores` by `rate` times Newton's step in each row's cell.

    The `ridge` draws a node's step towards its parent's. Only the first rows have slopes.
    Gives what each node adds, and the mean square of that over the rows.
    """
    sums, totals = node_sums(nodes, leaves, slopes), node_sums(nodes, leaves, masses)
    steps, values, size = np.zeros(sums.shape), np.empty(sums.shape, np.float32), 0.0
    for node in range(len(nodes)):
        child = nodes[node, CHILD]
        for c in range(sums.shape[1]):
            mass = totals[node, min(c, totals.shape[1] - 1)]
            step = (sums[node, c] + ridge * steps[node, c]) / (mass + ridge)
            steps[child, c] = steps[child + (child != node), c] = step
            values[node, c] = rate * step
    for i in range(len(scores)):
        for c in range(scores.shape[1]):
            value = values[leaves[i], c]
            scores[i, c] += value
            size += value * value
    return values, size / len(scores)


@compiled
def add_values(
    total: Floats, nodes: Array, roots: Indices, depth: int, bins: Array, values: Array
) -> None:
    """Add to each row the `values` of the nodes at which it ends in all trees."""
    # Several trees descend at once, so that even a single row keeps the processor busy.
    places = np.empty(_TREES_AT_ONCE, np.uint32)
    for start in range(0, len(roots), _TREES_AT_ONCE):
        some = roots[start : start + _TREES_AT_ONCE]
        for i in range(len(bins)):
            own = bins[i]
            for t in range(len(some)):
                places[t] = some[t]
            for _ in range(depth):
                for t in range(len(some)):
                    at = places[t]
                    above = np.uint32(own[np.uint32(nodes[at, COLUMN])] - nodes[at, LOW])
                    places[t] = nodes[at, CHILD] + (
                        above > np.uint32(nodes[at, HIGH] - nodes[at, LOW])
                    )
            for t in range(len(some)):
                for c in range(values.shape[1]):
                    total[i, c] += values[places[t], c]


@compiled
def shared_cells(left: Array, right: Array, weights: Floats) -> Floats:
    """For each pair, the sum of the `weights` of the trees in which both rows end at one node.

    The rows' nodes come with a row for each tree.
    """
    gram = np.zeros((left.shape[1], right.shape[1]))
    for i in range(len(gram)):
        row = gram[i]
        for t in range(len(weights)):
            node, others, weight = left[t, i], right[t], weights[t]
            for j in range(len(row)):
                row[j] += weight * (others[j] == node)
    return gram
