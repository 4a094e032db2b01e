"""`escoba_v0` is frozen: a seed gives these games and these observations for good.

If one of these tests fails, either the change is a fault or it needs a new version of the env.
"""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from escoba_env import BatchEnv, Rules, card_name, observation_slices
from playouts import PRIMES, TABLES, offered

SAMPLES = Path(__file__).parents[1] / "samples" / "playthroughs"


def digest(*arrays):
    data = b"".join(np.asarray(array).astype("<f4").tobytes() for array in arrays)
    return hashlib.sha256(data).hexdigest()[:12]


def spelt_out(observation, rules):
    for name, part in observation_slices(rules).items():
        values = observation[part]
        if len(values) % 40:
            yield f"  {name} {part.start}: " + " ".join(f"{value:.4g}" for value in values)
        else:
            planes = (" ".join(map(card_name, offered(plane))) for plane in values.reshape(-1, 40))
            yield f"  {name} {part.start}: " + " | ".join(plane or "-" for plane in planes)


def playthrough(table):
    """One game of two rounds step by step, and then a digest of many games for each option."""
    rules = Rules(**table, rounds=2)
    batch = BatchEnv(1, rules, seed=15, reward="points")
    step, steps = batch.reset(), 0
    yield f"escoba_v0, {rules}, game seed {batch.seeds[0]}"
    while not step.done[0]:
        action = batch.sample_actions()
        seen = [batch.observe([seat]).values() for seat in range(rules.players)]
        offer = " ".join(map(card_name, offered(step.action_mask[0])))
        everything = digest(batch.state(), *(array for pair in seen for array in pair))
        yield f"{everything} seat {step.seat[0]}: {card_name(action[0])} of {offer}"
        if steps == 60:
            yield from spelt_out(step.observation[0], rules)
        step, steps = batch.step(action), steps + 1
        if step.round_done[0]:
            yield "rewards " + " ".join(f"{reward:.4g}" for reward in step.rewards[0])
    yield f"final scores {step.final_scores[0].tolist()}"
    for prime in PRIMES:
        for reward in ("win", "points"):
            batch = BatchEnv(32, Rules(**table, target=7, prime=prime), seed=7, reward=reward)
            chain = digest(batch.reset().observation)
            for _ in range(200):
                step = batch.step(batch.sample_actions())
                arrays = (step.observation, step.action_mask, step.rewards, step.final_scores)
                chain = digest(list(chain.encode()), *arrays, step.seat, step.done, step.winners)
            yield f"{chain} 32 games to 7, prime {prime}, reward {reward}"


@pytest.mark.parametrize("name", TABLES)
def test_a_seed_gives_the_recorded_games_and_observations(name):
    recorded = (SAMPLES / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    assert list(playthrough(TABLES[name])) == recorded
