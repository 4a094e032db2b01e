"""Worlds: deals of the cards that the mover hasn't seen, and how well each explains the play."""

import numpy as np

from escoba_env._engine.captures import is_escoba, table_before
from escoba_env._engine.cards import CARDS, NO_MOVE, card_of, haul_of, take_of, without_lowest
from escoba_env._engine.chance import draw, shuffle
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import count, lowest, scratch, wide
from escoba_env._engine.state import (
    NOBODY,
    Array,
    State,
    hand_size,
    plays_left_in_deal,
    seat_after,
    side_of,
    unseen_by,
)

from .._bots.caution import SHORTLIST
from .._bots.reading import first_play_of_deal, read_hand
from .._bots.worth import KINDS, kind_of
from .._network.forward import find_chances, move_logits
from .._network.layers import Net

# The others aren't the network: their choices are taken as looser than its own, and as now and
# then beyond explaining.
_LOOSENESS = 2.5
_ODD_MOVE = 0.02


@kernel
def hidden_cards(view: State) -> int:
    """Count the cards in the other hands."""
    return plays_left_in_deal(view) - hand_size(view, view.turn)


@kernel
def worlds_in_set(view: State) -> int:
    """Count the worlds of a set, in which no unseen card is in a hand twice."""
    return max(count(unseen_by(view, view.turn)) // max(hidden_cards(view), 1), 1)


@inline
def deal_world(world: State, index: int, seed: int) -> None:
    """Fill a concealed game. Dealing in sets gives every card its fair share of the worlds."""
    seat, in_set = world.turn, worlds_in_set(world)
    order, size, unseen = scratch(CARDS, world.dealer), 0, unseen_by(world, seat)
    rest = unseen
    while rest:
        order[size] = lowest(rest)
        size, rest = size + 1, without_lowest(rest)
    shuffle(order[:size], 0, draw(seed, 2 * (index // in_set)))
    at = index % in_set * hidden_cards(world)
    for other in range(world.players):
        if other != seat:
            for _ in range(hand_size(world, other)):
                world.hands[other] |= 1 << order[at]
                at += 1
            unseen &= ~world.hands[other]
    for place in range(world.dealt, CARDS):
        world.deck[place] = lowest(unseen)
        unseen = without_lowest(unseen)
    shuffle(world.deck, wide(world.dealt), draw(seed, 2 * index + 1))


@inline
def read_hands(view: State, odds: Array) -> None:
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
def _take_back(game: State) -> int:
    """Undo the latest play of the deal under way, and return its move."""
    game.plays -= 1
    game.turn = seat_after(game, game.turn, game.players - 1)
    move, side = game.moves[game.plays], side_of(game, game.turn)
    game.table = table_before(game.table, move)
    game.hands[game.turn] |= 1 << card_of(move)
    game.piles[side] ^= haul_of(move)
    game.escobas[side] -= is_escoba(game.table, take_of(move))
    if take_of(move):
        dealers = side_of(game, game.dealer)
        game.last_capturer = dealers if game.piles[dealers] else NOBODY
        for play in range(game.plays):
            if game.moves[play] != NO_MOVE and take_of(game.moves[play]):
                game.last_capturer = (game.dealer + 1 + play) % game.sides
    return move


@inline
def weight_by_network(world: State, net: Net) -> float:
    """Return the chance that the others, holding these hands, play this deal as they did."""
    earlier, moves = scratch(1, world), scratch(SHORTLIST, 0)
    logits, chances = scratch(SHORTLIST, np.float32(0)), scratch(SHORTLIST, 1.0)
    earlier[0] = world
    game, weight = earlier[0], 1.0
    for play in range(world.plays - 1, first_play_of_deal(world) - 1, -1):
        if world.moves[play] == NO_MOVE:
            break
        move = _take_back(game)
        if game.turn != world.turn and world.hands[game.turn]:
            found = move_logits(game, net, moves, logits)
            find_chances(logits, found, _LOOSENESS, chances)
            chance = _ODD_MOVE
            for i in range(found):
                chance += chances[i] * (card_of(moves[i]) == card_of(move))
            weight *= chance
    return weight
