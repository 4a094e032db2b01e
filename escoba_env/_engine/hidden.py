"""What a seat can't see: wiping it from a game, and dealing it afresh."""

import numpy as np

from .cards import CARDS, without_lowest
from .chance import draw, shuffle
from .compiler import kernel
from .intrinsics import lowest, scratch
from .state import MAX_SEATS, PLAYS, Array, State, clear_pending, hand_size, unseen_by


@kernel
def conceal(game: State, seat: int, views: Array, index: int) -> None:
    """Copy a game to `views[index]` without anything that `seat` hasn't seen."""
    views[index] = game
    view = views[index]
    for other in range(MAX_SEATS):
        if other != seat:
            view.hands[other] = 0
    for place in range(CARDS):
        view.deck[place] = 0
    for play in range(view.plays, PLAYS):
        view.moves[play] = 0
    view.seed = 0
    clear_pending(view)


@kernel
def redeal(game: State, seat: int, seed: int) -> None:
    """Deal the cards that `seat` hasn't seen uniformly, and leave later decks to `seed`."""
    unseen = unseen_by(game, seat)
    order = scratch(CARDS, np.int8(0))
    size, rest = 0, unseen
    while rest:
        order[size] = lowest(rest)
        size, rest = size + 1, without_lowest(rest)
    shuffle(order[:size], 0, draw(seed, 0))
    for other in range(game.players):
        if other != seat:
            game.hands[other] = 0
            for _ in range(hand_size(game, other)):
                size -= 1
                game.hands[other] |= 1 << order[size]
    for i in range(size):
        game.deck[game.dealt + i] = order[i]
    game.seed = draw(seed, 1)
