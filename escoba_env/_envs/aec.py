"""The PettingZoo turn-based environment."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from .._action_space import Discrete
from .._engine.forms import ILLEGAL
from .._engine.hidden import start_at
from .._engine.last_deal import solve_if_last_deal
from .._engine.observation import write_state
from .._engine.play import NEXT_GAME_DRAW
from .._engine.scoring import REWARDS, write_rewards
from .._engine.single import ROUND_OVER, UNFINISHED, observe_row, take_action
from .._game.forms import check_form
from .._game.game import Game
from .._game.layout import observation_size, observation_space, state_size, state_space
from .._game.rules import Rules
from .._support.arrays import Array
from .._support.checks import check_choice, check_int, check_seed, seed_from
from .batch import ILLEGAL_MODES
from .course import check_course, refuse_with_starts
from .rendering import RENDER_FPS, RENDER_MODES, check_render_mode, render_game
from .rows import draws

NO_GAME = "no game is under way: call reset()"
_USUAL_TYPES = (int, np.int64)  # what callers nearly always send, so it skips the full check
_FLOAT, _BYTE = np.dtype(np.float32), np.dtype(np.int8)


class EscobaEnv(AECEnv):
    """Escoba, one action at a time. The first five options are those of `Rules`.

    `reward`, `illegal` and the last three are as in `BatchEnv`. `max_cycles` ends a game once each
    seat has played that many cards. `render_mode` is "ansi", "human" or "rgb_array". The env
    checks its own calls, because PettingZoo's wrappers cost three quarters of the speed.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "escoba_v0",
        "render_modes": list(RENDER_MODES),
        "is_parallelizable": False,
        "render_fps": RENDER_FPS,
    }

    def __init__(
        self,
        *,
        players: int = 2,
        teams: bool = False,
        target: int = 21,
        rounds: int | None = None,
        prime: str = "ranked",
        reward: str = "win",
        illegal: str = "raise",
        max_cycles: int | None = None,
        render_mode: str | None = None,
        actions: str = "cards",
        starts: Iterable[Game] | None = None,
        last_deal: str = "played",
    ) -> None:
        super().__init__()
        self._form = form = check_form(actions)
        self.rules = rules = Rules(players, teams, target, rounds, prime)
        self._course = check_course(rules, starts, last_deal)
        self._reward = check_choice("reward", reward, REWARDS)
        self._replaces = bool(check_choice("illegal", illegal, ILLEGAL_MODES))
        self.max_cycles = None if max_cycles is None else check_int("max_cycles", max_cycles, 1)
        self.render_mode = check_render_mode(render_mode)
        self.possible_agents = [f"player_{seat}" for seat in range(rules.players)]
        self.observation_spaces = {
            name: observation_space(rules, form) for name in self.possible_agents
        }
        self.action_spaces = {name: Discrete(form.size) for name in self.possible_agents}
        self.state_space = state_space(rules)
        self.agents: list[str] = []
        self._seats = {name: seat for seat, name in enumerate(self.possible_agents)}
        self._size = observation_size(rules, form)
        self._game: Game | None = None
        self._next_seed: int | None = None  # drawn at first use, so that copies differ
        self._rng: np.random.Generator | None = None
        self._rng_seed: int | None = None

    @property
    def np_random(self) -> np.random.Generator:
        """For wrappers; `reset(seed)` seeds it. One that you set decides the games that follow."""
        if self._rng is None:
            self._rng = np.random.default_rng(self._rng_seed)
        return self._rng

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        self._rng, self._next_seed = rng, seed_from(rng)

    @property
    def game(self) -> Game:
        """The game under way, to look at. Move through `step`, or on a `copy()`."""
        if self._game is None:
            raise RuntimeError(NO_GAME)
        return self._game

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start the game that `Game(rules, seed)` would. `options` may set "dealer" and "decks"."""
        options = {} if options is None else options
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {reprlib.repr(options)}")
        game_seed = check_seed(self._next_seed if seed is None else seed)
        refuse_with_starts(self._course, options)
        self._game = Game(self.rules, game_seed, options.get("dealer"), options.get("decks"))
        if self._course.starts is not None:
            start_at(self._game._row, 0, self._course.starts, game_seed)
        if seed is not None:
            self._rng, self._rng_seed = None, game_seed
        self._next_seed = int(draws(game_seed, NEXT_GAME_DRAW, 1)[0])
        self._game_seed, self._plays, self._replaced = game_seed, 0, 0
        self.agents = self.possible_agents[:]
        self.agent_selection = self.agents[self._game.turn]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {name: {"illegal": False} for name in self.agents}
        self._ended = self._rewarded = False
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        if agent not in self._seats:
            raise ValueError(f"no agent is called {agent!r}: they are {self.possible_agents}")
        observation, mask = np.empty(self._size, _FLOAT), np.empty(self._form.size, _BYTE)
        observe_row(self.game._row, self._seats[agent], observation, mask, self._form.slots)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise RuntimeError(NO_GAME)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def state(self) -> Array:
        out = np.empty(state_size(self.rules), np.float32)
        write_state(self.game._state, out)
        return out

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        _ = self.game
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def step(self, action: Any) -> None:
        game, agent, form = self.game, self.agent_selection, self._form
        if self._ended or self.truncations[agent] or self.terminations[agent]:
            self._leave(action)
            return
        if type(action) not in _USUAL_TYPES or not 0 <= action < form.size:
            action = check_int("an action", action, 0, form.size - 1)
        outcome = take_action(game._row, int(action), form.slots)
        if self._replaces:
            self.infos = self.infos | {agent: {"illegal": outcome == ILLEGAL}}
            if outcome == ILLEGAL:
                outcome = take_action(game._row, self._random_action(), form.slots)
        elif outcome == ILLEGAL:
            raise form.refusal(game._state, int(action))
        self._cumulative_rewards[agent] = 0.0
        if self._rewarded:
            self.rewards, self._rewarded = dict.fromkeys(self.agents, 0.0), False
        if outcome != UNFINISHED:
            if self._course.solved and solve_if_last_deal(game._state):
                outcome = ROUND_OVER
            seat = self._end_round() if outcome == ROUND_OVER else outcome
            self.agent_selection = self.possible_agents[seat]
            self._plays += 1
            if self.max_cycles and self._plays >= self.max_cycles * len(self.agents):
                self.truncations, self._ended = dict.fromkeys(self.agents, not game.over), True
        if self.render_mode == "human":
            self.render()

    def _random_action(self) -> int:
        """Draw from a stream of this game's own, so that later games aren't changed."""
        self._replaced += 1
        rng = np.random.default_rng([self._game_seed, self._replaced])
        return int(rng.choice(self._form.offered(self.game._state)))

    def _end_round(self) -> int:
        """Hand out the rewards, deal on if the game does, and return the seat to move."""
        rewards = np.empty(self.rules.players, np.float32)
        write_rewards(self.game._state, self._reward, rewards)
        self.rewards, self._rewarded = dict(zip(self.agents, rewards.tolist(), strict=True)), True
        self._accumulate_rewards()
        self.game._close_round()
        if self.game.over:
            self.terminations, self._ended = dict.fromkeys(self.agents, True), True
        return self.game.turn

    def _leave(self, action: Any) -> None:
        """Let each agent collect its last reward and go, as PettingZoo's protocol has it."""
        if not self.agents:
            raise RuntimeError(NO_GAME)
        if action is not None:
            raise ValueError("the game is over: the only valid action is None")
        if not self._ended:  # a wrapper has ended this agent, and the others can't go on without it
            self._ended = True
            self.truncations.update({n: True for n in self.agents if not self.terminations[n]})
        self._was_dead_step(None)

    def render(self) -> str | Array | None:
        return render_game(self.game, self.render_mode)

    def close(self) -> None:
        """Do nothing: the environment holds no window or file."""
