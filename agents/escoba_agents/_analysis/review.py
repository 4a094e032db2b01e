"""What each move of a recorded game lost against the best, judged by what its player could see."""

from dataclasses import dataclass

from escoba_env import Move
from escoba_env._internal import draws
from escoba_env._support.checks import check_int, check_seed
from escoba_env.records import Record

from .._heuristics.win_chances import MAX_NEED
from .._search.monte_carlo import MAX_WORLDS
from .advice import POINTS, WIN_CHANCE, rank_moves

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


@dataclass(frozen=True)
class Review:
    """Every move in order, and each seat's total loss. `unit` is "points" or "win chance"."""

    moves: tuple[MoveReview, ...]
    losses: tuple[float, ...]
    unit: str


def review(record: Record, *, seed: int | None = 0, worlds: int | None = None) -> Review:
    """Judge each move with the champion's search, on `worlds` samples drawn from `seed`."""
    if not isinstance(record, Record):
        raise TypeError(f"review takes a Record, as from read_records, not {type(record).__name__}")
    seed, rules = check_seed(seed), record.rules
    worlds = WORLDS if worlds is None else check_int("worlds", worlds, 1, MAX_WORLDS)
    to_win = not rules.rounds and rules.target <= MAX_NEED  # one unit must serve the whole game
    moves: list[MoveReview] = []
    losses = [0.0] * rules.players
    for game, move in record.replay():
        best, loss, error = move, 0.0, 0.0
        if len(game.legal_moves()) > 1:
            move_seed = int(draws(seed, len(moves), 1)[0])
            ranked = rank_moves([game.view()], move_seed, worlds, to_win).moves
            made = next(row for row in ranked if row.move == move)
            if made.loss:
                best, loss, error = ranked[0].move, made.loss, made.loss_error
        moves.append(MoveReview(len(game.rounds), game.turn, move, best, loss, error))
        losses[game.turn] += loss
    return Review(tuple(moves), tuple(losses), WIN_CHANCE if to_win else POINTS)
