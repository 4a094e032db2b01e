"""What a run of consecutive deals came to. Counts are integers, so sums never depend on order."""

from dataclasses import dataclass, field, replace

from escoba_env._engine.state import AWARDS
from escoba_env._support.arrays import Array

SOURCES = ("escobas", *AWARDS)
POINTS = slice(len(SOURCES))
WINS, FAULTS, COLUMNS = range(len(SOURCES), len(SOURCES) + 3)
WHOLE_WIN = 12  # divides evenly among one to four winners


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
        )
