"""The races for the cards, the coins and the prime, and what each card is worth to them now.

A race is between the mover's side and the next one. Its *margin* is our chance of winning it less
theirs, were each card that is still in play as likely to go either way. A card's *worth* is half of
what the margins gain if we get it and they don't, in the hundredths of a point that `worth` uses.
"""

import math

import numpy as np

from escoba_env._engine.cards import ALL, CARDS, COINS, SEVEN_OF_COINS
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count, lowest, scratch
from escoba_env._engine.scoring import PRIME_WEIGHTS, PRIMES, best_of_suit
from escoba_env._engine.state import State, captured, seat_after, side_of
from escoba_env._support.arrays import Array

from .worth import POINT

RACES = 3
CARDS_RACE, COINS_RACE, PRIME_RACE = range(RACES)
_TOP = 3  # of a suit's cards in play, the best few decide the prime
_WAYS = 1 << _TOP  # in which those can be shared
_ALL_WAYS, _ALL_TOPS, _PAIRS = 4 * _WAYS, 4 * _TOP, _WAYS * _WAYS
_VOID = 1 << 20  # what lacking a suit costs a prime: more than any cards add
_SEVENS_PRIME = PRIMES.index("sevens")
_CLUMP = 2.5  # cards are captured several at a time, which makes their count vary this much more
_BEST_VALUE = (
    ((PRIME_WEIGHTS[:, None] + 1) * (np.arange(1024)[:, None] >> np.arange(10) & 1))
    .argmax(axis=2)
    .astype(np.int8)
)


def _margins(clump: float) -> Array:
    """Tabulate a race by its cards left and by our lead, which is stored after adding CARDS."""
    margins = np.sign(np.arange(-CARDS, CARDS + 1.0)) * np.ones((CARDS + 1, 1))
    for left in range(1, CARDS + 1):
        spread = math.sqrt(2 * left * (1 + (clump - 1) * (1 - 1 / left)))
        for lead in range(-left, left + 1):
            level = (left + lead + 1) % 2  # whether it can end level, which counts for nobody
            ahead = math.erf((lead - level) / spread) + math.erf((lead + level) / spread)
            margins[left, CARDS + lead] = ahead / 2
    return margins.astype(np.float32)


_CARDS_MARGINS, _COINS_MARGINS = _margins(_CLUMP), _margins(1.2)


@inline
def rival_piles(game: State) -> tuple[int, int]:
    theirs = game.piles[side_of(game, seat_after(game, game.turn, 1))]
    return game.piles[side_of(game, game.turn)], theirs


@inline
def cards_margin(ours: int, theirs: int, left: int) -> float:
    return _CARDS_MARGINS[np.uint64(count(left)), np.uint64(CARDS + count(ours) - count(theirs))]


@inline
def coins_margin(ours: int, theirs: int, left: int) -> float:
    lead = count(ours & COINS) - count(theirs & COINS)
    return _COINS_MARGINS[np.uint64(count(left & COINS)), np.uint64(CARDS + lead)]


@inline
def _slope(margins: Array, lead: int, left: int, step: int) -> float:
    """Return the worth of one card, as a mean over the next `step`."""
    step = min(step, left)
    gain = margins[left - step, CARDS + lead + step] - margins[left - step, CARDS + lead - step]
    return POINT * gain / (2 * max(step, 1))


@inline
def weigh_cards(game: State, haul: int, margins: Array, worths: Array) -> None:
    """Write `margins` [RACES] and `worths` [CARDS], were the mover to capture `haul`."""
    ours, theirs = rival_piles(game)
    ours, left = ours | haul, ALL & ~(captured(game) | haul)
    margins[CARDS_RACE] = cards_margin(ours, theirs, left)
    margins[COINS_RACE] = coins_margin(ours, theirs, left)
    plain = 1.5 + _slope(_CARDS_MARGINS, count(ours) - count(theirs), count(left), 3)
    lead = count(ours & COINS) - count(theirs & COINS)
    coin = plain + _slope(_COINS_MARGINS, lead, count(left & COINS), 1)
    for card in range(CARDS):
        worths[card] = int(coin if card < 10 else plain)
    worths[lowest(SEVEN_OF_COINS)] += POINT
    margins[PRIME_RACE] = _weigh_prime(ours, theirs, left, game.prime, worths)


@inline
def _weigh_prime(ours: int, theirs: int, left: int, prime: int, worths: Array) -> float:
    """Try every way to share the best cards in play. Add to their worths; return the margin."""
    leads, tops = scratch(_ALL_WAYS, np.int32(0)), scratch(_ALL_TOPS, 0)
    for suit in range(4):
        _share_suit(ours, theirs, left, suit, prime, tops[suit * _TOP :], leads[suit * _WAYS :])
    first, second = scratch(_PAIRS, np.int32(0)), scratch(_PAIRS, np.int32(0))
    rows, columns = scratch(_PAIRS, np.int32(0)), scratch(_PAIRS, np.int32(0))
    for i in range(_WAYS):  # the leads of two suits together, and the deficits of the other two
        for j in range(_WAYS):
            first[i * _WAYS + j] = leads[i] + leads[_WAYS + j]
            second[i * _WAYS + j] = -leads[2 * _WAYS + i] - leads[3 * _WAYS + j]
            columns[i * _WAYS + j] = 0
    won = 0
    for i in range(_PAIRS):
        row, lead = np.int32(0), first[i]
        for j in range(_PAIRS):
            result = np.int32(np.int32(lead > second[j]) - np.int32(lead < second[j]))
            row, columns[j] = np.int32(row + result), np.int32(columns[j] + result)
        rows[i], won = row, won + int(row)
    for top in range(_ALL_TOPS):
        if tops[top] >= 0:
            suit, swing = top // _TOP, np.int32(0)
            results, bit = rows if suit < 2 else columns, top % _TOP + (0 if suit % 2 else _TOP)
            for i in range(_PAIRS):
                swing = np.int32(swing + (results[i] if i >> bit & 1 else -results[i]))
            worths[tops[top]] += POINT * swing // _PAIRS**2
    return won / _PAIRS**2


@inline
def _share_suit(
    ours: int, theirs: int, left: int, suit: int, prime: int, tops: Array, leads: Array
) -> None:
    """Write a suit's best cards in play, or -1, and our lead in it for each set that we get."""
    rest, weights = left & COINS << 10 * suit, scratch(_TOP, 0)
    for i in range(_TOP):
        weights[i] = best_of_suit(rest, suit, prime)
        tops[i] = 10 * suit + _BEST_VALUE[prime, rest >> 10 * suit] if rest else -1
        rest &= ~(1 << max(tops[i], 0))
    own = best_of_suit(ours | rest, suit, prime)  # either side may get the lesser cards
    other = best_of_suit(theirs | rest, suit, prime)
    void = 0 if prime == _SEVENS_PRIME else _VOID
    for way in range(_WAYS):
        best, their_best = own, other
        for i in range(_TOP):
            best = max(best, weights[i] * (way >> i & 1))
            their_best = max(their_best, weights[i] * (~way >> i & 1))
        leads[way] = (best if best else -void) - (their_best if their_best else -void)


@inline
def blur_unseen(worths: Array, unseen: int) -> None:
    """Give the unseen plain cards of each value their mean worth, since they count as one kind."""
    for value in range(10):
        total, cards = 0, 0
        for card in range(10 + value, CARDS, 10):
            total, cards = total + worths[card] * (unseen >> card & 1), cards + (unseen >> card & 1)
        for card in range(10 + value, CARDS, 10):
            if unseen >> card & 1:
                worths[card] = int(total / cards)
