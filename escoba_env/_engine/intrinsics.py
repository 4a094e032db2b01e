"""Machine operations that numba doesn't offer. LLVM lowers them for any processor."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.np.arrayobj import populate_array

# Untyped, since numba's hints keep the first parameter, the typing context, that calls leave out.
intrinsic: Any = extending.intrinsic


@intrinsic
def wide(_: Any, number: Any) -> Any:
    """wide(number): a narrow field or a constant as an int64.

    numba compiles a function again for each integer type that it is called with.
    """
    return types.int64(types.int64), lambda _c, _b, _s, args: args[0]


@intrinsic
def count(_: Any, cards: Any) -> Any:
    """count(cards): how many bits are set."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def lowest(_: Any, cards: Any) -> Any:
    """lowest(cards): the lowest set bit, or 64 if there is none."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def highest(_: Any, cards: Any) -> Any:
    """highest(cards): the highest set bit, or -1 if there is none."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), generate


@intrinsic
def write_plane(_: Any, out: Any, start: Any, cards: Any, level: Any) -> Any:
    """write_plane(out, start, cards, level): a set as 40 levels and zeros, in vector stores."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data, lane = context.make_array(out)(context, builder, args[0]).data, ir.IntType(32)
        for first, width in ((0, 16), (16, 16), (32, 8)):
            lanes = ir.VectorType(context.get_data_type(out.dtype), width)
            one = builder.insert_element(lanes(None), args[3], lane(0))
            levels = builder.shuffle_vector(one, one, ir.VectorType(lane, width)(None))
            bits = builder.trunc(builder.lshr(args[2], args[2].type(first)), ir.IntType(width))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), width))
            plane = builder.select(flags, levels, lanes(None))
            place = builder.gep(data, [builder.add(args[1], args[1].type(first))])
            builder.store(plane, builder.bitcast(place, lanes.as_pointer()), align=1)

    if out.layout != "C":
        return None
    return types.void(out, types.int64, types.int64, out.dtype), generate


@intrinsic(prefer_literal=True)
def scratch(_: Any, size: Any, like: Any) -> Any:
    """scratch(size, like): an unset array on the calling function's stack. Never return it.

    `size` is a constant, and `like` is a value of the elements' type: a number or a game.
    """
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(types.unliteral(like), 1, "C")

    def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(element, size=size.literal_value)
            data.align = 64
        array = context.make_array(array_type)(context, builder)
        length = context.get_constant(types.intp, size.literal_value)
        step = context.get_constant(types.intp, context.get_abi_sizeof(element))
        populate_array(array, data, [length], [step], step, meminfo=None)
        return array._getvalue()

    return array_type(size, like), generate


@intrinsic
def copy_game(_: Any, target: Any, source: Any) -> Any:
    """copy_game(games[i], game): what `games[i] = game` does a byte at a time, and slowly."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        cgutils.raw_memmove(builder, args[0], args[1], cgutils.intp_t(1), target.size)

    return (types.void(target, source), generate) if target == source else None


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """prefetch(array, offset): start to fetch a byte for writing. It may lie past the end."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        place = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [args[1]])
        for_writing, keep, as_data = map(cgutils.int32_t, (1, 3, 1))
        hints = [place, for_writing, keep, as_data]
        shape = ir.FunctionType(ir.VoidType(), [hint.type for hint in hints])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch"), hints)

    return types.void(array, types.int64), generate


def _counter(context: Any, builder: Any, counters: Any, args: Any) -> Any:
    return builder.gep(context.make_array(counters)(context, builder, args[0]).data, [args[1]])


@intrinsic
def atomic_read(_: Any, counters: Any, index: Any) -> Any:
    """atomic_read(counters, index): an int64 that other threads write."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, counters, args), "seq_cst", 8)

    return types.int64(counters, types.int64), generate


@intrinsic
def atomic_write(_: Any, counters: Any, index: Any, number: Any) -> Any:
    """atomic_write(counters, index, number): whoever reads it sees all earlier writes too."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store_atomic(args[2], _counter(context, builder, counters, args), "seq_cst", 8)

    return types.void(counters, types.int64, types.int64), generate


@intrinsic
def atomic_take(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """atomic_take(counters, index, amount): subtract, and return what was there before."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        place = _counter(context, builder, counters, args)
        return builder.atomic_rmw("sub", place, args[2], "seq_cst")

    return types.int64(counters, types.int64, types.int64), generate
