"""Cards as integers: `10 * suit + value - 1`. A set of cards has bit `card` set for each."""

import numpy as np

from .compiler import inline
from .intrinsics import count, lowest

CARDS = 40
ALL = (1 << CARDS) - 1
COINS = (1 << 10) - 1
ACES = sum(1 << 10 * suit for suit in range(4))
SIXES = ACES << 5
SEVENS = ACES << 6
SEVEN_OF_COINS = SEVENS & COINS
NO_CARD = -1

_VALUES = np.array([card % 10 + 1 for card in range(CARDS)], np.int64)
_UP_TO = np.array([((1 << min(limit, 10)) - 1) * ACES for limit in range(16)], np.int64)


@inline
def value(card: int) -> int:
    return _VALUES[np.uint64(card)]


@inline
def of_value(wanted: int) -> int:
    """Return the four cards of one value."""
    return ACES << (wanted - 1)


@inline
def up_to(limit: int) -> int:
    """Return the cards whose value is at most `limit`, from 0 to 15."""
    return _UP_TO[np.uint64(limit)]


@inline
def total(cards: int) -> int:
    """Add up the values of a set, one binary digit of the values at a time."""
    ones, twos = count(cards & 0b0101010101 * ACES), count(cards & 0b1001100110 * ACES)
    fours, eights = count(cards & 0b0001111000 * ACES), count(cards & 0b1110000000 * ACES)
    return ones + 2 * twos + 4 * fours + 8 * eights


@inline
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@inline
def nth(cards: int, n: int) -> int:
    """Return card number `n` of a set, counting from 0."""
    # Two unconditional rounds cover any hand without a branch to mispredict.
    cards &= cards - (n > 0)
    cards &= cards - (n > 1)
    for _ in range(n - 2):
        cards = without_lowest(cards)
    return lowest(cards)
