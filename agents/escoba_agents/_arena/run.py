"""A match under way: the kept deals, then new ones, until it is over."""

import functools
import itertools
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from escoba_env._support.console import notify

from .._core.agent import AgentError
from .._core.wording import counted
from .block import Block
from .fixture import Fixture
from .playing.scheduler import Scheduler
from .reports.match_result import MatchResult, conclude
from .resuming.progress_file import ProgressFile
from .resuming.recheck import CHANGED, SAME, UNREPEATABLE, choose_sample, compare
from .resuming.record_file import RecordWriter, kept_size
from .statistics.sequential import LOOK_EVERY, SequentialTest
from .statistics.totals import Totals


class Run:
    """A match under way. Blocks are counted in order, so it stops at the same deal every time."""

    def __init__(self, fixture: Fixture, deals: int, test: SequentialTest | None = None) -> None:
        self._fixture, self._deals, self._test = fixture, deals, test
        self._decision: str | None = None
        self.totals, self.reused, self._kept_size = Totals(fixture), 0, 0
        self.copies = 0  # of the games just recorded, those that repeat another
        self.check: str | None = None  # what a replay of the kept deals showed, if one was made

    @property
    def over(self) -> bool:
        return self.totals.deals == self._deals or self._decision is not None

    def result(self) -> MatchResult:
        return conclude(self._fixture, self.totals, self._test, self._decision, self.reused)

    def recheck(self, kept: ProgressFile, scheduler: Scheduler) -> bool:
        """Play a sample of the kept deals again, and return whether the rest may be reused."""
        scheduler.follow(kept.every_block())
        if self._fixture.built_in or scheduler.singly:  # whose every move may cost money
            return True
        deals = min(max((block.stop for block in kept.blocks()), default=0), self._deals)
        if deals:
            wanted = itertools.takewhile(lambda block: block.start < deals, kept.blocks())
            self.check = compare(choose_sample(wanted, deals), scheduler.replay)
        return self.check != CHANGED

    def play(
        self,
        scheduler: Scheduler,
        kept: ProgressFile | None,
        record: Path | None,
        show: Callable[[int], None],
    ) -> None:
        """Play the deals that `catch_up` hasn't counted."""
        show(self.totals.deals)
        if self.over:
            return
        with ExitStack() as stack:
            records = None
            if record and not (kept and kept.frozen):
                records = stack.enter_context(closing(RecordWriter(record, self._kept_size)))
            early = dict(kept.early) if kept else {}
            if record:
                early = {deal: block for deal, block in early.items() if block.records}
            if waiting := sum(self.totals.deals <= deal < self._deals for deal in early):
                trust = describe_check(self._fixture, None)
                notify(f"reusing {counted(waiting, 'deal')} that finished out of turn; {trust}")
            if scheduler.singly:
                stack.push(lambda kind, *_: self._broke_off(kind, early, kept, records))
            keep = functools.partial(kept.add, early=True) if kept else lambda _: None
            blocks = scheduler.blocks(self.totals.deals, self._deals, early, keep)
            for block in stack.enter_context(closing(blocks)):
                halts = block.incidents and not self._fixture.forfeits
                self._count(block.until(block.incidents[0].deal) if halts else block)
                failed = halts and not self.over
                if records:  # with the deal that failed
                    recorded = block.until(self.totals.deals + bool(failed))
                    records.write(recorded.records)
                    self.copies += sum(recorded.copies)
                if failed:
                    raise self._error(block.incidents[0].report)
                if kept and not halts:
                    kept.add(block.until(self.totals.deals))
                show(self.totals.deals)
                if self.over:
                    return

    def catch_up(self, kept: ProgressFile, scheduler: Scheduler, record: Path | None) -> None:
        """Count the kept blocks that an unbroken run would have played just so."""
        scheduler.follow(kept.every_block())
        for block in kept.blocks():
            stop = scheduler.scheduled_stop(block.start, self._deals)
            if stop and stop != block.stop:
                kept.frozen = stop < block.stop
                break
            self._count(block.until(self._deals))
            if self.over:
                break
        self.reused = self.totals.deals
        self._kept_size = kept_size(record, self._fixture, self.reused) if record else 0

    def _count(self, block: Block) -> None:
        totals, test, adjusted = self.totals, self._test, self._fixture.known is not None
        while totals.deals < block.stop and not self.over:
            next_look = (totals.deals // LOOK_EVERY + 1) * LOOK_EVERY
            totals.add(block, min(next_look, block.stop) if test else block.stop)
            if test:
                self._decision = test._decide(*totals.margin(0, adjusted=adjusted), totals.deals)

    def _broke_off(
        self,
        kind: type[BaseException] | None,
        early: dict[int, Block],
        kept: ProgressFile | None,
        records: RecordWriter | None,
    ) -> None:
        """Save the games that no progress file has, and say where the finished deals are."""
        if kind and records and not kept:
            records.write(games for deal in sorted(early) for games in early[deal].records)
        if (
            kind
            and issubclass(kind, KeyboardInterrupt)
            and (done := self.totals.deals + len(early))
        ):
            where = f"they are in {kept.name}" if kept else "--resume FILE would keep them"
            if self.totals.deals:
                margin = f"{self.totals.margin(0)[0]:+.3f} over the first {self.totals.deals:,}"
                where = f"the first agent's margin is {margin}, and {where}"
            notify(f"{counted(done, 'deal')} had finished: {where}")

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


def describe_check(fixture: Fixture, check: str | None) -> str:
    """Say how far reused deals can be trusted."""
    bots = " and ".join(it.name for it in fixture.entrants if not it.built_in)
    if check == UNREPEATABLE:
        return (
            f"NOT VERIFIED: play doesn't repeat with {bots}, so even a change of a point or two "
            "a round may not show. Use --fresh if there has been one"
        )
    if check == SAME:
        return "a sample of them played the same again"
    return f"NOT VERIFIED: {bots} wasn't checked for changes" if bots else "no agent has changed"
