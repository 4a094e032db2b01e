"""From a model's spec or class to a network that is known to keep the contract."""

import copy
import inspect
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from escoba_env import Rules
from escoba_env._internal import Form, GameRows, observation_size
from escoba_env._support.arrays import Array
from escoba_env._support.checks import suggest

from ..._core.entrants import enter
from ..._core.errors import unusable
from ..._core.global_rng import global_seed
from ..._core.importing import resolve
from ..._core.specs import parse_spec
from .models import BUILT_IN_MODELS

_given: dict[str, type] = {}  # by their text: the classes that this process was handed
_PROBE_GAMES = 5
loading = threading.local()  # has `model` while a model's file runs


class Recipe(NamedTuple):
    """How to build a model, as its weights file stores it."""

    source: str  # a built-in name, "module:Class" or "/path/file.py:Class"
    options: dict[str, Any]

    @classmethod
    def of(cls, model: str | type) -> "Recipe":
        """Read a spec, or name a class. Runs no user's code."""
        if inspect.isclass(model):
            file = getattr(sys.modules.get(model.__module__), "__file__", None)
            is_script = file and model.__module__.startswith(("__main__", "_escoba_bot_"))
            place = Path(str(file)).resolve() if is_script else model.__module__
            source = f"{place}:{model.__name__}"
            _given[source] = model
            return cls(source, {})
        spec = parse_spec(str(model))
        if spec.source.lower() in BUILT_IN_MODELS:
            return cls(spec.source.lower(), spec.options)
        if not re.search(r":\w+$|\.py$", spec.source):
            hint = suggest(spec.source, BUILT_IN_MODELS) or "; give mlp, move-scorer or file.py:Net"
            raise ValueError(f"unknown model {spec.source!r}{hint}")
        source = enter(model).source
        _given.pop(source, None)
        return cls(source, spec.options)

    def build(self, rules: Rules, form: Form, seed: int = 0) -> nn.Module:
        """Return a new model that has been tried once, or raise an error of one line."""
        kind = BUILT_IN_MODELS.get(self.source) or _given.get(self.source) or self._import()
        name = self.source.rpartition("/")[2]
        if not (inspect.isclass(kind) and issubclass(kind, nn.Module)):
            raise TypeError(f"the model {name} must be a subclass of torch.nn.Module")
        try:
            with global_seed(seed), torch.enable_grad():
                model = kind(observation_size(rules, form), form.size, **self.options)
                observations, legal = sample_observations(rules, form)
                for rows in (_PROBE_GAMES, 1):
                    _check_outputs(model.eval(), observations[:rows], legal[:rows])
                model = copy_model(model)  # which training does too
        except _BrokenContract as error:
            raise ValueError(f"the model {name} {error}") from None
        except Exception as error:
            raise unusable(f"use the model {name}", error) from error
        return model

    def _import(self) -> Any:
        loading.model = self.source
        try:
            return resolve(self.source)
        finally:
            del loading.model


class _BrokenContract(Exception):
    pass


def sample_observations(rules: Rules, form: Form) -> tuple[Tensor, Tensor]:
    batch = GameRows(_PROBE_GAMES, rules)
    batch.start(batch.all, batch.all)
    observations, masks = batch.observe(batch.all, batch.games["turn"], form)
    return torch.from_numpy(observations), torch.from_numpy(masks).bool()


def copy_model(model: nn.Module, shared: Iterable[Tensor] = ()) -> nn.Module:
    """Copy all but `shared`. Plain deepcopy refuses what `forward` has computed and kept."""
    kept = (value for part in model.modules() for value in vars(part).values())
    memo = {id(it): it.detach() for it in kept if torch.is_tensor(it) and not it.is_leaf}
    return copy.deepcopy(model, memo | {id(it): it for it in shared})


def _check_outputs(model: nn.Module, observations: Tensor, legal: Tensor) -> None:
    outputs = model(observations)
    if not isinstance(outputs, tuple | list) or list(map(torch.is_tensor, outputs)) != [True] * 2:
        raise _BrokenContract("must return two tensors: logits [N, actions] and a value [N]")
    wanted = {"logits": list(legal.shape), "a value": [len(legal)]}
    for (what, shape), output in zip(wanted.items(), outputs, strict=True):
        if list(output.shape) != shape:
            raise _BrokenContract(
                f"must return {what} of shape {shape} for a batch of {len(legal)}, not "
                f"{list(output.shape)}"
            )
        if not (output[legal] if what == "logits" else output).isfinite().all():
            raise _BrokenContract(f"returns NaN or an infinity as {what}")
        if not output.requires_grad:
            raise _BrokenContract(f"returns {what} that none of its parameters can change")
    (outputs[0][legal].sum() + outputs[1].sum()).backward()
    model.zero_grad()


def load_tensors(model: nn.Module, tensors: Mapping[str, Array], where: object) -> None:
    own = {name: tuple(value.shape) for name, value in model.state_dict().items()}
    stored = {name: array.shape for name, array in tensors.items()}
    for name in sorted(own.keys() | stored.keys()):
        if own.get(name) != stored.get(name):
            raise ValueError(
                f"{where} doesn't fit the model: its {name} is {stored.get(name, 'missing')}, and "
                f"the model's is {own.get(name, 'missing')}"
            )
        if np.isnan(tensors[name]).any():
            raise ValueError(f"{where} is damaged: its {name} holds NaN")
    model.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
