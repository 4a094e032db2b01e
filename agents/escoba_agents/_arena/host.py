"""Playing a tournament's matches, each with a progress file of its own."""

import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from escoba_env._internal import stored_rules
from escoba_env._support.console import notify

from .._core.wording import counted
from .fixture import Fixture
from .playing.scheduler import Scheduler, Workers
from .resuming.progress_file import ProgressFile
from .resuming.record_file import RecordWriter
from .run import Run, describe_check


@dataclass
class Host:
    """Plays matches, keeping each under a name made from all that decides its games."""

    folder: Path
    deals: int
    fingerprints: dict[str, str]  # by name
    workers: Workers
    records: RecordWriter | None
    show: Callable[[int], None]
    fresh: bool
    recheck: bool
    done: int = 0

    def open(self, fixture: Fixture) -> ProgressFile:
        prints = [self.fingerprints[entrant.name] for entrant in fixture.entrants]
        names = [entrant.name for entrant in fixture.entrants]
        move_time = fixture.move_time if fixture.timed else None
        rules = ", ".join(f"{k}={v!a}" for k, v in stored_rules(fixture.rules).items())
        terms = f"Rules({rules}), {fixture.seed}, {move_time}, {fixture.recorded}"
        key = f"({names!a}, {prints}, {terms})"  # as release 1 wrote it, whose files must be found
        file = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.jsonl"
        kept = ProgressFile(file, fixture, prints, self.fresh)
        if not fixture.forfeits and not fixture.built_in:
            for _ in kept.blocks():  # it refuses forfeited games
                pass
        return kept

    def play(self, fixture: Fixture) -> Run:
        kept, names = self.open(fixture), " against ".join(it.name for it in fixture.entrants)
        games = kept.path.with_suffix(".games.jsonl") if fixture.recorded else None
        run, scheduler = Run(fixture, self.deals), Scheduler(fixture, self.workers)
        if self.recheck and not run.recheck(kept, scheduler):
            notify(f"{names}: the kept deals don't play as they did, so they are played again")
            kept.forget()
        run.catch_up(kept, scheduler, games)
        if run.reused:
            trust = describe_check(fixture, run.check)
            notify(f"{names}: reusing {counted(run.reused, 'deal')}; {trust}")
        try:
            run.play(scheduler, kept, games, lambda deals: self.show(self.done + deals))
        finally:
            if self.records and games and games.exists():
                with games.open("rb") as lines:
                    self.records.write(itertools.islice(lines, self.deals * fixture.rules.sides))
        self.done += self.deals
        return run
