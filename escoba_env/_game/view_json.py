"""A view as JSON, for bots in other languages."""

import functools
from typing import Any

from .._engine.cards import ALL, CARDS
from .._engine.moves import NO_MOVE
from .._support.formats import Format
from .cards import card_name, from_bits
from .move import decode, legal_codes
from .public_facts import READ, PublicFacts
from .rules import stored_rules

FORMAT = Format("escoba-view", 1)
_NAMES = [card_name(card) for card in range(CARDS)]
_text_of = functools.lru_cache(maxsize=1 << 15)(lambda code: str(decode(code)))
_fields_of = functools.lru_cache(maxsize=64)(stored_rules)


def _names(cards: int) -> list[str]:
    return [_NAMES[card] for card in from_bits(cards)]


def view_fields(view: PublicFacts, seat: int) -> dict[str, Any]:
    row, rules, dealer = view._row, view.rules, view.dealer
    hand, (table,), piles = READ["hands"](row)[seat], READ["table"](row), view._by_side("piles")
    made = enumerate(READ["moves"](row)[: READ["plays"](row)[0]], dealer + 1)
    legal = legal_codes(hand, table).tolist() if seat == view.turn else []
    return FORMAT.heading | {
        "rules": _fields_of(rules),
        "round": READ["round"](row)[0],
        "seat": seat,
        "turn": view.turn,
        "dealer": dealer,
        "hand": _names(hand),
        "table": _names(table),
        "unseen": _names(ALL - hand - table - sum(piles)),
        "piles": [_names(pile) for pile in piles],
        "escobas": view.escobas,
        "scores": view.scores,
        "last_capturer": view.last_capturer,
        "cards_left": view.cards_left,
        "hand_sizes": view.hand_sizes,
        "moves": [[at % rules.players, _text_of(code)] for at, code in made if code != NO_MOVE],
        "legal_moves": [_text_of(code) for code in legal],
        "over": view.over,
    }
