"""Who the learner meets: itself, past snapshots of itself, or fixed agents."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from escoba_env._internal import GameRows
from escoba_env._support.arrays import Array

from .._core.entrants import enter
from .._core.seating import Player, seat
from .settings import POOL, SELF, Settings

Tensors = Mapping[str, Array]


class Opponents:
    """Each round draws an entry of `opponents` and a side for the learner; the entry has the rest.

    Every round is a new game to a fixed agent, so no checkpoint needs to hold its memory.
    """

    def __init__(
        self, settings: Settings, batch: GameRows, as_agent: Callable[[Tensors], Any]
    ) -> None:
        """`as_agent` makes a sampling agent of a snapshot."""
        self._settings, self._batch, self._as_agent = settings, batch, as_agent
        keys = [agent if isinstance(agent, str) else id(agent) for agent in settings.opponents]
        entries = dict(zip(keys, settings.opponents, strict=True))
        self._names = list(entries)
        self._entries = np.array([self._names.index(key) for key in keys])
        self._players: dict[Any, Player] = {
            key: seat(enter(it), batch) for key, it in entries.items() if key not in (SELF, POOL)
        }
        self.pool: list[Tensors] = []

    @property
    def has_others(self) -> bool:
        return self._names != [SELF]

    def remember(self, weights: Tensors) -> None:
        if POOL in self._names:
            self.pool = [*self.pool, weights][-self._settings.pool_size :]

    def begin_round(self, rng: np.random.Generator) -> Array:
        """Seat the opponents, and return the rows in which the learner holds every seat."""
        batch, rules = self._batch, self._batch.rules
        if self.pool:
            snapshot = self._as_agent(self.pool[rng.integers(len(self.pool))])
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
        self.learner_seats = self_play[:, None] | ~others  # [N, players]
        return self_play

    def choose(self, moves: Array) -> Array:
        """Write the moves of the opponents that are to move, and return the other rows."""
        theirs = self._batch.games["turn"] % self._batch.rules.sides != self._learner_side
        learners = np.ones(len(moves), np.bool_)
        for name, player in self._players.items():
            if len(rows := np.flatnonzero(theirs & self._rows[name])):
                moves[rows], learners[rows] = player.choose(rows), False
        return np.flatnonzero(learners)
