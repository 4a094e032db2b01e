"""A user's bot against the clock, in a process of its own that gets only its seat's view."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from escoba_env import Game, Rules
from escoba_env._engine.moves import NO_MOVE
from escoba_env._internal import CARD_FORM, MOVE_FORM, GameRows, copy_games
from escoba_env._support.arrays import Array

from ..._core.entrants import Entrant
from ..._core.errors import BotFailure, UnusableAgent, too_late
from ..._core.global_rng import seed_globals
from ..._core.seating import InstancePlayer, OnFault, Player, seat
from ..fixture import Fixture
from .processes import Process, ProcessLost, ProcessPool, Unsendable, pack

SETUP_SECONDS = 30.0  # to import a bot, or to build and reset it for a game
_GRACE = 0.25  # seconds for the pipes, beyond the limit, before the process is killed


class TimedPlayer(Player):
    """Plays one game at a time: `begin` and `choose` get the seats of a single row."""

    def __init__(
        self,
        entrant: Entrant,
        fixture: Fixture,
        batch: GameRows,
        on_fault: OnFault,
        processes: ProcessPool,
    ) -> None:
        assert fixture.move_time is not None
        self._batch, self._on_fault, self._limit = batch, on_fault, fixture.move_time
        self._processes, self._seed = processes, fixture.seed
        self._failure: Exception | None = None  # from `begin`, for the game's first move
        self._counts: list[tuple[int, int, int]] = []
        try:
            self._recipe = pack(_Seats, entrant, fixture.rules, bots=[entrant.source])
            with self._process():
                pass
        except Unsendable as error:
            raise TypeError(
                f"{entrant.name} can't be copied to a process of its own ({error}): to limit its "
                "time, enter it as 'file.py:Name'"
            ) from None
        except BotFailure as failure:
            raise UnusableAgent(f"can't load {entrant.name}: {failure.summary}") from None

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        try:
            self._failure = None
            with self._process() as process:
                _ask(process, SETUP_SECONDS, "to get ready", "begin", rows, seats, seeds)
        except (BotFailure, UnusableAgent) as failure:
            self._failure = failure

    def choose(self, rows: Array) -> Array:
        view = self._batch.concealed(rows).tobytes()
        try:
            if self._failure:
                raise self._failure
            with self._process() as process:
                answer = _ask(process, self._limit, "for a move", "choose", rows, view)
                move, seconds, counts = answer
                self._counts += counts
                if seconds - process.paused > self._limit:
                    raise BotFailure(too_late(self._limit))
        except (BotFailure, UnusableAgent) as failure:
            self._on_fault(int(rows[0]), failure)
            move = NO_MOVE
        return np.array([move])

    def take_counts(self) -> list[tuple[int, int, int]]:
        counts, self._counts = self._counts, []
        return counts

    @contextmanager
    def _process(self) -> Iterator[Process]:
        """Borrow this player's process, which is a new one after a kill."""
        with self._processes.borrow(self) as process:
            if process.host(self._recipe):
                self.waits = _ask(process, SETUP_SECONDS, "to load", "load", self._seed)
            yield process


def _ask(process: Process, limit: float, task: str, method: str, *arguments: Any) -> Any:
    try:
        return process.call(method, *arguments, timeout=limit + _GRACE)
    except TimeoutError:
        raise BotFailure(too_late(limit, task)) from None
    except ProcessLost as error:
        raise BotFailure(f"crashed: {error}") from None


class _Seats:
    """The bot's end. A row for each rotation keeps a deal's games in different instances."""

    def __init__(self, entrant: Entrant, rules: Rules) -> None:
        self._entrant, self._batch = entrant.at(rules), GameRows(rules.sides, rules)
        self._player = Player()
        self._load_kernels()

    def load(self, seed: int) -> bool:
        seed_globals(seed)
        self._player = seat(self._entrant, self._batch, _raise)
        return self._player.waits

    def close(self) -> None:
        self._player.close()

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        seed_globals(int(seeds[0]))
        self._player.begin(rows, seats, seeds)
        if isinstance(self._player, InstancePlayer):
            try:
                self._player.prepare()
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                raise BotFailure.of(error) from None

    def choose(self, rows: Array, view: bytes) -> tuple[int, float, list[tuple[int, int, int]]]:
        self._batch.games[rows] = copy_games(view)
        started = time.perf_counter()
        move = int(self._player.choose(rows)[0])
        return move, time.perf_counter() - started, self._player.take_counts()

    def _load_kernels(self) -> None:
        """Use each kernel that a move may need, so that no bot's clock pays for loading it."""
        batch, rows = self._batch, self._batch.all[:1]
        batch.start(rows, rows)
        batch.are_legal(rows, rows)
        view = batch.views(rows)[0]
        for form in (MOVE_FORM, CARD_FORM):
            batch.observe(rows, rows, form)
            batch.act(rows, np.array(view.actions(view.legal_moves()[0], form.name)[:1]), form)
            view.observation(actions=form.name)
        view.sample(np.random.default_rng(0)).view()
        game = Game(Rules(rounds=2), seed=0)
        while not game.winners:
            game.play(game.legal_moves()[0])


def _raise(_row: int, error: BaseException) -> None:
    raise BotFailure.of(error) from None
