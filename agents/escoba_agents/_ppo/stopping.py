"""Ctrl-C and SIGTERM as a request to stop at the end of an update."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Stopped(KeyboardInterrupt):
    """A run was asked to stop, and has saved everything."""

    def __init__(self, folder: Path, steps: int) -> None:
        super().__init__(f"stopped and saved at step {steps:,}")
        self.folder = folder


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    asked = threading.Event()
    names = (
        ("SIGINT", "SIGTERM", "SIGBREAK")
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {number: signal.signal(number, lambda *_: asked.set()) for number in numbers}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)
