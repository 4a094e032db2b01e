"""An equilibrium of a deal's tree, and finding positions in it."""

from typing import NamedTuple

import numpy as np

from escoba_env._engine.cards import nth
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import count
from escoba_env._engine.last_deal import LAST_DEAL
from escoba_env._engine.state import HAND, State
from escoba_env._support.arrays import Array

from .._core.choices import Choices
from .tree import Tree

_HAND_BITS = 4 * HAND


class Solution(NamedTuple):
    """What it takes to play, which is far less than the tree. Pairs are (leader, dealer)."""

    root: Array
    nodes: Array
    keys: tuple[Array, Array]  # of each information set, rising
    bounds: tuple[Array, Array]
    policies: tuple[Array, Array]

    @property
    def size(self) -> int:
        return sum(it.nbytes for it in (self.nodes, *self.keys, *self.bounds, *self.policies))

    @classmethod
    def of(cls, tree: Tree, policies: list[Array]) -> "Solution":
        keys = [np.int64(own.sets["node"]) << _HAND_BITS | own.sets["hand"] for own in tree.players]
        bounds = [own.bounds.astype(np.int32) for own in tree.players]
        return cls(tree.root, tree.nodes, tuple(keys), tuple(bounds), tuple(policies))  # type: ignore[arg-type]


@inline
def _child(nodes: Array, parent: int, move: int) -> int:
    low, high = 1, len(nodes)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes[middle].parent < parent else (low, middle)
    while low < len(nodes) and nodes[low].parent == parent:
        if nodes[low].move == move:
            return low
        low += 1
    return -1


@kernel
def find_node(solution: Solution, view: State) -> int:
    """Return the node that a view's plays since the root lead to, or -1."""
    node = 0
    for play in range(solution.root[0].plays, view.plays):
        node = _child(solution.nodes, node, view.moves[play])
    return node


@kernel
def first_sequence(solution: Solution, view: State) -> int:
    """Return the sequence of the first move in a view of this deal that has a choice."""
    unseen, key = solution.root[0].hands[0], find_node(solution, view) << _HAND_BITS
    for place in range(count(unseen)):
        key |= (view.hands[view.turn] >> nth(unseen, place) & 1) << place
    player = (LAST_DEAL - view.plays) % 2
    keys = solution.keys[player]
    low, high = 0, len(keys) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return solution.bounds[player][low]


@kernel
def weigh_by_solution(solution: Solution, views: Array, rows: Array, choices: Choices) -> None:
    """Fill in the chances of the moves in these rows, which are all views of this deal."""
    for row in rows:
        start, stop = choices.bounds[row], choices.bounds[row + 1]
        choices.probabilities[start] = 1
        if stop - start > 1:
            policy = solution.policies[(LAST_DEAL - views[row].plays) % 2]
            first = first_sequence(solution, views[row])
            for at in range(start, stop):
                choices.probabilities[at] = policy[first + at - start]
