"""A step and an observation of a single game, in one cheap call each.

These take the game's one-row array, because numba unpacks an array several times faster than a
record, and for one game the call costs far more than the work.
"""

from ._engine.actions import ILLEGAL, try_action
from ._engine.cards import NO_MOVE
from ._engine.compiler import kernel
from ._engine.observation import write_observation
from ._engine.play import play_move
from ._engine.state import Array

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
