"""Make the champion's table of winning chances by score and dealer, for every table size.

The shipped network plays single rounds against itself. How their points fall gives, by dynamic
programming, each side's chance for all the points that the sides may still need.
"""

import argparse

import numba
import numpy as np

from escoba_agents._core.entrants import enter
from escoba_agents._core.seating import seat
from escoba_agents._heuristics.win_chances import (
    CERTAIN,
    MAX_NEED,
    WIN_CHANCES_FILE,
    win_chance,
    win_chances_key,
)
from escoba_env import Rules
from escoba_env._engine.state import PLAYS
from escoba_env._envs.rows import GameRows, draws

SWEEPS = 3  # a shared lead past the target can return to a score that hasn't been worked out yet


def round_outcomes(rules, rounds):
    """Return the points by side of rounds that side 0 leads, and the share of each outcome."""
    table = GameRows(rounds, rules)
    table.start(table.all, draws(1, 0, rounds), np.full(rounds, rules.players - 1))
    player = seat(enter("ppo-v1"), table)
    for _ in range(PLAYS):
        table.play(table.all, player.choose(table.all))
    points = table.games["points"][:, : rules.sides].astype(np.int64)
    outcomes, counts = np.unique(points, axis=0, return_counts=True)
    return outcomes, counts / rounds


@numba.njit
def sweep(chances, scores, order, outcomes, shares):
    sides = scores.shape[1]
    needs, sums = np.empty(sides, np.int64), np.empty(sides)
    for index in order:
        sums[:] = 0
        for outcome in range(len(outcomes)):
            for side in range(sides):
                needs[side] = scores[index, side] - outcomes[outcome, side]
            for side in range(sides):
                sums[side] += shares[outcome] * win_chance(chances, needs, sides, 1, side)
        chances[index * sides : (index + 1) * sides] = sums * CERTAIN


def make_table(rules, rounds):
    shape = (MAX_NEED,) * rules.sides
    needs = np.indices(shape).reshape(rules.sides, -1).T + 1
    chances, outcomes = np.full(needs.size, CERTAIN / rules.sides), round_outcomes(rules, rounds)
    # Each sweep goes from few points needed to many, so that one nearly settles the table.
    order = np.argsort(needs.sum(axis=1), kind="stable")
    for _ in range(SWEEPS):
        sweep(chances, needs, order, *outcomes)
    return chances.round().astype(np.uint16).reshape(*shape, rules.sides)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50_000, help="for each table size")
    rounds, tables = parser.parse_args().rounds, {}
    for players, teams in ((2, False), (3, False), (4, False), (4, True)):
        rules = Rules(players, teams, rounds=1)
        table = tables[win_chances_key(players, rules.sides)] = make_table(rules, rounds)
        print(rules, "chances at the start:", table[(-1,) * rules.sides] / CERTAIN, flush=True)
    np.savez_compressed(WIN_CHANCES_FILE, **tables)
