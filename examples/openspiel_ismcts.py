"""OpenSpiel's ISMCTS bot: first in OpenSpiel's own game loop, then in the arena.

Run: pip install ".[openspiel]" && python examples/openspiel_ismcts.py
"""

import argparse
import time

import numpy as np
import pyspiel
from open_spiel.python.algorithms import evaluate_bots, ismcts, mcts
from open_spiel.python.bots.uniform_random import UniformRandomBot

import escoba_env.openspiel  # registers python_escoba
from escoba_agents import match


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=100, help="for each decision")
    parser.add_argument("--deals", type=int, default=30, help="of the closing match")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    game = pyspiel.load_game("python_escoba", {"rounds": 1, "reward": "points"})
    rng = np.random.RandomState(args.seed)
    evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
    bot = ismcts.ISMCTSBot(game, evaluator, 4.0, args.simulations, random_state=rng)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.random_sample))
    bot.restart_at = lambda state: None  # evaluate_bots calls this, and the bot has no memory
    state = game.new_initial_state()
    returns = evaluate_bots.evaluate_bots(state, [bot, UniformRandomBot(1, rng)], rng)
    print(f"One round against OpenSpiel's random bot, as ISMCTS saw it ({returns[0]:+.0f} points):")
    print(state.information_state_string(0), end="\n\n")

    spec = f"ismcts=escoba_agents.openspiel:ISMCTSAgent:simulations={args.simulations}"
    rules, start = escoba_env.Rules(rounds=1), time.process_time()
    result = match([spec, "greedy"], rules, deals=args.deals, seed=args.seed, workers=1)
    seconds, moves = time.process_time() - start, result.games * 18
    print(f"{moves:,} moves in {seconds:.0f} s of CPU time: {moves / seconds:,.0f} a second")
    print(result)


if __name__ == "__main__":
    main()
