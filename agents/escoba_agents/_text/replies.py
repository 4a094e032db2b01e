"""Reading a move out of a reply in prose. It would rather ask again than guess."""

import re

from escoba_env import Move, View, parse_cards
from escoba_env._internal import refusal

_READ = 20_000  # characters, from the reply's end
_UNCLEAR = "it mentions legal moves, and doesn't say which it chooses"
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_DECORATION = re.compile(r"""[*_`"'<>\[\]{}$\u2018\u2019\u201c\u201d]|\\(?:boxed|text)""")
_CARD = r"\b[A2-7JHK][oceb]\b"
# One that ends in a plus was cut off. The deck bounds its length, which keeps a search linear.
_MOVE = rf"{_CARD}(?: *\+ *{_CARD}){{0,39}}(?! *\+)"
# From the surest sign of the choice to the weakest.
_DECLARED = re.compile(rf"^[ #-]*(?:my |final )*(?:move|answer) *[:=]\s*({_MOVE})", re.I | re.M)
_NAMED = re.compile(
    rf"(?<!worst )\b(?:move|answer)(?: is *:?| *[:=])\s*({_MOVE})|\A\s*({_MOVE})[.!\s]*\Z", re.I
)
_CHOSEN = re.compile(rf"\b(?:i|ill|i will|lets) (?:play|choose|pick|go with):? +({_MOVE})", re.I)
_MENTIONED = re.compile(rf"(?!He [a-z])({_MOVE})")
_DOUBT = re.compile(r"\b(?:not|never|dont|wont|cant|cannot|shouldnt|avoid|worst|bad)\b", re.I)


def read_move(reply: str, view: View) -> Move:
    """Return the legal move that a reply chooses, or raise ValueError with the reason."""
    text = _DECORATION.sub("", _THOUGHTS.sub("", reply[-_READ:]))
    if declared := _DECLARED.findall(text):
        return _meant(declared[-1], view)
    for sign in (_NAMED, _CHOSEN):
        if len(chosen := {it[it.lastindex or 0].lower() for it in sign.finditer(text)}) > 1:
            raise ValueError(_UNCLEAR)
        if chosen:
            return _meant(chosen.pop(), view)
    legal = {frozenset((move.card, *move.take)): move for move in view.legal_moves()}
    for part in (text, text.strip().rpartition("\n")[2]):
        mentioned = {legal.get(frozenset(_cards(found))) for found in _MENTIONED.findall(part)}
        if len(moves := [move for move in mentioned if move]) == 1 and not _DOUBT.search(part):
            return moves[0]
    if any(frozenset(_cards(found)) in legal for found in _MENTIONED.findall(text)):
        raise ValueError(_UNCLEAR)
    raise ValueError("it names none of the legal moves")


def _cards(text: str) -> list[int]:
    return [parse_cards(name)[0] for name in text.split("+")]


def _meant(text: str, view: View) -> Move:
    """Take the cards in any order, and a card alone for its only move."""
    cards = _cards(text)
    fitting = [
        move
        for move in view.legal_moves()
        if cards == [move.card] or sorted(cards) == sorted((move.card, *move.take))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise ValueError(f"{text} can capture in several ways: {', '.join(map(str, fitting))}")
    raise refusal(Move.parse(text), view.hand, view.table)
