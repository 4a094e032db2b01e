"""A view as JSON, for bots in other languages. It is sent for every move, so its parts are kept."""

import functools
import json

from .._engine.cards import ALL, CARDS, COINS
from .._engine.moves import NO_MOVE
from .._support.formats import Format
from .cards import card_name, from_bits
from .move import decode, legal_codes
from .public_facts import READ, PublicFacts
from .rules import Rules, stored_rules

FORMAT = Format("escoba-view", 1)
_text_of = functools.lru_cache(maxsize=1 << 15)(lambda code: f'"{decode(code)}"')


@functools.lru_cache(maxsize=64)
def _opening(rules: Rules) -> str:
    return json.dumps(FORMAT.heading | {"rules": stored_rules(rules)}, separators=(",", ":"))[:-1]


@functools.cache
def _by_suit() -> list[list[str]]:
    sets = [from_bits(held) for held in range(COINS + 1)]
    return [
        ["".join(f'"{card_name(first + card)}",' for card in held) for held in sets]
        for first in range(0, CARDS, 10)
    ]


def _cards(cards: int) -> str:
    coins, cups, swords, clubs = _by_suit()
    low = coins[cards & COINS] + cups[cards >> 10 & COINS]
    return f"[{(low + swords[cards >> 20 & COINS] + clubs[cards >> 30])[:-1]}]"


def _number(number: int | None) -> str:
    return "null" if number is None else str(number)


def view_json(view: PublicFacts, seat: int) -> str:
    row, players, dealer, turn = view._row, view.rules.players, view.dealer, view.turn
    hand, (table,), piles = READ["hands"](row)[seat], READ["table"](row), view._by_side("piles")
    made = enumerate(READ["moves"](row)[: READ["plays"](row)[0]], dealer + 1)
    moves = ",".join([f"[{at % players},{_text_of(code)}]" for at, code in made if code != NO_MOVE])
    legal = ",".join(map(_text_of, legal_codes(hand, table).tolist())) if seat == turn else ""
    return (
        f'{_opening(view.rules)},"round":{READ["round"](row)[0]},"seat":{seat},'
        f'"turn":{_number(turn)},"dealer":{dealer},"hand":{_cards(hand)},"table":{_cards(table)},'
        f'"unseen":{_cards(ALL - hand - table - sum(piles))},'
        f'"piles":[{",".join(map(_cards, piles))}],"escobas":{list(view.escobas)},'
        f'"scores":{list(view.scores)},"last_capturer":{_number(view.last_capturer)},'
        f'"cards_left":{view.cards_left},"hand_sizes":{list(view.hand_sizes)},'
        f'"moves":[{moves}],"legal_moves":[{legal}],"over":{str(view.over).lower()}}}'
    )
