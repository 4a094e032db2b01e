"""Masked PPO in plain torch, by self-play on `BatchEnv`: a baseline to copy and change.

One network plays both seats of single rounds, for points. Run: python examples/plain_ppo.py
"""

import argparse
import time

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from escoba_agents import match
from escoba_env import BatchEnv, Rules, observation_slices

RULES = Rules(players=2, rounds=1)
PARTS = observation_slices(RULES)
EMPHASIS = (2.0, 0.3, 1.0)  # of the three groups of inputs
GAMES, HORIZON = 512, 16  # an update uses this many steps of this many games
MINIBATCH = 512
LEARNING_RATE = 3e-3  # falls to zero over the run
LAMBDA = 0.6  # of generalised advantage estimation; nothing is discounted
CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT = 0.2, 0.1, 0.05


def by_value(observation: np.ndarray) -> list[torch.Tensor]:
    """Return three groups of inputs. Cards are counted by value, since only coins are special."""

    def join(*names: str) -> torch.Tensor:
        return torch.as_tensor(np.hstack([observation[:, PARTS[name]] for name in names]))

    cards = join("hand", "table", "piles", "unseen", "pending", "picks").unflatten(1, (-1, 4, 10))
    counts, coins = cards.sum(2), cards[:, :, 0]  # each [games, set of cards, value]
    return [
        counts[:, :2].flatten(1),  # the hand and the table, which decide what can be captured
        torch.cat([counts[:, 2:], coins], dim=1).flatten(1),
        join("hand_sizes", "dealer", "escobas", "last_capturer", "cards_left"),
    ]


class PlainPPO(nn.Module):
    def __init__(self, sample: np.ndarray) -> None:
        """Standardise the inputs on a sample of observations. Unscaled, they teach far slower."""
        super().__init__()
        groups = by_value(sample)
        scales = [weight / (x.std(0) + 0.1) for x, weight in zip(groups, EMPHASIS, strict=True)]
        self.register_buffer("mean", torch.cat(groups, dim=1).mean(0))
        self.register_buffer("scale", torch.cat(scales))
        self.trunk = nn.Sequential(
            nn.Linear(len(self.mean), 192), nn.ReLU(), nn.Linear(192, 128), nn.ReLU()
        )
        self.any_suit, self.coin = nn.Linear(128, 10), nn.Linear(128, 10)
        self.value = nn.Linear(128, 1)

    def inputs(self, observation: np.ndarray) -> torch.Tensor:
        return (torch.cat(by_value(observation), dim=1) - self.mean) * self.scale

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> tuple[Categorical, torch.Tensor]:
        """Return the policy over legal actions, and the value for the seat to move."""
        hidden = self.trunk(inputs)
        plain = self.any_suit(hidden)
        logits = torch.cat([plain + self.coin(hidden), plain, plain, plain], dim=1)
        policy = Categorical(logits=logits.masked_fill(mask == 0, -1e9), validate_args=False)
        return policy, self.value(hidden).squeeze(-1)

    @torch.no_grad()
    def act_batch(self, observation, action_mask, slot, first) -> np.ndarray:
        """With this method, the network can enter a match or be an environment's opponent."""
        policy, _ = self(self.inputs(observation), torch.as_tensor(action_mask))
        return policy.mode.numpy()


@torch.no_grad()
def collect(env, step, network):
    """Play HORIZON steps from `step`. Return the last step, and a flat batch to learn from."""
    seen, outcomes = [], []
    for _ in range(HORIZON):
        inputs, mask = network.inputs(step.observation), torch.as_tensor(step.action_mask)
        policy, value = network(inputs, mask)
        action, mover = policy.sample(), step.seat
        seen.append((inputs, mask, action, policy.log_prob(action), value))
        step = env.step(action.numpy())
        # The game is zero-sum, so the next step's value counts against us if the turn has passed.
        sign = np.where(step.done, 0, np.where(step.seat == mover, 1, -1)).astype(np.float32)
        reward = step.rewards[np.arange(GAMES), mover]
        outcomes.append((torch.as_tensor(reward), torch.as_tensor(sign), value))

    _, next_value = network(network.inputs(step.observation), torch.as_tensor(step.action_mask))
    advantages, advantage = [], 0.0
    for reward, sign, value in reversed(outcomes):
        advantage = reward + sign * (next_value + LAMBDA * advantage) - value
        advantages.insert(0, advantage)
        next_value = value
    return step, [*map(torch.cat, zip(*seen, strict=True)), torch.cat(advantages)]


def learn(network, optimizer, batch) -> None:
    """Go over the batch once. New games cost less than a second pass."""
    for chosen in torch.randperm(GAMES * HORIZON).split(MINIBATCH):
        inputs, mask, action, old_log_prob, old_value, advantage = (x[chosen] for x in batch)
        policy, value = network(inputs, mask)
        value_loss = (value - (old_value + advantage)).square().mean()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        ratio = (policy.log_prob(action) - old_log_prob).exp()
        gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
        loss = -gain + VALUE_WEIGHT * value_loss - ENTROPY_WEIGHT * policy.entropy().mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=4_000_000, help="actions to train on")
    parser.add_argument("--deals", type=int, default=5000, help="of the closing match")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.manual_seed(args.seed)
    torch.set_num_threads(1)

    env = BatchEnv(GAMES, RULES, seed=args.seed, reward="points")
    env.reset()
    network = PlainPPO(np.vstack([env.step(env.sample_actions()).observation for _ in range(45)]))
    step = env.reset()
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    updates, start = max(args.steps // (GAMES * HORIZON), 1), time.process_time()
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)
        step, batch = collect(env, step, network)
        learn(network, optimizer, batch)
        if (update + 1) % 50 == 0:
            result = match([network, "greedy"], RULES, deals=500, seed=update, workers=1)
            print(f"update {update + 1}/{updates}: {result.agents[0].margin:+.2f} against greedy")
    seconds, steps = time.process_time() - start, updates * GAMES * HORIZON
    print(f"{steps:,} steps in {seconds:.0f} s of CPU time: {steps / seconds:,.0f} a second")
    print(match([network, "greedy"], RULES, deals=args.deals, seed=args.seed, workers=1))


if __name__ == "__main__":
    main()
