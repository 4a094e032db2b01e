"""A move as the network's input: what follows it. Stored weights depend on every number here."""

from escoba_env._engine.captures import is_escoba, table_after
from escoba_env._engine.cards import ACES, COINS, SEVEN_OF_COINS, SEVENS, SIXES, value
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count, scratch
from escoba_env._engine.moves import card_of, haul_of, take_of
from escoba_env._engine.odds import capturers, chance_of_any, sweepers
from escoba_env._engine.scoring import CARDS_AWARD, COINS_AWARD, PRIME_AWARD
from escoba_env._engine.state import State, hand_size_at, seat_after, side_of, unseen_by
from escoba_env._support.arrays import Array

from .._heuristics import worth
from .._heuristics.cautious import cautious_move, score_kinds
from .._heuristics.danger import danger
from .._heuristics.forecast import FORECAST, OUTCOMES, forecast_by_formula, prime_merit
from .._heuristics.worth import KINDS, POINT, TAKES
from .position_features import CARD_FEATURES, TABLE_FEATURES, put, put_cards, put_one_hot, put_table

_VALUES = 10
_SET_FEATURES = 8
_HAUL_FEATURES = _SET_FEATURES + 2
_OWN_FEATURES = _VALUES + 1 + _HAUL_FEATURES + 3 + TABLE_FEATURES + CARD_FEATURES
_REPLY_FEATURES = _VALUES + 2 + 2 * _HAUL_FEATURES + 5
MOVE_FEATURES = _OWN_FEATURES + 2 * _SET_FEATURES + 2 + _REPLY_FEATURES
_NEGLIGIBLE = 0.02  # a reply less likely than this isn't followed up


@inline
def _add_set(out: Array, at: int, game: State, cards: int, weight: float) -> int:
    """Add what a set counts for in the awards, for the mover's side and for the next."""
    if cards:
        out[at] += weight * count(cards) / 3
        out[at + 1] += weight * count(cards & COINS)
        out[at + 2] += weight * count(cards & SEVENS)
        out[at + 3] += weight * count(cards & SIXES)
        out[at + 4] += weight * count(cards & ACES)
        out[at + 5] += weight * count(cards & SEVEN_OF_COINS) * 2
        for i in range(2):
            pile = game.piles[side_of(game, seat_after(game, game.turn, i))]
            gain = prime_merit(pile | cards, game.prime) - prime_merit(pile, game.prime)
            out[at + 6 + i] += weight * gain * 2
    return at + _SET_FEATURES


@inline
def _add_haul(out: Array, at: int, game: State, table: int, move: int, weight: float) -> int:
    out[at] += weight * (take_of(move) != 0)
    out[at + 1] += weight * is_escoba(table, take_of(move)) * 3
    return _add_set(out, at + 2, game, haul_of(move), weight)


@inline
def write_move(game: State, move: int, holdings: Array, forecast: Array, out: Array) -> None:
    """Write `out` [MOVE_FEATURES], given the next player's `holdings` and the last `forecast`."""
    put_one_hot(out, 0, MOVE_FEATURES, -1)
    side, card, after = side_of(game, game.turn), card_of(move), scratch(FORECAST, 1.0)
    table, hand = table_after(game.table, move), game.hands[game.turn] ^ 1 << card
    at = put_one_hot(out, 0, _VALUES, value(card) - 1)
    at = put(out, at, 1.0 * (COINS >> card & 1))
    at = _add_haul(out, at, game, game.table, move, 1.0)
    if take_of(move):
        forecast_by_formula(game, side, haul_of(move), after)
    for award in (CARDS_AWARD, COINS_AWARD, PRIME_AWARD):
        ours = side * OUTCOMES + award
        at = put(out, at, 8 * (after[ours] - forecast[ours]) if take_of(move) else 0.0)
    at = _add_set(out, put_table(out, at, table), game, table, 0.7)
    at = _add_set(out, put_cards(out, at, hand, 1.0), game, hand, 0.7)
    at = put(out, at, 1.0 * count(hand & capturers(table)))
    at = put(out, at, 1.0 * count(hand & sweepers(table)))
    if hand_size_at(game, game.plays + 1):
        _put_replies(out, at, game, table, hand, holdings)


@inline
def _put_replies(out: Array, at: int, game: State, table: int, hand: int, holdings: Array) -> None:
    """Describe the next player's cautious reply, and the mover's own follow-up to each."""
    unseen, held = unseen_by(game, game.turn), hand_size_at(game, game.plays + 1)
    takes = scratch(TAKES, 0)
    worth.find_takes(table, takes)
    able = capturers(table)
    for i in range(_VALUES):
        outs = count(unseen & able & ACES << i) * held / count(unseen)
        at = put(out, at, 4 * outs * worth.best_gain(takes, _VALUES + i) / POINT)
    at = put(out, at, 3 * chance_of_any(sweepers(table), unseen, held))
    at = put(out, at, 3 * worth.expected_gain(takes, holdings, held) / POINT)

    replies, scores, probabilities = (
        scratch(KINDS, 0),
        scratch(KINDS, 0),
        scratch(KINDS, 1.0),
    )
    third_held = hand_size_at(game, game.plays + 2)
    last_held = hand_size_at(game, game.plays + game.players + 1)
    score_kinds(table, takes, unseen, unseen | hand, third_held, replies, scores)
    worth.find_favourites(scores, holdings, held, probabilities)
    rest = at + 2 * _HAUL_FEATURES
    for kind in range(KINDS):
        chance, reply = probabilities[kind], replies[kind]
        if chance < _NEGLIGIBLE:
            continue
        _add_haul(out, at, game, table, reply, 2 * chance)
        out[rest] += 3 * chance * worth.haul_worth(table, reply) / POINT
        out[rest + 1] += 3 * chance * scores[kind] / POINT
        # A coin that captures leaves the same table as its plain twin: follow the two up together.
        if kind < _VALUES and take_of(reply) and probabilities[kind + _VALUES] >= _NEGLIGIBLE:
            continue
        if kind >= _VALUES and take_of(reply) and probabilities[kind - _VALUES] >= _NEGLIGIBLE:
            chance += probabilities[kind - _VALUES]
        left, still_unseen = table_after(table, reply), unseen & ~(1 << card_of(reply))
        if not hand or game.players > 2:
            out[rest + 2] += 3 * chance * danger(left, still_unseen, third_held) / POINT
        if hand:
            follow_up, score = cautious_move(hand, left, still_unseen, last_held)
            _add_haul(out, at + _HAUL_FEATURES, game, left, follow_up, 2 * chance)
            out[rest + 3] += 3 * chance * worth.haul_worth(left, follow_up) / POINT
            out[rest + 4] += 3 * chance * score / POINT
