"""The arena's speed and memory, and what it costs a bot written in plain Python."""

import time
import tracemalloc

from escoba_agents import match
from escoba_env import Game, Rules

ROUND = Rules(rounds=1)


class FirstMove:
    def act(self, view):
        return view.legal_moves()[0]


def clocked(agents, deals, **options):
    """Return the seconds that a match takes: on the wall, and of CPU in this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    match(agents, ROUND, deals=deals, **options)
    return time.perf_counter() - wall, time.process_time() - cpu


def peak_bytes(deals):
    tracemalloc.start()
    match(["expert", "greedy"], ROUND, deals=deals, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def game_loop_seconds(games):
    """Time the loop that a user would write without an arena."""
    bot, started = FirstMove(), time.process_time()
    for seed in range(games):
        game = Game(ROUND, seed=seed)
        while not game.over:
            game.play(bot.act(game.view()))
    return time.process_time() - started


if __name__ == "__main__":
    clocked(["expert", "greedy"], 10)  # these two load the kernels
    clocked([FirstMove, FirstMove], 2)
    game_loop_seconds(1)
    walls = []
    for deals in (100_000, 1_000_000):
        wall, cpu = clocked(["expert", "greedy"], deals, workers=2)
        walls.append(wall)
        print(
            f"expert against greedy, {deals:,} deals, 2 workers: {2 * deals / wall:,.0f} rounds a "
            f"second ({2 * deals / cpu:,.0f} a second of CPU)"
        )
    print(f"ten times the deals took {walls[1] / walls[0]:.1f} times as long")
    small, large = peak_bytes(20_000), peak_bytes(200_000)
    print(f"peak memory: {small / 1e6:.1f} MB at 20,000 deals, {large / 1e6:.1f} MB at 200,000")

    deals = 2000
    moves = deals * 2 * 36
    arena = clocked([FirstMove, FirstMove], deals, workers=1)[1] / moves
    loop = game_loop_seconds(2 * deals) / moves
    print(
        f"a plain Python bot: {arena * 1e6:.1f} us of CPU a move, its own legal_moves() included, "
        f"which is {arena / loop:.2f} times a loop over Game"
    )
