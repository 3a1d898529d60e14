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

from kernellearn.pairs.bins import HIGH_SHIFT, LOW_SHIFT
from kernellearn.pairs.jit import compiled
from kernellearn.pairs.labellings import LANES, WORDS, Words, aligned_words
from kernellearn.pairs.vectors import WIDTH, below, fill, load, lowest_bit

DEPTH = 6
BATCH = 1 << DEPTH
# A full batch waits for up to a batch of further pairs, which keeps the innermost loop free of
# branches. Queues whose length is a power of two would compete for the same places in the cache.
ROOM = 2 * BATCH + 8
PLANES = 31
_VECTOR_WORDS = 8
# Pairs are listed until there are so many, and then sorted into their bins together.
_LISTED = 1024
_Rule = tuple[int, int, int, int, int]
_BITS = np.uint32(1) << np.arange(32, dtype=np.uint32)


class Counters(NamedTuple):
    """What counting carries from one tile to the next.

    Attributes:
        masks: `Labellings.words`, flat.
        queues: For each bin, waiting pairs: two offsets into `masks`, packed in one word.
        waiting: For each bin, the pairs in its queue.
        added: For each bin, the pairs in its counters.
        split: Counters of the pairs with one marked end; no rows if they are not wanted.
        marked: The same for pairs with both ends marked.
    """

    masks: Words
    queues: Words
    waiting: NDArray[np.uint32]
    added: NDArray[np.uint32]
    split: Words
    marked: Words

    @classmethod
    def empty(cls, words: Words, bins: int, *, split: bool, marked: bool) -> "Counters":
        """Counters at zero. Pages that belong to unused bins are never touched."""
        planes = (aligned_words(bins * wanted, PLANES, WORDS) for wanted in (split, marked))
        queues = aligned_words(bins, ROOM)
        return cls(words.ravel(), queues, *np.zeros((2, bins), np.uint32), *planes)

    @property
    def sizes(self) -> NDArray[np.uint32]:
        """The pairs that each bin has received."""
        return self.waiting + self.added


def _adder(combine: str) -> Any:
    """An intrinsic that adds `combine` of the masks of a batch of pairs to one bin's counter.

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
        queue = builder.gep(queues, [builder.mul(args[3], i64(ROOM))])
        offsets = builder.bitcast(queue, i32.as_pointer())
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


def _shift_right(_: Any, value: Any, bits: Any) -> Any:
    """`value >> bits` in 32 bits. numba would take 64, which halves the lanes of a vector."""
    return types.uint32(value, bits), lambda context, builder, signature, args: builder.lshr(*args)


_shifted = intrinsic(_shift_right)


@compiled
def _bit_length(size: Any) -> int:
    length = 0
    while size >> length:
        length += 1
    return length


@compiled
def _find_bins(scaled: NDArray[np.float32], bins: _Rule, keys: NDArray[np.uint32]) -> None:
    """`Bins.keys` by arithmetic. Every step is cast, or numba would widen it out of the vectors."""
    i32, bits = np.int32, scaled.view(np.int32)
    floor, start, stop = i32(bins[0]), i32(bins[1]), i32(bins[2])
    shift, top = i32(bins[3] & 31), i32(bins[4])
    for j in range(len(keys)):
        value = i32(bits[j] & 0x7FFFFFFF)
        value = i32(value if value > floor else floor)
        low = i32(value if value < start else start)
        value = i32(value if value < top else top)  # a NaN would lead outside the bins
        high = i32(value if value > stop else stop)
        within = np.uint32(value - low - high + stop)
        keys[j] = (
            i32(value > floor)
            + i32(np.uint32(low - floor) >> LOW_SHIFT)
            + i32(_shifted(within, np.uint32(shift)))
            + i32(np.uint32(high - stop) >> HIGH_SHIFT)
        )


@compiled
def _add_batches(counters: Counters, ready: NDArray[np.uint32], count: Any) -> None:
    """Add a batch from the queue of each of the first `count` bins in `ready`."""
    masks, queues, waiting, added, split, marked = counters
    for at in range(count):
        key = ready[at]
        added[key] += BATCH
        waiting[key] -= BATCH
        height = _bit_length(added[key])
        if len(split):
            _add_split(split, masks, queues, key, height)
        if len(marked):
            _add_marked(marked, masks, queues, key, height)
        for slot in range(waiting[key]):
            queues[key, slot] = queues[key, BATCH + slot]


@compiled
def _enqueue(counters: Counters, pairs: Words, keys: NDArray[np.uint32]) -> None:
    """Put pairs into the queues of their bins, and add the batches that fill up."""
    # Unsigned indices spare numba its test for negative ones.
    u32, u64 = np.uint32, np.uint64
    queues, waiting, ready = counters.queues.ravel(), counters.waiting, np.empty(BATCH + 1, u32)
    for start in range(0, len(keys), BATCH):
        count = u64(0)
        # No branches: a pair within a unit is written like the others, but takes up no slot.
        for j in range(u64(start), u64(min(start + BATCH, len(keys)))):
            key, pair = keys[j], pairs[j]
            slot, counts = waiting[key], u32(u32(pair) != pair >> u64(32))
            queues[u32(key * ROOM + slot)] = pair
            waiting[key] = slot + counts
            ready[count] = key
            count += u64(slot == BATCH - 1) & counts
        _add_batches(counters, ready, np.int64(count))


@compiled
def count_pairs(
    counters: Counters,
    separations: NDArray[Any],
    units: tuple[NDArray[np.intp], NDArray[np.intp]],
    triangular: bool,
    scale: Any,
    limit: float,
    bins: _Rule,
) -> None:
    """Count a tile's pairs into `bins`, if their separation times `scale` is below the `limit`.

    `units` has those of the tile's rows, and those of its columns.
    """
    u64, (left, right) = np.uint64, units
    room, ends = _LISTED + len(right) + 2 * WIDTH, (right * WORDS).astype(u64)
    scaled, pairs, keys = np.empty(room, np.float32), np.empty(room, u64), np.empty(room, np.uint32)
    listed = u64(0)
    for i in range(len(left)):
        own, stop, first = u64(left[i] * WORDS) << u64(32), i if triangular else len(right), listed
        for j in range(u64(stop)):
            scaled[first + j] = separations[i, j] * scale
        if limit == np.inf:
            for j in range(u64(stop)):
                pairs[first + j] = own | ends[j]
            listed += u64(stop)
        # Otherwise the near pairs are picked out of two vectors at a time, and moved together.
        for start in range(0, stop * (limit < np.inf), 2 * WIDTH):
            near = below(load(scaled, first + u64(start)), fill(limit))
            near |= below(load(scaled, first + u64(start + WIDTH)), fill(limit)) << u64(WIDTH)
            near &= ~u64(0) >> u64(max(start + 2 * WIDTH - stop, 0))
            while near:
                at = u64(start) + lowest_bit(near)
                scaled[listed], pairs[listed] = scaled[first + at], own | ends[at]
                near, listed = near ^ (u64(1) << lowest_bit(near)), listed + u64(1)
        if listed >= _LISTED or i == len(left) - 1:
            _find_bins(scaled, bins, keys[:listed])
            _enqueue(counters, pairs, keys[:listed])
            listed = u64(0)


@compiled
def drain(counters: Counters, keys: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Read and reset some bins: split and marked counts, of shape (kinds, bins, labellings)."""
    masks, queues, waiting, added, split, marked = counters
    counts = np.zeros((int(len(split) > 0) + int(len(marked) > 0), len(keys), LANES), np.uint32)
    nobody, ready = np.uint64(len(masks) - WORDS), keys.astype(np.uint32)
    for row, key in enumerate(keys):
        height = _bit_length(np.uint32(added[key] + waiting[key]))
        queues[key, waiting[key] : BATCH] = nobody << np.uint64(32) | nobody
        waiting[key] = BATCH
        # A bare 1 has a type of its own, for which the function would be compiled again.
        _add_batches(counters, ready[row:], np.int64(1))
        added[key] = 0
        if len(split):
            _move(split[key], height, counts[0, row])
        if len(marked):
            _move(marked[key], height, counts[-1, row])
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
