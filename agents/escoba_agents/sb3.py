"""Escoba for Stable-Baselines3: a native `VecEnv`, and `MaskablePPO` models as agents."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from escoba_env import Rules
from escoba_env._internal import MOVE_FORM, RENDER_FPS, draws, observation_size
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_seed
from escoba_env._support.extras import importing

from ._core.policies import TrainedPolicy, form_of
from ._gym.learner_games import LearnerGames, Observation, one_of, split_info

with importing("sb3-contrib", extra="sb3"):
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecEnv
    from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

__all__ = ["EscobaVecEnv", "MaskablePPOAgent"]


class EscobaVecEnv(VecEnv):
    """`num_envs` games of `Escoba-v0`, with its options, except that `flat` is the default."""

    def __init__(self, num_envs: int, *, flat: bool = True, **options: Any) -> None:
        self._games = games = LearnerGames(num_envs, flat=flat, **options)
        self.rules, self.render_mode = games.rules, games.render_mode
        self._actions: Any = None
        super().__init__(len(games.all), games.observation_space, games.action_space)
        cast(dict[str, Any], self.metadata)["render_fps"] = RENDER_FPS

    def set_opponent(self, opponent: Any) -> None:
        """Play this agent, or one of this list, in episodes that begin from now on."""
        self._games.opponents.replace(opponent)

    def action_masks(self) -> Array:
        """Return bool [num_envs, actions]: the legal actions."""
        return self._games.action_masks()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next `reset`, with games that are unrelated to those of nearby seeds."""
        self._seeds = draws(check_seed(seed), 0, self.num_envs).tolist()
        return self._seeds

    def reset(self) -> Observation:
        games = self._games
        options = [games.check_options(given) for given in self._options]
        if self._seeds[0] is not None:
            games.seed(games.all, self._seeds)
            self._reset_seeds()
        self._reset_options()
        games.start(games.all, options)
        self._show()
        observations = games.observe(games.all)
        self.reset_infos = split_info(games.info())
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, Array, Array, list[dict[str, Any]]]:
        games = self._games
        rewards, replaced = games.step(self._actions)
        observations, done = games.observe(games.all), games.over
        self._show()
        infos = split_info(games.info(replaced) | {"TimeLimit.truncated": np.zeros_like(done)})
        if done.any():
            last, finished = observations, np.flatnonzero(done)
            games.start(finished)
            observations = games.observe(games.all)
            fresh = split_info({key: values[finished] for key, values in games.info().items()})
            for row, info in zip(finished.tolist(), fresh, strict=True):
                infos[row]["terminal_observation"], self.reset_infos[row] = one_of(last, row), info
        return observations, rewards.astype(np.float32), done, infos

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(self._rows(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"can't set {attr_name!r}: options are fixed, but see set_opponent")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call "action_masks", "render" or "set_opponent", as if each game had its own env."""
        rows = self._rows(indices)
        if method_name == "action_masks":
            return list(self.action_masks()[rows])
        if method_name == "render":
            return list(map(self._games.render, rows))
        if method_name != "set_opponent":
            raise AttributeError(f"the games have no method {method_name!r}")
        if len(set(rows)) < self.num_envs:
            raise ValueError("set_opponent applies to all games: give it a list to mix opponents")
        self.set_opponent(*args, **kwargs)
        return [None] * len(rows)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._rows(indices))

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self.env_method("render")

    def close(self) -> None:
        self._games.opponents.close()

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        return list(self._get_indices(indices))


class MaskablePPOAgent(TrainedPolicy):
    """The model that `MaskablePPO.save` wrote to `path`, for either form of actions.

    It takes its most likely legal action or, unless `deterministic`, samples one.
    Stable-Baselines3's files hold pickles, so loading one can run code. Load only files you trust.
    """

    def __init__(self, path: str | os.PathLike[str], deterministic: bool = True) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"path must name a file, not {path!r}")
        file = Path(path).expanduser()
        file = next((f for f in (file, Path(f"{file}.zip")) if f.is_file()), file)
        if not file.is_file():
            raise FileNotFoundError(f"there is no model file {path}")
        if not zipfile.is_zipfile(file):
            raise ValueError(f"{path} isn't a model saved by MaskablePPO: it is no zip file")
        try:
            # With its saved seed, loading would reseed torch and numpy under a running trainer.
            model = MaskablePPO.load(file, device="cpu", custom_objects={"seed": None})
        except Exception as error:
            raise ValueError(f"{path} isn't a model saved by MaskablePPO: {error}") from error
        self._policy, space = model.policy, model.observation_space
        self.actions = "moves" if model.action_space == spaces.Discrete(MOVE_FORM.size) else "cards"
        self._deterministic = bool(deterministic)
        self._path, self._flat = path, not isinstance(space, spaces.Dict)
        self._shape = (space["observation"] if isinstance(space, spaces.Dict) else space).shape

    def act_batch(self, observation: Array, action_mask: Array, slot: Array, first: Array) -> Array:
        seen = self._input(observation, action_mask)
        how = {"deterministic": self._deterministic, "action_masks": action_mask}
        return self._policy.predict(seen, **how)[0]  # type: ignore[arg-type]

    def probabilities_batch(self, observation: Array, action_mask: Array) -> Array:
        """Return [N, actions]: the chance of each action, as `act_batch` plays."""
        seen = self._policy.obs_to_tensor(self._input(observation, action_mask))[0]
        distribution: Any = self._policy.get_distribution(seen, action_mask).distribution
        found = distribution.probs.detach().numpy()
        return np.eye(found.shape[1])[found.argmax(axis=1)] if self._deterministic else found

    def _input(self, observation: Array, action_mask: Array) -> Observation:
        self._check_shape(observation.shape[1:])
        return (
            observation if self._flat else {"observation": observation, "action_mask": action_mask}
        )

    def _check_rules(self, rules: Rules) -> None:
        self._check_shape((observation_size(rules, form_of(self)),))

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self._shape:
            raise ValueError(
                f"{self._path} takes observations of shape {self._shape}, but this game's are "
                f"{shape}: use the players and teams that it was trained with"
            )
