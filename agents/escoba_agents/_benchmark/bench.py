"""Putting entries through the suite's parts, and keeping what is finished in a folder."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from escoba_env._support.files import write_atomically

from .._arena.fixture import Fixture
from .._arena.host import Host
from .._arena.playing.scheduler import Scheduler, Workers
from .._arena.resuming.fingerprint import fingerprint
from .._arena.run import Run
from .._core.entrants import Entrant, enter
from .._core.progress_bar import progress_bar
from .._exploitability.exact import FORMAT, ExactResult, measure_positions
from .._exploitability.oracle import PlaysByChance
from .._exploitability.positions import endgames
from .._exploitability.responder import Responder
from .seeds import Measured
from .suite import EXACT, MATCHES, RULES, SHORT, SUITE, Part

_MAX_BYTES = 1 << 16  # of a file of exact figures


@dataclass
class Bench:
    folder: Path
    workers: Workers
    fresh: bool
    progress: bool
    prints: dict[str, str] = field(default_factory=dict)  # each entry's fingerprint, by its name
    seconds_per_move: dict[str, float] = field(default_factory=dict)  # the least seen

    def admit(self, entry: Entrant) -> None:
        """Load an entry, so that a mistake shows now and not an hour later."""
        self._scheduler(entry)[1].check_entrants()
        self.prints[entry.name] = fingerprint(entry, RULES)

    def time(self, entry: Entrant) -> None:
        """Play one deal for the clock."""
        fixture, scheduler = self._scheduler(entry)
        run = Run(fixture, 1)
        run.play(scheduler, None, None, lambda _: None)
        self._clock(entry, run.result().agents[0].seconds_per_move)

    def play(self, entry: Entrant, part: Part) -> Measured:
        """Return the entry's margin over the part's rival, or the searching response's over it."""
        if part.rival:
            rival = enter(f"the suite's {part.rival}={part.rival}")
            fixture = Fixture((entry, rival), RULES, part.seed, known=1 if part == SHORT else None)
        else:
            rival = Entrant("the suite's response", Responder(entry, RULES))
            fixture = Fixture((rival, entry), RULES, part.seed)
        prints = {rival.name: SUITE, entry.name: self.prints[entry.name]}
        with progress_bar(self.progress, part.deals, "deals") as show:
            host = Host(self.folder, part.deals, prints, self.workers, None, show, self.fresh, True)
            run = host.play(fixture)
        own = run.result().agents[fixture.entrants.index(entry)]
        self._clock(entry, own.seconds_per_move)
        low, high = run.totals.margin_interval(0, adjusted=part == SHORT)
        by_deal = run.totals.margins(adjusted=part == SHORT)
        return Measured(float(by_deal.mean()), (high - low) / 2, by_deal, own.fallbacks)

    def measure_exactly(self, entries: Sequence[Entrant]) -> dict[str, Measured]:
        """Build each tree once for all entries. Those that play by chance get no figure.

        The first position is always measured, and kept figures count only if it agrees with them.
        """
        positions = endgames("test")[: EXACT.deals]
        found = {entry.name: [] if self.fresh else self._kept(entry) for entry in entries}
        with progress_bar(self.progress, len(positions), "positions") as show:
            for stretch in (range(1), range(1, len(positions))):
                jobs = [
                    (positions[i], [it for it in entries if not i or len(found[it.name]) <= i])
                    for i in stretch
                ]
                measured = measure_positions(jobs, None, EXACT.seed, self.workers)
                for i, (_, asked), figures in zip(stretch, jobs, measured, strict=True):
                    for entry, figure in zip(asked, figures, strict=True):
                        if isinstance(figure, PlaysByChance):
                            found.pop(entry.name, None)
                        elif entry.name in found and found[entry.name][i : i + 1] != [figure]:
                            found[entry.name][i:] = [figure]
                            self._keep(entry, found[entry.name])
                    show(i + 1)
                entries = [entry for entry in entries if entry.name in found]
        return {name: Measured(fmean(figures)) for name, figures in found.items()}

    def _scheduler(self, entry: Entrant) -> tuple[Fixture, Scheduler]:
        fixture = Fixture((entry, enter(MATCHES[0].rival)), RULES, 0)
        return fixture, Scheduler(fixture, self.workers)

    def _clock(self, entry: Entrant, seconds: float) -> None:
        before = self.seconds_per_move.get(entry.name, seconds)
        self.seconds_per_move[entry.name] = min(before, seconds)

    def _file(self, entry: Entrant) -> Path:
        key = ascii((entry.name, self.prints[entry.name], SUITE))
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"

    def _keep(self, entry: Entrant, figures: list[float]) -> None:
        so_far = ExactResult(entry.name, fmean(figures), tuple(figures), RULES.prime, None)
        write_atomically(self._file(entry), so_far.to_json() + "\n")

    def _kept(self, entry: Entrant) -> list[float]:
        """Read the figures so far. If the file is damaged, they are measured again."""
        path, kept = self._file(entry), None
        with suppress(
            ArithmeticError, FileNotFoundError, KeyError, RecursionError, TypeError, ValueError
        ):
            with path.open("rb") as file:
                fields = json.loads(file.read(_MAX_BYTES))
            figures = [float(figure) for figure in fields["by_position"]][: EXACT.deals]
            if fmean(figures) == fields["exploitability"] and int(fields["version"]) > 0:
                kept = int(fields["version"]), figures
        if not kept:
            return []
        FORMAT.check_version(path, kept[0])
        return kept[1]
