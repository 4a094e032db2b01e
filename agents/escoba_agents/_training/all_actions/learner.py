"""PPO: play a round in every game, then take clipped gradient steps on it."""

import math
import time

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from escoba_env._support.arrays import Array

from ..._heuristics.forecast import ESCOBAS, OUTCOMES
from ..._network.layers import pack
from ..._network.weights_file import Weights
from ..opponents import Opponents
from ..ranks import Ranks, find_device, has_fast_bf16
from ..settings import Settings
from .experience import Collector, Experience
from .model import Model

_NARROW = 128  # up to this width, converting to bf16 costs all that it gains
_WARM_UP = 8  # updates over which the learning rate rises, while Adam finds its scale


class Learner:
    """All that changes in training. Its random numbers follow from the seed, rank and update."""

    def __init__(self, settings: Settings, weights: Weights, ranks: Ranks) -> None:
        self.settings, self.ranks, self._device = settings, ranks, find_device(settings.device)
        pays = has_fast_bf16(self._device) and weights.width > _NARROW
        self._bf16 = pays if settings.precision == "auto" else settings.precision == "bf16"
        self.model = Model(Weights(settings.rules, weights.tensors)).to(self._device)
        self.optimiser = torch.optim.Adam(
            self.model.parameters(), betas=(0.9, 0.99), fused=self._device.type != "mps"
        )
        self.steps = self.updates = 0
        self.seconds, self._warm = 0.0, False  # a process's first update compiles: it isn't timed
        self.collector = Collector(settings)
        batch = self.collector.batch
        batch.start(batch.all, self._rng(0).integers(1 << 63, size=len(batch)))
        self.opponents = Opponents(settings, batch)
        self.opponents.remember(self.model.weights())
        self.games = self.collector.games_in_progress()  # as they stood after the last update

    def _rng(self, update: int) -> np.random.Generator:
        return np.random.default_rng([update, self.ranks.rank, self.settings.seed])

    def play(self) -> tuple[Experience, np.random.Generator, float]:
        rng, started = self._rng(self.updates + 1), time.perf_counter()
        net = pack(self.model.weights().tensors)
        return self.collector.play_round(net, self.opponents, rng), rng, started

    def update(self, played_out: tuple[Experience, np.random.Generator, float]) -> dict[str, float]:
        """Improve the network once, and return what there is to log."""
        (experience, rng, started), played = played_out, time.perf_counter()
        self.updates, self.games = self.updates + 1, self.collector.games_in_progress()
        settings, left = self.settings, 1 - self.steps / self.settings.steps
        entropy_bonus = settings.final_entropy + left * (settings.entropy - settings.final_entropy)
        rate = settings.learning_rate * left * min(self.updates / _WARM_UP, 1)
        self.optimiser.param_groups[0]["lr"] = rate

        logs = []
        for _ in range(settings.epochs):
            decisions = _split(len(experience.positions), settings.minibatches, rng)
            standings = _split(len(experience.standings), settings.minibatches, rng)
            for some_decisions, some_standings in zip(decisions, standings, strict=True):
                with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16):
                    terms = self._policy_terms(experience, some_decisions)
                    terms["critic_loss"] = self._critic_loss(experience, some_standings)
                loss = terms["policy_loss"] - entropy_bonus * terms["entropy"]
                logs.append(self._descend(loss + terms["critic_loss"], terms))

        (steps,) = self.ranks.add_up(experience.steps)
        self.steps += steps
        if self.steps // settings.snapshot_steps > (self.steps - steps) // settings.snapshot_steps:
            self.opponents.remember(self.model.weights())
        seconds = time.perf_counter() - started
        self.seconds += seconds * self._warm
        self._warm = True
        return {
            f"train/{name}": float(np.mean([log[name] for log in logs])) for name in logs[0]
        } | {
            "train/explained_variance": experience.explained_variance,
            "train/learning_rate": rate,
            "speed/steps_per_second": steps / seconds,
            "speed/playing_share": (played - started) / seconds,
        }

    def _policy_terms(self, experience: Experience, decisions: Array) -> dict[str, Tensor]:
        """PPO's clipped objective, in expectation over the options of each decision."""
        firsts, sizes = experience.bounds[decisions], np.diff(experience.bounds)[decisions]
        options = np.repeat(firsts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        owners = self._tensor(np.repeat(np.arange(len(decisions)), sizes))
        positions = self._tensor(experience.positions[decisions])
        logits = self.model.logits(positions, self._tensor(experience.moves[options]), owners)
        log_probabilities = _ragged_log_softmax(logits, owners, len(decisions))

        old = self._tensor(experience.probabilities[options]).clamp(min=1e-30)
        advantages, clip = self._tensor(experience.advantages[options]), self.settings.clip
        log_ratio = log_probabilities - old.log()
        ratio = log_ratio.exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
        weights = old / max(len(decisions), 1)
        return {
            "policy_loss": -(weights * gain).sum(),
            "entropy": -(weights * ratio * log_probabilities).sum(),
            "kl": -(weights * log_ratio.detach()).sum(),
            "clip_fraction": (weights * ((ratio.detach() - 1).abs() > clip)).sum(),
        }

    def _critic_loss(self, experience: Experience, rows: Array) -> Tensor:
        forecasts = self.model.forecasts(self._tensor(experience.standings[rows]))
        targets = self._tensor(experience.targets[rows])
        is_count = torch.arange(OUTCOMES, device=self._device) == ESCOBAS
        probabilities = binary_cross_entropy_with_logits(forecasts, targets, reduction="none")
        return torch.where(is_count, (forecasts - targets) ** 2 / 2, probabilities).mean()

    def _descend(self, loss: Tensor, terms: dict[str, Tensor]) -> dict[str, float]:
        self.optimiser.zero_grad()
        loss.backward()
        parameters = list(self.model.parameters())
        self.ranks.average_gradients(parameters)
        norm = torch.nn.utils.clip_grad_norm_(parameters, self.settings.max_grad_norm, foreach=True)
        log = {name: term.item() for name, term in (terms | {"gradient_norm": norm}).items()}
        if causes := [f"{name} is {x}" for name, x in log.items() if not math.isfinite(x)]:
            raise FloatingPointError(f"at step {self.steps:,}, {' and '.join(causes)}")
        self.optimiser.step()
        return log

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _split(size: int, parts: int, rng: np.random.Generator) -> list[Array]:
    return np.array_split(rng.permutation(size), parts)


def _ragged_log_softmax(logits: Tensor, owners: Tensor, lists: int) -> Tensor:
    top = logits.new_full((lists,), -math.inf).scatter_reduce(0, owners, logits.detach(), "amax")
    logits = logits - top[owners]
    return logits - logits.new_zeros(lists).index_add(0, owners, logits.exp()).log()[owners]
