"""PPO for our own network, with an advantage for every plausible move of a decision."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from escoba_env._support.arrays import Array

from ..._core.agent import Agent
from ..._core.choices import places_from
from ..._heuristics.forecast import ESCOBAS, OUTCOMES
from ..._network.agent import NetworkAgent
from ..._network.layers import pack
from ..._network.weights_file import Weights, load_weights, save_weights, shipped_path, widened
from ..learner import Learner, Part, Terms, in_parts, split
from ..opponents import Tensors
from ..ranks import Ranks, has_fast_bf16
from ..settings import SHIPPED_NAMES, Settings
from ..threads import Threads
from .experience import Collector, Experience
from .model import Model, new_weights

_NARROW = 128  # up to this width, converting to bf16 costs all that it gains


class AllActionsLearner(Learner):
    model: Model

    def __init__(
        self, settings: Settings, tensors: Tensors | None, ranks: Ranks, threads: Threads
    ) -> None:
        weights = _first_weights(settings) if tensors is None else Weights(settings.rules, tensors)
        super().__init__(settings, Model(weights), ranks, threads)
        self.bf16_pays = has_fast_bf16(self.device) and weights.width > _NARROW
        self.collector = Collector(settings, self.batch, threads)

    def collect(self, rng: np.random.Generator) -> Experience:
        return self.collector.play_round(pack(self.tensors()), self.opponents, rng)

    def losses(self, experience: Experience, rng: np.random.Generator) -> Iterator[list[Part]]:
        decisions = split(len(experience.positions), self.settings.minibatches, rng)
        standings = split(len(experience.standings), self.settings.minibatches, rng)
        for some, rows in zip(decisions, standings, strict=True):
            parts = in_parts(some) if self.device.type == "cpu" else [some]
            policy = [partial(self._policy_terms, experience, it, len(some)) for it in parts]
            yield [*policy, partial(self._critic_terms, experience, rows)]

    def agent(self, tensors: Tensors, temperature: float) -> Agent:
        return NetworkAgent(Weights(self.settings.rules, tensors), temperature)

    def save_weights(self, path: Path) -> None:
        save_weights(path, Weights(self.settings.rules, self.tensors()))

    def _policy_terms(self, experience: Experience, decisions: Array, among: int) -> Terms:
        """PPO's clipped objective, in expectation over the options of these decisions."""
        firsts, sizes = experience.bounds[decisions], np.diff(experience.bounds)[decisions]
        options = places_from(firsts, sizes)
        owners = self.tensor(np.repeat(np.arange(len(decisions)), sizes))
        positions = self.tensor(experience.positions[decisions])
        logits = self.model.logits(positions, self.tensor(experience.moves[options]), owners)
        log_probabilities = ragged_log_softmax(logits, owners, len(decisions))

        old = self.tensor(experience.probabilities[options]).clamp(min=1e-30)
        advantages, clip = self.tensor(experience.advantages[options]), self.settings.clip
        log_ratio = log_probabilities - old.log()
        ratio = log_ratio.exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
        weights = old / max(among, 1)
        terms = {
            "policy_loss": -(weights * gain).sum(),
            "entropy": -(weights * ratio * log_probabilities).sum(),
            "kl": -(weights * log_ratio.detach()).sum(),
            "clip_fraction": (weights * ((ratio.detach() - 1).abs() > clip)).sum(),
        }
        return terms | {"loss": terms["policy_loss"] - self.entropy_bonus * terms["entropy"]}

    def _critic_terms(self, experience: Experience, rows: Array) -> Terms:
        return dict.fromkeys(("loss", "critic_loss"), self._critic_loss(experience, rows))

    def _critic_loss(self, experience: Experience, rows: Array) -> Tensor:
        forecasts = self.model.forecasts(self.tensor(experience.standings[rows]))
        targets = self.tensor(experience.targets[rows])
        is_count = torch.arange(OUTCOMES, device=self.device) == ESCOBAS
        probabilities = binary_cross_entropy_with_logits(forecasts, targets, reduction="none")
        return torch.where(is_count, (forecasts - targets) ** 2 / 2, probabilities).mean()


def _first_weights(settings: Settings) -> Weights:
    if not settings.init:
        return new_weights(settings.rules, settings.width, settings.seed)
    path = Path(settings.init).expanduser()
    if settings.init.lower() in SHIPPED_NAMES:
        path = shipped_path(settings.rules, first=settings.init.lower() != "ppo")
    weights = load_weights(path)
    weights.check_rules(settings.init, settings.rules)
    return Weights(weights.rules, widened(weights.tensors, weights.rules.sides))


def ragged_log_softmax(logits: Tensor, owners: Tensor, lists: int) -> Tensor:
    top = logits.new_full((lists,), -math.inf).scatter_reduce(0, owners, logits.detach(), "amax")
    logits = logits - top[owners]
    return logits - logits.new_zeros(lists).index_add(0, owners, logits.exp()).log()[owners]
