"""Putting entries through the suite's parts, and keeping what is finished in a folder."""

import hashlib
import itertools
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from escoba_env._support.console import notify
from escoba_env._support.files import write_atomically

from .._arena.fixture import Fixture
from .._arena.host import Host
from .._arena.playing.scheduler import Scheduler, Workers
from .._arena.resuming.fingerprint import fingerprint
from .._arena.resuming.recheck import UNREPEATABLE
from .._arena.run import Run
from .._core.entrants import Entrant, enter
from .._core.progress_bar import progress_bar
from .._exploitability.exact import FORMAT, ExactResult, measure_positions
from .._exploitability.oracle import PlaysByChance
from .._exploitability.positions import endgames
from .._exploitability.responder import Responder
from .seeds import Measured
from .suite import EXACT, MATCHES, RULES, SHORT, SUITE, Part

MOVES_A_DEAL = 36
_MAX_BYTES = 1 << 16  # of a file of exact figures


@dataclass
class Bench:
    folder: Path
    workers: Workers
    progress: bool
    prints: dict[str, str] = field(default_factory=dict)  # each entry's fingerprint, by its name
    seconds_per_move: dict[str, float] = field(default_factory=dict)  # the least seen
    timed: set[str] = field(default_factory=set)
    waiting: set[str] = field(default_factory=set)  # the entries whose time isn't this processor's

    def admit(self, entry: Entrant) -> Entrant:
        """Load an entry, so that a mistake shows now and not an hour later, and name it.

        Kept work goes by the name, so neither a label nor the entry's place has a part in it.
        """
        self._scheduler(entry)[1].check_entrants()
        mark, name = fingerprint(entry, RULES), (entry.spec or entry.name).strip()
        if entry.spec and name != entry.name:
            name = name.partition("=")[2].strip()
        elif not isinstance(entry.source, str):
            name = f"{name} {mark[:6]}"
        names = itertools.chain([name], (f"{name} #{n}" for n in itertools.count(2)))
        name = next(it for it in names if it not in self.prints)
        self.prints[name] = mark
        return replace(entry, name=name)

    def forget(self, entry: Entrant) -> None:
        """Move all of an entry's kept work aside."""
        if (home := self._home(entry)).exists():
            names = (home.with_suffix(f".{n}") for n in itertools.count(1))
            aside = home.rename(next(it for it in names if not it.exists()))
            notify(f"the kept work of {entry.name} is now in {aside}")

    def has_finished(self, entry: Entrant, part: Part) -> bool:
        return (self._home(entry) / f"{part.name}.done").exists()

    def finish(self, entry: Entrant, part: Part) -> None:
        (self._home(entry) / f"{part.name}.done").touch()

    def time(self, entry: Entrant) -> None:
        """Play one deal for the clock."""
        fixture, scheduler = self._scheduler(entry)
        run, began = Run(fixture, 1), time.process_time()
        run.play(scheduler, None, None, lambda _: None)
        working, seconds = time.process_time() - began, run.result().agents[0].seconds_per_move
        self._clock(entry, seconds)
        self.timed.add(entry.name)
        if scheduler.singly and working < seconds * MOVES_A_DEAL / 4:
            self.waiting.add(entry.name)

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
            (home := self._home(entry)).mkdir(exist_ok=True)
            host = Host(home, part.deals, prints, self.workers, None, show, False, True)
            run = host.play(fixture)
        own = run.result().agents[fixture.entrants.index(entry)]
        self._clock(entry, own.seconds_per_move)
        low, high = run.totals.margin_interval(0, adjusted=part == SHORT)
        by_deal = run.totals.margins(adjusted=part == SHORT)
        unverified = bool(run.reused) and not entry.built_in and run.check in (None, UNREPEATABLE)
        return Measured(float(by_deal.mean()), (high - low) / 2, by_deal, own.fallbacks, unverified)

    def measure_exactly(self, entries: Sequence[Entrant]) -> dict[str, Measured]:
        """Build each tree once for all entries. Those that play by chance get no figure.

        The first position is always measured, and kept figures count only if it agrees with them.
        """
        positions = endgames("test")[: EXACT.deals]
        found = {entry.name: self._kept(entry) for entry in entries}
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

    def _home(self, entry: Entrant) -> Path:
        key = ascii((entry.name, self.prints[entry.name], SUITE))
        return self.folder / hashlib.sha256(key.encode()).hexdigest()[:24]

    def _keep(self, entry: Entrant, figures: list[float]) -> None:
        so_far = ExactResult(entry.name, fmean(figures), tuple(figures), RULES.prime, None)
        (home := self._home(entry)).mkdir(exist_ok=True)
        write_atomically(home / "exact.json", so_far.to_json() + "\n")

    def _kept(self, entry: Entrant) -> list[float]:
        """Read the figures so far. If the file is damaged, they are measured again."""
        path, kept = self._home(entry) / "exact.json", None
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
