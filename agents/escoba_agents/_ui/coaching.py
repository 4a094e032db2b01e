"""The search's advice and reviews, put into words. The search loads on first use."""

from dataclasses import dataclass

from escoba_env import Move, View
from escoba_env.records import Record


@dataclass(frozen=True)
class RankedMove:
    move: Move
    value: str
    error: str
    escoba_risk: str


@dataclass(frozen=True)
class Hint:
    unit: str
    moves: tuple[RankedMove, ...]


@dataclass(frozen=True)
class Verdict:
    grade: str
    """One of forced, best, close (the loss is within its error, or too small to print) and loss."""
    best: Move
    loss: str
    error: str


@dataclass(frozen=True)
class Verdicts:
    unit: str
    moves: tuple[Verdict, ...]
    losses: tuple[str, ...]
    """The total of each seat."""


def hint(view: View) -> Hint:
    from .._analysis.advice import advise

    advice = advise(view)
    moves = (
        RankedMove(
            ranked.move,
            _amount(ranked.value, advice.unit, sign="+"),
            _amount(ranked.error, advice.unit),
            f"{ranked.escoba_risk:.0%}",
        )
        for ranked in advice.moves
    )
    return Hint(advice.unit, tuple(moves))


def verdicts(record: Record) -> Verdicts:
    from .._analysis.review import review

    found, moves = review(record), []
    for (game, _), judged in zip(record.replay(), found.moves, strict=True):
        loss, error = _amount(judged.loss, found.unit), _amount(judged.error, found.unit)
        if len(game.legal_moves()) == 1:
            grade = "forced"
        elif judged.loss == 0:
            grade = "best"
        elif judged.loss <= judged.error or loss == _amount(0, found.unit):
            grade = "close"
        else:
            grade = "loss"
        moves.append(Verdict(grade, judged.best, loss, error))
    return Verdicts(found.unit, tuple(moves), tuple(_amount(n, found.unit) for n in found.losses))


def _amount(number: float, unit: str, sign: str = "") -> str:
    return f"{number:{sign}z.2f}" if unit == "points" else f"{number:.1%}"
