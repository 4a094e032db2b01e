"""A whole move as one action: a slot on a page of the legal moves, which come in their usual order.

When more moves are left than fit, the last slot turns the page instead of holding one.
"""

import numpy as np

from .._support.arrays import Array
from .captures import need_of, next_capture
from .cards import without_lowest
from .compiler import always_inline, inline
from .intrinsics import lowest, scratch, wide
from .moves import NO_MOVE, make_move
from .odds import capturers
from .state import State

SLOTS = 8
LAST_SLOT = SLOTS - 1


@always_inline
def list_page(game: State, moves: Array, last: int) -> int:
    """Fill `moves` [SLOTS] up to slot `last`, and count those in use. NO_MOVE turns the page."""
    hand, table, used = game.hands[game.turn], game.table, -game.page * LAST_SLOT
    able = capturers(table)  # which spares the other cards a search
    while hand:
        card = lowest(hand)
        take = next_capture(table, need_of(card), 0) if able >> card & 1 else 0
        while True:
            if used == SLOTS:
                moves[LAST_SLOT] = NO_MOVE
                return SLOTS
            moves[np.uint64(max(used, 0))], used = make_move(card, take), used + 1
            if used > last and last < LAST_SLOT:
                return used
            take = next_capture(table, need_of(card), take) if take else 0
            if not take:
                break
        hand = without_lowest(hand)
    return used


@inline
def legal_slots(game: State) -> int:
    return (1 << list_page(game, scratch(SLOTS, 0), wide(LAST_SLOT))) - 1


@always_inline
def choose_slot(game: State, slot: int) -> int:
    """Take a legal action. Return its move, unplayed, or NO_MOVE if it turned the page."""
    moves = scratch(SLOTS, 0)
    list_page(game, moves, slot)
    game.page += moves[slot] == NO_MOVE
    return moves[slot]


@inline
def slot_for(game: State, move: int) -> int:
    """Return the action that leads towards a legal move, which mustn't be on an earlier page."""
    moves = scratch(SLOTS, 0)
    for slot in range(list_page(game, moves, wide(LAST_SLOT))):
        if moves[slot] == move:
            return slot
    return LAST_SLOT
