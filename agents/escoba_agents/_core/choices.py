"""The legal moves of many games in one ragged list, with the chance that an agent makes each."""

from typing import NamedTuple

import numpy as np

from escoba_env import Move
from escoba_env._engine.captures import list_moves
from escoba_env._engine.cards import NO_CARD, nth
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import count
from escoba_env._engine.moves import card_of, take_of
from escoba_env._engine.rng import draw, fraction
from escoba_env._engine.slots import LAST_SLOT
from escoba_env._engine.state import State
from escoba_env._internal import decode
from escoba_env._support.arrays import Array


class Choices(NamedTuple):
    """N games with M legal moves in all, in the order of `legal_moves()`."""

    bounds: Array  # [N + 1]: game i owns the moves from bounds[i] to bounds[i + 1]
    moves: Array  # [M]
    probabilities: Array  # [M]
    preferences: Array  # [M]: higher is better. It ranks the moves that have no chance at all

    @classmethod
    def of(cls, games: Array) -> "Choices":
        """List the moves, each with no chance yet."""
        bounds = np.zeros(len(games) + 1, np.int64)
        _list_all(games, bounds, np.empty(0, np.int64))
        moves = np.empty(bounds[-1], np.int64)
        _list_all(games, bounds, moves)
        return cls(bounds, moves, np.zeros(len(moves)), np.zeros(len(moves)))

    def as_dict(self) -> dict[Move, float]:
        return dict(zip(map(decode, self.moves.tolist()), self.probabilities.tolist(), strict=True))


def places_from(firsts: Array, sizes: Array) -> Array:
    """Return the places of some parts of a ragged list, one part after another."""
    return np.repeat(firsts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())


@kernel
def _list_all(games: Array, bounds: Array, moves: Array) -> None:
    for i in range(len(games)):
        hand, table = games[i].hands[games[i].turn], games[i].table
        bounds[i + 1] = bounds[i] + list_moves(hand, table, moves[bounds[i] :])


@inline
def place_of(choices: Choices, game: int, move: int) -> int:
    """Return where a legal move of one of the games is listed."""
    place = choices.bounds[game]
    while choices.moves[place] != move:
        place += 1
    return place


@kernel
def add_chances(choices: Choices, games: Array, moves: Array, chances: Array) -> None:
    """Add `chances` [K] to legal `moves` [K] of the games with these numbers."""
    for i in range(len(moves)):
        choices.probabilities[place_of(choices, games[i], moves[i])] += chances[i]


@inline
def _ways_here(game: State, move: int, number: int, slots: int | None) -> float:
    """Return the chance that the turn's actions so far were taken, if legal move `number` is meant.

    The cards of a capture count as picked in a random order, so that any order has a label.
    """
    if slots is not None:
        return 1.0 * (number >= game.page * LAST_SLOT)
    if game.pending == NO_CARD:
        return 1.0
    if card_of(move) != game.pending or game.picks & ~take_of(move):
        return 0.0
    ways = 1.0
    for picked in range(count(game.picks)):
        ways *= (picked + 1) / (count(take_of(move)) - picked)
    return ways


@inline
def _add_next_action(
    game: State, move: int, number: int, chance: float, slots: int | None, out: Array
) -> None:
    if slots is not None:
        out[min(number - game.page * LAST_SLOT, LAST_SLOT)] += chance
    elif game.pending == NO_CARD:
        out[card_of(move)] += chance
    else:
        rest = take_of(move) & ~game.picks
        for i in range(count(rest)):
            out[nth(rest, i)] += chance / count(rest)


@kernel
def spread_over_actions(games: Array, choices: Choices, slots: int | None, out: Array) -> None:
    """Add to `out` [N, actions] each next action's chance, unscaled, given the turn so far.

    If no move that is still possible has any chance, the most preferred of them share it all.
    """
    for row in range(len(games)):
        game, first, stop = games[row], choices.bounds[row], choices.bounds[row + 1]
        mass, best = 0.0, -np.inf
        for at in range(first, stop):
            if _ways_here(game, choices.moves[at], at - first, slots):
                mass, best = mass + choices.probabilities[at], max(best, choices.preferences[at])
        for at in range(first, stop):
            chance = choices.probabilities[at] if mass else 1.0 * (choices.preferences[at] == best)
            chance *= _ways_here(game, choices.moves[at], at - first, slots)
            if chance:
                _add_next_action(game, choices.moves[at], at - first, chance, slots, out[row])


@kernel
def sample_moves(choices: Choices, seeds: Array, moves: Array) -> None:
    for i in range(len(moves)):
        left = fraction(draw(seeds[i], 0))
        for at in range(choices.bounds[i], choices.bounds[i + 1]):
            if choices.probabilities[at] > 0 and left >= 0:
                moves[i], left = choices.moves[at], left - choices.probabilities[at]
