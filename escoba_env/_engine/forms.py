"""The two forms of actions behind one face. `slots` is None for cards, and SLOTS for whole moves.

numba compiles a kernel once for each, and drops the other form's branch.
"""

from .._support.arrays import Array
from .actions import legal_actions, spell
from .cards import NO_CARD
from .compiler import always_inline, kernel
from .intrinsics import lowest
from .move_observation import write_move_observation
from .moves import card_of, take_of
from .observation import write_observation
from .slots import choose_slot, legal_slots, slot_for
from .state import State

ILLEGAL = -2


@kernel
def legal_in(game: State, slots: int | None) -> int:
    """Return the mover's legal actions, as a bit set."""
    if slots is None:
        return legal_actions(game)
    return legal_slots(game)


@always_inline
def act_in(game: State, action: int, slots: int | None) -> int:
    """Take a legal action. Return the move if that settles it, unplayed, and else NO_MOVE."""
    if slots is None:
        return spell(game, action)
    return choose_slot(game, action)


@kernel
def try_action(game: State, action: int, slots: int | None) -> int:
    """Do as `act_in` for any action under 64; return ILLEGAL, with nothing changed, if it is."""
    return act_in(game, action, slots) if legal_in(game, slots) >> action & 1 else ILLEGAL


@kernel
def action_towards(game: State, move: int, slots: int | None) -> int:
    """Return the next action of a legal move. A capture's cards are picked from the lowest up."""
    if slots is None:
        return card_of(move) if game.pending == NO_CARD else lowest(take_of(move) & ~game.picks)
    return slot_for(game, move)


@kernel
def observe_in(game: State, seat: int, out: Array, mask: Array, slots: int | None) -> int:
    """Write a seat's observation and mask, and return its legal actions."""
    if slots is None:
        return write_observation(game, seat, out, mask)
    return write_move_observation(game, seat, out, mask)
