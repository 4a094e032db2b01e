"""The policy and the critic, compiled. `_ppo.model` is the same network in torch, for training."""

import math

import numpy as np

from escoba_env._engine.cards import card_of
from escoba_env._engine.chance import draw, fraction
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import scratch
from escoba_env._engine.play import play_move
from escoba_env._engine.state import (
    HAND,
    MAX_SEATS,
    NOBODY,
    Array,
    State,
    leader,
    seat_after,
    side_of,
    unseen_by,
    wrap,
)

from .._bots.caution import SHORTLIST, shortlist
from .._bots.outlook import ESCOBAS, FORECAST, OUTCOMES
from .._bots.reading import read_hand
from .._bots.worth import HOLDINGS, KINDS, find_holdings
from .layers import (
    CONTEXT,
    CRITIC,
    CRITIC_HIDDEN,
    CRITIC_OUT,
    HEAD,
    LOGIT,
    MAX_WIDTH,
    MOVE,
    TRUNK,
    Net,
    apply,
)
from .move_features import MOVE_FEATURES, write_move
from .position_features import MAX_FEATURES, put_own_knowledge, write_critic_input, write_standing

SHORTLIST_FEATURES = SHORTLIST * MOVE_FEATURES


@inline
def score_moves(
    game: State, net: Net, position: Array, features: Array, moves: Array, logits: Array
) -> int:
    """List the mover's moves with their features and logits, and return how many there are.

    This reads only what the mover has seen. A forced move gets no features.
    """
    found = shortlist(game.hands[game.turn], game.table, moves)
    logits[0] = 0
    if found == 1:
        return found
    odds, holdings, outlook = scratch(KINDS, 1.0), scratch(HOLDINGS, 1.0), scratch(FORECAST, 1.0)
    read_hand(game, seat_after(game, game.turn, 1), odds)
    find_holdings(unseen_by(game, game.turn), odds, holdings)
    put_own_knowledge(position, write_standing(game, outlook, position), game, holdings)

    context = scratch(MAX_WIDTH, np.float32(0))
    wide, narrow = scratch(MAX_WIDTH, np.float32(0)), scratch(MAX_WIDTH, np.float32(0))
    apply(net, TRUNK, position, False, wide)
    apply(net, CONTEXT, wide, True, context)
    for i in range(found):
        described = features[i * MOVE_FEATURES :]
        write_move(game, moves[i], holdings, outlook, described)
        for unit in range(apply(net, MOVE, described, False, wide)):
            wide[unit] += context[unit]
        apply(net, HEAD, wide, True, narrow)
        apply(net, LOGIT, narrow, True, wide)
        logits[i] = wide[0]
    return found


@inline
def move_logits(game: State, net: Net, moves: Array, logits: Array) -> int:
    """Do as `score_moves`, without keeping the features."""
    position = scratch(MAX_FEATURES, np.float32(0))
    features = scratch(SHORTLIST_FEATURES, np.float32(0))
    return score_moves(game, net, position, features, moves, logits)


@inline
def find_chances(logits: Array, found: int, temperature: float, chances: Array) -> None:
    top, weights = logits[0], 0.0
    for i in range(found):
        top = max(top, logits[i])
    for i in range(found):
        chances[i] = math.exp((logits[i] - top) / temperature)
        weights += chances[i]
    for i in range(found):
        chances[i] /= weights


@inline
def pick(moves: Array, logits: Array, found: int, temperature: float, seed: int) -> int:
    """Sample a move's index from the softmax, or take the best at temperature 0.

    The noise goes by card, so that one seed tends to choose the same card in similar positions.
    """
    chosen, best = 0, -np.inf
    for i in range(found):
        score = logits[i] * 1.0
        if temperature > 0 and found > 1:
            sibling = 0
            for earlier in range(i):
                sibling += card_of(moves[earlier]) == card_of(moves[i])
            uniform = fraction(draw(seed, card_of(moves[i]) * SHORTLIST + sibling))
            score -= temperature * math.log(-math.log(uniform))
        if score > best:
            chosen, best = i, score
    return chosen


@inline
def network_move(game: State, net: Net, temperature: float, seed: int) -> int:
    moves, logits = scratch(SHORTLIST, 0), scratch(SHORTLIST, np.float32(0))
    return moves[pick(moves, logits, move_logits(game, net, moves, logits), temperature, seed)]


@kernel
def choose_moves(views: Array, net: Net, temperature: float, seeds: Array, moves: Array) -> None:
    for i in range(len(views)):
        moves[i] = network_move(views[i], net, temperature, seeds[i])


@inline
def between_deals(game: State) -> bool:
    """Tell whether a deal has just been played out, so that nobody knows more than anybody else."""
    return game.plays % (HAND * game.players) == 0


@inline
def finish_deal(game: State, net: Net, temperature: float, seed: int) -> None:
    """Let the network play every seat, each with its own knowledge, to the end of the deal."""
    while not between_deals(game):
        play_move(game, network_move(game, net, temperature, draw(seed, game.plays)))


@inline
def gather_cards(game: State) -> None:
    """Make the position before a round is dealt, which the critic values between rounds."""
    game.table, game.plays, game.last_capturer, game.turn = 0, 0, NOBODY, leader(game)
    for side in range(MAX_SEATS):
        game.piles[side] = game.escobas[side] = 0


@inline
def ask_critic(game: State, net: Net, standing: Array, forecast: Array) -> None:
    """Forecast a position between deals. It looks at no hand. `standing` gets its input."""
    wide, narrow = scratch(MAX_WIDTH, np.float32(0)), scratch(MAX_WIDTH, np.float32(0))
    write_critic_input(game, standing)
    apply(net, CRITIC, standing, False, wide)
    apply(net, CRITIC_HIDDEN, wide, True, narrow)
    apply(net, CRITIC_OUT, narrow, True, wide)
    for i in range(game.sides):
        side = wrap(side_of(game, game.turn) + i, game.sides)
        for outcome in range(OUTCOMES):
            output = wide[i * OUTCOMES + outcome]
            forecast[side * OUTCOMES + outcome] = (
                game.escobas[side] + output if outcome == ESCOBAS else 1 / (1 + math.exp(-output))
            )
