"""A position given in part, as a player at a real table knows it, and guesses at the rest."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from escoba_env import Game, Rules, View
from escoba_env._cards import Cards, card_names, check_apart, check_cards, value_of
from escoba_env._checks import check_int, suggest
from escoba_env._engine.captures import FIFTEEN
from escoba_env._engine.cards import CARDS
from escoba_env._engine.state import HAND, OPENING
from escoba_env._rules import check_rules
from escoba_env._score import MAX_ESCOBAS, check_card_sets, check_counts

from .._text import counted
from .stakes import stakes_of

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
    swept = not table and sketch.escobas is None
    if swept:  # only an escoba leaves the table empty
        sketch = replace(sketch, escobas=[0] * (rules.sides - 1) + [1])
    least = _least_piles(sketch, piles)
    unknown = _count_captures(sketch, rules, len(hand) + sum(sizes), len(table), least)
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
    return views, _assumptions(sketch, views[0], unknown, swept)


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


def _count_captures(sketch: Sketch, rules: Rules, held: int, table: int, least: list[int]) -> int:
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
        max(fitting) if sketch.cards_left is None else check_int("cards_left", sketch.cards_left, 0)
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


def _assumptions(sketch: Sketch, view: View, unknown: int, swept: bool) -> list[str]:
    rules, captures, deck = view.rules, any(view.piles), counted(view.cards_left, "card")
    piles = enumerate(sketch.piles or ())
    named = [
        f"side {side} took {card_names(check_cards('a pile', pile))}"
        for side, pile in piles
        if pile
    ]
    said = [
        (sketch.table is None, "the table is empty"),
        (swept, "the seat before yours has just made the only escoba"),
        (sketch.dealer is None, "you play first in this deal, so all hands are the size of yours"),
        (sketch.cards_left is None, f"the deck holds {deck}, the most that fits"),
        (unknown, f"the piles hold {counted(unknown, 'card')} not named, guessed at random"),
        (unknown and named, f"besides those, {' and '.join(named)}"),
        (sketch.escobas is None and captures, "nobody has made an escoba"),
        (
            sketch.last_capturer is None and captures,
            "the last to move that has a pile captured last",
        ),
        (sketch.scores is None and not rules.rounds, "nobody has scored yet"),
        (
            rules.rounds != 1 and not len(stakes_of(view._state)),
            "the aim is the margin, whatever the score",
        ),
        (
            rules.players > 2 or view.cards_left,
            "earlier plays have revealed nothing of the other hands",
        ),
    ]
    return [assumption for made, assumption in said if made]
