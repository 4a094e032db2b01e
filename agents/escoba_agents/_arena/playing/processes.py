"""Child processes that each host one object with a `close`, and can be killed at any moment.

They are started with `subprocess`, not `multiprocessing`, which would run the user's script again.
"""

import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import PathFinder
from typing import IO, Any

import cloudpickle

from ..._core.reaper import OWN_GROUP, Reaper, kill_group
from ..._core.stopping import stop_when

_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)
_THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_TICK, _SUSPENDED = 0.02, 0.1  # seconds
PATIENCE = 5.0  # seconds for the bots' `match_over`
_GONE = object()
_PACKING = threading.Lock()  # cloudpickle's registry is global


class ProcessLost(ChildProcessError):
    """The process ended before it answered."""


class Unsendable(Exception):
    """An object can't be copied to another process."""


def pack(build: Any, *arguments: Any, bots: Iterable[Any]) -> bytes:
    """Write a recipe for `Process.host`. Bots whose modules a child can't import go whole."""
    modules = {sys.modules.get(getattr(bot, "__module__", "")) for bot in bots}
    with _PACKING, ExitStack() as undo:
        for module in modules:
            if module and not _is_on_path(module.__name__):
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return cloudpickle.dumps((build, arguments))
        except Exception as error:
            raise Unsendable(error) from error


def _is_on_path(module: str) -> bool:
    package = module.partition(".")[0]
    return package == __name__.partition(".")[0] or PathFinder.find_spec(package) is not None


class Process:
    def __init__(self, mark: str) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-u", "-c", _BOOT, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=dict.fromkeys(_THREAD_SETTINGS, "1") | dict(os.environ) | {mark: "1"},
            **OWN_GROUP,
        )
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._recipe: bytes | None = None
        self.paused = 0.0  # the seconds of the last call for which this program was suspended
        arguments = (self._child.stdout, self._answers)
        threading.Thread(target=_listen, args=arguments, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def host(self, recipe: bytes) -> bool:
        """Have the process build an object, unless it has this one. Return whether it did."""
        if recipe == self._recipe:
            return False
        self._recipe = None
        self.call(None, recipe)
        self._recipe = recipe
        return True

    def call(self, method: str | None, *arguments: Any, timeout: float | None = None) -> Any:
        """Call a method of the hosted object. Raises TimeoutError, after killing it, if late."""
        assert self._child.stdin is not None
        started = time.monotonic()
        with suppress(OSError, ValueError):  # it is dead, which the listener will say
            pickle.dump((method, arguments), self._child.stdin)
            self._child.stdin.flush()
        answer = self._wait(started, math.inf if timeout is None else timeout)
        if answer is _GONE:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(1)
            self.kill()
            raise ProcessLost(f"its process ended with status {self._child.returncode}")
        result, error = answer
        if error is not None:
            raise error
        return result

    def _wait(self, started: float, timeout: float) -> Any:
        """Wait in ticks. One that runs far over shows a suspension, which is no fault of a bot."""
        self.paused, tick_began, answer = 0.0, started, None
        while answer is None:
            if tick_began - started - self.paused > timeout:
                self.kill()
                raise TimeoutError
            with suppress(queue.Empty):
                answer = self._answers.get(timeout=_TICK)
            now = time.monotonic()
            if now - tick_began > _SUSPENDED:
                self.paused += now - tick_began
            tick_began = now
        return answer

    def hang_up(self) -> None:
        """Have it stop what it is doing, close its object, and end."""
        assert self._child.stdin is not None
        with suppress(OSError):
            self._child.stdin.close()

    def kill(self, not_before: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(not_before - time.monotonic())
        if self.alive:
            kill_group(self._child)
        self.hang_up()


class ProcessPool:
    """Lends processes to threads, and keeps idle ones by what they are for."""

    def __init__(self) -> None:
        self._idle: dict[Hashable, list[Process]] = defaultdict(list)
        self._lent: set[Process] = set()
        self._lock = threading.Lock()
        self._closed = False
        self._reaper: Reaper | None = None

    @contextmanager
    def borrow(self, purpose: Hashable) -> Iterator[Process]:
        with self._lock:
            if self._closed:
                raise RuntimeError("the run is over")
            idle = self._idle[purpose]
            self._reaper = self._reaper or Reaper()
            process = idle.pop() if idle else Process(self._reaper.mark)
            self._lent.add(process)
        try:
            yield process
        except KeyboardInterrupt:
            process.kill()
            raise
        finally:
            with self._lock:
                self._lent.discard(process)
                if process.alive:
                    idle.append(process)
                else:
                    process.kill()

    def keep_only(self, purposes: Collection[Hashable]) -> None:
        """End the idle processes of other purposes."""
        with self._lock:
            others = [self._idle.pop(purpose) for purpose in set(self._idle).difference(purposes)]
        _end([process for idle in others for process in idle], PATIENCE)

    def close(self, patience: float) -> None:
        """End every process, which frees any thread that is waiting for one."""
        with self._lock:
            self._closed = True
            everybody = [*self._lent, *(each for idle in self._idle.values() for each in idle)]
        try:
            _end(everybody, patience)
        finally:
            if self._reaper:
                self._reaper.close()


def _end(processes: list[Process], patience: float) -> None:
    deadline = time.monotonic() + patience
    for process in processes:
        process.hang_up()
    for process in processes:
        process.kill(deadline)


def _listen(stream: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    with stream, suppress(Exception):
        while True:
            messages.put(pickle.load(stream))
    messages.put(_GONE)


def serve() -> None:
    """Be the child. The pipes move aside, so that a bot's `print` and `input` can't harm them."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    hung_up, hosted = threading.Event(), None

    def listen() -> None:
        _listen(incoming, requests)
        hung_up.set()
        time.sleep(PATIENCE)
        _die()

    threading.Thread(target=listen, daemon=True).start()
    stop_when(hung_up)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for method, arguments in iter(requests.get, _GONE):
            try:
                if method is None:
                    if hosted:
                        hosted.close()
                    hosted, result = _unpack(*arguments), None
                else:
                    result = getattr(hosted, method)(*arguments)
                answer = pickle.dumps((result, None))
            except Exception as error:
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = pickle.dumps((None, error))
            outgoing.write(answer)
            outgoing.flush()
    stop_when(threading.Event())
    if hosted:
        hosted.close()
    _die()


def _die() -> None:
    if hasattr(os, "killpg"):  # with whatever the bot has started
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _unpack(recipe: bytes) -> Any:
    try:
        build, arguments = pickle.loads(recipe)
    except Exception as error:
        raise Unsendable(f"{type(error).__name__}: {error}") from None
    return build(*arguments)
