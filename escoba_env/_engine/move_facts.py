"""What a move does, as facts that follow from the rules and from counting the unseen cards."""

from typing import NamedTuple

import numpy as np

from .._support.arrays import Array
from .captures import FIFTEEN, is_escoba, subset_totals, table_after
from .cards import ACES, CARDS, COINS, SEVEN_OF_COINS, SEVENS, SIXES, total, value, without_lowest
from .compiler import always_inline
from .intrinsics import count, lowest
from .moves import card_of, haul_of, take_of
from .odds import chance_of_any, needing, sweepers
from .scoring import bettering
from .state import State, hand_size_at, seat_after, side_of, unseen_by

# Each fact's name and its scale, at which stock networks learn fastest: rare facts must be large.
# `write_facts` goes in step with this.
FACT_SCALES = {
    "legal": 0.5,
    "next_page": 1.0,
    "value": 0.025,
    "captures": 0.5,
    "escoba": 4.0,
    "haul_cards": 0.4,
    "haul_coins": 1.0,
    "haul_sevens": 1.5,
    "haul_sixes": 0.75,
    "haul_aces": 0.25,
    "haul_seven_of_coins": 3.0,
    "prime_gained": 0.5,
    "prime_denied": 0.25,
    "left_cards": 0.0625,
    "left_coins": 0.125,
    "left_sevens": 0.25,
    "left_sixes": 0.125,
    "left_seven_of_coins": 0.5,
    "risk_capture": 1.0,
    "risk_escoba": 6.0,
    "risk_several": 1.0,
    "risk_coin": 1.0,
    "risk_seven": 1.5,
    "risk_six": 0.75,
    "risk_seven_of_coins": 4.0,
    "kept_coins": 0.125,
    "kept_sevens": 0.25,
    "kept_seven_of_coins": 0.5,
    "kept_capturers": 0.25,
    "kept_sweepers": 1.0,
    "sweep_after_capture": 2.0,
    "sweep_after_lay": 1.0,
}
FACTS = len(FACT_SCALES)
_SCALES = np.array(list(FACT_SCALES.values()), np.float32)

# Four bit sets of totals lie side by side in one integer: those of the takes that have a coin, a
# seven, a six, and several cards.
_LANE = FIFTEEN
_EACH_LANE = sum(1 << _LANE * lane for lane in range(4))
_SEVERAL = 3 * _LANE
_ROOM = np.array([((1 << _LANE - value) - 1) * _EACH_LANE for value in range(11)], np.int64)
_COUNTS_IN = np.array(
    [
        sum((kind >> card & 1) << _LANE * lane for lane, kind in enumerate((COINS, SEVENS, SIXES)))
        for card in range(CARDS)
    ],
    np.int64,
)


class Turn(NamedTuple):
    """What all the moves of a turn share."""

    unseen: int
    held: int  # by the next player, when it moves
    our_wants: int  # the cards that would better the prime of the mover's side
    their_wants: int  # and of the next player's


@always_inline
def read_turn(game: State) -> Turn:
    ours, theirs = side_of(game, game.turn), side_of(game, seat_after(game, game.turn, 1))
    return Turn(
        unseen_by(game, game.turn),
        hand_size_at(game, game.plays + 1),
        bettering(game.piles[ours], game.prime),
        bettering(game.piles[theirs], game.prime),
    )


@always_inline
def _find_totals(table: int) -> tuple[int, int]:
    """Return the totals of all takes, as `subset_totals` does, and the four lanes."""
    totals, lanes = 1, 0
    while table:
        card = lowest(table)
        lanes_before = lanes | totals * _COUNTS_IN[np.uint64(card)] | (totals & -2) << _SEVERAL
        lanes |= (lanes_before & _ROOM[np.uint64(value(card))]) << value(card)
        totals = (totals | totals << value(card)) & (1 << FIFTEEN) - 1
        table = without_lowest(table)
    return totals, lanes


@always_inline
def _set_ups(hand: int, table_total: int) -> tuple[int, int]:
    """Return the cards after whose capture, and after whose laying, `hand` could sweep."""
    values = ((hand | hand >> 10 | hand >> 20 | hand >> 30) & COINS) << 1
    with_table = values << min(table_total, 2 * FIFTEEN)  # a bit set of totals
    return needing(with_table >> FIFTEEN), needing(with_table)


@always_inline
def _suits_with(cards: int) -> int:
    suits = 0
    for suit in range(4):
        suits += cards >> 10 * suit & COINS != 0
    return suits


@always_inline
def _put(out: Array, at: int, fact: float) -> int:
    out[np.uint64(at)] = np.float32(fact) * _SCALES[np.uint64(at)]
    return at + 1


@always_inline
def write_facts(game: State, move: int, turn: Turn, out: Array) -> None:
    """Write `out` [FACTS]."""
    unseen, held = turn.unseen, turn.held
    haul, left = haul_of(move), table_after(game.table, move)
    kept = game.hands[game.turn] ^ 1 << card_of(move)
    totals, lanes = _find_totals(left)
    able, sweeping = needing(totals), sweepers(left)
    by_capture, by_lay = _set_ups(kept, total(left))
    seven_takers = able & SEVEN_OF_COINS
    if left & SEVEN_OF_COINS:
        seven_takers = needing(subset_totals(left ^ SEVEN_OF_COINS) << 7)
    at = _put(out, 0, 1)
    at = _put(out, at, 0)
    at = _put(out, at, value(card_of(move)))
    at = _put(out, at, haul != 0)
    at = _put(out, at, is_escoba(game.table, take_of(move)))
    at = _put(out, at, count(haul))
    at = _put(out, at, count(haul & COINS))
    at = _put(out, at, count(haul & SEVENS))
    at = _put(out, at, count(haul & SIXES))
    at = _put(out, at, count(haul & ACES))
    at = _put(out, at, count(haul & SEVEN_OF_COINS))
    at = _put(out, at, _suits_with(haul & turn.our_wants))
    at = _put(out, at, _suits_with(haul & turn.their_wants))
    at = _put(out, at, count(left))
    at = _put(out, at, count(left & COINS))
    at = _put(out, at, count(left & SEVENS))
    at = _put(out, at, count(left & SIXES))
    at = _put(out, at, count(left & SEVEN_OF_COINS))
    at = _put(out, at, chance_of_any(able, unseen, held))
    at = _put(out, at, chance_of_any(sweeping, unseen, held))
    at = _put(out, at, chance_of_any(needing(lanes >> _SEVERAL), unseen, held))
    at = _put(out, at, chance_of_any(needing(lanes) | able & COINS, unseen, held))
    at = _put(out, at, chance_of_any(needing(lanes >> _LANE) | able & SEVENS, unseen, held))
    at = _put(out, at, chance_of_any(needing(lanes >> 2 * _LANE) | able & SIXES, unseen, held))
    at = _put(out, at, chance_of_any(seven_takers, unseen, held))
    at = _put(out, at, count(kept & COINS))
    at = _put(out, at, count(kept & SEVENS))
    at = _put(out, at, count(kept & SEVEN_OF_COINS))
    at = _put(out, at, count(kept & able))
    at = _put(out, at, count(kept & sweeping))
    at = _put(out, at, chance_of_any(by_capture & able, unseen, held))
    _put(out, at, chance_of_any(by_lay & ~able, unseen, held))


@always_inline
def write_page_turn(out: Array) -> None:
    _put(out, _put(out, 0, 1), 1)
