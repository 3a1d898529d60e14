"""Compiled counting: for each bin and each of 1,024 labellings, how many pairs it splits.

Pairs wait in their bin's queue until there are 64. Their masks are then combined and added, by a
tree of carry-save adders, into a bit-sliced counter: plane p holds bit p of all 1,024 counts.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from kernellearn.pairs.bins import HIGH_SHIFT, INFINITY, LOW_SHIFT
from kernellearn.pairs.jit import compiled
from kernellearn.pairs.labellings import LANES, WORDS, Words, aligned_words

DEPTH = 6
QUEUE = 1 << DEPTH
PLANES = 31
_VECTOR_WORDS = 8
_Rule = tuple[Any, int, int, int]
_BITS = np.uint32(1) << np.arange(32, dtype=np.uint32)


class Counters(NamedTuple):
    """What counting carries from one tile to the next.

    Attributes:
        masks: `Labellings.words`, flat.
        queues: For each bin, waiting pairs: two offsets into `masks`, packed in one word.
        sizes: For each bin, the pairs it has received.
        split: Counters of the pairs with one marked end; no rows if they are not wanted.
        marked: The same for pairs with both ends marked.
    """

    masks: Words
    queues: Words
    sizes: NDArray[np.uint32]
    split: Words
    marked: Words

    @classmethod
    def empty(cls, words: Words, bins: int, *, split: bool, marked: bool) -> "Counters":
        """Counters at zero. Pages that belong to unused bins are never touched."""
        planes = (aligned_words(bins * wanted, PLANES, WORDS) for wanted in (split, marked))
        queues = np.empty((bins, QUEUE), np.uint64)
        return cls(words.ravel(), queues, np.zeros(bins, np.uint32), *planes)


def _adder(combine: str) -> Any:
    """An intrinsic that adds `combine` of each queued pair's masks to one bin's counter.

    LLVM lowers the vector type to whatever the processor has: AVX2, AVX-512 or NEON.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        from numba.core import cgutils

        i32, i64 = ir.IntType(32), ir.IntType(64)
        vector = ir.VectorType(i64, _VECTOR_WORDS)
        planes, masks, queues = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], args, strict=False)
        )
        counter = builder.gep(planes, [builder.mul(args[3], i64(PLANES * WORDS))])
        queue = builder.gep(queues, [builder.mul(args[3], i64(QUEUE))])
        offsets = builder.bitcast(queue, i32.as_pointer())
        # Lanes stay close to each other, so a carry seldom climbs far; `args[4]` bounds it.
        with cgutils.for_range(builder, i64(WORDS // _VECTOR_WORDS)) as loop:
            first_word = builder.mul(loop.index, i64(_VECTOR_WORDS))
            lanes_of_masks = builder.gep(masks, [first_word])

            def plane(level: Any) -> Any:
                offset = builder.add(builder.mul(level, i64(WORDS)), first_word)
                return builder.bitcast(builder.gep(counter, [offset]), vector.as_pointer())

            def mask(end: int) -> Any:
                offset = builder.zext(builder.load(builder.gep(offsets, [i64(end)])), i64)
                address = builder.gep(lanes_of_masks, [offset])
                return builder.load(builder.bitcast(address, vector.as_pointer()), align=8)

            sums = [builder.load(plane(i64(level)), align=8) for level in range(DEPTH)]

            def carry_out(level: int, first: int) -> Any:
                if level < 0:
                    return getattr(builder, combine)(mask(2 * first), mask(2 * first + 1))
                u, v = carry_out(level - 1, first), carry_out(level - 1, first + (1 << level))
                half = builder.xor(u, v)
                carry = builder.or_(builder.and_(u, v), builder.and_(half, sums[level]))
                sums[level] = builder.xor(half, sums[level])
                return carry

            carry = cgutils.alloca_once_value(builder, carry_out(DEPTH - 1, 0))
            for level, value in enumerate(sums):
                builder.store(value, plane(i64(level)), align=8)
            with cgutils.for_range(builder, args[4], start=i64(DEPTH)) as ripple:
                old, incoming = builder.load(plane(ripple.index), align=8), builder.load(carry)
                builder.store(builder.xor(old, incoming), plane(ripple.index), align=8)
                builder.store(builder.and_(old, incoming), carry)

    def typed(_: Any, planes: Any, masks: Any, queues: Any, key: Any, height: Any) -> Any:
        return types.void(planes, masks, queues, types.int64, types.int64), generate

    typed.__name__ = f"add_{combine}"
    return intrinsic(typed)


_add_split, _add_marked = _adder("xor"), _adder("and_")


@compiled
def _bit_length(size: int) -> int:
    length = 0
    while size >> length:
        length += 1
    return length


@compiled
def _find_bins(
    separations: NDArray[Any], bins: _Rule, scaled: NDArray[np.float32], keys: NDArray[np.uint32]
) -> None:
    """`Bins.keys` by arithmetic. Every step is cast, or numba would widen it out of the vectors."""
    i32 = np.int32
    scale, start, stop, shift = bins[0], i32(bins[1]), i32(bins[2]), i32(bins[3] & 31)
    for j in range(len(keys)):
        scaled[j] = separations[j] * scale
    bits = scaled.view(np.int32)
    for j in range(len(keys)):
        value = i32(bits[j] & 0x7FFFFFFF)
        below = i32(value if value < start else start)
        value = i32(value if value < INFINITY else INFINITY)  # a NaN would lead outside the bins
        above = i32(value if value > stop else stop)
        within = np.uint32(value - below - above + stop)
        keys[j] = (
            i32(value > 0)
            + i32(np.uint32(below) >> LOW_SHIFT)
            + i32(within >> np.uint32(shift))
            + i32(np.uint32(above - stop) >> HIGH_SHIFT)
        )


@compiled
def count_pairs(
    counters: Counters,
    separations: NDArray[Any],
    left: NDArray[np.intp],
    right: NDArray[np.intp],
    triangular: bool,
    bins: _Rule,
) -> None:
    """Count a tile's pairs, whose ends are the units `left` and `right`, into `bins`."""
    masks, queues, sizes, split, marked = counters
    scaled, keys = np.empty(len(right), np.float32), np.empty(len(right), np.uint32)
    ends = (right * WORDS).astype(np.uint64)
    for i in range(len(left)):
        _find_bins(separations[i], bins, scaled, keys)
        own = np.uint64(left[i] * WORDS)
        for j in range(np.uint64(i if triangular else len(right))):
            if ends[j] == own:
                continue
            key = keys[j]
            size = sizes[key]
            slot = size & np.uint32(QUEUE - 1)
            queues[key, slot] = own << np.uint64(32) | ends[j]
            sizes[key] = size + np.uint32(1)
            if slot == QUEUE - 1:
                height = _bit_length(size + 1)
                _add_split(split, masks, queues, key, height)
                if len(marked):
                    _add_marked(marked, masks, queues, key, height)


@compiled
def count_units(counters: Counters, keys: NDArray[np.uint16], units: NDArray[np.intp]) -> None:
    """Count each unit, as a pair with itself, into each bin of its row of `keys`."""
    masks, queues, sizes, _, marked = counters
    for i in range(len(units)):
        own = np.uint64(units[i] * WORDS)
        for key in keys[i]:
            slot = sizes[key] & np.uint32(QUEUE - 1)
            queues[key, slot] = own << np.uint64(32) | own
            sizes[key] += np.uint32(1)
            if slot == QUEUE - 1:
                _add_marked(marked, masks, queues, key, _bit_length(sizes[key]))


@compiled
def drain(counters: Counters, keys: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Read and reset some bins: split and marked counts, of shape (kinds, bins, labellings)."""
    masks, queues, sizes, split, marked = counters
    counts = np.zeros((int(len(split) > 0) + int(len(marked) > 0), len(keys), LANES), np.uint32)
    nobody = np.uint64(len(masks) - WORDS)
    for row, key in enumerate(keys):
        height = _bit_length(sizes[key])
        queues[key, sizes[key] % QUEUE :] = nobody << np.uint64(32) | nobody
        if len(split):
            _add_split(split, masks, queues, key, height)
            _move(split[key], height, counts[0, row])
        if len(marked):
            _add_marked(marked, masks, queues, key, height)
            _move(marked[key], height, counts[-1, row])
        sizes[key] = 0
    return counts


@compiled
def _move(counter: Words, height: int, counts: NDArray[np.uint32]) -> None:
    """Empty a bit-sliced counter into plain integers."""
    planes = counter.view(np.uint32)
    for word in range(LANES // 32):
        lanes = counts[32 * word : 32 * word + 32]
        for level in range(height):
            bits, value = planes[level, word], np.uint32(1 << level)
            planes[level, word] = 0
            for lane in range(32):
                lanes[lane] |= value if bits & _BITS[lane] else np.uint32(0)
