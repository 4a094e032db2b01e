"""A finished round's points, laid out line by line."""

from dataclasses import dataclass

from escoba_env import Round, Rules
from escoba_env._engine.cards import COINS, SEVEN_OF_COINS
from escoba_env._internal import Cards, show_prime, to_bits

_NO_PRIME = "lacks a suit"


@dataclass(frozen=True)
class Cell:
    """What one side has to show for one line, and the points that it gets."""

    text: str
    cards: Cards
    points: int


@dataclass(frozen=True)
class Line:
    title: str
    cells: tuple[Cell, ...]
    note: str = ""
    """Why nobody scores an award."""


@dataclass(frozen=True)
class Sheet:
    lines: tuple[Line, ...]
    points: tuple[int, ...]
    note: str = ""
    """Why a match goes on although the target has been reached."""


def among(pile: Cards, wanted: int) -> Cards:
    """Return the cards of a pile that are in one of the engine's bit sets."""
    return tuple(card for card in pile if to_bits((card,)) & wanted)


def score_sheet(finished: Round, rules: Rules) -> Sheet:
    piles, score = finished.piles, finished.score

    def award(title: str, winner: int | None, shown: list[tuple[str, Cards]]) -> Line:
        cells = tuple(Cell(*it, int(side == winner)) for side, it in enumerate(shown))
        if winner is not None:
            return Line(title, cells)
        return Line(title, cells, "none" if all(c.text == _NO_PRIME for c in cells) else "tie")

    lines = (
        Line("Escobas", tuple(Cell(str(count), (), count) for count in score.escobas)),
        award("Cards", score.cards, [(str(len(pile)), ()) for pile in piles]),
        award("Coins", score.coins, [(str(len(among(pile, COINS))), ()) for pile in piles]),
        award("7 of coins", score.seven_of_coins, [("", among(p, SEVEN_OF_COINS)) for p in piles]),
        award("Prime", score.prime, [_prime(pile, rules) for pile in piles]),
    )
    return Sheet(lines, score.points)


def _prime(pile: Cards, rules: Rules) -> tuple[str, Cards]:
    cards, strength = show_prime(pile, rules)
    if not strength and rules.prime != "sevens":
        return _NO_PRIME, cards
    return f"worth {strength}" if rules.prime == "points" else "", cards
