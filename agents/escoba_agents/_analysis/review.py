"""What each move of a recorded game lost against the best, judged by what its player could see."""

from dataclasses import dataclass, replace

from escoba_env import Move
from escoba_env._internal import draws
from escoba_env._support.checks import check_int, check_seed
from escoba_env.records import Record

from .._heuristics.win_chances import MAX_NEED
from .._search.monte_carlo import MAX_WORLDS
from .advice import POINTS, WIN_CHANCE, Advice, rank_moves

WORLDS = 400


@dataclass(frozen=True)
class MoveReview:
    """One move. `round` counts from 0, and `error` is the 95% half-width of `loss`."""

    round: int
    seat: int
    move: Move
    best: Move
    loss: float
    error: float
    points_loss: float | None = None
    """If the move tied for the best chance in a match as good as decided, the points it lost."""
    points_error: float | None = None


@dataclass(frozen=True)
class Review:
    """Every move in order, and each seat's total loss. `unit` is "points" or "win chance"."""

    moves: tuple[MoveReview, ...]
    losses: tuple[float, ...]
    unit: str
    points_losses: tuple[float, ...] = ()
    """Each seat's total of `points_loss`."""


def review(record: Record, *, seed: int | None = 0, worlds: int | None = None) -> Review:
    """Judge each move with the champion's search, on `worlds` samples drawn from `seed`."""
    if not isinstance(record, Record):
        raise TypeError(f"review takes a Record, as from read_records, not {type(record).__name__}")
    seed, rules = check_seed(seed), record.rules
    worlds = WORLDS if worlds is None else check_int("worlds", worlds, 1, MAX_WORLDS)
    to_win = not rules.rounds and rules.target <= MAX_NEED  # one unit must serve the whole game
    moves: list[MoveReview] = []
    losses, points_losses = [0.0] * rules.players, [0.0] * rules.players
    for game, move in record.replay():
        judged = MoveReview(len(game.rounds), game.turn, move, move, 0.0, 0.0)
        if len(game.legal_moves()) > 1:
            move_seed = int(draws(seed, len(moves), 1)[0])
            judged = _against(rank_moves([game.view()], move_seed, worlds, to_win), judged)
        moves.append(judged)
        losses[game.turn] += judged.loss
        points_losses[game.turn] += judged.points_loss or 0.0
    unit = WIN_CHANCE if to_win else POINTS
    return Review(tuple(moves), tuple(losses), unit, tuple(points_losses))


def _against(advice: Advice, faultless: MoveReview) -> MoveReview:
    """Fill in what a move lost: in points if it is among the tied, and else in the game's unit."""
    made = next(row for row in (*advice.by_points, *advice.moves) if row.move == faultless.move)
    best, error = (advice.moves[0].move, made.loss_error) if made.loss else (made.move, 0.0)
    if any(row is made for row in advice.by_points):
        return replace(faultless, best=best, points_loss=made.loss, points_error=error)
    return replace(faultless, best=best, loss=made.loss, error=error)
