"""A match on duplicate deals, from its arguments to its result."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from escoba_env import Rules
from escoba_env._internal import check_rules, players_name
from escoba_env._support.checks import check_choice, check_int, check_positive, check_seed

from .._core.agent import AgentError
from .._core.entrants import Entrant, enter
from .._core.progress_bar import progress_bar
from .._core.wording import counted
from .block import Block
from .fixture import Fixture
from .playing.scheduler import Scheduler, Workers
from .reports.match_result import MatchResult, conclude
from .resuming.fingerprint import fingerprint
from .resuming.progress_file import ProgressFile, kept_seed
from .resuming.record_file import open_records
from .statistics.sequential import LOOK_EVERY, SequentialTest
from .statistics.totals import Totals

PathLike = str | os.PathLike[str]

ON_ERROR = ("stop", "forfeit")
DEALS, DEALS_UNTIL_DECIDED, MAX_DEALS = 1000, 1_000_000, 100_000_000
_MAX_MOVE_TIME = 86_400


def match(
    agents: Iterable[Any],
    rules: Rules | None = None,
    *,
    deals: int | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    until_decided: SequentialTest | bool = False,
    on_error: str = "stop",
    move_time: float | None = None,
    record: PathLike | None = None,
    resume: PathLike | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play each deal in every rotation of the seats, and compare the agents.

    `agents` holds specs, classes, instances or policies: one for each side, or two, of which the
    second fills the other sides. A dict's keys name them.
    `deals` is 1,000, or with `until_decided` a limit of 1,000,000.
    `seed=None` takes a fresh seed. `on_error` is "stop", which raises AgentError, or "forfeit".
    `move_time` is the seconds that a user's bot has for a move. `record` is a file for the games,
    and `resume` one that keeps finished deals, to go on from. `workers` defaults to every core,
    and changes nothing in the result. `progress` draws a bar on stderr.
    """
    rules, entrants, test = check_rules(rules), enter_all(agents), _check_test(until_decided)
    if len(entrants) not in (2, rules.sides):
        wanted = "two agents" if rules.sides == 2 else f"two agents or {rules.sides}"
        raise ValueError(f"a match for {players_name(rules)} takes {wanted}, not {len(entrants)}")
    if deals is None:
        deals = DEALS_UNTIL_DECIDED if test else DEALS
    deals = check_int("deals", deals, 1, MAX_DEALS)
    record, resume = (None if path is None else Path(path) for path in (record, resume))
    if record and resume and record.resolve() == resume.resolve():
        raise ValueError(f"{record} can't hold both the record and the progress")
    seed = check_seed(kept_seed(resume) if seed is None and resume else seed)
    fixture = Fixture(entrants, rules, seed, *check_conduct(move_time, on_error), bool(record))
    with (
        Workers(workers) as cores,
        progress_bar(progress, None if test else deals, "deals") as show,
    ):
        scheduler = Scheduler(fixture, cores)
        scheduler.check_entrants()
        seated = zip(entrants, scheduler.usable, strict=True)
        prints = [fingerprint(it, rules, usable) for it, usable in seated] if resume else []
        kept = ProgressFile(resume, fixture, prints) if resume else None
        run = Run(fixture, deals, test)
        run.play(scheduler, kept, record, show)
    return run.result()


def enter_all(agents: Iterable[Any]) -> tuple[Entrant, ...]:
    if isinstance(agents, Mapping):
        return tuple(replace(enter(agent), name=str(name)) for name, agent in agents.items())
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise TypeError("agents must be a list, such as ['expert', 'greedy']")
    return tuple(map(enter, agents))


def check_conduct(move_time: float | None, on_error: str) -> tuple[float | None, bool]:
    """Return the time limit, and whether a fault forfeits the game."""
    if move_time is not None:
        move_time = check_positive("move_time", move_time, _MAX_MOVE_TIME)
    return move_time, bool(check_choice("on_error", on_error, ON_ERROR))


def _check_test(until_decided: SequentialTest | bool) -> SequentialTest | None:
    if isinstance(until_decided, SequentialTest):
        return until_decided
    if not isinstance(until_decided, bool):
        raise TypeError("until_decided must be True, False or a SequentialTest")
    return SequentialTest() if until_decided else None


class Run:
    """A match under way. Blocks are counted in order, so it stops at the same deal every time."""

    def __init__(self, fixture: Fixture, deals: int, test: SequentialTest | None = None) -> None:
        self._fixture, self._deals, self._test = fixture, deals, test
        self._decision: str | None = None
        self.totals = Totals(fixture)

    @property
    def over(self) -> bool:
        return self.totals.deals == self._deals or self._decision is not None

    def result(self) -> MatchResult:
        return conclude(self._fixture, self.totals, self._test, self._decision)

    def play(
        self,
        scheduler: Scheduler,
        kept: ProgressFile | None,
        record: Path | None,
        show: Callable[[int], None],
    ) -> None:
        if kept:
            self._catch_up(kept, scheduler)
        show(self.totals.deals)
        writes = not self.over and not (kept and kept.frozen)
        with ExitStack() as stack:
            records = record and stack.enter_context(
                open_records(record, self._fixture, self.totals.deals, more=writes)
            )
            if self.over:
                return
            for block in stack.enter_context(
                closing(scheduler.blocks(self.totals.deals, self._deals))
            ):
                halts = block.incidents and not self._fixture.forfeits
                self._count(block.until(block.incidents[0].deal) if halts else block)
                failed = halts and not self.over
                if records and writes:  # with the deal that failed
                    records.writelines(block.until(self.totals.deals + bool(failed)).records)
                    records.flush()
                if failed:
                    raise self._error(block.incidents[0].report)
                if kept and not halts:
                    kept.add(block.until(self.totals.deals))
                show(self.totals.deals)
                if self.over:
                    return

    def _catch_up(self, kept: ProgressFile, scheduler: Scheduler) -> None:
        """Count the kept blocks that an unbroken run would have played just so."""
        for block in kept.blocks():
            stop = scheduler.scheduled_stop(block.start, self._deals)
            if stop and stop != block.stop:
                kept.frozen = stop < block.stop
                return
            self._count(block.until(self._deals))
            if self.over:
                return

    def _count(self, block: Block) -> None:
        totals, test = self.totals, self._test
        while totals.deals < block.stop and not self.over:
            next_look = (totals.deals // LOOK_EVERY + 1) * LOOK_EVERY
            totals.add(block, min(next_look, block.stop) if test else block.stop)
            if test:
                self._decision = test._decide(*totals.margin(0), totals.deals)

    def _error(self, report: str) -> AgentError:
        if not self.totals.deals:
            return AgentError(report)
        result = self.result()
        first = result.agents[0]
        error = AgentError(
            f"{report}\nBefore it, {counted(result.deals, 'deal')} had finished, with a margin of "
            f"{first.margin:+.3f} for the first agent."
        )
        error.result = result
        return error
