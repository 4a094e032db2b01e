"""A network agent's moves, and their chances, in many games at once.

`fifth` is the network and the temperature for two players' fifth deal. The solver plays after that.
With None, `net` plays every deal.
"""

import numpy as np

from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import scratch
from escoba_env._engine.last_deal import FIFTH_DEAL, LAST_DEAL, is_solvable
from escoba_env._engine.state import State
from escoba_env._support.arrays import Array

from .._core.choices import Choices, place_of
from .._heuristics.shortlist import SHORTLIST
from .forward import move_logits, pick, softmax
from .late_deals import fifth_deal_logits, last_deal_logits
from .layers import Net

Fifth = tuple[Net, float] | None


@inline
def _score(
    game: State, net: Net, temperature: float, fifth: Fifth, moves: Array, logits: Array
) -> tuple[int, float]:
    """Do as `move_logits`, and also return the temperature for this move."""
    if fifth is not None:
        if is_solvable(game):
            return last_deal_logits(game, moves, logits), temperature
        if FIFTH_DEAL <= game.plays < LAST_DEAL:
            return fifth_deal_logits(game, fifth[0], moves, logits), fifth[1]
    return move_logits(game, net, moves, logits), temperature


@kernel
def choose_moves(
    views: Array, net: Net, temperature: float, fifth: Fifth, seeds: Array, chosen: Array
) -> None:
    moves, logits = scratch(SHORTLIST, 0), scratch(SHORTLIST, np.float32(0))
    for i in range(len(views)):
        found, heat = _score(views[i], net, temperature, fifth, moves, logits)
        chosen[i] = moves[pick(moves, logits, found, heat, seeds[i])]


@kernel
def weigh_moves(views: Array, net: Net, temperature: float, fifth: Fifth, choices: Choices) -> None:
    moves, logits = scratch(SHORTLIST, 0), scratch(SHORTLIST, np.float32(0))
    probabilities = scratch(SHORTLIST, 1.0)
    for i in range(len(views)):
        found, heat = _score(views[i], net, temperature, fifth, moves, logits)
        if heat > 0:
            softmax(logits, found, heat, probabilities)
        best = pick(moves, logits, found, 0.0, i)
        for at in range(choices.bounds[i], choices.bounds[i + 1]):
            choices.preferences[at] = -np.inf  # if it isn't on the shortlist
        for listed in range(found):  # which may hold a move twice
            at = place_of(choices, i, moves[listed])
            choices.preferences[at] = logits[listed]
            choices.probabilities[at] += probabilities[listed] if heat else listed == best
