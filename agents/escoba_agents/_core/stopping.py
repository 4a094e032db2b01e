"""Stopping promptly: signals, and long work in threads that no signal reaches."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

Result = TypeVar("Result")
POLL = 0.2  # seconds: a signal that lands on another thread doesn't end the main one's wait
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
STOP_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_this_thread = threading.local()


@contextmanager
def on_stop_signals(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Handle Ctrl-C, SIGTERM and a closed terminal, but for any that is ignored, as by nohup."""
    is_main = threading.current_thread() is threading.main_thread()
    heeded = [n for n in STOP_SIGNALS if is_main and signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old or signal.SIG_DFL)


def stop_when(event: threading.Event) -> None:
    """Make `check_stop` raise in this thread, once the event is set."""
    _this_thread.event = event


def stop_event() -> threading.Event | None:
    return getattr(_this_thread, "event", None)


def check_stop() -> None:
    """Long work calls this a few times a second."""
    if (event := stop_event()) and event.is_set():
        raise KeyboardInterrupt


def result_of(future: Future[Result]) -> Result:
    """Wait for another thread's work. Being stopped meanwhile cancels it."""
    try:
        while not wait([future], POLL).done:
            check_stop()
        return future.result()
    finally:
        future.cancel()
