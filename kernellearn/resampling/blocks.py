"""Rows in time order: runs of neighbours move as one, and short gaps keep the runs independent.

Without the gaps, the rows on either side of a border would be near copies of each other. They are
on one side in the observed split but not in the others, which narrow kernels and wide tables take
for a difference.
"""

import math
from typing import Literal, TypeAlias

import numpy as np

from kernellearn.samples import Indices

Blocks: TypeAlias = int | Literal["auto"] | None

# Six blocks a side allow 924 splits. Against a long sample, a short one can do with fewer.
_BLOCKS_A_SIDE, _LEAST_BLOCKS = 6, 3


def choose_length(gap: int | None, sizes: Indices, piece: int, least: int) -> int:
    """The rows from one block's start to the next.

    Long blocks lose few rows to the gaps, and short ones leave many splits. The two losses of
    power balance at about the root of the gap times the rows.

    Args:
        gap: The rows that must lie between two blocks; None if they are independent.
        sizes: The rows of each sample.
        piece: The usual length of a piece of the timeline, which a block cannot leave.
        least: The blocks that the test needs in each sample.
    """
    if gap is None:
        return 1
    weight, rows = max(gap, 0.25), int(sizes.min())
    balanced = min(max(math.sqrt(weight * rows / 2), 4 * weight), 30 * weight)
    most = min(int(sizes.mean()) // _BLOCKS_A_SIDE, rows // max(least, _LEAST_BLOCKS), piece)
    return max(1, min(round(balanced), most))


def cut_blocks(pieces: Indices, length: int, gap: int) -> Indices:
    """The block at each place of a timeline, or -1 in a gap.

    Blocks of equal size are spread evenly over each piece. A shorter piece is a block by itself.
    """
    _, starts, totals = np.unique(pieces, return_index=True, return_counts=True)
    blocks, count = np.full(len(pieces), -1), 0
    for start, total in zip(starts.tolist(), totals.tolist(), strict=True):
        size = min(length - gap, total)
        firsts = start + np.linspace(0, total - size, max(total // length, 1)).astype(np.intp)
        blocks[np.add.outer(firsts, np.arange(size))] = count + np.arange(len(firsts))[:, None]
        count += len(firsts)
    return blocks
