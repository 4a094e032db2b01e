"""Who plays a match, in which seats, and from which seeds."""

import hashlib
from dataclasses import dataclass

import numpy as np

from escoba_env import Rules
from escoba_env._internal import draws
from escoba_env._support.arrays import Array

from .._core.entrants import Entrant


@dataclass(frozen=True)
class Fixture:
    """Everything that decides the games. Game `g` is rotation `g % sides` of deal `g // sides`."""

    entrants: tuple[Entrant, ...]
    rules: Rules
    seed: int
    move_time: float | None = None
    forfeits: bool = False
    recorded: bool = False
    distinct: bool = False  # a game that repeats another of its deal isn't recorded
    known: int | None = None  # the entrant by whose policy luck is taken out of the margin

    @property
    def built_in(self) -> bool:
        return all(entrant.built_in for entrant in self.entrants)

    @property
    def timed(self) -> bool:
        """Whether any entrant is on the clock. Built-in agents never are."""
        return self.move_time is not None and not self.built_in

    @property
    def copies(self) -> Array:
        """How many sides each entrant holds in a game."""
        return np.bincount(self._first_rotation())

    def holders(self, deals: int) -> Array:
        """Return the entrant in each seat of each game, [deals * sides, players]."""
        sides, seats = self.rules.sides, np.arange(self.rules.players)
        rotations = self._first_rotation()[(seats - np.arange(sides)[:, None]) % sides]
        return np.tile(rotations, (deals, 1))

    def game_seeds(self, deals: range) -> Array:
        return draws(self._stream("decks"), deals.start, len(deals)).repeat(self.rules.sides)

    def agent_seeds(self, deals: range) -> Array:
        """Return a seed for each seat of each game, [deals * sides, players]."""
        seats = self.rules.sides * self.rules.players
        seeds = draws(self._stream("agents"), deals.start * seats, len(deals) * seats)
        return seeds.reshape(-1, self.rules.players)

    def _first_rotation(self) -> Array:
        return np.minimum(np.arange(self.rules.sides), len(self.entrants) - 1)

    def _stream(self, purpose: str) -> int:
        """Hash the seed. A draw can be run backwards, which would lead an agent to the decks."""
        return int.from_bytes(hashlib.sha256(f"{purpose} {self.seed}".encode()).digest()[:8]) >> 1
