"""What a position between deals is worth to two players, and the way back through a deal."""

import numpy as np

from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import scratch, wide
from escoba_env._engine.last_deal import is_solvable, solved_margin
from escoba_env._engine.play import take_back
from escoba_env._engine.state import PLAYS, State
from escoba_env._support.arrays import Array

from .._heuristics.forecast import FORECAST, expected_margin
from .._network.forward import MAX_FEATURES, ask_critic
from .._network.layers import Net


def value_positions(games: Array, net: Net) -> Array:
    """Return the leader's expected margin for the round, in games between deals or at its end."""
    values = np.empty(len(games))
    _value_positions(games, net, values)
    return values


@inline
def leaders_value(game: State, net: Net) -> float:
    """Ask the critic or, before the last deal, the solver. Neither looks at a hand."""
    forecast, seat = scratch(FORECAST, 1.0), wide(game.turn)
    if game.plays == PLAYS:
        return 1.0 * (game.points[seat] - game.points[1 - seat])
    if is_solvable(game):
        return solved_margin(game)
    ask_critic(game, net, scratch(MAX_FEATURES, np.float32(0)), forecast)
    return expected_margin(forecast, seat, wide(2))


@kernel
def _value_positions(games: Array, net: Net, values: Array) -> None:
    for i in range(len(games)):
        values[i] = leaders_value(games[i], net)


@kernel
def take_back_plays(games: Array, plays: int, moves: Array) -> None:
    """Undo some plays in each game, and write the earliest of them to `moves`."""
    for i in range(len(games)):
        for _ in range(plays):
            moves[i] = take_back(games[i])
