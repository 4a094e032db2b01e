"""Thousands of games a call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine.batch import sample_actions, step_games
from .._engine.scoring import REWARDS
from .._engine.state import STATE
from .._game.forms import check_form
from .._game.game import Game
from .._game.layout import observation_size
from .._game.rules import Rules, check_rules
from .._support.arrays import Array
from .._support.checks import check_choice, check_int, check_ints, check_seed
from .._support.machine import check_memory, usable_cores
from .course import check_course
from .rows import MAX_GAMES, GameRows, draws
from .threads import MAX_THREADS, Crew

ILLEGAL_MODES = ("raise", "random")


@dataclass(frozen=True, eq=False)
class Step:
    """What `BatchEnv` returns, for N games."""

    observation: Array
    """float32 [N, n], of the seat now to move."""
    action_mask: Array
    """int8 [N, actions], of that seat."""
    seat: Array
    """int64 [N]: that seat."""
    rewards: Array
    """float32 [N, players], by seat, from the action just taken."""
    done: Array
    """bool [N]: the action ended the game, and the observation is of a new one."""
    round_done: Array
    """bool [N]: the action ended a round."""
    final_scores: Array
    """int32 [N, sides], of the games that just ended; 0 elsewhere."""
    winners: Array
    """bool [N, sides], of the games that just ended."""
    illegal: Array
    """bool [N]: the action was illegal, and a random one was played instead."""
    final_observation: Array
    """float32 [N, players, n], by seat, of games that just ended; [N, 0, n] unless asked for."""


class BatchEnv:
    """`num_envs` games under `rules`, each stepped by its mover and restarted when it ends.

    `seed` decides every deal, and `reward` is "win" or "points". `threads` share each step, and no
    game depends on them or on `num_envs`. With `copy=False` every call returns the same `Step`,
    overwritten, which the caller must only read. `illegal="random"` replaces an illegal action
    instead of raising. `final_observation` also gives each seat's last view of a finished game.
    `actions` is "cards", where an action names a card, or "moves", where it is a whole move.
    Each game begins at one of `starts`, if given, with its unseen cards dealt afresh. With
    `last_deal="solved"`, two players' last deal is played perfectly for both.
    """

    def __init__(
        self,
        num_envs: int,
        rules: Rules | None = None,
        seed: int | None = None,
        reward: str = "win",
        threads: int = 1,
        copy: bool = True,
        *,
        illegal: str = "raise",
        final_observation: bool = False,
        actions: str = "cards",
        starts: Iterable[Game] | None = None,
        last_deal: str = "played",
    ) -> None:
        self._form = check_form(actions)
        self._reward = check_choice("reward", reward, REWARDS)
        self._replaces = bool(check_choice("illegal", illegal, ILLEGAL_MODES))
        self._threads = min(check_int("threads", threads, 1, MAX_THREADS), usable_cores())
        self._copy, self._keeps_final = bool(copy), bool(final_observation)
        self._seeded = False  # with no seed, one is drawn at the first reset, so that copies differ
        if seed is not None:
            self._reseed(seed)
        rules, size = check_rules(rules), check_int("the number of games", num_envs, 1, MAX_GAMES)
        # Two steps are alive at once: after a reset, or while the caller holds the last copy.
        observations = 2 * (1 + rules.players * self._keeps_final)
        each = STATE.itemsize + observations * 4 * observation_size(rules, self._form)
        check_memory(size, each, "games", "use fewer games")
        self._rows = GameRows(size, rules, check_course(rules, starts, last_deal))
        self._actions = np.empty(size, np.int64)
        self._legal: Array | None = None  # each game's legal actions as a bit set
        self._step: Step | None = None

    @property
    def num_envs(self) -> int:
        return len(self._rows)

    @property
    def rules(self) -> Rules:
        return self._rows.rules

    @property
    def seeds(self) -> Array:
        """For each game under way, the seed that replays it in a `Game`."""
        self._legal_actions()
        return self._rows.games["seed"].copy()

    def reset(self, seed: int | None = None) -> Step:
        """Start every game anew: from `seed`, or else with deals that haven't been used yet."""
        if seed is not None or not self._seeded:
            self._reseed(seed)
        rows = self._rows
        rows.start(rows.all, draws(int(draws(self._deal_seed, self._resets, 1)[0]), 0, len(rows)))
        self._resets += 1
        self._legal = rows.legal_actions(rows.all, self._form)
        self._step = None
        step = self._buffers()
        step.seat[:] = rows.games["turn"]
        step.observation[:], step.action_mask[:] = rows.observe(rows.all, step.seat, self._form)
        return step

    def step(self, actions: Any) -> Step:
        """Take one action in each game. If any is refused, no game changes."""
        legal, rows = self._legal_actions(), self._rows
        actions = check_ints("actions", actions, len(legal))
        rows.check_actions(rows.all, legal, actions, self._form, self._replaces)
        step = self._buffers()
        self._actions[:] = actions
        if self._replaces:
            np.equal(legal >> actions & 1, 0, out=step.illegal)
            others = self._sample(self._replace_seed, self._steps)
            np.copyto(self._actions, others, where=step.illegal)
        self._steps += 1
        self._crew.run(
            step_games,
            rows.games,
            legal,
            self._actions,
            self._form.slots,
            *rows.course,
            self._reward,
            step.rewards,
            step.done,
            step.round_done,
            step.final_scores,
            step.winners,
            step.final_observation,
            step.observation,
            step.action_mask,
            step.seat,
        )
        if self._copy:
            self._crew.dismiss()
        return step

    def sample_actions(self) -> Array:
        """Return a uniform legal action for each game, from a stream that no deal depends on."""
        self._legal_actions()
        actions = self._sample(self._sample_seed, self._samples)
        self._samples += 1
        return actions

    def observe(self, seats: Any) -> dict[str, Array]:
        """Return the "observation" and "action_mask" of one seat in each game."""
        self._legal_actions()
        observation, mask = self._rows.observe(self._rows.all, seats, self._form)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """Return everything about each game, for a critic. `state_slices` names the parts."""
        self._legal_actions()
        return self._rows.state()

    def game(self, index: int) -> Game:
        """Return a copy of one game, as it stood before any capture that is being picked."""
        self._legal_actions()
        return self._rows.game(index)

    def _reseed(self, seed: int | None) -> None:
        seeds = draws(check_seed(seed), 0, 3).tolist()
        self._deal_seed, self._sample_seed, self._replace_seed = seeds
        self._resets = self._samples = self._steps = 0
        self._seeded = True

    def _legal_actions(self) -> Array:
        if self._legal is None:
            raise RuntimeError("call reset() first")
        return self._legal

    def _sample(self, seed: int, call: int) -> Array:
        legal = self._legal_actions()
        actions = np.empty(len(legal), np.int64)
        sample_actions(legal, seed, call, actions)
        return actions

    def _buffers(self) -> Step:
        """Return the arrays to write a step in. New ones get a new crew."""
        if self._step is not None:
            return self._step
        self._crew = Crew(self._threads)
        games, rules, size = self.num_envs, self.rules, observation_size(self.rules, self._form)
        step = Step(
            observation=np.empty((games, size), np.float32),
            action_mask=np.empty((games, self._form.size), np.int8),
            seat=np.empty(games, np.int64),
            rewards=np.zeros((games, rules.players), np.float32),
            done=np.zeros(games, np.bool_),
            round_done=np.zeros(games, np.bool_),
            final_scores=np.zeros((games, rules.sides), np.int32),
            winners=np.zeros((games, rules.sides), np.bool_),
            illegal=np.zeros(games, np.bool_),
            final_observation=np.zeros(
                (games, rules.players * self._keeps_final, size), np.float32
            ),
        )
        if not self._copy:
            self._step = step
        return step
