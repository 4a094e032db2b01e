"""Make the network with which `ppo` plays two players' fifth deal.

It solves training endgames, and teaches the main network their equilibria: it is charged what each
of its moves loses there, and a little for mixing otherwise. Solving is most of the time, about two
seconds of one core for each position. The lessons are kept in --out, so a rerun only learns again.
"""

import argparse
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import torch

from escoba_agents import endgames
from escoba_agents._core.choices import Choices, place_of, places_from
from escoba_agents._heuristics.shortlist import SHORTLIST
from escoba_agents._network.agent import shipped_net
from escoba_agents._network.forward import MOVE_INPUTS, SHORTLIST_FEATURES, score_moves
from escoba_agents._network.weights_file import (
    Weights,
    fifth_deal_path,
    load_weights,
    save_weights,
    shipped_path,
)
from escoba_agents._search import cfr
from escoba_agents._search.tree import TooLarge, build_tree, views_of
from escoba_agents._training.all_actions.learner import ragged_log_softmax
from escoba_agents._training.all_actions.model import Model
from escoba_env import Rules
from escoba_env._engine.intrinsics import scratch
from escoba_env._engine.state import STATE
from escoba_env._internal import take_games

# Each is a seed, its positions, and the most decisions taken from each of their first four plays.
STREAMS = ((101, 1371, 110), (102, 1196, 110), (103, 1000, 400), (104, 1000, 400))
MOST_LEAVES, TOLERANCE = 2_500_000, 0.004
SLIPS, STRAYING = 0.03, 0.15  # the share of random moves: for values, and for choosing decisions
EPOCHS, BATCH, LEARNING_RATE, DECAY, IMITATION = 4, 1024, 2e-3, 0.2, 0.015


def lessons_of(tree, most, rng):
    """Yield some views, with the equilibrium's chance and value of each of their moves."""
    policies, _ = cfr.find_equilibrium(tree, TOLERANCE)

    def plan(player, share):
        own = tree.players[player]
        sizes = np.diff(own.bounds)
        even = np.r_[1, np.repeat(1 / sizes, sizes)]
        return cfr.plan_of(own, (1 - share) * policies[player] + share * even)

    for player, own in enumerate(tree.players):
        values = cfr.move_values(tree, player, plan(1 - player, SLIPS))
        reach = cfr.reach_of(tree, player, plan(1 - player, STRAYING))[own.sets["first"]]
        reach *= plan(player, STRAYING)[own.sets["before"]]
        for turn in own.turns[:2]:
            chances = reach[turn] / reach[turn].sum()
            asked = np.sort(rng.choice(turn, min(most, len(turn)), replace=False, p=chances))
            moves = places_from(own.sets["first"][asked], np.diff(own.bounds)[asked])
            chosen = np.float32(policies[player][moves]), np.float32(values[moves])
            yield views_of(tree, own.sets[asked]), *chosen


def trees(seed):
    for position in endgames("train", seed=seed):
        try:
            yield build_tree(position._row, MOST_LEAVES)
        except TooLarge:
            continue


def solved(folder, seed, positions, most):
    file, rng = folder / f"{seed}_{positions}_{most}.npz", np.random.default_rng(seed)
    if not file.exists():
        some = itertools.islice(trees(seed), positions)
        lessons = [lesson for tree in some for lesson in lessons_of(tree, most, rng)]
        np.savez(file, *map(np.concatenate, zip(*lessons, strict=True)))
    return np.load(file).values()


@numba.njit(nogil=True)
def describe(views, net, choices, positions, described):
    moves, logits = scratch(SHORTLIST, 0), scratch(SHORTLIST, np.float32(0))
    features = scratch(SHORTLIST_FEATURES, np.float32(0))
    for i in range(len(views)):
        for listed in range(score_moves(views[i], net, positions[i], features, moves, logits)):
            row = described[place_of(choices, i, moves[listed])]
            for at in range(MOVE_INPUTS):
                row[at] = features[listed * MOVE_INPUTS + at]


def learn(views, chances, values, pool):
    views = views.astype(STATE)  # joining arrays drops the padding of a row
    start = load_weights(shipped_path(Rules()))
    model, bounds = Model(start), Choices.of(views).bounds
    firsts, sizes = bounds[:-1], np.diff(bounds)
    losses = np.repeat(np.maximum.reduceat(values, firsts), sizes) - values
    listed = np.flatnonzero(sizes <= SHORTLIST)
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(listed) for _ in range(EPOCHS)])
    steps = len(order) // BATCH

    def batch(step):
        rows = order[step * BATCH :][:BATCH]
        some, moves = take_games(views, rows), places_from(firsts[rows], sizes[rows])
        positions = np.zeros((len(rows), model["trunk"].in_features), np.float32)
        described = np.zeros((len(moves), MOVE_INPUTS), np.float32)
        describe(some, shipped_net(2, 2), Choices.of(some), positions, described)
        owners = np.repeat(np.arange(len(rows)), sizes[rows])
        return map(torch.from_numpy, (positions, described, owners, losses[moves], chances[moves]))

    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=DECAY)
    coming = pool.submit(batch, 0)
    for step in range(steps):
        positions, described, owners, lost, wanted = coming.result()
        coming = pool.submit(batch, (step + 1) % steps)
        logs = ragged_log_softmax(model.logits(positions, described, owners), owners, BATCH)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(20 * step, steps - step) / steps
        optimiser.zero_grad()
        ((logs.exp() @ lost - IMITATION * logs @ wanted) / BATCH).backward()
        optimiser.step()
    return Weights(start.rules, {name: it.numpy() for name, it in model.state_dict().items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/fifth_deal"))
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # so that the weights don't depend on the cores
    with ThreadPoolExecutor() as pool:
        streams = pool.map(lambda stream: solved(folder, *stream), STREAMS)
        lessons = map(np.concatenate, zip(*streams, strict=True))
        save_weights(fifth_deal_path(), learn(*lessons, pool))
