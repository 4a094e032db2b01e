"""The score of a round, for Python."""

from collections.abc import Iterable, Sequence, Set, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.scoring import PRIMES, list_prime, score_piles
from .._engine.state import NOBODY, PLAYS, State
from .._support.checks import check_int, is_collection
from .cards import Cards, check_apart, check_cards, to_bits
from .rules import Rules, blank_games, check_rules

MAX_ESCOBAS = PLAYS // 2 + 2  # one for every other play, after an opening of 30


@dataclass(frozen=True)
class Score:
    """A round's points and escobas by side, and the side that won each other point, or None."""

    points: tuple[int, ...]
    escobas: tuple[int, ...]
    cards: int | None
    coins: int | None
    seven_of_coins: int | None
    prime: int | None


def score_round(
    piles: Sequence[str | Iterable[int]], escobas: Sequence[int], rules: Rules | None = None
) -> Score:
    """Score one pile and one count of escobas for each side."""
    rules = check_rules(rules)
    named = check_card_sets("piles", piles, rules.sides, "side")
    check_apart(named)
    state = blank_games(rules, 1)[0]
    state["piles"][: rules.sides] = [to_bits(pile) for pile in named.values()]
    state["escobas"][: rules.sides] = check_counts("escobas", escobas, rules.sides, MAX_ESCOBAS)
    score_piles(state)
    return read_score(state)


def read_score(state: State) -> Score:
    """Return the score of a round that the engine has scored and not yet cleared away."""
    sides = state["sides"]
    return Score(
        tuple(state["points"][:sides].tolist()),
        tuple(state["escobas"][:sides].tolist()),
        *(None if side == NOBODY else side for side in state["awards"].tolist()),
    )


def show_prime(pile: Cards, rules: Rules) -> tuple[Cards, int]:
    """Return the cards that a pile shows for its prime, best first, and its strength: 0 if none."""
    cards = np.empty(4, np.int64)
    found, strength = list_prime(to_bits(pile), PRIMES.index(rules.prime), cards)
    return tuple(cards[:found].tolist()), strength


def _check_length(name: str, values: Any, length: int, owner: str) -> None:
    in_order = is_collection(values) and not isinstance(values, Set)
    if not in_order or not isinstance(values, Sized) or len(values) != length:
        raise ValueError(f"{name} must be a list of {length}, one for each {owner}")


def check_card_sets(name: str, sets: Any, length: int, owner: str) -> dict[str, Cards]:
    """Return one checked set of cards for each seat or side, under a name fit for messages."""
    _check_length(name, sets, length, owner)
    names = [f"{owner} {i}'s {name[:-1]}" for i in range(length)]
    return {place: check_cards(place, cards) for place, cards in zip(names, sets, strict=True)}


def check_counts(name: str, counts: Any, sides: int, most: int) -> list[int]:
    _check_length(name, counts, sides, "side")
    return [check_int(name, number, 0, most) for number in counts]
