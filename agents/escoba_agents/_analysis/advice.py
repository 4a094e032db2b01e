"""Every legal move of a position, ranked by the champion's search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from escoba_env import Move, View
from escoba_env._internal import decode, draws
from escoba_env._support.checks import check_int, check_seed
from escoba_env._support.formats import Format

from .._core.wording import columns
from .._heuristics.win_chances import FOR_MARGIN, win_chances_for
from .._network.agent import shipped_net
from .._search.monte_carlo import MAX_WORLDS, Evidence, Search
from .escoba_risk import find_escoba_risks
from .partial_position import complete_position

FORMAT = Format("escoba-advice", 1)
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
        return FORMAT.to_json(vars(self) | {"moves": moves})

    def __str__(self) -> str:
        signed, plain = ("+z.2f", ".2f") if self.unit == POINTS else (".1%", ".1%")
        rows = [["move", self.unit, "+/-", "behind the best", "+/-", "gives an escoba"]]
        for row in self.moves:
            numbers = (row.error, row.loss, row.loss_error)
            rest = (format(number, plain) if math.isfinite(number) else "?" for number in numbers)
            rows.append([str(row.move), f"{row.value:{signed}}", *rest, f"{row.escoba_risk:.0%}"])
        notes = ["Points are the round's final margin."] if self.unit == POINTS else []
        if self.exact:
            notes.append("Exact: every card is known, and both play perfectly.")
        notes += [f"Assumed: {assumption}." for assumption in self.assumptions]
        return "\n".join([columns(rows), "", *notes]).rstrip()


def advise(
    view: View | None = None, *, seed: int | None = 0, worlds: int | None = None, **position: Any
) -> Advice:
    """Rank the moves of a view, or of a position given in part, in `worlds` drawn from `seed`.

    A position has `hand` and `table`, and any of `rules`, `piles`, `escobas`, `scores`,
    `cards_left`, `dealer` and `last_capturer`. The player to move is seat 0, on side 0.
    """
    seed = check_seed(seed)
    worlds = WORLDS if worlds is None else check_int("worlds", worlds, 1, MAX_WORLDS)
    if view is None:
        views, assumptions = complete_position(seed, position)
        return replace(rank_moves(views, seed, worlds), assumptions=tuple(assumptions))
    if not isinstance(view, View) or position:
        raise TypeError("advise takes a View, as from game.view(), or else hand=, table= and so on")
    view._check_to_move()
    return rank_moves([view], seed, worlds)


def rank_moves(views: Sequence[View], seed: int, worlds: int, to_win: bool = True) -> Advice:
    """Rank the moves that `views` share. Each is one guess at what the user left out."""
    rules, win_chances = views[0].rules, win_chances_for(views[0]._state) if to_win else FOR_MARGIN
    net, seeds = shipped_net(rules.players, rules.sides), draws(seed, 0, len(views)).tolist()
    searches = [Search(v._state, net, win_chances, s) for v, s in zip(views, seeds, strict=True)]
    moves = searches[0].legal_moves()
    if len(moves) > MAX_MOVES:
        raise ValueError(f"advice ranks at most {MAX_MOVES:,} moves, and there are {len(moves):,}")
    worlds = searches[0].affordable(worlds, len(moves))
    searches = searches[:worlds]
    found = [search.weigh_all(moves, worlds // len(searches), worlds) for search in searches]
    evidence = found[0]
    if len(views) > 1:
        evidence = Evidence(np.ones(len(found)), np.array([part.means for part in found]))
    risks = np.empty((len(searches), len(moves)))
    for search, row in zip(searches, risks, strict=True):
        find_escoba_risks(search.view, moves, row)

    order = evidence.ranking()
    values = evidence.means.clip(0, 1) if len(win_chances) else evidence.means
    losses = (values[order[0]] - values).round(9).clip(min=0) + 0.0
    errors, loss_errors = _Z95 * evidence.errors(), _Z95 * evidence.errors(order[0])
    figures = np.column_stack([values, errors, losses, loss_errors, risks.mean(axis=0)])
    ranked = tuple(MoveAdvice(decode(int(moves[i])), *figures[i].tolist()) for i in order)
    return Advice(ranked, WIN_CHANCE if len(win_chances) else POINTS, evidence.exact)
