"""Ctrl-C and SIGTERM as a request to stop at the end of an update."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


class Stopped(KeyboardInterrupt):
    """A run was asked to stop, and has saved everything."""

    def __init__(self, folder: Path, steps: int) -> None:
        super().__init__(f"stopped and saved at step {steps:,}")
        self.folder = folder


class _Abandoned(KeyboardInterrupt):
    pass


class StopRequests:
    """A second Ctrl-C doesn't wait. A second SIGTERM does, as schedulers often send several."""

    def __init__(self) -> None:
        self.asked = self._abandonable = False

    @contextmanager
    def listening(self) -> Iterator[None]:
        names = [name for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
        if threading.current_thread() is not threading.main_thread():
            names = []
        before = {name: signal.signal(getattr(signal, name), self._hear) for name in names}
        try:
            yield
        finally:
            for name, handler in before.items():
                signal.signal(getattr(signal, name), handler or signal.SIG_DFL)

    @contextmanager
    def abandonable(self) -> Iterator[None]:
        """Mark work that changes nothing, and that a request therefore cuts short."""
        self._abandonable = True
        try:
            with suppress(_Abandoned):
                yield
        finally:
            self._abandonable = False

    def _hear(self, number: int, _frame: Any) -> None:
        again, self.asked = self.asked, True
        if again and number == signal.SIGINT:
            raise KeyboardInterrupt
        if self._abandonable:
            self._abandonable = False
            raise _Abandoned
        with suppress(OSError):  # not by print, which the signal may have interrupted
            os.write(2, b"escoba: stopping after this update; Ctrl-C again leaves at once\n")
