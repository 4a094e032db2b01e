"""PPO with generalised advantage estimation, for any model, on what the environment observes.

With `algorithm = "mmd"` it is magnetic mirror descent (Sokota et al., arXiv:2206.05825), whose step
maximises the advantage less two reverse KL divergences. One is to a uniform magnet, which makes it
the entropy bonus, and the other is to the policy that played.
"""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from escoba_env import Rules
from escoba_env._engine.batch import deal_next_rounds, make_moves
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.scoring import REWARDS
from escoba_env._engine.state import PLAYS
from escoba_env._internal import Form, check_course, check_form
from escoba_env._support.arrays import Array

from ..._core.agent import Agent
from ..._exploitability.positions import endgames
from ..._network.weights_file import check_line_up
from ..learner import Learner, Part, Terms, in_parts, split
from ..opponents import Tensors
from ..ranks import Ranks
from ..settings import SHIPPED_NAMES, Settings
from ..threads import Threads
from .agent import ModelAgent, StoredModel
from .building import Recipe, copy_model, load_tensors, sample_observations

_MASKED = -1e9


class Steps(NamedTuple):
    """R observations of the learner's seats, each with the action taken."""

    slots: Array  # [R]: game * players + seat
    observations: Array  # [R, n]
    masks: Array  # [R, actions]
    actions: Array  # [R]
    log_policies: Array  # [R, actions]
    values: Array  # [R]


class Rollout(NamedTuple):
    taken: Steps
    advantages: Array  # [R]
    returns: Array  # [R]
    steps: int
    explained_variance: float


class ModelLearner(Learner):
    def __init__(
        self, settings: Settings, tensors: Tensors | None, ranks: Ranks, threads: Threads
    ) -> None:
        self._recipe, self._form = Recipe.of(settings.model), check_form(settings.actions)
        model = self._recipe.build(settings.rules, self._form, settings.seed)
        if tensors is not None:
            load_tensors(model, tensors, "the checkpoint")
        elif settings.init.lower() in SHIPPED_NAMES:
            raise ValueError("init = ppo is our own network: a model starts only from a model")
        elif settings.init:
            stored = StoredModel.read(Path(settings.init).expanduser())
            check_line_up(settings.init, stored.rules, settings.rules)
            load_tensors(model, stored.tensors, settings.init)
        self._in_parts = settings.device == "cpu" and _is_pure(model, settings.rules, self._form)
        super().__init__(settings, model, ranks, threads)
        if settings.endgames:
            starts = list(itertools.islice(endgames("train"), settings.endgames))
            self.batch.course = check_course(settings.rules, starts, "solved")
        self._twins = [self.model]  # one for each part, all with the same parameters

    def collect(self, rng: np.random.Generator) -> Rollout:
        """Play a round. Forced moves teach a policy nothing, so they are no steps."""
        batch, games, rules = self.batch, self.batch.games, self.batch.rules
        self.model.eval()
        torch.manual_seed(rng.integers(1 << 63))  # for dropout, so that a resumed run repeats
        if batch.course.solved:
            batch.start(batch.all, rng.integers(1 << 63, size=len(batch)))
        self.opponents.begin_round(rng)
        seats, moves = self.opponents.learner_seats, np.empty(len(batch), np.int64)
        is_match = rules.rounds != 1
        # A match goes on from the value of the next round's opening, so that is learnt too.
        taken = [self._look(seats, rng)] if is_match else []
        while games["plays"][0] < PLAYS:
            rows = self.opponents.choose(moves)
            while len(rows):
                legal = batch.legal_actions(rows, self._form)
                actions, free = np.bitwise_count(legal - 1).astype(np.int64), legal & legal - 1 != 0
                if free.any():
                    taken.append(self._step(rows[free], games["turn"][rows[free]], rng))
                    actions[free] = taken[-1].actions
                moves[rows] = batch.act(rows, actions, self._form)
                rows = rows[moves[rows] == NO_MOVE]
            make_moves(games, moves, batch.course.solved)
        ahead = batch.rewards(batch.all, REWARDS.index("win" if is_match else "points"))
        going_on = seats & ~games["over"][:, None]
        deal_next_rounds(games)
        if going_on.any():
            ahead[going_on] += self._look(going_on, rng).values
        return self._rollout(taken, ahead.ravel())

    def _step(self, rows: Array, seats: Array, rng: np.random.Generator) -> Steps:
        """Observe some seats, and sample their actions by the Gumbel-max trick."""
        observations, masks = self.batch.observe(rows, seats, self._form)
        with torch.no_grad():
            logits, values = self.model(self.tensor(observations))
            log_policies = _log_policy(logits, self.tensor(masks)).cpu().numpy()
        if np.isnan(log_policies).any():
            raise FloatingPointError(f"at step {self.steps:,}, the model's logits aren't finite")
        actions = (log_policies + rng.gumbel(size=masks.shape)).argmax(axis=1)
        slots = rows * self.batch.rules.players + seats
        return Steps(slots, observations, masks, actions, log_policies, values.cpu().numpy())

    def _look(self, seats: Array, rng: np.random.Generator) -> Steps:
        """Value the `seats` [N, players] that are set. With no mask, that teaches no policy."""
        rows, places = np.nonzero(seats)
        seen = self._step(np.ascontiguousarray(rows), np.ascontiguousarray(places), rng)
        return seen._replace(masks=np.zeros_like(seen.masks))

    def _rollout(self, taken: list[Steps], ahead: Array) -> Rollout:
        """Estimate advantages along each seat's own steps. Nothing is discounted.

        `ahead` has each slot's reward for the round, and the value of what follows it.
        """
        later, advantages = np.zeros_like(ahead), list[Array]()
        for step in reversed(taken):
            surprise = ahead[step.slots] - step.values
            advantages.insert(0, surprise + self.settings.gae_lambda * later[step.slots])
            ahead[step.slots], later[step.slots] = step.values, advantages[0]
        steps, gains = Steps(*map(np.concatenate, zip(*taken, strict=True))), np.hstack(advantages)
        returns, decided = steps.values + gains, steps.masks.any(axis=1)
        explained = float(1 - gains.var() / max(returns.var(), 1e-12))
        scaled = (gains - gains[decided].mean()) / (gains[decided].std() + 1e-8)
        return Rollout(steps, scaled, returns, int(decided.sum()), explained)

    def losses(self, experience: Rollout, rng: np.random.Generator) -> Iterator[list[Part]]:
        for rows in split(len(experience.returns), self.settings.minibatches, rng):
            parts = in_parts(rows) if self._in_parts else [rows]
            while len(self._twins) < len(parts):
                shared = (*self.model.parameters(), *self.model.buffers())
                self._twins.append(copy_model(self.model, shared))
            pairs = zip(self._twins, parts, strict=False)
            yield [partial(self._terms, twin, experience, part, len(rows)) for twin, part in pairs]

    def _terms(self, model: nn.Module, rollout: Rollout, rows: Array, among: int) -> Terms:
        """Return the share of these rows in the means over their minibatch."""
        settings = self.settings
        observations, masks, actions, old = (self.tensor(it[rows]) for it in rollout.taken[1:5])
        logits, values = model.train()(observations)
        new, weights = _log_policy(logits, masks), masks.any(dim=1) / among

        advantages = self.tensor(rollout.advantages[rows])
        ratio = ((new - old) * masks).gather(1, actions[:, None])[:, 0].exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy = new.exp() * masks * weights[:, None]
        gain = torch.minimum(ratio * advantages, clipped * advantages)
        error = values.float() - self.tensor(rollout.returns[rows])
        terms = {
            "policy_loss": -(weights * gain).sum(),
            "critic_loss": error.square().sum() / among,
            "entropy": -(policy * new).sum(),
            "kl": (policy * (new - old)).sum(),
            "clip_fraction": (weights * (ratio != clipped)).sum(),
        }
        loss = terms["policy_loss"] + settings.value_weight * terms["critic_loss"]
        loss = loss - self.entropy_bonus * terms["entropy"]
        if settings.algorithm == "mmd":
            loss = loss + settings.kl_weight * terms["kl"]
        return terms | {"loss": loss}

    def agent(self, tensors: Tensors, temperature: float) -> Agent:
        model = copy_model(self.model)
        load_tensors(model, tensors, "a snapshot")
        return ModelAgent(model, self.settings.rules, self._form, temperature)

    def save_weights(self, path: Path) -> None:
        StoredModel(self._recipe, self.settings.rules, self._form, self.tensors()).save(path)


def _log_policy(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.float().masked_fill(masks == 0, _MASKED).log_softmax(dim=1)


def _is_pure(model: nn.Module, rules: Rules, form: Form) -> bool:
    """Tell whether training draws no random number and changes no buffer, as threads need."""
    twin, state = copy_model(model).train(), torch.get_rng_state()
    twin(sample_observations(rules, form)[0])
    before, after = [state, *model.buffers()], [torch.get_rng_state(), *twin.buffers()]
    return all(map(torch.equal, before, after))
