"""Every legal move of a position, ranked by the champion's search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from escoba_env import Move, View
from escoba_env._checks import check_int, check_seed
from escoba_env._move import decode
from escoba_env._rows import draws

from .._arena.results import write_json
from .._network.agent import shipped_net
from .._text import columns
from .risk import find_escoba_risks
from .sketch import complete_sketch
from .stakes import FOR_MARGIN, stakes_of
from .thinking import MAX_WORLDS, Evidence, Thinker

FORMAT, VERSION = "escoba-advice", 1
POINTS, WIN_CHANCE = "points", "win chance"
WORLDS = 2000
MAX_MOVES = 5000
_Z95 = 1.96


@dataclass(frozen=True)
class MoveAdvice:
    """One move. Errors are 95% half-widths from sampling, and infinite where unknown."""

    move: Move
    value: float
    """The round's final margin, or the chance of winning the match."""
    error: float
    loss: float
    """How far `value` is below the best move's."""
    loss_error: float
    """Usually far smaller than `error`, as all moves are tried on the same deals."""
    escoba_risk: float
    """The chance that the next player holds a card that sweeps the table left."""


@dataclass(frozen=True)
class Advice:
    """The moves, best first. `unit` is "points" or "win chance"."""

    moves: tuple[MoveAdvice, ...]
    unit: str
    exact: bool
    """The position was solved: a two-player last deal."""
    assumptions: tuple[str, ...] = ()
    """What was assumed for the parts of a position that were left out."""

    def to_json(self) -> str:
        moves = [vars(row) | {"move": str(row.move)} for row in self.moves]
        return write_json(FORMAT, VERSION, vars(self) | {"moves": moves})

    def __str__(self) -> str:
        signed, plain = ("+z.2f", ".2f") if self.unit == POINTS else (".1%", ".1%")
        rows = [["move", self.unit, "+/-", "behind the best", "+/-", "gives an escoba"]]
        for row in self.moves:
            numbers = (row.error, row.loss, row.loss_error)
            rest = (format(number, plain) if math.isfinite(number) else "?" for number in numbers)
            rows.append([str(row.move), f"{row.value:{signed}}", *rest, f"{row.escoba_risk:.0%}"])
        notes = ["Points are the round's final margin."] * (self.unit == POINTS)
        notes += ["Exact: every card is known, and both play perfectly."] * self.exact
        notes += [f"Assumed: {assumption}." for assumption in self.assumptions]
        return "\n".join([columns(rows), "", *notes]).rstrip()


def advise(
    view: View | None = None, *, seed: int | None = 0, worlds: int | None = None, **position: Any
) -> Advice:
    """Rank the moves of a view, or of a position given in part, by trying each in `worlds` deals.

    A position has `hand` and `table`, and any of `rules`, `piles`, `escobas`, `scores`,
    `cards_left`, `dealer` and `last_capturer`. The player to move is seat 0, on side 0.
    """
    seed = check_seed(seed)
    worlds = WORLDS if worlds is None else check_int("worlds", worlds, 1, MAX_WORLDS)
    if view is None:
        views, assumptions = complete_sketch(seed, position)
        return replace(rank_moves(views, seed, worlds), assumptions=tuple(assumptions))
    if not isinstance(view, View) or position:
        raise TypeError("advise takes a View, as from game.view(), or else hand=, table= and so on")
    view._check_to_move()
    return rank_moves([view], seed, worlds)


def rank_moves(views: Sequence[View], seed: int, worlds: int, to_win: bool = True) -> Advice:
    """Rank the moves that `views` share. Each is one guess at what the user left out."""
    rules, chances = views[0].rules, stakes_of(views[0]._state) if to_win else FOR_MARGIN
    net, seeds = shipped_net(rules.players, rules.sides), draws(seed, 0, len(views)).tolist()
    thinkers = [Thinker(v._state, net, chances, s) for v, s in zip(views, seeds, strict=True)]
    moves = thinkers[0].legal_moves()
    if len(moves) > MAX_MOVES:
        raise ValueError(f"advice ranks at most {MAX_MOVES:,} moves, and there are {len(moves):,}")
    worlds = thinkers[0].affordable(worlds, len(moves))
    thinkers = thinkers[:worlds]
    found = [thinker.weigh_all(moves, worlds // len(thinkers), worlds) for thinker in thinkers]
    evidence = found[0]
    if len(views) > 1:
        evidence = Evidence(np.ones(len(found)), np.array([part.means for part in found]))
    risks = np.empty((len(thinkers), len(moves)))
    for thinker, row in zip(thinkers, risks, strict=True):
        find_escoba_risks(thinker.view, moves, row)

    order = evidence.ranking()
    values = evidence.means.clip(0, 1) if len(chances) else evidence.means
    losses = (values[order[0]] - values).round(9).clip(min=0) + 0.0
    errors, loss_errors = _Z95 * evidence.errors(), _Z95 * evidence.errors(order[0])
    figures = np.column_stack([values, errors, losses, loss_errors, risks.mean(axis=0)])
    ranked = tuple(MoveAdvice(decode(int(moves[i])), *figures[i].tolist()) for i in order)
    return Advice(ranked, WIN_CHANCE if len(chances) else POINTS, evidence.exact)
