"""A quick sense of how dangerous a table is to leave, and the moves that follow from it."""

import math

import numpy as np

from escoba_env._engine.captures import FIFTEEN, first_move, next_move, subset_totals, table_after
from escoba_env._engine.cards import (
    ACES,
    CARDS,
    NO_MOVE,
    make_move,
    of_value,
    total,
    without_lowest,
)
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count, lowest, scratch
from escoba_env._engine.state import HAND, Array

from .worth import KINDS, POINT, TAKES, best_take, find_takes, haul_worth, of_kind, worth

SHORTLIST = 24
_LEAST_NEED = 5  # a king's
# For each set of the totals from 5 to 14, the cards that need one of them.
_NEEDING = np.array([int(f"{totals:010b}"[::-1], 2) * ACES for totals in range(1024)], np.int64)
_ANY = np.array(
    [
        [
            [
                1
                - math.comb(max(cards - wanted, 0), min(held, cards))
                / math.comb(cards, min(held, cards))
                for wanted in range(CARDS + 1)
            ]
            for cards in range(CARDS + 1)
        ]
        for held in range(HAND + 1)
    ],
    np.float32,
)
_PLAYED_WORTH = 17  # of a typical card that captures
_TAKEN_TOTAL = 9  # of a typical take


@inline
def capturers(table: int) -> int:
    """Return the cards whose value can capture from a table."""
    return _NEEDING[np.uint64(subset_totals(table) >> _LEAST_NEED & 1023)]


@inline
def sweepers(table: int) -> int:
    """Return the cards whose value would make an escoba."""
    need = total(table)
    return of_value(FIFTEEN - need) if _LEAST_NEED <= need < FIFTEEN else 0


@inline
def chance_of_any(wanted: int, unseen: int, held: int) -> float:
    """Return the chance that `held` of the unseen cards include a wanted one."""
    return _ANY[np.uint64(held), np.uint64(count(unseen)), np.uint64(count(unseen & wanted))]


@inline
def danger(table: int, unseen: int, held: int) -> float:
    """Estimate the worth of the reply to a table, without looking for the best take."""
    haul = _PLAYED_WORTH + worth(table) * _TAKEN_TOTAL / max(total(table), _TAKEN_TOTAL)
    captured = chance_of_any(capturers(table), unseen, held)
    return haul * captured + POINT * chance_of_any(sweepers(table), unseen, held)


@inline
def cautious_score(table: int, move: int, unseen: int, held: int) -> float:
    """Return a move's haul less the danger that it leaves to a hand of `held` unseen cards."""
    return haul_worth(table, move) - danger(table_after(table, move), unseen, held)


@inline
def score_kinds(
    table: int, takes: Array, cards: int, unseen: int, held: int, moves: Array, scores: Array
) -> None:
    """Write the best move of each kind among `cards`, or NO_MOVE, and its cautious score."""
    for kind in range(KINDS):
        moves[kind], scores[kind] = NO_MOVE, 0
        if cards & of_kind(kind):
            card = lowest(cards & of_kind(kind))
            moves[kind] = make_move(card, best_take(takes, card))
            scores[kind] = cautious_score(table, moves[kind], unseen & ~(1 << card), held)


@inline
def cautious_move(hand: int, table: int, unseen: int, held: int) -> tuple[int, float]:
    """Return the move with the best cautious score, and that score. No table makes this slow."""
    takes, able = scratch(TAKES, 0), hand & capturers(table)
    if able:
        find_takes(table, takes)
    chosen, best = NO_MOVE, -np.inf
    while hand:
        card = lowest(hand)
        move = make_move(card, best_take(takes, card) if able else 0)
        score = cautious_score(table, move, unseen, held)
        if score > best:
            chosen, best = move, score
        hand = without_lowest(hand)
    return chosen, best


@inline
def shortlist(hand: int, table: int, moves: Array) -> int:
    """List the legal moves; of more than SHORTLIST, the first few and each card's best take."""
    found, move = 0, first_move(hand, table)
    while move != NO_MOVE and found < SHORTLIST:
        moves[found] = move
        found, move = found + 1, next_move(hand, table, move)
    if move != NO_MOVE:
        takes = scratch(TAKES, 0)
        find_takes(table, takes)
        for i in range(count(hand)):
            moves[i] = make_move(lowest(hand), best_take(takes, lowest(hand)))
            hand = without_lowest(hand)
    return found
