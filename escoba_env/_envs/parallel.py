"""The PettingZoo parallel environment, in which all seats but one are idle at each step."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from .._game.game import Game
from .._support.arrays import Array
from .._support.checks import check_int
from .aec import NO_GAME, EscobaEnv

IDLE_ACTION = 0
"""All that a seat with no move may do, since an empty mask would make a softmax NaN."""

_Observations = dict[str, dict[str, Array]]
_Infos = dict[str, dict[str, Any]]


class EscobaParallelEnv(ParallelEnv):
    """Escoba for libraries that step all seats at once. The options are the turn-based env's.

    Only the action of the seat whose info says "active" counts. `max_cycles` truncates a game
    after that many steps. `mask_in_info` repeats each mask in the info: AgileRL looks for it
    there, but TorchRL fails on a mask in both places.
    """

    metadata = EscobaEnv.metadata

    def __init__(
        self, *, max_cycles: int | None = None, mask_in_info: bool = False, **options: Any
    ) -> None:
        self.max_cycles = None if max_cycles is None else check_int("max_cycles", max_cycles, 1)
        self._mask_in_info = bool(mask_in_info)
        self._turns = turns = EscobaEnv(**options)
        self.rules, self.render_mode = turns.rules, turns.render_mode
        self.possible_agents = turns.possible_agents[:]
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.state_space = turns.state_space
        self.agents: list[str] = []
        self._steps = 0

    @property
    def game(self) -> Game:
        """The game under way, to look at. Move through `step`, or on a `copy()`."""
        return self._turns.game

    @property
    def np_random(self) -> np.random.Generator:
        return self._turns.np_random

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self._turns.np_random = rng

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_Observations, _Infos]:
        """Start the game that `Game(rules, seed)` would. `options` may set "dealer" and "decks"."""
        self._turns.reset(seed, options)
        self.agents, self._steps = self.possible_agents[:], 0
        return self._observe(replaced=None)

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[_Observations, dict[str, float], dict[str, bool], dict[str, bool], _Infos]:
        turns, names = self._turns, self.possible_agents
        if not self.agents:
            raise RuntimeError(NO_GAME)
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict by agent, not {reprlib.repr(actions)}")
        if strangers := [name for name in actions if name not in names]:
            raise ValueError(f"no agent is called {strangers[0]!r}: they are {names}")
        mover = turns.agent_selection
        if mover not in actions:
            raise ValueError(f"{mover} is to move, but has no action")
        turns.step(actions[mover])
        self._steps += 1
        over = turns.terminations[mover]
        cut = not over and self.max_cycles is not None and self._steps >= self.max_cycles
        if over or cut:
            self.agents = []
        observations, infos = self._observe(mover if turns.infos[mover]["illegal"] else None)
        terminations, truncations = dict.fromkeys(names, over), dict.fromkeys(names, cut)
        return observations, dict(turns.rewards), terminations, truncations, infos

    def _observe(self, replaced: str | None) -> tuple[_Observations, _Infos]:
        observations: _Observations = {}
        infos: _Infos = {}
        for name in self.possible_agents:
            observations[name] = self._turns.observe(name)
            mask = observations[name]["action_mask"]
            active = bool(mask.any())
            if not active:
                mask[IDLE_ACTION] = 1
            infos[name] = {"active": active, "illegal": name == replaced}
            if self._mask_in_info:
                infos[name]["action_mask"] = mask.copy()
        return observations, infos

    def state(self) -> Array:
        return self._turns.state()

    def render(self) -> str | Array | None:
        return self._turns.render()
