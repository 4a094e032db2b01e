"""Who the learner meets: itself, past snapshots of itself, or fixed agents."""

import numpy as np

from escoba_env._internal import GameRows
from escoba_env._support.arrays import Array

from .._core.entrants import enter
from .._core.seating import Player, seat
from .._network.agent import NetworkAgent
from .._network.weights_file import Weights
from .settings import POOL, SELF, Settings


class Opponents:
    """Each round draws an entry of `opponents` and a side for the learner; the entry has the rest.

    Every round is a new game to a fixed agent, so no checkpoint needs to hold its memory.
    """

    def __init__(self, settings: Settings, batch: GameRows) -> None:
        self._settings, self._batch = settings, batch
        self._names = list(dict.fromkeys(settings.opponents))
        self._entries = np.array([self._names.index(name) for name in settings.opponents])
        self._players: dict[str, Player] = {
            name: seat(enter(name), batch) for name in self._names if name not in (SELF, POOL)
        }
        self.pool: list[Weights] = []

    def remember(self, weights: Weights) -> None:
        if POOL in self._names:
            self.pool = [*self.pool, weights][-self._settings.pool_size :]

    def begin_round(self, rng: np.random.Generator) -> Array:
        """Seat the opponents, and return the rows in which the learner holds every seat."""
        batch, rules = self._batch, self._batch.rules
        if self.pool:
            snapshot = NetworkAgent(self.pool[rng.integers(len(self.pool))], temperature=1)
            self._players[POOL] = seat(enter(snapshot), batch)
        drawn = rng.choice(self._entries, len(batch))
        self._learner_side = rng.integers(rules.sides, size=len(batch))
        self._rows = {name: drawn == self._names.index(name) for name in self._players}
        others = np.arange(rules.players) % rules.sides != self._learner_side[:, None]
        self_play = np.ones(len(batch), np.bool_)
        for name, player in self._players.items():
            rows, seats = map(np.ascontiguousarray, np.nonzero(others & self._rows[name][:, None]))
            player.begin(rows, seats, rng.integers(1 << 63, size=len(rows)))
            self_play[rows] = False
        return self_play

    def choose(self, moves: Array) -> Array:
        """Write the moves of the opponents that are to move, and return the other rows."""
        theirs = self._batch.games["turn"] % self._batch.rules.sides != self._learner_side
        learners = np.ones(len(moves), np.bool_)
        for name, player in self._players.items():
            if len(rows := np.flatnonzero(theirs & self._rows[name])):
                moves[rows], learners[rows] = player.choose(rows), False
        return np.flatnonzero(learners)
