"""A small process that outlives a run by a moment, to end every program that the run started.

Those are found by a mark in their environment, which a program passes on to its own children,
however they detach. Run as a script, this file is that process, and so imports nothing of ours.
"""

import os
import signal
import subprocess
import sys
import threading
import uuid
from contextlib import suppress

import psutil

_CLOSE = b"\0"
_SECONDS_TO_STOP = 1.5


class Reaper:
    """Ends the marked programs when it is closed, or when this process dies in any way."""

    def __init__(self) -> None:
        self.mark = f"ESCOBA_RUN_{uuid.uuid4().hex}"
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self.mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self.pipe = self._process.stdin.fileno()
        """A stop signal's number, written to this, has this process killed if it is slow to go."""

    def close(self) -> None:
        self._process.communicate(_CLOSE)


def kill_family(pid: int) -> None:
    """Kill a process, and all that descend from it."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()


def _watch(mark: str, parent: int) -> None:
    deadline = threading.Timer(_SECONDS_TO_STOP, _kill_parent, [parent])
    while (heard := os.read(0, 1)) not in (b"", _CLOSE):
        if heard[0] in (signal.SIGINT, signal.SIGTERM) and not deadline.ident:
            deadline.start()
    deadline.cancel()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if mark in process.environ():
                kill_family(process.pid)


def _kill_parent(parent: int) -> None:
    """End a run that is stuck in a bot's compiled code, where Python hears no signal."""
    for child in psutil.Process(parent).children():
        if child.pid != os.getpid():
            kill_family(child.pid)
    psutil.Process(parent).kill()


if __name__ == "__main__":
    _watch(sys.argv[1], os.getppid())
