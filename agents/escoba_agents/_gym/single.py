"""`Escoba-v0`: the Gymnasium environment of one seat against bots."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from escoba_env import Game
from escoba_env._internal import NO_GAME, RENDER_FPS, RENDER_MODES
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_int, check_seed, seed_from

from .learner_games import LearnerGames, Observation, one_of, split_info


class EscobaGymEnv(gymnasium.Env[Observation, Any]):
    """A step is one action of the learner, and then the other seats' turns."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, **options: Any) -> None:
        self._games = games = LearnerGames(1, **options)
        self.rules, self.render_mode = games.rules, games.render_mode
        self.observation_space, self.action_space = games.observation_space, games.action_space

    @property
    def game(self) -> Game:
        """A copy of the game under way."""
        return self._games.game(0)

    @gymnasium.Env.np_random.setter  # type: ignore[attr-defined]
    def np_random(self, rng: np.random.Generator) -> None:
        """A generator that is set decides the games that follow."""
        self._games.seed(self._games.all, seed_from(rng))
        self._np_random, self._np_random_seed = rng, -1

    def set_opponent(self, opponent: Any) -> None:
        """Play this agent, or one of this list, from the next episode on."""
        self._games.opponents.replace(opponent)

    def close(self) -> None:
        self._games.opponents.close()

    def action_masks(self) -> Array:
        """Return bool [actions]: the legal actions."""
        return self._games.action_masks()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        games, given = self._games, self._games.check_options(options)
        if seed is not None:
            seed = check_seed(seed)
            games.seed(games.all, seed)
        super().reset(seed=seed)
        games.start(games.all, [given])
        return self._observe(None)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._games.over[0]:
            raise ResetNeeded(NO_GAME)
        action = check_int("an action", action, 0, self._games.form.size - 1)
        rewards, replaced = self._games.step([action])
        observation, info = self._observe(replaced)
        return observation, float(rewards[0]), bool(self._games.over[0]), False, info

    def render(self) -> Any:
        return self._games.render(0)

    def _observe(self, replaced: Array | None) -> tuple[Observation, dict[str, Any]]:
        observation = one_of(self._games.observe(self._games.all), 0)
        if self.render_mode == "human":
            self.render()
        return observation, split_info(self._games.info(replaced))[0]
