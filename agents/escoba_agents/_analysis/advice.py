"""Every legal move of a position, ranked by the champion's search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from escoba_env import Move, View
from escoba_env._engine.last_deal import FIFTH_DEAL, LAST_DEAL
from escoba_env._internal import decode, draws, encode
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_int, check_seed
from escoba_env._support.formats import Format

from .._core.wording import columns
from .._heuristics.win_chances import FOR_MARGIN, win_chances_for
from .._network.agent import shipped_net
from .._search.monte_carlo import MAX_WORLDS, Evidence, Search
from .._search.resolver import equilibrium_values, roots_of
from .escoba_risk import find_escoba_risks
from .partial_position import complete_position

FORMAT = Format("escoba-advice", 1)
POINTS, WIN_CHANCE = "points", "win chance"
WORLDS = 2000
MAX_MOVES = 5000
TIE_NOTE = "The best chances of winning tie, so those moves are ranked by points."
_Z95 = 1.96
_DECIDED = 0.01  # a match whose best chance is this near to 0 or 1 is as good as decided
_TIE = 0.001  # in such a match, a chance this near to the best, or within its error, ties with it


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
    by_points: tuple[MoveAdvice, ...] = ()
    """In a match as good as decided, the moves that tie for the best chance, valued in points.

    They also come first in `moves`, in this order.
    """

    equilibrium: bool = False
    """The values are those against an equilibrium of the fifth deal, found with no sampling."""

    def to_json(self) -> str:
        moves, by_points = (
            [vars(row) | {"move": str(row.move)} for row in rows]
            for rows in (self.moves, self.by_points)
        )
        return FORMAT.to_json(vars(self) | {"moves": moves, "by_points": by_points})

    def __str__(self) -> str:
        parts, notes = [_in_columns(self.moves, self.unit)], []
        if self.by_points:
            parts.append(f"{TIE_NOTE}\n{_in_columns(self.by_points, POINTS)}")
        if self.unit == POINTS or self.by_points:
            notes.append("Points are the round's final margin.")
        if self.exact:
            notes.append("Exact: every card is known, and both play perfectly.")
        if self.equilibrium:
            notes.append(
                "Equilibrium: the values are exact against an opponent that can't be exploited in "
                "the last two deals. Moves that tie may have to be mixed."
            )
        notes += [f"Assumed: {assumption}." for assumption in self.assumptions]
        return "\n\n".join([*parts, "\n".join(notes)]).rstrip()


def _in_columns(moves: Sequence[MoveAdvice], unit: str) -> str:
    signed, plain = ("+z.2f", ".2f") if unit == POINTS else (".1%", ".1%")
    rows = [["move", unit, "+/-", "behind the best", "+/-", "gives an escoba"]]
    for row in moves:
        numbers = (row.error, row.loss, row.loss_error)
        rest = (format(number, plain) if math.isfinite(number) else "?" for number in numbers)
        rows.append([str(row.move), f"{row.value:{signed}}", *rest, f"{row.escoba_risk:.0%}"])
    return columns(rows)


def advise(
    view: View | None = None,
    *,
    seed: int | None = 0,
    worlds: int | None = None,
    equilibrium: bool = False,
    **position: Any,
) -> Advice:
    """Rank the moves of a view, or of a position given in part, in `worlds` drawn from `seed`.

    A position has `hand` and `table`, and any of `rules`, `piles`, `escobas`, `scores`,
    `cards_left`, `dealer` and `last_capturer`. The player to move is seat 0, on side 0.

    With `equilibrium`, a two-player position in the last two deals is solved for the margin.
    """
    seed = check_seed(seed)
    worlds = WORLDS if worlds is None else check_int("worlds", worlds, 1, MAX_WORLDS)
    if view is None:
        views, assumptions = complete_position(seed, position)
    elif not isinstance(view, View) or position:
        raise TypeError("advise takes a View, as from game.view(), or else hand=, table= and so on")
    else:
        view._check_to_move()
        views, assumptions = [view], []
    advice = _solve(views, seed, worlds) if equilibrium else rank_moves(views, seed, worlds)
    return replace(advice, assumptions=(*assumptions, *advice.assumptions))


def _solve(views: Sequence[View], seed: int, worlds: int) -> Advice:
    view, plays = views[0], int(views[0]._state["plays"])
    if view.rules.players != 2 or plays < FIFTH_DEAL:
        raise ValueError("an equilibrium takes two players, and at most 6 cards left in the deck")
    if len(views) > 1:
        raise ValueError("an equilibrium takes every captured card: give both piles in full")
    if plays >= LAST_DEAL or len(moves := view.legal_moves()) == 1:
        return rank_moves(views, seed, worlds, to_win=False)
    root, risks = roots_of(view._row, FIFTH_DEAL), np.empty(len(moves))
    values = equilibrium_values(root, view._state)[: len(moves)]
    find_escoba_risks(view._state, np.array(list(map(encode, moves))), risks)
    rows = [
        MoveAdvice(move, value, 0.0, float(values.max() - value), 0.0, risk)
        for move, value, risk in zip(moves, values.tolist(), risks.tolist(), strict=True)
    ]
    unread = ("the earlier plays of this deal tell nothing of the hands",)
    ranked = tuple(sorted(rows, key=lambda row: row.loss))
    return Advice(
        ranked, POINTS, False, unread * bool(root["plays"] > FIFTH_DEAL), equilibrium=True
    )


def rank_moves(views: Sequence[View], seed: int, worlds: int, to_win: bool = True) -> Advice:
    """Rank the moves that `views` share. Each is one guess at what the user left out."""
    rules, win_chances = views[0].rules, win_chances_for(views[0]._state) if to_win else FOR_MARGIN
    net, seeds = shipped_net(rules.players, rules.sides), draws(seed, 0, len(views)).tolist()
    searches = [Search(v._state, net, win_chances, s) for v, s in zip(views, seeds, strict=True)]
    moves = searches[0].legal_moves()
    if len(moves) > MAX_MOVES:
        raise ValueError(f"advice ranks at most {MAX_MOVES:,} moves, and there are {len(moves):,}")
    worlds = searches[0].affordable(worlds, len(moves))
    advice = _rank(searches, moves, worlds)
    tied = _tied_for_best(advice)
    if len(tied) < 2:
        return advice
    for_margin = [replace(search, win_chances=FOR_MARGIN) for search in searches]
    by_points = _rank(for_margin, np.array(list(map(encode, tied))), worlds).moves
    first = [replace(tied[row.move], loss=0.0) for row in by_points]
    rest = [row for row in advice.moves if row.move not in tied]
    return replace(advice, moves=(*first, *rest), by_points=by_points)


def _tied_for_best(advice: Advice) -> dict[Move, MoveAdvice]:
    """Return the moves that the chance of winning can't tell apart, as the match is decided."""
    if advice.unit == POINTS or _DECIDED < advice.moves[0].value < 1 - _DECIDED:
        return {}
    noise = {row.move: row.loss_error for row in advice.moves if math.isfinite(row.loss_error)}
    return {row.move: row for row in advice.moves if row.loss <= max(_TIE, noise.get(row.move, 0))}


def _rank(searches: Sequence[Search], moves: Array, worlds: int) -> Advice:
    """Share `worlds` among searches that have the same stakes, and try `moves` [M] in each."""
    to_win, guessed = len(searches[0].win_chances) > 0, len(searches) > 1
    searches = searches[:worlds]
    found = [search.weigh_all(moves, worlds // len(searches), worlds) for search in searches]
    evidence = found[0]
    if guessed:
        evidence = Evidence(np.ones(len(found)), np.array([part.means for part in found]))
    risks = np.empty((len(searches), len(moves)))
    for search, row in zip(searches, risks, strict=True):
        find_escoba_risks(search.view, moves, row)

    order = evidence.ranking()
    values = evidence.means.clip(0, 1) if to_win else evidence.means
    losses = (values[order[0]] - values).round(9).clip(min=0) + 0.0
    errors, loss_errors = _Z95 * evidence.errors(), _Z95 * evidence.errors(order[0])
    figures = np.column_stack([values, errors, losses, loss_errors, risks.mean(axis=0)])
    ranked = tuple(MoveAdvice(decode(int(moves[i])), *figures[i].tolist()) for i in order)
    return Advice(ranked, WIN_CHANCE if to_win else POINTS, evidence.exact)
