"""The names, places and bounds of the parts of an observation, and its Gymnasium spaces."""

import functools

import numpy as np
from gymnasium import spaces

from .._engine.cards import CARDS
from .._engine.observation import observation_parts, state_parts
from .rules import Rules, check_rules

_Parts = dict[str, tuple[int, float]]


def _slices(parts: _Parts) -> dict[str, slice]:
    slices, start = {}, 0
    for name, (length, _) in parts.items():
        slices[name] = slice(start, start + length)
        start += length
    return slices


def _box(parts: _Parts) -> spaces.Box:
    high = np.concatenate([np.full(n, bound, np.float32) for n, bound in parts.values()])
    return spaces.Box(np.zeros_like(high), high, dtype=np.float32)


def observation_slices(rules: Rules | None = None) -> dict[str, slice]:
    """Return where each named part lies in the observation vector."""
    rules = check_rules(rules)
    return _slices(observation_parts(rules.players, rules.sides))


def state_slices(rules: Rules | None = None) -> dict[str, slice]:
    """Return where each named part lies in the full state that critics get."""
    rules = check_rules(rules)
    return _slices(state_parts(rules.players, rules.sides))


@functools.lru_cache
def observation_size(rules: Rules) -> int:
    return sum(length for length, _ in observation_parts(rules.players, rules.sides).values())


@functools.lru_cache
def state_size(rules: Rules) -> int:
    return sum(length for length, _ in state_parts(rules.players, rules.sides).values())


def observation_space(rules: Rules) -> spaces.Dict:
    return spaces.Dict(
        observation=_box(observation_parts(rules.players, rules.sides)),
        action_mask=spaces.Box(0, 1, (CARDS,), np.int8),
    )


def state_space(rules: Rules) -> spaces.Box:
    return _box(state_parts(rules.players, rules.sides))
