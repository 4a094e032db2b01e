"""The whole tree of two players' fifth deal, or of the rest of it, in sequence form.

A *node* is a series of plays, which both players see. An *information set* is a node with the
mover's hand, and is kept only if it has a choice. Each of its moves is a *sequence* of that player,
numbered from 1, where 0 stands for having chosen nothing yet. A *leaf* is a whole deal, and so has
one sequence of each player. Hands are sets of the root's unseen cards, by their places among those.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from escoba_env._engine.captures import first_move, next_move
from escoba_env._engine.cards import ALL, nth, without_lowest
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.hidden import conceal
from escoba_env._engine.intrinsics import copy_game, count, lowest, scratch, wide
from escoba_env._engine.last_deal import ALL_SPLITS, LAST_DEAL, SPLITS
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.play import play_move
from escoba_env._engine.state import HAND, PLAYS, STATE, leader
from escoba_env._internal import copy_games
from escoba_env._support.arrays import Array

from .._core.stopping import check_stop
from .._heuristics.last_deal_cache import cached_margins, new_cache

MAX_LEAVES = 30_000_000
_MOST_UNSEEN = 4 * HAND
_LEAVES_AT_ONCE = 1 << 15  # in one compiled call, which nothing can interrupt
NODE = np.dtype([("move", np.int64), ("parent", np.int32)])  # 12 bytes, unaligned
INFORMATION_SET = np.dtype([(name, np.int32) for name in ("node", "hand", "before", "first")])

_SIZES = np.bitwise_count(np.arange(1 << _MOST_UNSEEN))
_HANDS = [np.flatnonzero(size == _SIZES) for size in range(HAND + 1)]
_RANKS = np.zeros(1 << _MOST_UNSEEN, np.int16)  # of a hand among those of its size
for _same_size in _HANDS:
    _RANKS[_same_size] = range(len(_same_size))


class TooLarge(ValueError):
    """The table is so crowded that the tree would take too long."""


class Sequences(NamedTuple):
    sets: Array  # INFORMATION_SET, by node and then hand. `before` is the sequence that leads there
    bounds: Array  # [sets + 1]: set i has the sequences from bounds[i] to bounds[i + 1]
    turns: list[range]  # the sets of each of its plays
    leaves: Array  # [L]: its sequence


class Tree(NamedTuple):
    root: Array  # [1]: the position, in which each hand holds every unseen card
    nodes: Array  # NODE, level by level, without the leaves
    players: tuple[Sequences, Sequences]  # the leader, and the dealer
    ends: Array  # [L] NODE: the leaves
    margins: Array  # [L]: the leader's, added up over the last deals
    chance: float  # of one pair of hands with one last deal


def build_tree(position: Array, most_leaves: int | None = None) -> Tree:
    """Take a position in the fifth deal, and ignore its hands."""
    most_leaves = most_leaves or MAX_LEAVES
    root = copy_games(position)
    unseen = ALL & ~int(root["table"][0] | root["piles"][0].sum())
    root["hands"][0, :2], cards = unseen, unseen.bit_count()
    nodes, starts, plays = np.zeros(1, NODE), [0, 0], LAST_DEAL - int(root["plays"][0])
    sizes = (plays + 1) // 2, plays // 2  # of the mover's hand, and the other
    sequences = [np.zeros((1, len(_HANDS[size])), np.int32) for size in sizes]  # see `_expand`
    sets, totals = (list[Array](), list[Array]()), [1, 1]
    for play in range(plays):
        size, player = (plays - play + 1) // 2, (plays - play) % 2
        given = root, nodes, starts[-1], _HANDS[size], sequences[-2], starts[-2], totals[player]
        empty = np.empty(0, NODE), np.empty((0, 1), np.int32), np.empty(0, INFORMATION_SET)
        most = most_leaves // math.perm(cards - play - 1, plays - play - 1)
        children, found, totals[player] = _expand(*given, most, *empty)
        if children > most:
            raise TooLarge(f"this deal can go in more ways than the limit of {most_leaves:,}")
        level = np.empty(children, NODE)
        sequences.append(np.zeros((children, len(_HANDS[size - 1])), np.int32))
        sets[player].append(np.empty(found, INFORMATION_SET))
        _expand(*given, most, level, sequences[-1], sets[player][-1])
        if play < plays - 1:
            starts, nodes = [*starts, len(nodes)], np.concatenate([nodes, level])
        check_stop()

    leaves = sequences[-2][level["parent"] - starts[-1], 0], sequences[-1][:, 0]
    first, second = map(_player, sets, totals, leaves)
    hands = math.comb(cards, sizes[0]) * math.comb(cards - sizes[0], sizes[1])
    return Tree(
        root, nodes, (first, second), level, _margins(root, nodes, level), 1 / (hands * SPLITS)
    )


def _player(by_play: list[Array], sequences: int, leaves: Array) -> Sequences:
    sets = np.concatenate([np.empty(0, INFORMATION_SET), *by_play])
    ends = list(itertools.accumulate(map(len, by_play), initial=0))
    turns = [range(*pair) for pair in itertools.pairwise(ends)]
    return Sequences(sets, np.append(sets["first"], sequences), turns, leaves)


def _margins(root: Array, nodes: Array, leaves: Array) -> Array:
    margins = np.empty(len(leaves), np.int16)
    solved = new_cache(len(leaves))
    for start in range(0, len(leaves), _LEAVES_AT_ONCE):
        part = slice(start, start + _LEAVES_AT_ONCE)
        _value_leaves(root, nodes, leaves[part], solved, margins[part])
        check_stop()
    return margins


@kernel
def reach_node(root: Array, nodes: Array, node: int, games: Array, row: int) -> None:
    """Play a node's moves from the root, in `games[row]`."""
    line, depth = scratch(PLAYS, 0), 0
    while node:
        line[depth], node, depth = nodes[node].move, wide(nodes[node].parent), depth + 1
    copy_game(games[row], root[0])
    for back in range(depth):
        play_move(games[row], line[depth - 1 - back])


@inline
def cards_of(root: Array, hand: int) -> int:
    """Turn places among the unseen cards into cards."""
    cards = 0
    while hand:
        cards, hand = cards | 1 << nth(root[0].hands[0], lowest(hand)), without_lowest(hand)
    return cards


@kernel
def _expand(
    root: Array,
    nodes: Array,
    start: int,  # of the last level of nodes, which this expands
    hands: Array,  # all of the mover's size
    earlier: Array,  # the `sequences` of the mover's last play
    earlier_start: int,  # of the level that they go by
    sequence: int,  # the mover's next free one
    most: int,  # children, past which it stops
    children: Array,  # NODE. With these three empty, it only counts
    sequences: Array,  # [children, rank of the hand left]: the mover's sequence
    sets: Array,  # INFORMATION_SET
) -> tuple[int, int, int]:
    """Return how many children and sets there are, and the next free sequence."""
    games, firsts = scratch(1, root[0]), scratch(_MOST_UNSEEN, 0)
    ways, born, found = scratch(_MOST_UNSEEN, 0), 0, 0
    for node in range(start, len(nodes)):
        reach_node(root, nodes, node, games, wide(0))
        table, unplayed, cards = games[0].table, games[0].hands[0] & games[0].hands[1], 0
        unseen = root[0].hands[0]
        for place in range(count(unseen)):
            firsts[place], card = born, unseen & -unseen
            move = first_move(card & unplayed, table)
            while move != NO_MOVE:
                if len(children):
                    children[born].move, children[born].parent = move, node
                born, move = born + 1, next_move(card, table, move)
            ways[place], unseen = born - firsts[place], without_lowest(unseen)
            cards |= (ways[place] > 0) << place
        if born > most:
            break
        for hand in hands:
            if hand & ~cards:
                continue
            before, moves = earlier[nodes[node].parent - earlier_start, _RANKS[hand]], 0
            for i in range(count(hand)):
                moves += ways[nth(hand, i)]
            if len(children):
                own = sequence
                for i in range(count(hand)):
                    place = nth(hand, i)
                    for child in range(firsts[place], firsts[place] + ways[place]):
                        sequences[child, _RANKS[hand ^ 1 << place]] = own if moves > 1 else before
                        own += 1
                if moves > 1:
                    new = sets[found]
                    new.node, new.hand, new.before, new.first = node, hand, before, sequence
            if moves > 1:
                found, sequence = found + 1, sequence + moves
    return born, found, sequence


@kernel
def _value_leaves(root: Array, nodes: Array, leaves: Array, solved: Array, out: Array) -> None:
    """Write each leaf's margins. `solved` is from `new_cache`."""
    games, parent = scratch(2, root[0]), -1
    seat, game = leader(root[0]), games[1]
    made = root[0].escobas[seat] - root[0].escobas[1 - seat]
    for i in range(len(leaves)):
        if leaves[i].parent != parent:
            parent = wide(leaves[i].parent)
            reach_node(root, nodes, parent, games, wide(0))
        copy_game(games[1], games[0])
        play_move(game, leaves[i].move)
        escobas = game.escobas[seat] - game.escobas[1 - seat] - made
        out[i] = cached_margins(game, ALL_SPLITS, solved) + SPLITS * escobas


def views_of(tree: Tree, sets: Array) -> Array:
    """Return the mover's concealed game at each of some information sets."""
    views = np.empty(len(sets), STATE)
    _write_views(tree.root, tree.nodes, sets, views)
    return views


@kernel
def _write_views(root: Array, nodes: Array, sets: Array, views: Array) -> None:
    games = scratch(1, root[0])
    for i in range(len(sets)):
        reach_node(root, nodes, wide(sets[i].node), games, wide(0))
        games[0].hands[games[0].turn] = cards_of(root, wide(sets[i].hand))
        conceal(games[0], wide(games[0].turn), views, i)
