"""Dense layers for one input at a time. They skip zeros, which most inputs are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from escoba_env._engine.cards import without_lowest
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import lowest, scratch
from escoba_env._support.arrays import Array

LAYERS = ("trunk", "context", "move", "head", "logit", "critic", "critic_hidden", "forecast")
TRUNK, CONTEXT, MOVE, HEAD, LOGIT, CRITIC, CRITIC_HIDDEN, CRITIC_OUT = range(len(LAYERS))
BLOCK = 64  # outputs that are summed together, in registers
MAX_WIDTH = 512

# All the weights, and for each layer where it starts, its inputs and its blocks. A block is one
# row of BLOCK weights for each input, and then a row of biases.
Net = tuple[Array, Array]


def pack(tensors: Mapping[str, Array]) -> Net:
    """Lay out torch's "name.weight" and "name.bias" arrays for `apply`."""
    parts, layout, start = [], [], 0
    for name in LAYERS:
        rows = np.vstack([tensors[f"{name}.weight"].T, tensors[f"{name}.bias"]])
        blocks = -(-rows.shape[1] // BLOCK)
        padded = np.zeros((len(rows), blocks * BLOCK), np.float32)
        padded[:, : rows.shape[1]] = rows
        parts.append(padded.reshape(len(rows), blocks, BLOCK).swapaxes(0, 1).ravel())
        layout.append((start, len(rows) - 1, blocks))
        start += padded.size
    room = np.empty(start + BLOCK, np.float32)
    first = -room.ctypes.data % 64 // room.itemsize  # loads are faster from whole cache lines
    return np.concatenate(parts, out=room[first : first + start]), np.array(layout, np.int64)


@intrinsic
def _sum_rows(_: Any, weights: Any, rows: Any, factors: Any, size: Any, out: Any) -> Any:
    """Write to `out[:BLOCK]` the sum of `factors[i] * weights[rows[i]:][:BLOCK]` for i < size."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def element(argument: int, index: Any) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, args[argument])
            return builder.gep(array.data, [index])

        block, lane = ir.VectorType(ir.FloatType(), BLOCK), ir.IntType(32)
        sums = cgutils.alloca_once_value(builder, block(None))
        with cgutils.for_range(builder, args[3]) as loop:
            row = element(0, builder.load(element(1, loop.index)))
            row = builder.load(builder.bitcast(row, block.as_pointer()), align=4)
            one = builder.insert_element(block(None), builder.load(element(2, loop.index)), lane(0))
            factor = builder.shuffle_vector(one, one, ir.VectorType(lane, BLOCK)(None))
            product = builder.fmul(row, factor, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)
        place = builder.bitcast(element(4, args[3].type(0)), block.as_pointer())
        builder.store(builder.load(sums), place, align=4)

    return types.void(weights, rows, factors, types.int64, out), generate


_MAX_ROWS = MAX_WIDTH + 1


@inline
def apply(net: Net, layer: int, inputs: Array, relu: bool, out: Array) -> int:
    """Write a layer's outputs, after a ReLU on its inputs if asked. Return how many there are."""
    weights, layout = net
    start, size, blocks = layout[layer, 0], layout[layer, 1], layout[layer, 2]
    rows, factors = scratch(_MAX_ROWS, 0), scratch(_MAX_ROWS, np.float32(0))
    used = np.uint64(0)
    for base in range(0, size, 64):
        live = 0  # a bit set, because this loop then runs in vectors
        for i in range(min(size - base, 64)):
            number = inputs[np.uint64(base + i)]
            live |= ((number > 0) | (not relu) & (number < 0)) << i
        while live:
            i = base + lowest(live)
            rows[used], factors[used] = i * BLOCK, inputs[np.uint64(i)]
            used, live = used + np.uint64(1), without_lowest(live)
    rows[used], factors[used] = size * BLOCK, 1
    for block in range(blocks):
        first = start + block * (size + 1) * BLOCK
        place = out[block * BLOCK :]
        _sum_rows(weights[first:], rows, factors, np.int64(used) + 1, place)  # type: ignore[call-arg]
    return blocks * BLOCK


@inline
def inputs_of(net: Net, layer: int) -> int:
    return net[1][layer, 1]
