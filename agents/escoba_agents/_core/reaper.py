"""A small process that outlives this one by a moment, to end the programs that bots have started.

It finds them by a mark in their environment, which a program passes on to its own children however
they detach, and by watching this process's family. Run as a script, this file is that process, so
it imports nothing of ours.
"""

import functools
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

_CLOSE, _WATCH, _UNWATCH = b"\xfd", b"\xfe", b"\xff"  # any other byte is a signal's number
_STOPS = [getattr(signal, name, 0) for name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_TO_STOP, _POLL = 1.5, 0.1
OWN_GROUP: dict[str, Any] = {  # for Popen, so that Ctrl-C is for the parent alone
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    "process_group": 0 if os.name == "posix" else None,
}


class Reaper:
    """Ends the marked programs when it is closed, or when this process dies in any way."""

    def __init__(self) -> None:
        self.mark = f"ESCOBA_RUN_{uuid.uuid4().hex}"
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.mark, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.pipe, self._answers = self._process.stdin.fileno(), self._process.stdout.fileno()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Count as a bot's every program that starts meanwhile.

        A stop signal's number, written to `pipe`, then has this process killed if it is slow to go.
        """
        os.environ[self.mark] = "1"
        self._tell(_WATCH)
        try:
            yield
        finally:
            del os.environ[self.mark]
            self._tell(_UNWATCH)

    def close(self) -> None:
        self._process.communicate(_CLOSE)

    def _tell(self, message: bytes) -> None:
        with suppress(OSError):
            os.write(self.pipe, message)
            os.read(self._answers, 1)


@functools.cache
def reaper_of(_process_id: int) -> Reaper:
    """Return the one that lasts until this process has ended, exit handlers and all."""
    return Reaper()


def kill_group(child: subprocess.Popen[bytes]) -> None:
    """Kill a child that leads a process group, with its family and the orphans in that group."""
    if child.poll() is None:
        with suppress(psutil.Error):
            kill_family(psutil.Process(child.pid))
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def kill_family(process: psutil.Process) -> None:
    """Kill a process, and all that descend from it."""
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()


def _reap(mark: str, parent: psutil.Process) -> None:
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[messages], daemon=True).start()
    spared: set[psutil.Process] | None = None  # while watching: the family as it was before
    started, deadline, heard = set[psutil.Process](), float("inf"), b""
    with suppress(psutil.Error):
        while heard != _CLOSE and os.getppid() == parent.pid:  # a fork may keep the pipe open
            heard = b""
            with suppress(queue.Empty):
                heard = messages.get(timeout=_POLL)
            if heard == _WATCH:
                spared = set(parent.children(recursive=True))
            elif spared is not None:
                started |= set(parent.children(recursive=True)) - spared
            if heard == _UNWATCH:
                spared, deadline = None, float("inf")
            if heard in (_WATCH, _UNWATCH):
                os.write(1, heard)
            elif heard and heard[0] in _STOPS:
                deadline = min(deadline, time.monotonic() + _SECONDS_TO_STOP)
            if time.monotonic() > deadline:  # it is stuck in compiled code, deaf to signals
                parent.kill()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process in started or mark in process.environ():
                kill_family(process)


def _listen(messages: "queue.SimpleQueue[bytes]") -> None:
    while heard := os.read(0, 1):
        messages.put(heard)
    messages.put(_CLOSE)


if __name__ == "__main__":
    _reap(sys.argv[1], psutil.Process(int(sys.argv[2])))
