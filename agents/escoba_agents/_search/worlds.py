"""Worlds: deals of the cards that the mover hasn't seen, and how well each explains the play."""

import numpy as np

from escoba_env._engine.cards import CARDS, without_lowest
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.hidden import fill_other_hands, hidden_cards, shuffle_into
from escoba_env._engine.intrinsics import copy_game, count, lowest, scratch, wide
from escoba_env._engine.moves import NO_MOVE, card_of
from escoba_env._engine.play import take_back
from escoba_env._engine.rng import draw
from escoba_env._engine.state import State, first_play_of_deal, hand_size_at, unseen_by
from escoba_env._support.arrays import Array

from .._heuristics.cautious import cautious_score
from .._heuristics.hand_reading import read_hand
from .._heuristics.shortlist import SHORTLIST
from .._heuristics.worth import KINDS, kind_of
from .._network.forward import move_logits, softmax
from .._network.layers import Net

# The others aren't the network: their choices are taken as looser than its own, and as now and
# then beyond explaining.
_LOOSENESS = 2.5
_ODD_MOVE = 0.02
_PLAIN_LOOSENESS = 3.0  # in hundredths of a point
_MOST_ODDS = 20.0  # a player may change its style, so neither is ever ruled out


@kernel
def worlds_in_set(view: State) -> int:
    """Count the worlds of a set, in which no unseen card is in a hand twice."""
    return max(count(unseen_by(view, view.turn)) // max(hidden_cards(view), 1), 1)


@inline
def deal_world(world: State, index: int, seed: int) -> None:
    """Fill a concealed game. Dealing in sets gives every card its fair share of the worlds."""
    seat, in_set = wide(world.turn), worlds_in_set(world)
    order, unseen = scratch(CARDS, np.int8(0)), unseen_by(world, seat)
    shuffle_into(order, wide(0), unseen, draw(seed, 2 * (index // in_set)))
    held = fill_other_hands(world, seat, order, index % in_set * hidden_cards(world), wide(1))
    shuffle_into(world.deck, wide(world.dealt), unseen & ~held, draw(seed, 2 * index + 1))


@inline
def read_hands(view: State, odds: Array) -> None:  # odds: [MAX_SEATS * KINDS]
    for seat in range(view.players):
        read_hand(view, seat, odds[seat * KINDS :])


@inline
def weight_by_reading(world: State, odds: Array) -> float:
    weight = 1.0
    for seat in range(world.players):
        hand = 0 if seat == world.turn else world.hands[seat]
        while hand:
            weight *= odds[seat * KINDS + kind_of(lowest(hand))]
            hand = without_lowest(hand)
    return weight


@inline
def weight_by_network(world: State, net: Net) -> float:
    """Return the chance that the others, holding these hands, play this deal as they did."""
    earlier, moves = scratch(1, world), scratch(SHORTLIST, 0)
    logits, probabilities = scratch(SHORTLIST, np.float32(0)), scratch(SHORTLIST, 1.0)
    copy_game(earlier[0], world)
    game, weight = earlier[0], 1.0
    for play in range(world.plays - 1, first_play_of_deal(world) - 1, -1):
        if world.moves[play] == NO_MOVE:
            break
        move = take_back(game)
        if game.turn != world.turn and world.hands[game.turn]:
            found = move_logits(game, net, moves, logits)
            softmax(logits, found, _LOOSENESS, probabilities)
            chance = _ODD_MOVE
            for i in range(found):
                chance += probabilities[i] * (card_of(moves[i]) == card_of(move))
            weight *= chance
    return weight


@inline
def odds_of_plain_style(view: State, net: Net) -> float:
    """Return how much better cautious play explains a lone opponent's finished deals than `net`.

    Those deals have shown all of its cards, so each of its choices is known.
    """
    earlier, moves = scratch(1, view), scratch(SHORTLIST, 0)
    scores = scratch(SHORTLIST, np.float32(0))
    by_network, by_caution = scratch(SHORTLIST, 1.0), scratch(SHORTLIST, 1.0)
    copy_game(earlier[0], view)
    game, odds = earlier[0], 1.0
    while view.players == 2 and game.plays and game.moves[game.plays - 1] != NO_MOVE:
        move = take_back(game)
        if game.turn == view.turn or game.plays >= first_play_of_deal(view):
            continue
        found = move_logits(game, net, moves, scores)
        softmax(scores, found, _LOOSENESS, by_network)
        unseen, held = unseen_by(game, game.turn), hand_size_at(game, game.plays + 1)
        for i in range(found):
            scores[i] = cautious_score(game.table, moves[i], unseen, held)
        softmax(scores, found, _PLAIN_LOOSENESS, by_caution)
        plain = learnt = _ODD_MOVE
        for i in range(found):  # a shortlist may hold the move twice, or not at all
            if moves[i] == move:
                plain, learnt = plain + by_caution[i], learnt + by_network[i]
        odds *= plain / learnt
    return min(max(odds, 1 / _MOST_ODDS), _MOST_ODDS)
