"""A position given in part, as a player at a real table knows it, and guesses at the rest."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from escoba_env import Game, Rules, View
from escoba_env._engine.captures import FIFTEEN
from escoba_env._engine.cards import CARDS
from escoba_env._engine.state import HAND, OPENING
from escoba_env._internal import (
    MAX_ESCOBAS,
    Cards,
    card_names,
    check_apart,
    check_card_sets,
    check_cards,
    check_counts,
    check_rules,
    one_round_by_default,
    value_of,
)
from escoba_env._support.checks import check_int, is_collection, suggest

from .._core.wording import counted
from .._heuristics.win_chances import win_chances_for

_GUESSES = 100
_SHUFFLES = 200  # in search of captured cards that add up to fifteens


@dataclass(frozen=True)
class PartialPosition:
    """What is known to seat 0, which is to move. Lists go by side, from its own on."""

    hand: Any
    table: Any = None
    piles: Any = None
    escobas: Any = None
    scores: Any = None
    cards_left: int | None = None
    dealer: int | None = None
    last_capturer: int | None = None
    rules: Rules | None = None


POSITION_PARTS = [field.name for field in fields(PartialPosition)]


def complete_position(seed: int, given: dict[str, Any]) -> tuple[list[View], list[str]]:
    """Return views that fit a partial position, and in words what had to be assumed."""
    for name in given:
        if name not in POSITION_PARTS:
            raise TypeError(f"a position has no part {name!r}{suggest(name, POSITION_PARTS)}")
    if given.get("hand") is None:
        raise ValueError("a position needs a hand, such as '7o 5c Kb'")
    known = PartialPosition(**given)
    default = one_round_by_default({}, known.scores is not None)
    rules = default if known.rules is None else check_rules(known.rules)
    hand = check_cards("the hand", known.hand)
    table = check_cards("the table", () if known.table is None else known.table)
    named = check_card_sets("piles", _padded(known.piles, rules.sides), rules.sides, "side")
    check_apart({"the hand": hand, "the table": table, **named})
    if not 1 <= len(hand) <= HAND:
        raise ValueError(f"a hand to move holds 1 to {HAND} cards, not {len(hand)}")
    last_seat, piles = rules.players - 1, list(named.values())
    dealer = last_seat if known.dealer is None else check_int("dealer", known.dealer, 0, last_seat)
    sizes = [len(hand) - (seat > dealer) for seat in range(1, rules.players)]
    swept = not table and known.escobas is None
    if swept:  # only an escoba leaves the table empty
        known = replace(known, escobas=[0] * (rules.sides - 1) + [1])
    least = _least_piles(known, piles)
    unknown = _count_captures(known, rules, len(hand) + sum(sizes), len(table), least)
    unknown += sum(least) - sum(map(len, piles))

    plays = len(table) + sum(map(len, piles)) + unknown - OPENING
    takers = sorted({-back % rules.sides for back in range(1, max(plays, 1) + 1)})

    rng = np.random.default_rng(seed)
    rest = sorted(set(range(CARDS)).difference(hand, table, *piles))
    views = []
    for _ in range(_GUESSES if unknown else 1):
        cards = _shuffle_to_fifteens(rest, unknown, sum(map(value_of, sum(piles, ()))), rng)
        whole_piles = _share_out(piles, least, takers, cards[:unknown])
        hands = [hand, *([cards.pop() for _ in range(size)] for size in sizes)]
        guess = {name: getattr(known, name) for name in ("escobas", "scores", "last_capturer")}
        guess.update(hands=hands, table=table, piles=whole_piles, dealer=dealer)
        views.append(Game.from_position(rules, **guess, turn=0, seed=0).view())
    return views, _assumptions(replace(known, piles=piles), views[0], unknown, swept)


def _padded(piles: Any, sides: int) -> Any:
    """Piles left out at the end are unknown, which is the same as naming none of their cards."""
    if piles is None:
        return [()] * sides
    listed = isinstance(piles, list | tuple | np.ndarray) and is_collection(piles)
    return [*piles, *[()] * (sides - len(piles))] if listed else piles


def _least_piles(known: PartialPosition, piles: list[Cards]) -> list[int]:
    """Return the fewest cards that each pile can hold: a capture is at least two."""
    sides = len(piles)
    captures = [int(bool(pile)) for pile in piles]
    if known.last_capturer is not None:
        captures[check_int("last_capturer", known.last_capturer, 0, sides - 1)] = 1
    if known.escobas is not None:
        captures = list(
            map(max, captures, check_counts("escobas", known.escobas, sides, MAX_ESCOBAS))
        )
    return [max(len(pile), 2 * number) for pile, number in zip(piles, captures, strict=True)]


def _count_captures(
    known: PartialPosition, rules: Rules, held: int, table: int, least: list[int]
) -> int:
    """Count the captured cards past `least`. The deck is by default the largest that fits."""
    deal, fitting = HAND * rules.players, {}
    for deck in range(CARDS - OPENING - deal, -1, -deal):
        captured = CARDS - deck - held - table
        untouched = table + captured == OPENING  # nobody has played yet
        if captured >= sum(least) and (captured in (0, OPENING) if untouched else captured != 1):
            fitting[deck] = captured - sum(least)
    counts = (
        f"{held} cards in the hands, {table} on the table and {sum(least)} or more in the piles"
    )
    if not fitting:
        raise ValueError(f"{counts} can't occur in a deck of {CARDS}")
    deck = (
        max(fitting) if known.cards_left is None else check_int("cards_left", known.cards_left, 0)
    )
    if deck not in fitting:
        options = ", ".join(map(str, fitting))
        raise ValueError(f"cards_left = {deck} can't occur with {counts}; these can: {options}")
    return fitting[deck]


def _shuffle_to_fifteens(
    cards: list[int], captured: int, known_total: int, rng: np.random.Generator
) -> list[int]:
    """Shuffle so that, if it can be, the first `captured` cards bring the piles to fifteens."""
    for _ in range(_SHUFFLES if captured else 1):
        order = rng.permutation(cards).tolist()
        if (known_total + sum(map(value_of, order[:captured]))) % FIFTEEN == 0:
            break
    return order


def _share_out(
    piles: list[Cards], least: list[int], takers: list[int], cards: list[int]
) -> list[list[int]]:
    """Give each card to a pile that is short of its least, or else to the takers' smallest."""
    shared = [list(pile) for pile in piles]
    for card in cards:
        short = [side for side, pile in enumerate(shared) if len(pile) < least[side]]
        sides = np.roll(short or takers, card).tolist()  # so that no side is favoured
        shared[min(sides, key=lambda side: len(shared[side]))].append(card)
    return shared


def _assumptions(known: PartialPosition, view: View, unknown: int, swept: bool) -> list[str]:
    rules, captures, deck = view.rules, any(view.piles), counted(view.cards_left, "card")
    named = [
        f"side {side} took {card_names(pile)}" for side, pile in enumerate(known.piles) if pile
    ]
    for_margin = rules.rounds != 1 and not len(win_chances_for(view._state))
    hidden = rules.players > 2 or view.cards_left
    made = {
        "the table is empty": known.table is None,
        "the seat before yours has just made the only escoba": swept,
        "you play first in this deal, so all hands are the size of yours": known.dealer is None,
        f"the deck holds {deck}, the most that fits": known.cards_left is None,
        f"the piles hold {counted(unknown, 'card')} not named, guessed at random": unknown,
        f"besides those, {' and '.join(named)}": unknown and named,
        "nobody has made an escoba": known.escobas is None and captures,
        "the last to move that has a pile captured last": known.last_capturer is None and captures,
        "nobody has scored yet": known.scores is None and not rules.rounds,
        "the aim is the margin, whatever the score": for_margin,
        "earlier plays have revealed nothing of the other hands": hidden,
    }
    return [assumption for assumption in made if made[assumption]]
