"""A position given in part, as a player at a real table knows it, and guesses at the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from escoba_env import Game, Rules, View
from escoba_env._cards import Cards, check_apart, check_cards, value_of
from escoba_env._checks import check_int, suggest
from escoba_env._engine.captures import FIFTEEN
from escoba_env._engine.cards import CARDS
from escoba_env._engine.state import HAND, OPENING
from escoba_env._rules import check_rules
from escoba_env._score import MAX_ESCOBAS, check_card_sets, check_counts

from .._text import counted

_GUESSES = 100
_SHUFFLES = 200  # in search of captured cards that add up to fifteens


@dataclass(frozen=True)
class Sketch:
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


SKETCH_KEYS = [field.name for field in fields(Sketch)]


def complete_sketch(seed: int, given: dict[str, Any]) -> tuple[list[View], list[str]]:
    """Return views that fit a sketch, and in words what had to be assumed."""
    for name in given:
        if name not in SKETCH_KEYS:
            raise TypeError(f"a position has no part {name!r}{suggest(name, SKETCH_KEYS)}")
    if given.get("hand") is None:
        raise ValueError("a position needs a hand, such as '7o 5c Kb'")
    sketch = Sketch(**given)
    single = sketch.rules is None and sketch.scores is None
    rules = Rules(rounds=1) if single else check_rules(sketch.rules)
    hand, table = check_cards("the hand", sketch.hand), check_cards("the table", sketch.table or ())
    named = check_card_sets("piles", _padded(sketch.piles, rules.sides), rules.sides, "side")
    check_apart({"the hand": hand, "the table": table, **named})
    if not 1 <= len(hand) <= HAND:
        raise ValueError(f"a hand to move holds 1 to {HAND} cards, not {len(hand)}")
    last_seat, piles = rules.players - 1, list(named.values())
    dealer = (
        last_seat if sketch.dealer is None else check_int("dealer", sketch.dealer, 0, last_seat)
    )
    sizes = [len(hand) - (seat > dealer) for seat in range(1, rules.players)]
    least = _least_piles(sketch, piles)
    cards_left, unknown = _count_cards(sketch, rules, len(hand) + sum(sizes), len(table), least)
    unknown += sum(least) - sum(map(len, piles))

    rng = np.random.default_rng(seed)
    rest = sorted(set(range(CARDS)).difference(hand, table, *piles))
    views = []
    for _ in range(_GUESSES if unknown else 1):
        cards = _shuffle_to_fifteens(rest, unknown, sum(map(value_of, sum(piles, ()))), rng)
        whole_piles = _share_out(piles, least, cards[:unknown])
        hands = [hand, *([cards.pop() for _ in range(size)] for size in sizes)]
        known = {name: getattr(sketch, name) for name in ("escobas", "scores", "last_capturer")}
        game = Game.from_position(
            rules,
            hands=hands,
            table=table,
            piles=whole_piles,
            turn=0,
            dealer=dealer,
            seed=0,
            **known,
        )
        views.append(game.view())
    return views, _assumptions(sketch, views[0], cards_left, unknown)


def _padded(piles: Any, sides: int) -> Any:
    """Piles left out at the end are unknown, which is the same as naming none of their cards."""
    if piles is None:
        return [()] * sides
    return [*piles, *[()] * (sides - len(piles))] if isinstance(piles, list | tuple) else piles


def _least_piles(sketch: Sketch, piles: list[Cards]) -> list[int]:
    """Return the fewest cards that each pile can hold: a capture is at least two."""
    sides = len(piles)
    captures = [int(bool(pile)) for pile in piles]
    if sketch.last_capturer is not None:
        captures[check_int("last_capturer", sketch.last_capturer, 0, sides - 1)] = 1
    if sketch.escobas is not None:
        captures = list(
            map(max, captures, check_counts("escobas", sketch.escobas, sides, MAX_ESCOBAS))
        )
    return [max(len(pile), 2 * number) for pile, number in zip(piles, captures, strict=True)]


def _count_cards(
    sketch: Sketch, rules: Rules, held: int, table: int, least: list[int]
) -> tuple[int, int]:
    """Return the deck's size, by default the largest that fits, and the captures past `least`."""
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
        max(fitting) if sketch.cards_left is None else check_int("cards_left", sketch.cards_left, 0)
    )
    if deck not in fitting:
        options = ", ".join(map(str, fitting))
        raise ValueError(f"cards_left = {deck} can't occur with {counts}; these can: {options}")
    return deck, fitting[deck]


def _shuffle_to_fifteens(
    cards: list[int], captured: int, known_total: int, rng: np.random.Generator
) -> list[int]:
    """Shuffle so that, if it can be, the first `captured` cards bring the piles to fifteens."""
    for _ in range(_SHUFFLES if captured else 1):
        order = rng.permutation(cards).tolist()
        if (known_total + sum(map(value_of, order[:captured]))) % FIFTEEN == 0:
            break
    return order


def _share_out(piles: Sequence[Cards], least: Sequence[int], cards: list[int]) -> list[list[int]]:
    """Give each card to a pile that is short of its least, or else to the smallest."""
    shared = [list(pile) for pile in piles]
    for index, card in enumerate(cards):
        sides = np.roll(range(len(shared)), cards[0] + index).tolist()  # no side is favoured
        side = min(sides, key=lambda side: (len(shared[side]) >= least[side], len(shared[side])))
        shared[side].append(card)
    return shared


def _assumptions(sketch: Sketch, view: View, cards_left: int, unknown: int) -> list[str]:
    captures = any(view.piles)
    said = {
        "the table is empty": sketch.table is None,
        "you play first in this deal, so all hands are the size of yours": sketch.dealer is None,
        f"the deck holds {counted(cards_left, 'card')}, the most that fits": sketch.cards_left
        is None,
        f"the piles hold {counted(unknown, 'card')} not named, guessed at random": unknown,
        "nobody has made an escoba": sketch.escobas is None and captures,
        "of the sides with a pile, the last to move captured last": sketch.last_capturer is None
        and captures,
        "nobody has scored yet": sketch.scores is None and view.rules.rounds != 1,
        "nothing is known of the other hands from earlier plays": not (
            view.rules.players == 2 and not cards_left
        ),
    }
    return [assumption for assumption, made in said.items() if made]
