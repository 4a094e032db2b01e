"""A trained model as an agent, and its weights file."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from escoba_env import Rules
from escoba_env._engine.compiler import kernel
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.rng import draw, fraction
from escoba_env._internal import Form, GameRows, check_form, copy_games, stored_rules
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_number
from escoba_env._support.formats import Format

from ..._core.agent import KnownAgent
from ..._core.choices import Choices
from ..._core.policies import weigh_policy
from ..._core.torch_threads import one_torch_thread
from ..._network.weights_file import check_line_up, find_weights, read_tensors, write_tensors
from .building import Recipe, load_tensors
from .models import BUILT_IN_MODELS

FORMAT = Format("escoba-model", 1)


class StoredModel(NamedTuple):
    recipe: Recipe
    rules: Rules
    form: Form
    tensors: Mapping[str, Array]

    def save(self, path: Path) -> None:
        facts = {"model": self.recipe._asdict(), "rules": stored_rules(self.rules)}
        write_tensors(path, self.tensors, FORMAT.heading | facts | {"actions": self.form.name})

    @classmethod
    def read(cls, path: Path) -> "StoredModel":
        """Read a weights file or a run folder. Runs no code."""
        path = find_weights(path)
        tensors, facts = read_tensors(path, FORMAT)
        try:
            recipe = Recipe(str(facts["model"]["source"]), dict(facts["model"]["options"]))
            stored = cls(recipe, Rules(**facts["rules"]), check_form(facts["actions"]), tensors)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {type(error).__name__}: {error}") from None
        return stored


class ModelAgent(KnownAgent):
    """A model held in memory. It takes its most likely action, or samples at a `temperature`."""

    def __init__(self, model: nn.Module, rules: Rules, form: Form, temperature: float) -> None:
        self._policy = _Policy(model, form, check_number("temperature", temperature, 0, 100))
        self._name, self._trained_for, self._form = "the model", rules, form

    def _check_rules(self, rules: Rules) -> None:
        check_line_up(self._name, self._trained_for, rules)

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        batch = GameRows.holding(copy_games(views), self._trained_for)
        rows, turn = batch.all, 0
        while len(rows):
            seen = batch.observe(rows, batch.games["turn"][rows], self._form)
            so_far = self._policy.probabilities_batch(*seen).cumsum(axis=1)
            drawn = _fractions(seeds[rows], turn) * so_far[:, -1]
            moves[rows] = batch.act(rows, (so_far > drawn[:, None]).argmax(axis=1), self._form)
            rows, turn = rows[moves[rows] == NO_MOVE], turn + 1

    def _weigh(self, views: Array, choices: Choices) -> None:
        found = weigh_policy(self._name, self._policy, views, self._trained_for)
        choices.probabilities[:] = found.probabilities


class StoredModelAgent(ModelAgent):
    """The model of a run folder. A user's class runs only with `trust`, or if `model` names it."""

    def __init__(
        self, path: str, temperature: float = 0.0, trust: bool = False, model: str | None = None
    ) -> None:
        stored = StoredModel.read(Path(path))
        recipe = stored.recipe._replace(source=Recipe.of(model).source) if model else stored.recipe
        if recipe.source not in BUILT_IN_MODELS and not model and trust is not True:
            raise ValueError(
                f"{path} needs the class {recipe.source}, and loading that runs its code: if you "
                "trust it, add :trust=true"
            )
        network = recipe.build(stored.rules, stored.form)
        load_tensors(network, stored.tensors, path)
        super().__init__(network, stored.rules, stored.form, temperature)
        self._name = path


class _Policy:
    def __init__(self, model: nn.Module, form: Form, temperature: float) -> None:
        self._model, self.actions, self._temperature = model.cpu().eval(), form.name, temperature

    def probabilities_batch(self, observation: Array, action_mask: Array) -> Array:
        with torch.no_grad(), one_torch_thread():
            logits = self._model(torch.from_numpy(observation))[0].double().numpy()
        logits = np.where(action_mask, logits, -np.inf)
        top = logits.max(axis=1, keepdims=True)
        if not np.isfinite(top).all():
            raise FloatingPointError("the model's logits aren't finite")
        if not self._temperature:
            return np.eye(logits.shape[1])[logits.argmax(axis=1)]
        weights = np.exp((logits - top) / self._temperature)
        return weights / weights.sum(axis=1, keepdims=True)


def _fractions(seeds: Array, number: int) -> Array:
    out = np.empty(len(seeds))
    _fill_fractions(seeds, number, out)
    return out


@kernel
def _fill_fractions(seeds: Array, number: int, out: Array) -> None:
    for i in range(len(seeds)):
        out[i] = fraction(draw(seeds[i], number))
