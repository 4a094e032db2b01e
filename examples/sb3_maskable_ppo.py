"""sb3-contrib's MaskablePPO, learning whole moves against `expert` on the native `VecEnv`.

Run: pip install ".[sb3]" && python examples/sb3_maskable_ppo.py
"""

import argparse
import time
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from escoba_agents import match
from escoba_agents.sb3 import EscobaVecEnv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3_000_000, help="actions to train on")
    parser.add_argument("--deals", type=int, default=5000, help="of each closing match")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs/sb3/model.zip"))
    args = parser.parse_args()
    torch.set_num_threads(1)

    env = EscobaVecEnv(256, actions="moves", opponent="expert", rounds=1, reward="points")
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=lambda left: 3e-3 * max(left, 0),
        n_steps=32,
        batch_size=1024,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.7,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 64], "activation_fn": torch.nn.ReLU},
        seed=args.seed,
        device="cpu",
    )
    start = time.process_time()
    model.learn(args.steps)
    seconds, steps = time.process_time() - start, model.num_timesteps
    print(f"{steps:,} steps in {seconds:.0f} s of CPU time: {steps / seconds:,.0f} a second")

    args.out.parent.mkdir(parents=True, exist_ok=True)
    model.save(args.out)
    spec = f"escoba_agents.sb3:MaskablePPOAgent:path={args.out}"
    print(f"saved; every command takes it as {spec}")
    for bot in ("expert", "greedy"):
        print(match([f"sb3={spec}", bot], env.rules, deals=args.deals, seed=args.seed, workers=1))


if __name__ == "__main__":
    main()
