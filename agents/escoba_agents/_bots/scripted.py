"""`random`, `greedy` and `expert`. They are baselines, so their play is fixed for good."""

import numpy as np

from escoba_env._engine.captures import first_move, is_escoba, next_move, table_after
from escoba_env._engine.cards import COINS, SEVEN_OF_COINS, SEVENS, value
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import count, scratch
from escoba_env._engine.moves import NO_MOVE, card_of, haul_of, take_of
from escoba_env._engine.rng import below, draw
from escoba_env._engine.state import State, unseen_by
from escoba_env._support.arrays import Array

from .._core.agent import BuiltInAgent
from .._heuristics.worth import HOLDINGS, find_even_holdings, hand_size_at, haul_worth, reply_to

_TIE = 1e-7  # closer scores than this differ only by rounding


@inline
def _greed(table: int, move: int) -> int:
    """Rank a haul by escoba, seven of coins, sevens, coins and cards, a byte for each."""
    haul = haul_of(move)
    rank = is_escoba(table, take_of(move)) << 8 | count(haul & SEVEN_OF_COINS)
    return ((rank << 8 | count(haul & SEVENS)) << 8 | count(haul & COINS)) << 8 | count(haul)


@kernel
def _pick_at_random(views: Array, seeds: Array, greedy: bool, moves: Array) -> None:
    """Pick uniformly among all moves or, if `greedy`, among those with the best haul."""
    for i in range(len(views)):
        hand, table = views[i].hands[views[i].turn], views[i].table
        best, ties = -1, 0
        move = first_move(hand, table)
        while move != NO_MOVE:
            rank = _greed(table, move) if greedy else 0
            if rank >= best:
                best, ties = rank, ties + 1 if rank == best else 1
                if below(draw(seeds[i], move), ties) == 0:
                    moves[i] = move
            move = next_move(hand, table, move)


@inline
def expert_move(game: State) -> int:
    """Return the move whose haul most exceeds the expected reply; of equals, the lowest value."""
    hand, table = game.hands[game.turn], game.table
    move = chosen = first_move(hand, table)
    if next_move(hand, table, move) == NO_MOVE:
        return move
    holdings = scratch(HOLDINGS, 1.0)
    find_even_holdings(unseen_by(game, game.turn), holdings)
    held, best = hand_size_at(game, game.plays + 1), -np.inf
    while move != NO_MOVE:
        score = haul_worth(table, move) - _TIE * value(card_of(move))
        if score > best:  # a reply can only lower it
            score -= reply_to(table_after(table, move), holdings, held)
            if score > best + _TIE / 2:
                best, chosen = score, move
        move = next_move(hand, table, move)
    return chosen


@kernel
def _pick_expert(views: Array, moves: Array) -> None:
    for i in range(len(views)):
        moves[i] = expert_move(views[i])


class RandomAgent(BuiltInAgent):
    """Uniform over whole legal moves."""

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        _pick_at_random(views, seeds, False, moves)


class GreedyAgent(BuiltInAgent):
    """The best haul by escoba, seven of coins, sevens, coins, then cards."""

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        _pick_at_random(views, seeds, True, moves)


class ExpertAgent(BuiltInAgent):
    """Counts cards: its haul's worth less the next player's expected best haul."""

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        _pick_expert(views, moves)
