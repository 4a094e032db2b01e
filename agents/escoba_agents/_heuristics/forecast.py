"""How a round is likely to end, by formula.

A *forecast* is [MAX_SEATS * OUTCOMES]. For each side: its chance of each award, the escobas that
it ends the round with, and its chance of winning the game.
"""

import math

import numpy as np

from escoba_env._engine import scoring
from escoba_env._engine.cards import ALL, COINS, SEVEN_OF_COINS
from escoba_env._engine.compiler import inline, large_kernel
from escoba_env._engine.intrinsics import count
from escoba_env._engine.state import AWARDS, MAX_SEATS, State, captured
from escoba_env._support.arrays import Array

ESCOBAS = len(AWARDS)
WIN = ESCOBAS + 1
OUTCOMES = WIN + 1
FORECAST = MAX_SEATS * OUTCOMES


def _prime_merits() -> Array:
    """Rate each holding of a suit under each prime rule: 1 for a seven, times 0.45 a rank down."""
    places = [[len(set(rule[rule > weight])) for weight in rule] for rule in scoring.PRIME_WEIGHTS]
    merits = 0.45 ** np.array(places) * (scoring.PRIME_WEIGHTS > 0)
    held = np.arange(1024)[:, None] >> np.arange(10) & 1
    return (merits[:, None, :] * held).max(axis=2).astype(np.float32)


_MERITS = _prime_merits()


@inline
def _merit(cards: int, suit: int, prime: int) -> float:
    return _MERITS[np.uint64(prime), np.uint64(cards >> 10 * suit & COINS)]


@inline
def prime_merit(pile: int, prime: int) -> float:
    """Rate a pile's prime smoothly, from 0 to 4."""
    merit = 0.0
    for suit in range(4):
        merit += _merit(pile, suit, prime)
    return merit


@large_kernel
def forecast_by_formula(game: State, taker: int, haul: int, forecast: Array) -> None:
    """Write each side's chance of each award, were `haul` added to the pile of side `taker`.

    A lead counts for more as less is left to play for.
    """
    left = ALL & ~(captured(game) | haul)
    stake = 0.01
    for suit in range(4):
        stake += _merit(left, suit, game.prime) ** 2
    per_card = 1.3 / math.sqrt(count(left) + 0.3)
    per_coin = 1.7 / math.sqrt(count(left & COINS) + 0.1)
    per_merit = 2.4 / math.sqrt(stake)
    for side in range(game.sides):
        pile, at = game.piles[side] | (haul if side == taker else 0), side * OUTCOMES
        hoped = prime_merit(pile | left, game.prime) / game.sides
        merit = prime_merit(pile, game.prime) * (1 - 1 / game.sides) + hoped
        forecast[at + scoring.CARDS_AWARD] = per_card * count(pile)
        forecast[at + scoring.COINS_AWARD] = per_coin * count(pile & COINS)
        forecast[at + scoring.PRIME_AWARD] = per_merit * merit
        forecast[at + scoring.SEVEN_AWARD] = count(pile & SEVEN_OF_COINS)
        forecast[at + scoring.SEVEN_AWARD] += count(left & SEVEN_OF_COINS) / game.sides
        forecast[at + ESCOBAS] = game.escobas[side]
    for award in (scoring.CARDS_AWARD, scoring.COINS_AWARD, scoring.PRIME_AWARD):
        _softmax(forecast, award, game.sides)


@inline
def _softmax(forecast: Array, award: int, sides: int) -> None:
    first, weights = forecast[award], 1.0
    forecast[award] = 1.0
    for side in range(1, sides):
        at = side * OUTCOMES + award
        forecast[at] = math.exp(min(forecast[at] - first, 80.0))
        weights += forecast[at]
    for side in range(sides):
        forecast[side * OUTCOMES + award] /= weights


@inline
def write_result(game: State, forecast: Array) -> None:
    """Write a round that has just been scored as a forecast with nothing left in doubt."""
    for side in range(game.sides):
        for award in range(ESCOBAS):
            forecast[side * OUTCOMES + award] = game.awards[award] == side
        forecast[side * OUTCOMES + ESCOBAS] = game.escobas[side]
        forecast[side * OUTCOMES + WIN] = scoring.win_share(game, side)


@inline
def expected_points(forecast: Array, side: int) -> float:
    points = 0.0
    for outcome in range(WIN):
        points += forecast[side * OUTCOMES + outcome]
    return points


@inline
def expected_margin(forecast: Array, side: int, sides: int) -> float:
    everybody = 0.0
    for other in range(sides):
        everybody += expected_points(forecast, other)
    return scoring.over_the_others(expected_points(forecast, side), everybody, sides)
