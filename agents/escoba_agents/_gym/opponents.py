"""The agents in a learner's other seats: one of a list for each game, and swappable."""

from typing import Any

import numpy as np

from escoba_env._internal import GameRows
from escoba_env._support.arrays import Array

from .._core.entrants import enter
from .._core.seating import Player, seat


class Opponents:
    def __init__(self, opponent: Any, batch: GameRows) -> None:
        self._batch = batch
        self._players: dict[int, Player] = {}  # by a number that is never used again
        self._listed = range(0)  # the numbers that new games draw from
        self._number = np.full(len(batch), -1)  # of each game's player
        self.index = np.zeros(len(batch), np.int64)  # its place in the list that it came from
        self.replace(opponent)

    def replace(self, opponent: Any) -> None:
        """Use this agent, or list of agents, in games that begin from now on."""
        listed = opponent if isinstance(opponent, list | tuple) else [opponent]
        if not listed:
            raise ValueError("the list of opponents is empty")
        players = [seat(enter(agent), self._batch) for agent in listed]
        self._listed = range(self._listed.stop, self._listed.stop + len(players))
        for number in [n for n in self._players if n not in self._number]:
            self._players.pop(number).close()
        self._players.update(zip(self._listed, players, strict=True))

    def begin(self, rows: Array, learner_seats: Array, choices: Array, seeds: Array) -> None:
        """Seat an opponent for new games. `choices` are draws, and `seeds` is [rows, others]."""
        players = self._batch.rules.players
        self.index[rows] = choices % len(self._listed)
        self._number[rows] = self._listed.start + self.index[rows]
        for player, own in self._groups(rows):
            for other in range(players - 1):
                seats = (learner_seats[own] + 1 + other) % players
                player.begin(rows[own], seats, seeds[own, other])

    def choose(self, rows: Array) -> Array:
        """Return a legal move for each row, asking each opponent once."""
        moves = np.empty(len(rows), np.int64)
        for player, own in self._groups(rows):
            moves[own] = player.choose(rows[own])
        return moves

    def close(self) -> None:
        for player in self._players.values():
            player.close()

    def _groups(self, rows: Array) -> list[tuple[Player, Array | slice]]:
        if len(self._players) == 1:
            return [(self._players[self._listed.start], slice(None))]
        numbers = self._number[rows]
        return [(self._players[n], numbers == n) for n in np.unique(numbers).tolist()]
