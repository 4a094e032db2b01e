"""Playing a block of deals, every rotation at once."""

import time
from contextlib import AbstractContextManager

import numpy as np

from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.state import PLAYS
from escoba_env._internal import GameRows
from escoba_env._support.arrays import Array

from ..._core.entrants import Entrant
from ..._core.errors import BotFailure, UnusableAgent
from ..._core.global_rng import global_seed
from ..._core.seating import BatchPlayer, BuiltInPlayer, Player, seat
from ..._core.stopping import check_stop
from ..block import Block
from ..fixture import Fixture
from ..luck.estimator import known_agent
from .faults import Broken
from .processes import ProcessPool
from .scorekeeper import Scorekeeper
from .timed import TimedPlayer

# The most deals in a block. A bot with `act` needs an instance for each game under way.
_BUILT_IN_DEALS, _BATCHED_DEALS, _INSTANCE_DEALS = 2048, 512, 32


class Referee:
    """A fixture's entrants, seated. One thread uses it at a time."""

    def __init__(
        self, fixture: Fixture, processes: ProcessPool | None = None, shared: bool = False
    ) -> None:
        """With `shared`, other games are under way in this process, each with its own referee."""
        self._fixture, self._processes = fixture, processes
        deals = 1 if shared else _BUILT_IN_DEALS
        self._batch = GameRows(deals * fixture.rules.sides, fixture.rules)
        self._failures: dict[int, BotFailure] = {}  # by row
        self._warm: set[int] = set()  # a player's first call loads kernels, so it isn't timed
        self._known = (
            None if fixture.known is None else known_agent(fixture.entrants[fixture.known])
        )
        with self._seeded(fixture.seed, shared):
            self._players = [self._seat(entrant) for entrant in fixture.entrants]

    @property
    def largest_block(self) -> int:
        if self._fixture.built_in:
            return _BUILT_IN_DEALS
        batched = all(isinstance(player, BuiltInPlayer | BatchPlayer) for player in self._players)
        return _BATCHED_DEALS if batched else _INSTANCE_DEALS

    @property
    def usable(self) -> list[bool]:
        """Whether each entrant could be loaded."""
        return [not isinstance(player, Broken) for player in self._players]

    @property
    def waits(self) -> bool:
        return any(player.waits for player in self._players)

    def play(self, deals: range, rotation: int | None = None, shared: bool = False) -> Block:
        """Play all the games of some deals, or one game of one."""
        scorekeeper = Scorekeeper(self._fixture, self._batch, deals, rotation)
        rows, sides = scorekeeper.playing, self._fixture.rules.sides
        self._failures.clear()
        # On the clock, games go one at a time, so that killing a bot costs no other game.
        for together in rows[:, None] if self._fixture.timed else [rows]:
            with self._seeded(int(scorekeeper.seeds[together[0], 0]), shared):
                self._play_out(scorekeeper, together)
            for index, player in enumerate(self._players):
                for row, *counts in player.take_counts():
                    scorekeeper.asked[row // sides, index] += counts
        return scorekeeper.close(self._failures, self._known)

    def close(self) -> None:
        for player in self._players:
            player.close()

    def _seeded(self, seed: int, shared: bool) -> AbstractContextManager[None]:
        """Seed the global generators, if users' bots draw from them in this thread alone."""
        return global_seed(
            None if shared or self._fixture.built_in or self._fixture.timed else seed
        )

    def _seat(self, entrant: Entrant) -> Player:
        fixture, on_fault = self._fixture, self._note
        if entrant.built_in:
            return seat(entrant, self._batch)
        try:
            if fixture.move_time is not None and self._processes and not entrant.is_program:
                return TimedPlayer(entrant, fixture, self._batch, on_fault, self._processes)
            return seat(entrant, self._batch, on_fault, fixture.move_time)
        except UnusableAgent as error:
            if not fixture.forfeits:
                raise
            return Broken(error, on_fault)

    def _note(self, row: int, error: BaseException) -> None:
        self._failures[row] = BotFailure.of(error)

    def _play_out(self, scorekeeper: Scorekeeper, rows: Array) -> None:
        """Play these games in step, so that their rounds all end together."""
        batch, holders = self._batch, scorekeeper.holders
        for index, player in enumerate(self._players):
            places, seats = np.nonzero(holders[rows] == index)
            player.begin(rows[places], seats, scorekeeper.seeds[rows[places], seats])
        played = 0
        while len(rows):
            check_stop()
            movers = holders[rows, batch.games["turn"][rows]]
            moves = np.empty(len(rows), np.int64)
            for index, player in enumerate(self._players):
                if len(places := np.flatnonzero(movers == index)):
                    started = time.perf_counter()
                    moves[places] = player.choose(rows[places])
                    if index in self._warm:
                        scorekeeper.seconds[index] += time.perf_counter() - started
                        scorekeeper.moves[index] += len(places)
                    self._warm.add(index)
            scorekeeper.log(played, rows, moves)
            if self._failures:
                rows, moves = rows[moves != NO_MOVE], moves[moves != NO_MOVE]
            batch.play(rows, moves)
            played += 1
            if played % PLAYS == 0:
                scorekeeper.count_round(rows)
                rows = rows[~batch.games["over"][rows]]
