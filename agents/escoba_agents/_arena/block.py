"""What a run of consecutive deals came to. Counts are integers, so sums never depend on order."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from escoba_env._engine.state import AWARDS
from escoba_env._support.arrays import Array

SOURCES = ("escobas", *AWARDS)
POINTS = slice(len(SOURCES))
WINS, FAULTS, COLUMNS = range(len(SOURCES), len(SOURCES) + 3)
WHOLE_WIN = 12  # divides evenly among one to four winners
LUCK_UNIT = 4096  # to a point


@dataclass(frozen=True)
class Incident:
    """A fault of an entrant."""

    deal: int
    entrant: int
    error: str  # one line
    report: str  # with the position and a way to reproduce it


@dataclass(frozen=True)
class Block:
    start: int
    rounds: Array  # [deals], over all rotations
    counts: Array  # [deals, entrants, COLUMNS], over all rotations and the entrant's sides
    seconds: list[float]  # by entrant
    moves: list[int]
    incidents: list[Incident] = field(default_factory=list)  # each entrant's first, in order
    records: list[bytes] = field(default_factory=list)  # the lines of each deal, if asked for
    copies: list[int] = field(default_factory=list)  # with those: each deal's repeated games
    luck: Array | None = None  # [deals], if asked for: the part of the first entrant's lead
    asked: Array | None = None  # [deals, entrants, 2], if not all 0: retries and fallbacks
    singly: bool = False  # its games were played one by one, so each may have cost money

    @property
    def stop(self) -> int:
        return self.start + len(self.rounds)

    def until(self, stop: int) -> "Block":
        """Return the deals before `stop`. Times stay whole, since only their mean is used."""
        size = stop - self.start
        return replace(
            self,
            rounds=self.rounds[:size],
            counts=self.counts[:size],
            incidents=[incident for incident in self.incidents if incident.deal < stop],
            records=self.records[:size],
            copies=self.copies[:size],
            luck=None if self.luck is None else self.luck[:size],
            asked=None if self.asked is None else self.asked[:size],
        )


def join_games(games: Sequence[Block], distinct: bool) -> Block:
    """Make a deal's block from one for each of its games."""

    def total(name: str) -> Any:
        parts = [part for game in games if (part := getattr(game, name)) is not None]
        return np.sum(parts, axis=0) if parts else None

    incidents: dict[int, Incident] = {}
    for incident in itertools.chain.from_iterable(game.incidents for game in games):
        incidents.setdefault(incident.entrant, incident)
    lines = [line for game in games for line in game.records]
    return Block(
        games[0].start,
        total("rounds"),
        total("counts"),
        total("seconds").tolist(),
        total("moves").tolist(),
        list(incidents.values()),
        *join_lines([lines] if lines else [], distinct),
        total("luck"),
        total("asked"),
        singly=True,
    )


def join_lines(deals: Iterable[list[bytes]], distinct: bool) -> tuple[list[bytes], list[int]]:
    """Return each deal's recorded games, and how many of them repeat an earlier one."""
    joined, copies = [], []
    for lines in deals:
        courses = [line.rpartition(b'"moves":')[2] for line in lines]  # with the result and fault
        new = [i for i, it in enumerate(courses) if it not in courses[:i] or b'"fault":' in it]
        kept = new if distinct else range(len(lines))
        joined.append(b"".join(lines[i] for i in kept))
        copies.append(len(kept) - len(new))
    return joined, copies
