"""Checking a position that a user has set, and writing it into an engine row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._cards import Cards, card_names, check_apart, check_cards, to_bits
from ._checks import check_int
from ._engine.cards import CARDS, NO_CARD, NO_MOVE
from ._engine.state import HAND, NOBODY, OPENING, Array
from ._rules import MAX_ROUNDS, Rules, blank_games
from ._score import MAX_ESCOBAS, check_card_sets, check_counts

MAX_SCORE = 25_000


def build_position(
    rules: Rules,
    *,
    hands: Any,
    table: Any,
    piles: Any,
    escobas: Any,
    scores: Any,
    turn: int | None,
    dealer: int | None,
    last_capturer: int | None,
    deck: Any,
    rounds_played: int,
    seed: int,
) -> Array:
    """Return one engine row for the arguments of `Game.from_position`."""
    players, sides = rules.players, rules.sides
    hands = check_card_sets("hands", hands, players, "seat")
    piles = check_card_sets("piles", [()] * sides if piles is None else piles, sides, "side")
    table = check_cards("the table", table)
    deck = _undealt({**hands, **piles, "the table": table}, deck, seed)
    hands, piles = list(hands.values()), list(piles.values())
    turn, dealer = _turn_and_dealer([len(hand) for hand in hands], turn, dealer)
    plays = len(table) + sum(map(len, piles)) - OPENING
    if plays < 0:
        raise ValueError(f"the table and piles hold {plays + OPENING} cards, but never under four")
    if len(deck) % (HAND * players):
        raise ValueError(
            f"{len(deck)} cards are left for the deck, but {players} players are dealt "
            f"{HAND * players} at a time: put the cards already captured in the piles"
        )

    games = blank_games(rules, 1)
    state = games[0]
    state["hands"][:players] = [to_bits(hand) for hand in hands]
    state["piles"][:sides] = [to_bits(pile) for pile in piles]
    state["table"] = to_bits(table)
    if escobas is not None:
        state["escobas"][:sides] = _check_escobas(escobas, piles)
    if scores is not None:
        state["scores"][:sides] = _check_scores(scores, rules)
    last_round = rules.rounds - 1 if rules.rounds else MAX_ROUNDS
    state["round"] = check_int("rounds_played", rounds_played, 0, last_round)
    state["last_capturer"] = _last_capturer(last_capturer, piles, turn)
    state["turn"], state["dealer"], state["seed"] = turn, dealer, seed
    state["plays"], state["dealt"] = plays, CARDS - len(deck)
    state["deck"][CARDS - len(deck) :] = deck
    state["moves"], state["pending"], state["set_up"] = NO_MOVE, NO_CARD, True
    return games


def _undealt(places: dict[str, Cards], deck: Any, seed: int) -> Sequence[int]:
    if deck is not None:
        places = places | {"the deck": check_cards("the deck", deck)}
    check_apart(places)
    missing = sorted(set(range(CARDS)).difference(*places.values()))
    if deck is None:
        return np.random.default_rng(seed).permutation(missing).tolist()
    if missing:
        raise ValueError(f"the position has no place for {card_names(missing)}")
    return places["the deck"]


def _turn_and_dealer(sizes: list[int], turn: int | None, dealer: int | None) -> tuple[int, int]:
    """Find the seats that fit: from the leader up to the mover, hands are one card short."""
    players, full = len(sizes), max(sizes)
    if not 1 <= full <= HAND:
        raise ValueError(f"hands of {sizes} cards can't occur: the mover holds one, two or three")
    turns = range(players) if turn is None else [check_int("turn", turn, 0, players - 1)]
    dealers = range(players) if dealer is None else [check_int("dealer", dealer, 0, players - 1)]
    for mover in turns:
        for last in dealers:
            waiting = (last - mover) % players + 1
            if all(sizes[(mover + i) % players] == full - (i >= waiting) for i in range(players)):
                return mover, last
    given = [f"{k}={v}" for k, v in (("turn", turn), ("dealer", dealer)) if v is not None]
    raise ValueError(
        f"hands of {sizes} cards can't occur{' with ' * bool(given)}{' and '.join(given)}: "
        "seats play in order, starting after the dealer"
    )


def _check_escobas(escobas: Any, piles: list[Cards]) -> list[int]:
    counts = check_counts("escobas", escobas, len(piles), MAX_ESCOBAS)
    for side, (number, pile) in enumerate(zip(counts, piles, strict=True)):
        if 2 * number > len(pile):
            raise ValueError(f"side {side} can't have {number} escobas with {len(pile)} cards")
    return counts


def _check_scores(scores: Any, rules: Rules) -> list[int]:
    counts = check_counts("scores", scores, rules.sides, MAX_SCORE)
    if not rules.rounds and max(counts) >= rules.target and counts.count(max(counts)) == 1:
        raise ValueError(f"scores of {counts} have already won a match to {rules.target}")
    return counts


def _last_capturer(side: int | None, piles: list[Cards], turn: int) -> int:
    if side is None:
        latest_first = ((turn - 1 - i) % len(piles) for i in range(len(piles)))
        return next((side for side in latest_first if piles[side]), NOBODY)
    side = check_int("last_capturer", side, 0, len(piles) - 1)
    if not piles[side]:
        raise ValueError(f"side {side} can't be the last capturer: its pile is empty")
    return side
