"""A position as the network's input. Stored weights depend on every number here.

The *standing* is what the whole table knows, and is the critic's input. The policy's trunk gets
the standing and the mover's own knowledge. Both are relative to the side that moves.
"""

from escoba_env._engine.cards import ACES, ALL, COINS, SEVEN_OF_COINS, SEVENS, SIXES, total
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count, wide
from escoba_env._engine.odds import capturers, chance_of_any, sweepers
from escoba_env._engine.scoring import CARDS_AWARD, COINS_AWARD, PRIME_AWARD, prime_strength
from escoba_env._engine.state import HAND, MAX_SEATS, State, captured, side_of, wrap
from escoba_env._support.arrays import Array

from .._heuristics.danger import danger
from .._heuristics.forecast import OUTCOMES, expected_points, forecast_by_formula, prime_merit
from .._heuristics.worth import POINT

_VALUES = 10
_TOTALS = 16
_PLACES = 4  # of a card: our pile, another pile, the table, still to come
_DEALS = 6
_PLAYS_IN_DEAL = HAND * MAX_SEATS

CARD_FEATURES = 2 * _VALUES
TABLE_FEATURES = CARD_FEATURES + _TOTALS
_SCORE_FEATURES = 4
_PILE_FEATURES = 13
_SHARED_FEATURES = _PLACES**3 + TABLE_FEATURES + CARD_FEATURES + _DEALS + 3
OWN_FEATURES = CARD_FEATURES + _PLAYS_IN_DEAL + _VALUES + 1


def score_size(sides: int) -> int:
    """Count the first inputs, which tell the score and are all zero in a game of one round."""
    return sides * _SCORE_FEATURES


def standing_size(sides: int) -> int:
    return score_size(sides) + sides * _PILE_FEATURES + _SHARED_FEATURES


@inline
def put(out: Array, at: int, number: float) -> int:
    out[at] = number
    return at + 1


@inline
def put_one_hot(out: Array, at: int, size: int, index: int) -> int:
    for i in range(size):
        out[at + i] = i == index
    return at + size


@inline
def put_cards(out: Array, at: int, cards: int, unit: float) -> int:
    """Write how many cards there are of each value, and which coins. Plain suits look alike."""
    for i in range(_VALUES):
        out[at + i] = count(cards & ACES << i) * unit
        out[at + _VALUES + i] = (cards >> i & 1) * unit
    return at + CARD_FEATURES


@inline
def put_table(out: Array, at: int, table: int) -> int:
    return put_one_hot(out, put_cards(out, at, table, 1.0), _TOTALS, min(total(table), _TOTALS - 1))


@inline
def _put_score(out: Array, at: int, game: State, side: int, forecast: Array) -> int:
    if game.rounds == 1:
        return put_one_hot(out, at, _SCORE_FEATURES, -1)
    best = max(game.scores[0], game.scores[1], game.scores[2], game.scores[3])
    score = game.scores[side] + expected_points(forecast, side)
    needed = 3.0 * (game.rounds - game.round) if game.rounds else game.target - score
    needed = min(max(needed, 0.0), 40.0)
    at = put(out, at, min(max((score - best) / 4, -5.0), 5.0))
    at = put(out, at, min(max((score - best) / (needed + 4) ** 0.5, -5.0), 5.0))
    at = put(out, at, needed / 10)
    return put(out, at, 2 / (1 + needed))


@inline
def _put_pile(out: Array, at: int, game: State, side: int, forecast: Array) -> int:
    pile, left = game.piles[side], ALL & ~captured(game)
    rival_cards = rival_coins = 0
    for other in range(game.sides):
        if other != side:
            rival_cards = max(rival_cards, count(game.piles[other]))
            rival_coins = max(rival_coins, count(game.piles[other] & COINS))
    cards_lead, coins_lead = count(pile) - rival_cards, count(pile & COINS) - rival_coins
    at = put(out, at, max(cards_lead, 0) / 6)
    at = put(out, at, max(coins_lead, 0) / 2)
    at = put(out, at, 1.0 * (cards_lead > count(left)))
    at = put(out, at, 1.0 * (coins_lead > count(left & COINS)))
    at = put(out, at, 1.0 * (coins_lead == count(left & COINS)))
    at = put(out, at, 1.0 * count(pile & SEVEN_OF_COINS))
    at = put(out, at, count(pile & SEVENS) / 2)
    at = put(out, at, prime_merit(pile, game.prime) / 2)
    at = put(out, at, 1.0 * (prime_strength(pile, game.prime) == 0))
    at = put(out, at, 1.0 * (side == game.last_capturer))
    for award in (CARDS_AWARD, COINS_AWARD, PRIME_AWARD):
        at = put(out, at, 4 * (forecast[side * OUTCOMES + award] - 1 / game.sides))
    return at


@inline
def _put_prime_race(out: Array, at: int, game: State, side: int) -> int:
    """Count the suits by where their seven, six and ace lie."""
    end = put_one_hot(out, at, _PLACES**3, -1)
    pile, gone = game.piles[side], captured(game)
    for suit in range(4):
        pattern = 0
        for rank in (SEVENS, SIXES, ACES):
            card = rank & COINS << 10 * suit
            place = count(card & pile) + 2 * count(card & gone & ~pile)
            pattern = pattern * _PLACES + place + 3 * count(card & game.table)
        out[at + pattern] += 1
    return end


@inline
def write_standing(game: State, forecast: Array, out: Array) -> int:
    """Write what needs no sight of any hand. `forecast` gets the forecast by formula."""
    side, sides, at = side_of(game, game.turn), game.sides, 0
    forecast_by_formula(game, side, wide(0), forecast)
    for i in range(sides):
        at = _put_score(out, at, game, wrap(side + i, sides), forecast)
    for i in range(sides):
        at = _put_pile(out, at, game, wrap(side + i, sides), forecast)
    to_come = ALL & ~(captured(game) | game.table)
    at = _put_prime_race(out, at, game, side)
    at = put_table(out, at, game.table)
    at = put_cards(out, at, to_come, 0.4)
    at = put_one_hot(out, at, _DEALS, game.plays // (HAND * game.players))
    at = put(out, at, 3 * chance_of_any(sweepers(game.table), to_come, HAND))
    at = put(out, at, chance_of_any(capturers(game.table), to_come, HAND))
    return put(out, at, 2 * danger(game.table, to_come, HAND) / POINT)


@inline
def put_own_knowledge(out: Array, at: int, game: State, holdings: Array) -> int:
    """Write the mover's hand and place in the deal, and what the next player is likely to hold."""
    at = put_cards(out, at, game.hands[game.turn], 1.0)
    at = put_one_hot(out, at, _PLAYS_IN_DEAL, game.plays % (HAND * game.players))
    weights = 1e-9
    for i in range(_VALUES):
        out[at + i] = holdings[HAND * i] + holdings[HAND * (_VALUES + i)]
        weights += out[at + i]
    for i in range(_VALUES):
        out[at + i] *= 4 / weights
    return put(out, at + _VALUES, 4 * holdings[HAND * count(SEVEN_OF_COINS - 1)] / weights)
