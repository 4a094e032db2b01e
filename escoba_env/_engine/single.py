"""The calls that one game makes most, each on its one-row array.

numba unpacks an array several times faster than a record, and for one game the call costs far more
than the work.
"""

from .._support.arrays import Array
from .actions import ILLEGAL, try_action
from .compiler import kernel
from .hidden import conceal
from .intrinsics import wide
from .moves import NO_MOVE
from .observation import write_observation
from .play import play_move, try_move

PICKING, ROUND_OVER = ILLEGAL - 1, ILLEGAL - 2


@kernel
def take_action(row: Array, action: int) -> int:
    """Take any card as an action. Return the next seat, or ILLEGAL, PICKING or ROUND_OVER."""
    game = row[0]
    move = try_action(game, action)
    if move == ILLEGAL:
        return ILLEGAL
    if move == NO_MOVE:
        return PICKING
    return ROUND_OVER if play_move(game, move) else game.turn


@kernel
def observe_row(row: Array, seat: int, observation: Array, mask: Array) -> None:
    write_observation(row[0], seat, observation, mask)


@kernel
def try_move_in(row: Array, move: int) -> bool:
    return try_move(row[0], move)


@kernel
def conceal_into(view: Array, row: Array, seat: int) -> None:
    conceal(row[0], seat, view, wide(0))
