"""The search's advice and reviews, put into words. The search loads on first use."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from escoba_env import Move, View
from escoba_env.records import Record

if TYPE_CHECKING:
    from .._analysis.review import MoveReview

_POINTS = "points"


@dataclass(frozen=True)
class RankedMove:
    move: Move
    value: str
    error: str
    escoba_risk: str
    points: str
    """Empty, unless the move ties for the best chance of winning."""


@dataclass(frozen=True)
class Hint:
    unit: str
    moves: tuple[RankedMove, ...]
    note: str
    """Empty, unless some moves are ranked by points."""


@dataclass(frozen=True)
class Verdict:
    grade: str
    """One of forced, best, close (the loss is within its error, or too small to print) and loss."""
    best: Move
    loss: str
    error: str
    tied: bool
    """The move tied for the best chance of winning, so `loss` and `error` are in points."""


@dataclass(frozen=True)
class Verdicts:
    unit: str
    moves: tuple[Verdict, ...]
    losses: tuple[str, ...]
    """The total of each seat."""
    points_losses: tuple[str, ...]
    """The total of each seat's tied moves, or nothing if no move tied."""
    worst: tuple[tuple[int, ...], ...]
    """For each seat, the numbers of its moves that are graded as losses, worst first."""


def hint(view: View) -> Hint:
    from .._analysis.advice import TIE_NOTE, advise

    advice = advise(view)
    points = {row.move: _amount(row.value, _POINTS, sign="+") for row in advice.by_points}
    moves = (
        RankedMove(
            ranked.move,
            _amount(ranked.value, advice.unit, sign="+"),
            _amount(ranked.error, advice.unit),
            f"{ranked.escoba_risk:.0%}",
            points.get(ranked.move, ""),
        )
        for ranked in advice.moves
    )
    return Hint(advice.unit, tuple(moves), TIE_NOTE if points else "")


def verdicts(record: Record) -> Verdicts:
    from .._analysis.review import review

    found = review(record)
    moves = tuple(
        _verdict(judged, found.unit, forced=len(game.legal_moves()) == 1)
        for (game, _), judged in zip(record.replay(), found.moves, strict=True)
    )
    worst: list[list[int]] = [[] for _ in found.losses]
    sizes = [(judged.loss, judged.points_loss or 0.0) for judged in found.moves]
    for number in sorted(range(len(moves)), key=sizes.__getitem__, reverse=True):
        if moves[number].grade == "loss":
            worst[found.moves[number].seat].append(number)
    in_points = found.points_losses if any(verdict.tied for verdict in moves) else ()
    return Verdicts(
        found.unit,
        moves,
        tuple(_amount(total, found.unit) for total in found.losses),
        tuple(_amount(total, _POINTS) for total in in_points),
        tuple(map(tuple, worst)),
    )


def _verdict(judged: "MoveReview", unit: str, forced: bool) -> Verdict:
    loss, error, tied = judged.loss, judged.error, False
    if judged.points_loss is not None and judged.points_error is not None:
        loss, error, tied, unit = judged.points_loss, judged.points_error, True, _POINTS
    if forced:
        grade = "forced"
    elif loss == 0:
        grade = "best"
    elif loss <= error or _amount(loss, unit) == _amount(0, unit):
        grade = "close"
    else:
        grade = "loss"
    return Verdict(grade, judged.best, _amount(loss, unit), _amount(error, unit), tied)


def _amount(number: float, unit: str, sign: str = "") -> str:
    return f"{number:{sign}z.2f}" if unit == _POINTS else f"{number:.1%}"
