"""Machine operations that numba doesn't offer. LLVM lowers them for any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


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
def write_plane(_: Any, out: Any, start: Any, cards: Any) -> Any:
    """write_plane(out, start, cards): a card set as 40 ones and zeros, in vector stores."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(out)(context, builder, args[0]).data
        for first, width in ((0, 16), (16, 16), (32, 8)):
            lanes = ir.VectorType(context.get_data_type(out.dtype), width)
            bits = builder.trunc(builder.lshr(args[2], args[2].type(first)), ir.IntType(width))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), width))
            plane = builder.select(flags, lanes([1] * width), lanes([0] * width))
            place = builder.gep(data, [builder.add(args[1], args[1].type(first))])
            builder.store(plane, builder.bitcast(place, lanes.as_pointer()), align=1)

    if out.layout != "C":
        return None
    return types.void(out, types.int64, types.int64), generate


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
