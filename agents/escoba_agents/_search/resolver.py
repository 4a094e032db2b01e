"""Playing two players' fifth deal by solving it, for all the hands that either could hold."""

import threading
from collections import defaultdict

import numpy as np

from escoba_env._engine.compiler import kernel
from escoba_env._engine.last_deal import FIFTH_DEAL, LAST_DEAL
from escoba_env._engine.moves import NO_MOVE, card_of
from escoba_env._engine.play import take_back
from escoba_env._engine.state import NOBODY, PLAYS, State
from escoba_env._internal import copy_games, take_games
from escoba_env._support.arrays import Array

from .._core.agent import KnownAgent
from .._core.choices import Choices, add_chances
from .._heuristics.win_chances import FOR_MARGIN
from .._network.agent import MainNetworkAgent, shipped_net
from .cfr import find_equilibrium, move_values, plan_of
from .monte_carlo import Search
from .solution import Solution, first_sequence, weigh_by_solution
from .tree import TooLarge, Tree, build_tree
from .values import take_back_plays

_TOLERANCE, _ROUGHLY = 0.0005, 0.002  # for a whole deal, and for the rest of one
# How a hand is read: by a policy, with something added to each chance. Trusting the network to
# describe the other player would let it gain by playing otherwise.
_OWN_PLAY = MainNetworkAgent(temperature=2.0), 0.01
_OTHERS_PLAY = MainNetworkAgent(temperature=8.0), 0.1
_KEPT_BYTES = 1 << 28
_Key = tuple[bytes, int, int]  # the root, the seat that solves it, and the most leaves
_kept: dict[_Key, Solution | None] = {}
_keeping = threading.Lock()


def in_fifth_deal(views: Array) -> Array:
    return (views["players"] == 2) & (views["plays"] >= FIFTH_DEAL) & (views["plays"] < LAST_DEAL)


class Resolver(KnownAgent):
    """Solves the deal from its first play at which it can go on in at most `leaves` ways.

    A search makes any plays before that, and the network is what both hands are read by.
    """

    def __init__(self, leaves: int) -> None:
        self._leaves = leaves

    def _weigh(self, views: Array, choices: Choices) -> None:
        unsolved = np.diff(choices.bounds) > 1
        choices.probabilities[choices.bounds[:-1][~unsolved]] = 1
        for first in range(FIFTH_DEAL, LAST_DEAL):
            rows, by_root = np.flatnonzero(unsolved & (views["plays"] >= first)), defaultdict(list)
            for row, root in zip(rows, roots_of(take_games(views, rows), first), strict=True):
                # At the start of the deal there is nothing to read, so both seats solve alike.
                reader = views["turn"][row] if root["plays"] > FIFTH_DEAL else NOBODY
                by_root[root.tobytes(), int(reader), self._leaves].append(row)
            for key, same in by_root.items():
                if solution := _solution(key):
                    weigh_by_solution(solution, views, np.array(same), choices)
                    unsolved[same] = False
        for row in np.flatnonzero(unsolved):
            # With one seed for all, the chances depend on the view alone.
            moves, chances = Search(views[row], shipped_net(2, 2), FOR_MARGIN, 1).mixed_moves()
            add_chances(choices, np.full(len(moves), row), moves, chances)


def roots_of(views: Array, first: int) -> Array:
    """Go back to play `first`, or as near as the moves are on record, and wipe the hands."""
    roots = copy_games(views)
    _go_back(roots, first)
    return roots


def equilibrium_values(root: Array, view: State) -> Array:
    """Return the round's margin after each of a view's moves, and then other views' moves."""
    tree, player = build_tree(root), int(view["plays"]) % 2
    policies = find_equilibrium(tree, _TOLERANCE)[0]
    # The other player may have made a move that the equilibrium never makes.
    other = plan_of(tree.players[1 - player], policies[1 - player] + 1e-9)
    made = root["escobas"][0, view["turn"]] - root["escobas"][0, 1 - view["turn"]]
    first = first_sequence(Solution.of(tree, policies), view)
    return made + move_values(tree, player, other)[first:]


@kernel
def _go_back(games: Array, first: int) -> None:
    for game in games:
        while game.plays > first and game.moves[game.plays - 1] != NO_MOVE:
            take_back(game)
        game.hands[0] = game.hands[1] = 0
        for play in range(game.plays, PLAYS):
            game.moves[play] = 0


def _solution(key: _Key) -> Solution | None:
    """Solve a root, or return None if it is too large. Recent answers are kept for later moves."""
    with _keeping:
        if key in _kept:
            return _kept[key]
    root, reader, leaves = key
    try:
        tree = build_tree(copy_games(root), leaves)
        tree = tree._replace(margins=tree.margins * _likelihoods(tree, reader))
        solution = Solution.of(
            tree, find_equilibrium(tree, _ROUGHLY if reader != NOBODY else _TOLERANCE)[0]
        )
    except TooLarge:
        solution = None
    with _keeping:
        _kept[key] = solution
        while len(_kept) > 1024 or sum(it.size for it in _kept.values() if it) > _KEPT_BYTES:
            del _kept[next(iter(_kept))]
    return solution


def _likelihoods(tree: Tree, reader: int) -> Array:
    """Weigh each leaf by how well its two hands explain the deal's plays before the root."""
    root, weights = tree.root[0], np.ones(len(tree.ends), np.float32)
    made = int(root["plays"] - roots_of(tree.root, FIFTH_DEAL)["plays"][0])
    if not made:
        return weights
    held = np.zeros((2, len(weights)), np.int64)
    _find_hands(tree.nodes, tree.ends, held)
    for player, hands in enumerate(map(np.unique, held)):
        seat, chances = (root["dealer"] + 1 + player) % 2, np.ones(len(hands))
        games, moves = take_games(tree.root, np.zeros_like(hands)), np.empty_like(hands)
        games["hands"][:, seat] = hands
        model, odd = _OWN_PLAY if seat == reader else _OTHERS_PLAY
        for _ in range(made):
            take_back_plays(games, 1, moves)
            if games["turn"][0] == seat:
                games["hands"][:, 1 - seat] = 0
                model._weigh(games, choices := Choices.of(games))
                chances *= choices.probabilities[choices.moves == moves[0]] + odd
        weights *= (chances / chances.mean())[np.searchsorted(hands, held[player])]
    return weights


@kernel
def _find_hands(nodes: Array, ends: Array, held: Array) -> None:
    """Write the leader's and the dealer's cards at the root, for each leaf."""
    for leaf in range(len(ends)):
        held[1, leaf], node, player = 1 << card_of(ends[leaf].move), ends[leaf].parent, 0
        while node:
            held[player, leaf] |= 1 << card_of(nodes[node].move)
            node, player = nodes[node].parent, 1 - player
