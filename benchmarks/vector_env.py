"""Time the native Gymnasium vector env against `SyncVectorEnv` over the single env.

Both play `greedy`, and a step includes choosing a random legal action.
"""

import argparse
import statistics
import time

import gymnasium as gym
import numpy as np

import escoba_env  # noqa: F401 (registers the id)


def steps_a_second(env: gym.vector.VectorEnv, seconds: float) -> float:
    rng = np.random.default_rng(0)
    _, info = env.reset(seed=0)
    steps, start = 0, time.process_time()
    while (spent := time.process_time() - start) < seconds:
        masks = info["action_mask"]
        actions = (rng.integers(1, 1 << 15, masks.shape, np.int16) * masks).argmax(axis=1)
        *_, info = env.step(actions)
        steps += env.num_envs
    return steps / spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="of CPU time, for each repeat")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    # SyncVectorEnv is no faster with more games, and with 1,024 it would finish none in a second.
    envs = {
        "SyncVectorEnv, 32 games": gym.make_vec("Escoba-v0", 32, vectorization_mode="sync"),
        "native, 1,024 games, next-step": gym.make_vec("Escoba-v0", 1024),
        "native, 1,024 games, same-step": gym.make_vec(
            "Escoba-v0", 1024, autoreset_mode="SameStep"
        ),
    }
    for env in envs.values():
        steps_a_second(env, 0.2)  # compiles
    runs = [[steps_a_second(e, args.seconds) for e in envs.values()] for _ in range(args.repeats)]
    by_env = dict(zip(envs, zip(*runs, strict=True), strict=True))
    baseline = statistics.median(next(iter(by_env.values())))
    print("steps a second of CPU time: median (least to most), and ratio to SyncVectorEnv")
    for name, speeds in by_env.items():
        speed = statistics.median(speeds)
        spread = f"({min(speeds):,.0f} to {max(speeds):,.0f})"
        print(f"{name:32} {speed:>10,.0f} {spread:26} {speed / baseline:4.0f}x")


if __name__ == "__main__":
    main()
