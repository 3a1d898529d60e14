"""Vector instructions for the compiled loops of this package.

LLVM lowers the vector types to whatever the processor has: AVX2, AVX-512 or NEON. numba's cache
does not notice an edit to this file, so delete `__pycache__` after one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WIDTH = 32
"""The float32 values in a vector. It holds half as many float64 values."""
MASK_LANES, BATCH, MOST_BATCHES = 512, 8, 31
"""`add_masks` takes so many labellings, and so many batches of masks: its sums must fit a byte."""

_FLOATS, _DOUBLES = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.DoubleType(), WIDTH // 2)
_VECTOR_WORDS = MASK_LANES // 64
_PLANES = 8

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class _Vector(types.Type):  # type: ignore[misc]
    """numba's type for a vector, which lives in registers."""


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _VECTORS[types.float32] else _DOUBLES)


_VECTORS = {number: _Vector(f"vector of {number}") for number in (types.float32, types.float64)}


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    vector = context.get_value_type(_VECTORS[signature.args[0].dtype])
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The vector that starts at `offset` in a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _VECTORS[array.dtype](array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector where `load` would read it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(array, types.int64, _VECTORS[array.dtype]), generate


@intrinsic
def fill(_: Any, value: Any) -> Any:
    """A vector of equal float32 values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeated(builder, args[0], _FLOATS)

    return _VECTORS[types.float32](types.float32), generate


def _elementwise(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda context, builder, signature, args: operation(builder, *args)

    return intrinsic(typed)


add = _elementwise(lambda builder, a, b: builder.fadd(a, b))
times = _elementwise(lambda builder, a, b: builder.fmul(a, b))
scale = _elementwise(lambda builder, a, b: builder.fmul(a, _repeated(builder, b, a.type)))
larger = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def below(_: Any, a: Any, b: Any) -> Any:
    """A number whose bits say where the float32 vector `a` is less than `b`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.uint64(a, b), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda context, builder, signature, args: builder.cttz(
        *args, cgutils.true_bit
    )


@intrinsic
def add_masks(_: Any, counts: Any, masks: Any, offsets: Any, places: Any) -> Any:
    """Add up batches of masks, for 512 labellings, into `counts`.

    `places` holds the first count, the first word of a mask, the first of the `offsets` into
    `masks`, the number of batches, and the number of bits that their sum can have.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        i64 = ir.IntType(64)
        vector, octets = ir.VectorType(i64, _VECTOR_WORDS), ir.VectorType(ir.IntType(8), 64)
        floats = ir.VectorType(ir.FloatType(), 64)
        counts, masks, offsets = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], args, strict=False)
        )
        first_count, word, first, batches, height = cgutils.unpack_tuple(builder, args[3])
        masks, offsets = builder.gep(masks, [word]), builder.gep(offsets, [first])

        # Plane p holds bit p of all 512 counts.
        planes = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(_PLANES)]
        with cgutils.for_range(builder, batches) as loop:
            batch = builder.gep(offsets, [builder.mul(loop.index, i64(BATCH))])

            def carry_out(level: int, at: int) -> Any:
                if level < 0:
                    mask = builder.gep(masks, [builder.load(builder.gep(batch, [i64(at)]))])
                    return builder.load(builder.bitcast(mask, vector.as_pointer()), align=8)
                u, v = carry_out(level - 1, at), carry_out(level - 1, at + (1 << level))
                half, old = builder.xor(u, v), builder.load(planes[level])
                builder.store(builder.xor(half, old), planes[level])
                return builder.or_(builder.and_(u, v), builder.and_(half, old))

            carry = carry_out(2, 0)
            for plane in planes[3:]:
                old = builder.load(plane)
                builder.store(builder.xor(old, carry), plane)
                carry = builder.and_(old, carry)

        # Horner's rule, from the highest plane down, turns the planes into a byte for each count.
        stack = cgutils.alloca_once(builder, vector, size=_PLANES)
        for level, plane in enumerate(planes):
            builder.store(builder.load(plane), builder.gep(stack, [i64(level)]))
        sums = [cgutils.alloca_once_value(builder, octets(None)) for _ in range(_VECTOR_WORDS)]
        with cgutils.for_range(builder, height) as loop:
            plane = builder.gep(stack, [builder.sub(builder.sub(height, i64(1)), loop.index)])
            for at, total in enumerate(sums):
                bits = builder.load(
                    builder.gep(builder.bitcast(plane, i64.as_pointer()), [i64(at)])
                )
                ones = builder.zext(builder.bitcast(bits, ir.VectorType(ir.IntType(1), 64)), octets)
                old = builder.load(total)
                builder.store(builder.add(builder.add(old, old), ones), total)
        for at, total in enumerate(sums):
            target = builder.gep(counts, [builder.add(first_count, i64(64 * at))])
            target = builder.bitcast(target, floats.as_pointer())
            added = builder.uitofp(builder.load(total), floats)
            builder.store(builder.fadd(builder.load(target, align=4), added), target, align=4)

    return types.void(counts, masks, offsets, types.UniTuple(types.int64, 5)), generate
