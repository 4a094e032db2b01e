"""The options of a table."""

import reprlib
from dataclasses import dataclass, fields

import numpy as np

from ._checks import check_choice, check_int
from ._engine.scoring import PRIMES
from ._engine.state import MAX_SEATS, STATE, Array

MAX_TARGET = 1000
MAX_ROUNDS = 1000


@dataclass(frozen=True)
class Rules:
    """Who plays, for how long, and how primes compare."""

    players: int = 2
    """Seats at the table: 2, 3 or 4."""
    teams: bool = False
    """Four players as two sides, partners opposite."""
    target: int = 21
    """The score that wins a match."""
    rounds: int | None = None
    """Play exactly this many rounds, and ignore the target."""
    prime: str = "ranked"
    """How primes compare: ranked, ranked-ace-low, points or sevens."""

    def __post_init__(self) -> None:
        limits = {"players": (2, MAX_SEATS), "target": (1, MAX_TARGET)}
        if self.rounds is not None:
            limits["rounds"] = (1, MAX_ROUNDS)
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, check_int(name, getattr(self, name), low, high))
        if not isinstance(self.teams, bool):
            raise TypeError(f"teams must be true or false, not {reprlib.repr(self.teams)}")
        if self.teams and self.players != MAX_SEATS:
            raise ValueError(f"teams need four players, not {self.players}")
        check_choice("prime", self.prime, PRIMES)

    @property
    def sides(self) -> int:
        """How many piles and scores there are. Seat `s` is on side `s % sides`."""
        return 2 if self.teams else self.players


RULE_NAMES = [field.name for field in fields(Rules)]


def check_rules(rules: Rules | None) -> Rules:
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules object, not {reprlib.repr(rules)}")
    return rules


def table_name(rules: Rules) -> str:
    return "4 players in teams" if rules.teams else f"{rules.players} players"


def blank_games(rules: Rules, size: int) -> Array:
    """Return engine rows that hold the rules and no cards yet."""
    games = np.zeros(size, STATE)
    games["players"], games["sides"] = rules.players, rules.sides
    games["target"], games["rounds"] = rules.target, rules.rounds or 0
    games["prime"] = PRIMES.index(rules.prime)
    return games


def copy_games(games: Array | bytes) -> Array:
    """Copy rows as raw bytes, which is many times faster than numpy's copy field by field."""
    return np.frombuffer(bytearray(games if isinstance(games, bytes) else games.tobytes()), STATE)
