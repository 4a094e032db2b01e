"""`Escoba-v0`: the Gymnasium environment of one seat against bots."""

from typing import Any

import gymnasium
from gymnasium.error import ResetNeeded

from escoba_env import Game
from escoba_env._aec import NO_GAME
from escoba_env._checks import check_int, check_seed
from escoba_env._engine.cards import CARDS
from escoba_env._engine.state import Array
from escoba_env._rendering import RENDER_FPS, RENDER_MODES

from .tables import Observation, Tables, one_of, split_info


class EscobaGymEnv(gymnasium.Env[Observation, Any]):
    """A step is one action of the learner, and then the other seats' turns."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, **options: Any) -> None:
        self._tables = tables = Tables(1, **options)
        self.rules, self.render_mode = tables.rules, tables.render_mode
        self.observation_space, self.action_space = tables.observation_space, tables.action_space

    @property
    def game(self) -> Game:
        """A copy of the game under way."""
        return self._tables.game(0)

    def set_opponent(self, opponent: Any) -> None:
        """Play this agent, or one of this list, from the next episode on."""
        self._tables.opponents.replace(opponent)

    def action_masks(self) -> Array:
        """Return bool [40]: the legal actions."""
        return self._tables.action_masks()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        tables = self._tables
        if seed is not None:
            seed = check_seed(seed)
            tables.seed(tables.all, seed)
        super().reset(seed=seed)
        tables.start(tables.all)
        return self._observe(None)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._tables.over[0]:
            raise ResetNeeded(NO_GAME)
        rewards, replaced = self._tables.step([check_int("an action", action, 0, CARDS - 1)])
        observation, info = self._observe(replaced)
        return observation, float(rewards[0]), bool(self._tables.over[0]), False, info

    def render(self) -> Any:
        return self._tables.render(0)

    def _observe(self, replaced: Array | None) -> tuple[Observation, dict[str, Any]]:
        observation = one_of(self._tables.observe(self._tables.all), 0)
        if self.render_mode == "human":
            self.render()
        return observation, split_info(self._tables.info(replaced))[0]
