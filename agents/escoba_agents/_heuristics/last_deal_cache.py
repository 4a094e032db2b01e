"""Solving each kind of last deal once. Most ends of a fifth deal differ in nothing that counts."""

import numpy as np

from escoba_env._engine.cards import ACES, ALL, COINS, SEVEN_OF_COINS
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count, wide
from escoba_env._engine.last_deal import last_deal_margins
from escoba_env._engine.odds import capturers
from escoba_env._engine.rng import draw
from escoba_env._engine.scoring import bettering, prime_strength
from escoba_env._engine.state import State, captured
from escoba_env._support.arrays import Array

_KEY = 7  # integers
ENTRY = _KEY + 1  # a key and its margins
_MOST_BITS = 21  # of an entry's number, which makes 128 MB


def new_cache(positions: int) -> Array:
    """Return [2**k * ENTRY] zeros."""
    return np.zeros(ENTRY << min((positions // 4).bit_length(), _MOST_BITS), np.int64)


@inline
def cached_margins(game: State, splits: int, cache: Array) -> int:
    """Do as `last_deal_margins`. One cache must always get the same `splits`."""
    key, place, known = _what_matters(game), 0, True
    for part in key:
        place = draw(place, part)
    entry = cache[ENTRY * (place & len(cache) // ENTRY - 1) :]
    for i in range(_KEY):
        known, entry[i] = known and entry[i] == key[i], key[i]
    if not known:
        entry[_KEY] = last_deal_margins(game, wide(splits))
    return entry[_KEY]


@inline
def _what_matters(game: State) -> tuple[int, ...]:
    """Return all that the last deal's result depends on."""
    ours, theirs = game.piles[game.turn], game.piles[1 - game.turn]
    table, left, prime = game.table, ALL & ~captured(game), wide(game.prime)
    hands = left & ~table
    # A card that can capture now makes some capture certain, and the last one so far is then moot.
    leads = (0 if hands & capturers(table) else game.last_capturer + 2) << 1
    leads |= count(ours & SEVEN_OF_COINS)
    for kind in (ALL, COINS):
        settled = count(left & kind) + 1
        lead = min(max(count(ours & kind) - count(theirs & kind), -settled), settled)
        leads = leads << 7 | lead + 64
    suited = SEVEN_OF_COINS if abs(lead) == settled else COINS  # the cards whose suit counts
    if prime_strength(ours, prime) > prime_strength(theirs | left, prime):
        primes = 0, ALL
    elif prime_strength(theirs, prime) > prime_strength(ours | left, prime):
        primes = ALL, 0
    else:
        primes = bettering(ours, prime), bettering(theirs, prime)
        suited |= primes[0] | primes[1]
    values = _without_suits(table & ~suited), _without_suits(hands & ~suited)
    return leads, table & suited, hands & suited, values[0], values[1], primes[0], primes[1]


@inline
def _without_suits(cards: int) -> int:
    """Return as many cards of each value, in the first suits."""
    stacked = 0
    for suit in range(4):
        values = cards >> 10 * suit & COINS
        stacked |= values | (stacked << 10 & values * ACES)
    return stacked
