"""Sharing a match's deals among cores, in blocks that come back in order.

Built-in agents run in threads, since kernels release the GIL, and their blocks are sized by the
clock, since no move of theirs depends on its block. Users' bots run in processes, and their blocks
follow a fixed schedule, since they may draw from global generators that are seeded once a block.
Bots that wait are played game by game, in `lanes`.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from escoba_env._internal import MAX_THREADS
from escoba_env._support.checks import check_int
from escoba_env._support.machine import usable_cores

from ..._core.agent import AgentError
from ..._core.stopping import result_of, stop_when
from ..block import Block
from ..fixture import Fixture
from .lanes import MAX_LANES, Lanes
from .processes import PATIENCE, ProcessLost, ProcessPool, Unsendable, pack
from .referee import Referee

Result = TypeVar("Result")
_BLOCK_SECONDS = 0.5
_GROWTH = 32  # a block is at most this many times the last that was timed
_SECONDS_ALONE = 1.0  # a run that is over by then isn't worth starting processes for
_HASTE = 0.5  # seconds for the bots' `match_over`, after an interrupt
_AHEAD = 4  # blocks under way or waiting, for each worker


class Workers:
    """The cores for one match or tournament."""

    def __init__(self, count: int | None, concurrency: int | None = None) -> None:
        self.lanes = (
            None if concurrency is None else check_int("concurrency", concurrency, 1, MAX_LANES)
        )
        count = usable_cores() if count is None else count
        self.count = min(check_int("workers", count, 1, MAX_THREADS), usable_cores())
        self.processes, self._over = ProcessPool(), threading.Event()
        self.threads = ThreadPoolExecutor(self.count, "escoba-arena", stop_when, (self._over,))
        self.seconds_alone = 0.0
        self.idle_referees: deque[Referee] = deque()  # of the match under way

    def in_order(
        self, work: Callable[[Any], Result], items: Iterable[Any], ahead: int = _AHEAD
    ) -> Generator[Result, None, None]:
        """Yield each item's result, with about `ahead` items in hand for each thread."""
        waiting: deque[Future[Result]] = deque()
        try:
            for item in items:
                waiting.append(self.threads.submit(work, item))
                if len(waiting) > ahead * self.count:
                    yield result_of(waiting.popleft())
            while waiting:
                yield result_of(waiting.popleft())
        finally:
            for future in waiting:
                future.cancel()

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._over.set()
        self.processes.close(_HASTE if kind and issubclass(kind, KeyboardInterrupt) else PATIENCE)
        self.threads.shutdown(cancel_futures=True)
        self.end_match()

    def end_match(self) -> None:
        referees, self.idle_referees = self.idle_referees, deque()
        while referees:
            referees.pop().close()
        self.processes.keep_only([Referee])


class Scheduler:
    """Hands out one fixture's blocks."""

    def __init__(self, fixture: Fixture, workers: Workers) -> None:
        self._fixture, self._workers = fixture, workers
        workers.end_match()
        self._idle = workers.idle_referees
        self._singly = workers.lanes is not None
        self._size = 2  # of the next block that is sized by the clock
        self._largest_block = 0  # known once the entrants have been seated
        self.usable: list[bool] = []  # so is this: whether each could be loaded

    def check_entrants(self) -> None:
        """Seat the entrants now, so that one that can't play is refused."""
        if not self._largest_block:
            referee = Referee(self._fixture, self._workers.processes)
            self._largest_block, self.usable = referee.largest_block, referee.usable
            self._singly |= referee.waits
            self._idle.append(referee)

    @property
    def singly(self) -> bool:
        """Whether the games are played one by one."""
        if self._fixture.built_in:
            return False
        self.check_entrants()
        return self._singly

    def follow(self, kept: Iterable[Block]) -> None:
        """Go on game by game if the match began so, since blocks would throw its deals away."""
        self._singly |= not self._fixture.built_in and any(block.singly for block in kept)

    def scheduled_stop(self, start: int, deals: int) -> int | None:
        """Return where the block from `start` must end, or None if that makes no difference."""
        if self._fixture.built_in or self.singly:
            return None
        if self._fixture.timed:
            return start + 1
        return min(start + min(max(start // 8, 1), self._largest_block), deals)

    def blocks(
        self, start: int, deals: int, early: dict[int, Block], keep: Callable[[Block], None]
    ) -> Generator[Block, None, None]:
        """Yield blocks in order. `early` and `keep` are for deals that end out of their turn."""
        workers, ranges = self._workers, self._ranges(start, deals)
        if self.singly:
            lanes = Lanes(self._fixture, self._play_game, early, keep)
            yield from lanes.blocks(range(start, deals), workers.lanes or 1)
        elif workers.count == 1:
            yield from map(self._play_here, ranges)
        elif self._fixture.built_in or self._fixture.timed:
            yield from workers.in_order(self._play_here, ranges)
        else:
            while workers.seconds_alone < _SECONDS_ALONE and (block := next(ranges, None)):
                started = time.perf_counter()
                yield self._play_here(block)
                workers.seconds_alone += time.perf_counter() - started
                start = block.stop
            if start < deals and (play := self._play_elsewhere()):
                yield from workers.in_order(play, ranges)
            else:
                yield from map(self._play_here, ranges)

    def replay(self, deals: range) -> Block:
        """Play a block that has been played before, to compare the two."""
        return self._play_here(deals)

    def _ranges(self, start: int, deals: int) -> Iterator[range]:
        while start < deals:
            share = -((start - deals) // self._workers.count)
            stop = self.scheduled_stop(start, deals) or start + min(self._size, share)
            yield range(start, stop)
            start = stop

    @contextmanager
    def _referee(self, shared: bool = False) -> Iterator[Referee]:
        try:
            referee = self._idle.popleft()
        except IndexError:
            referee = Referee(self._fixture, self._workers.processes, shared)
        try:
            yield referee
        finally:
            # The match may have ended while its bot waited, or the bot failed to load just now.
            sound = referee.usable == (self.usable or referee.usable)
            if sound and self._idle is self._workers.idle_referees:
                self._idle.append(referee)
            else:
                referee.close()

    def _play_game(self, deal: range, rotation: int) -> Block:
        shared = (self._workers.lanes or 1) > 1
        with self._referee(shared) as referee:
            return referee.play(deal, rotation, shared)

    def _play_here(self, deals: range) -> Block:
        with self._referee() as referee:
            started = time.perf_counter()
            block = referee.play(deals)
        growth = min(_BLOCK_SECONDS / (time.perf_counter() - started), _GROWTH)
        self._size = min(max(int(growth * len(deals)), 1), referee.largest_block)
        return block

    def _play_elsewhere(self) -> Callable[[range], Block] | None:
        """Return a function that plays in a worker process, unless a bot can't be sent to one."""

        def play(deals: range) -> Block:
            try:
                with self._workers.processes.borrow(Referee) as process:
                    process.host(recipe)
                    return process.call("play", deals)
            except ProcessLost as error:
                names = " or ".join(e.name for e in self._fixture.entrants if not e.built_in)
                raise AgentError(
                    f"{names} crashed in deals {deals.start + 1} to {deals.stop}: {error}. "
                    "A match with --move-time shows the position"
                ) from None

        with suppress(Unsendable):
            recipe = pack(Referee, self._fixture, bots=[e.source for e in self._fixture.entrants])
            with self._workers.processes.borrow(Referee) as process:
                process.host(recipe)
            return play
        return None
