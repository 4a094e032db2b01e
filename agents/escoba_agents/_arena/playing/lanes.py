"""Keeping many games in flight, each in a thread, for bots that spend their time waiting."""

import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import suppress

from ..._core.stopping import POLL, check_stop, stop_when
from ..block import Block, join_games
from ..fixture import Fixture

MAX_LANES = 512
_AHEAD = 16  # deals for each lane that may be begun while an earlier one is unfinished
_SECONDS_TO_STOP = 0.5

Job = tuple[int, int]  # a deal and a rotation


class Lanes:
    """The threads are daemons, since nothing can stop a bot that is waiting for a socket.

    `finished` has the deals that wait for their turn. `keep` is told of each as soon as it ends.
    """

    def __init__(
        self,
        fixture: Fixture,
        play: Callable[[range, int], Block],
        finished: dict[int, Block],
        keep: Callable[[Block], None],
    ) -> None:
        self._fixture, self._play, self._finished, self._keep = fixture, play, finished, keep
        self._games: dict[int, dict[int, Block]] = defaultdict(dict)  # by deal and rotation
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[tuple[Job, Block | BaseException]] = queue.SimpleQueue()
        self._over, self._halted = threading.Event(), False

    def blocks(self, deals: range, lanes: int) -> Generator[Block, None, None]:
        """Yield a block for each deal, in order."""
        sides, had = self._fixture.rules.sides, set(self._finished)
        jobs = ((deal, turn) for deal in deals if deal not in had for turn in range(sides))
        threads: list[threading.Thread] = []
        job, flying = next(jobs, None), 0
        try:
            for deal in deals:
                while deal not in self._finished:
                    horizon = deal + (1 if self._halted else _AHEAD * lanes)
                    while job and flying < lanes and job[0] < horizon:
                        self._jobs.put(job)
                        job, flying = next(jobs, None), flying + 1
                        if flying > len(threads):
                            threads.append(threading.Thread(target=self._work, daemon=True))
                            threads[-1].start()
                    with suppress(queue.Empty):
                        if error := self._take(*self._results.get(timeout=POLL), due=deal):
                            raise error
                        flying -= 1
                    check_stop()
                yield self._finished.pop(deal)
        finally:
            self._stop(threads)

    def _work(self) -> None:
        stop_when(self._over)
        for deal, rotation in iter(self._jobs.get, None):
            try:
                self._results.put(((deal, rotation), self._play(range(deal, deal + 1), rotation)))
            except BaseException as error:
                self._results.put(((deal, rotation), error))

    def _take(self, job: Job, game: Block | BaseException, due: int = -1) -> BaseException | None:
        if isinstance(game, BaseException):
            return game
        (deal, rotation), fixture = job, self._fixture
        self._games[deal][rotation] = game
        self._halted |= bool(game.incidents) and not fixture.forfeits
        if len(self._games[deal]) == fixture.rules.sides:
            games = [game for _, game in sorted(self._games.pop(deal).items())]
            block = self._finished[deal] = join_games(games, fixture.distinct)
            if deal != due and (fixture.forfeits or not block.incidents):
                self._keep(block)
        return None

    def _stop(self, threads: list[threading.Thread]) -> None:
        self._over.set()
        for _ in threads:
            self._jobs.put(None)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
        while not self._results.empty():
            job, game = self._results.get()
            if isinstance(game, Block) and not game.incidents:  # Ctrl-C may have caused the fault
                self._take(job, game)
