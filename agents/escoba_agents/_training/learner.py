"""What a run needs of a learner, and what every learner does alike.

An update plays one round in each game, and then takes gradient steps on it. A subclass says how to
`collect` the round, and what its `losses` are. Its random numbers follow from the seed, the rank
and the update.
"""

import functools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from escoba_env._engine.batch import deal_next_rounds
from escoba_env._internal import GameRows
from escoba_env._support.arrays import Array

from .._core.agent import Agent
from .opponents import Opponents, Tensors
from .ranks import Ranks, find_device
from .settings import Settings
from .threads import Threads

Terms = dict[str, Tensor]  # "loss", and whatever else is worth logging
Part = Callable[[], Terms]  # of a minibatch: the parts' terms add up to the whole's

_WARM_UP = 8  # updates over which the learning rate rises, while Adam finds its scale
_SMALL_PART, _LARGE_PART = 128, 1500  # rows
_FACTS = ("seed", "round", "dealer", "scores")  # all else follows from these at a round's start


class Played(NamedTuple):
    experience: Any  # has `steps` and `explained_variance`
    rng: np.random.Generator
    started: float


class Learner:
    bf16_pays = False  # what precision "auto" means

    def __init__(
        self, settings: Settings, model: nn.Module, ranks: Ranks, threads: Threads
    ) -> None:
        self.settings, self.ranks, self.threads = settings, ranks, threads
        self.device = find_device(settings.device)
        self.model = model.to(self.device)
        self.parameters = {name: it for name, it in model.named_parameters() if it.requires_grad}
        self._grouped = self.device.type != "mps"  # which has no kernels for lists of tensors
        self.optimiser = torch.optim.Adam(
            self.parameters.values(), betas=(0.9, 0.99), fused=self._grouped
        )
        self.steps, self.updates, self.seconds = 0, 0, 0.0
        self.batch = GameRows(settings.games, settings.rules)
        self.batch.start(self.batch.all, self._rng(0).integers(1 << 63, size=settings.games))
        self.games = self._games_now()  # as they stood after the last update
        self.opponents = Opponents(settings, self.batch, lambda tensors: self.agent(tensors, 1.0))
        self.opponents.remember(self.tensors())

    def collect(self, rng: np.random.Generator) -> Any:
        """Play a round in every game of `batch`, and leave each at the start of its next."""
        raise NotImplementedError

    def losses(self, experience: Any, rng: np.random.Generator) -> Iterator[Sequence[Part]]:
        """Make one pass over the experience, and yield the parts of each minibatch."""
        raise NotImplementedError

    def agent(self, tensors: Tensors, temperature: float) -> Agent:
        raise NotImplementedError

    def save_weights(self, path: Path) -> None:
        raise NotImplementedError

    def tensors(self) -> Tensors:
        return {name: value.cpu().numpy().copy() for name, value in self.model.state_dict().items()}

    @property
    def entropy_bonus(self) -> float:
        first, final = self.settings.entropy, self.settings.final_entropy
        return final + (1 - self.steps / self.settings.steps) * (first - final)

    def play(self) -> Played:
        """Collect the next update's round. Nothing that a checkpoint holds changes yet."""
        rng, started = self._rng(self.updates + 1), time.perf_counter()
        return Played(self.collect(rng), rng, started)

    def update(self, played: Played) -> dict[str, float]:
        """Improve the network once, and return what there is to log."""
        settings, (experience, rng, started), now = self.settings, played, time.perf_counter()
        self.updates, self.games = self.updates + 1, self._games_now()
        rate = settings.learning_rate * (1 - self.steps / settings.steps)
        rate = self.optimiser.param_groups[0]["lr"] = rate * min(self.updates / _WARM_UP, 1)
        passes = (self.losses(experience, rng) for _ in range(settings.epochs))
        logs = [self._descend(parts) for minibatches in passes for parts in minibatches]
        self.ranks.share_buffers(self.model)
        (steps,) = self.ranks.add_up(experience.steps)
        self.steps += steps
        if self.steps // settings.snapshot_steps > (self.steps - steps) // settings.snapshot_steps:
            self.opponents.remember(self.tensors())
        seconds = time.perf_counter() - started
        self.seconds += seconds if self.threads.warm else 0  # a process's first update compiles
        self.threads.warm = True
        means = {f"train/{name}": float(np.mean([log[name] for log in logs])) for name in logs[0]}
        return means | {
            "train/explained_variance": experience.explained_variance,
            "train/learning_rate": rate,
            "speed/steps_per_second": steps / seconds,
            "speed/playing_share": (now - started) / seconds,
        }

    def restore_games(self, facts: Array) -> None:
        games, players = self.batch.games, self.batch.rules.players
        if facts.shape != self.games.shape or facts.min() < 0:
            raise ValueError("the checkpoint is damaged: its games don't fit its settings")
        games["seed"], games["round"], games["scores"] = facts[:, 0], facts[:, 1], facts[:, 3:]
        games["dealer"] = (facts[:, 2] - 1) % players  # the deal is about to move on
        deal_next_rounds(games)
        self.games = facts

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _descend(self, parts: Sequence[Part]) -> dict[str, float]:
        parameters, log = list(self.parameters.values()), dict[str, float]()
        found = self.threads.map(self._gradients, parts)
        for parameter, *shares in zip(parameters, *(each for _, each in found), strict=True):
            used = [share for share in shares if share is not None] or [torch.zeros_like(parameter)]
            parameter.grad = functools.reduce(torch.add, used).contiguous()
        self.ranks.average_gradients(parameters)
        most = self.settings.max_grad_norm
        norm = nn.utils.clip_grad_norm_(parameters, most, foreach=self._grouped)
        for terms in [*(terms for terms, _ in found), {"gradient_norm": norm}]:
            log |= {name: log.get(name, 0) + term.item() for name, term in terms.items()}
        del log["loss"]
        if causes := [f"{name} is {x}" for name, x in log.items() if not math.isfinite(x)]:
            raise FloatingPointError(f"at step {self.steps:,}, {' and '.join(causes)}")
        self.optimiser.step()
        return log

    def _gradients(self, part: Part) -> tuple[Terms, Sequence[Tensor | None]]:
        precision = self.settings.precision
        bf16 = precision == "bf16" or (precision == "auto" and self.bf16_pays)
        with torch.autocast(self.device.type, torch.bfloat16) if bf16 else nullcontext():
            terms = part()
        wanted = list(self.parameters.values())
        return terms, torch.autograd.grad(terms["loss"], wanted, allow_unused=True)

    def _games_now(self) -> Array:
        return np.column_stack([self.batch.games[fact] for fact in _FACTS])

    def _rng(self, update: int) -> np.random.Generator:
        return np.random.default_rng([update, self.ranks.rank, self.settings.seed])


def split(size: int, minibatches: int, rng: np.random.Generator) -> list[Array]:
    return np.array_split(rng.permutation(size), minibatches)


def in_parts(rows: Array) -> list[Array]:
    """Cut a minibatch for threads: in two as soon as that pays, and in more if it is large."""
    return np.array_split(rows, min(len(rows) // _SMALL_PART, 2 + len(rows) // _LARGE_PART) or 1)
