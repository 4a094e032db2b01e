"""Games with a learner in one seat, which the single and the vector environments all step."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from escoba_env import Game, Rules
from escoba_env._engine.compiler import kernel
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.rng import draw
from escoba_env._engine.scoring import REWARDS
from escoba_env._internal import (
    IDLE_ACTION,
    ILLEGAL_MODES,
    NO_GAME,
    GameRows,
    check_course,
    check_form,
    check_render_mode,
    draws,
    observation_space,
    refuse_with_starts,
    render_game,
)
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_bool, check_choice, check_int, check_ints, check_seed

from .opponents import Opponents

Observation = Array | dict[str, Array]

# A game's seed gives these draws, far beyond those that the engine takes for its decks.
_FIRST_DRAW = 1 << 40
_NEXT_GAME, _SEAT, _OPPONENT, _REPLACEMENTS, _OPPONENT_SEEDS = range(5)
_WARN_AT = 16  # replaced actions: more than the libraries' own checkers send, and under an episode
_DROPPED_BITS = 31  # a whole draw would give an opponent the game's seed, and so its decks


@kernel
def _fill_own_draws(seeds: Array, out: Array) -> None:
    for i in range(len(seeds)):
        for j in range(out.shape[1]):
            out[i, j] = draw(seeds[i], _FIRST_DRAW + j)


def _own_draws(seeds: Array, count: int) -> Array:
    out = np.empty((len(seeds), count), np.int64)
    _fill_own_draws(seeds, out)
    return out


class LearnerGames:
    """Between calls, each game is either over or waits for the learner.

    All that happens in a row follows from its own seed and actions, whatever the other rows do.
    """

    def __init__(
        self,
        size: int,
        *,
        opponent: Any = "greedy",
        seat: int | None = None,
        players: int = 2,
        teams: bool = False,
        target: int = 21,
        rounds: int | None = None,
        prime: str = "ranked",
        reward: str = "win",
        illegal: str = "random",
        flat: bool = False,
        render_mode: str | None = None,
        actions: str = "cards",
        starts: Iterable[Game] | None = None,
        last_deal: str = "played",
    ) -> None:
        self.form = form = check_form(actions)
        self.rules = rules = Rules(players, teams, target, rounds, prime)
        self.render_mode = check_render_mode(render_mode)
        self._seat = None if seat is None else check_int("seat", seat, 0, rules.players - 1)
        self._reward = check_choice("reward", reward, REWARDS)
        self._replaces = bool(check_choice("illegal", illegal, ILLEGAL_MODES))
        self._flat = check_bool("flat", flat)
        whole = observation_space(rules, form)
        self.observation_space: spaces.Space[Any] = whole["observation"] if flat else whole
        self.action_space = spaces.Discrete(form.size)

        course = check_course(rules, starts, last_deal)
        if course.starts is not None and course.starts["plays"].max() > course.last_play - players:
            raise ValueError("a start must leave a move to every seat, since one is the learner's")
        self._batch = GameRows(size, rules, course)
        self.opponents = Opponents(opponent, self._batch)
        self.all = self._batch.all
        self.masks = np.zeros((len(self.all), form.size), np.int8)  # as last observed
        self._seats = np.full(len(self.all), -1)  # -1 before a row's first game
        self._next_seeds = np.full(len(self.all), -1)  # drawn at first use, so that copies differ
        self._replaced = 0
        self._replacements = np.zeros(len(self.all), np.int64)  # a random stream a game
        self._ready = False

    @property
    def over(self) -> Array:
        return self._batch.games["over"].copy()

    def seed(self, rows: Array, seeds: Any) -> None:
        """Make the next game in each of these rows the one that `Game(rules, seed)` deals."""
        self._next_seeds[rows], self._seats[rows] = seeds, -1

    def check_options(self, options: Any) -> dict[str, Any]:
        """Return the "dealer" and "decks" among a reset's options, checked. Others are ignored."""
        given = options if isinstance(options, Mapping) else {}
        refuse_with_starts(self._batch.course, given)
        if given.get("dealer") is None and given.get("decks") is None:
            return {}
        decks = Game(self.rules, 0, given.get("dealer"), given.get("decks"))._decks
        return {"dealer": given.get("dealer"), "decks": decks}

    def start(self, rows: Array, options: Sequence[dict[str, Any]] = ()) -> None:
        """Begin the next game in these rows, with the learner one seat further on.

        `options`, if given, has what `check_options` returned for each row.
        """
        if len(rows) < len(self.all):
            self.check_ready()
        if not len(rows):
            return
        self._ready = False
        players, seeds = self.rules.players, self._next_seeds[rows]
        if seeds.min() < 0:
            seeds = np.where(seeds < 0, draws(check_seed(None), 0, len(rows)), seeds)
        drawn = _own_draws(seeds, _OPPONENT_SEEDS + players - 1)
        seats = self._seats[rows]
        self._seats[rows] = (
            np.where(seats < 0, drawn[:, _SEAT], seats + 1) % players
            if self._seat is None
            else self._seat
        )
        self._next_seeds[rows] = drawn[:, _NEXT_GAME]
        self._replacements[rows] = drawn[:, _REPLACEMENTS]
        self._batch.start(rows, seeds)
        for i, given in enumerate(options):
            if given:
                self._batch.adopt(int(rows[i]), Game(self.rules, int(seeds[i]), **given))
        opponent_seeds = drawn[:, _OPPONENT_SEEDS:] >> _DROPPED_BITS
        self.opponents.begin(rows, self._seats[rows], drawn[:, _OPPONENT], opponent_seeds)
        self._play_others(rows, np.zeros(len(self.all)))  # no round ends before everybody has moved
        self._ready = True

    def step(self, actions: Any) -> tuple[Array, Array]:
        """Take an action in each game that isn't over, and let the other seats reply.

        Return the learner's rewards, and which actions were replaced. If an action is refused, no
        game changes.
        """
        self.check_ready()
        batch, rows = self._batch, np.flatnonzero(~self.over)
        actions = check_ints("actions", actions, len(self.all))[rows]
        legal = batch.legal_actions(rows, self.form)
        batch.check_actions(rows, legal, actions, self.form, self._replaces)
        illegal = legal >> actions & 1 == 0
        self._count_replaced(int(illegal.sum()))
        self._ready = False  # and stays so if an opponent fails
        rewards, replaced = np.zeros(len(self.all)), np.zeros(len(self.all), np.bool_)
        if illegal.any():
            replaced[rows] = illegal
            actions[illegal] = self._random_actions(rows[illegal], legal[illegal])
        moves = batch.act(rows, actions, self.form)
        settled = moves != NO_MOVE
        self._play(rows[settled], moves[settled], rewards)
        self._play_others(rows, rewards)
        self._ready = True
        return rewards, replaced

    def observe(self, rows: Array) -> Observation:
        """Return the learner's observations. A finished game allows only an idle action."""
        vectors, masks = self._batch.observe(rows, self._seats[rows], self.form)
        masks[:, IDLE_ACTION] |= self._batch.games["over"][rows]
        self.masks[rows] = masks
        return vectors if self._flat else {"observation": vectors, "action_mask": masks}

    def info(self, replaced: Array | None = None) -> dict[str, Array]:
        """Return every game's info, with the masks that were last observed."""
        return {
            "action_mask": self.masks.copy(),
            "illegal": np.zeros(len(self.all), np.bool_) if replaced is None else replaced.copy(),
            "seat": self._seats.copy(),
            "opponent": self.opponents.index.copy(),
        }

    def action_masks(self) -> Array:
        self.check_ready()
        return self.masks.astype(np.bool_)

    def game(self, row: int) -> Game:
        self.check_ready()
        return self._batch.game(row)

    def render(self, row: int) -> Any:
        return render_game(self.game(row), self.render_mode)

    def check_ready(self) -> None:
        if not self._ready:
            raise ResetNeeded(NO_GAME)

    def _count_replaced(self, more: int) -> None:
        before, self._replaced = self._replaced, self._replaced + more
        if before < _WARN_AT <= self._replaced:
            warnings.warn(
                f"{self._replaced} illegal actions have been replaced with random ones, so this is "
                "not your policy's play. Pass it the action mask: with SB3, use MaskablePPO, "
                "MaskableEvalCallback and sb3_contrib's evaluate_policy. This is said only once.",
                stacklevel=4,
            )

    def _random_actions(self, rows: Array, legal: Array) -> Array:
        drawn = self._replacements[rows] = _own_draws(self._replacements[rows], 1)[:, 0]
        so_far = np.cumsum(legal[:, None] >> np.arange(self.form.size) & 1, axis=1)
        return np.argmax(so_far > (drawn % so_far[:, -1])[:, None], axis=1)

    def _play_others(self, rows: Array, rewards: Array) -> None:
        turn, over = self._batch.games["turn"], self._batch.games["over"]
        while len(rows := rows[(turn[rows] != self._seats[rows]) & ~over[rows]]):
            self._play(rows, self.opponents.choose(rows), rewards)

    def _play(self, rows: Array, moves: Array, rewards: Array) -> None:
        """Make moves, whoever's they are, and add up what they earn the learner."""
        scored = rows[self._batch.play(rows, moves)]
        if len(scored):
            by_seat = self._batch.rewards(scored, self._reward)
            rewards[scored] += by_seat[np.arange(len(scored)), self._seats[scored]]


def one_of(observations: Observation, index: int) -> Observation:
    """Return one game's observation from a batch."""
    if isinstance(observations, dict):
        return {key: values[index] for key, values in observations.items()}
    return observations[index]


def split_info(info: dict[str, Array]) -> list[dict[str, Any]]:
    """Turn the info of a batch into one for each game, with plain Python numbers."""
    columns = (values.tolist() if values.ndim == 1 else values for values in info.values())
    return [dict(zip(info, row, strict=True)) for row in zip(*columns, strict=True)]
