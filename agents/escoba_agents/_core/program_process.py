"""A program that answers each line with a line, and is watched while it does."""

import os
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from escoba_env._support.console import notify

from .errors import BotFailure, too_late
from .reaper import OWN_GROUP, kill_group, reaper_of
from .stopping import check_stop, stop_event

MAX_ANSWER, MAX_CHATTER = 4096, 1 << 20  # bytes for one move, on stdout and on stderr
_KEPT_CHATTER, _SHOWN_LINES = 4000, 20
_TICK, _SUSPENDED = 0.02, 0.1  # seconds: a tick that takes longer shows that we were suspended
_SECONDS_TO_END, _SECONDS_TO_WONDER = 1.0, 20.0
_starting = threading.Lock()


class ProgramProcess:
    """One thread asks at a time. After any failure the process is dead."""

    def __init__(self, words: Sequence[str], folder: str) -> None:
        with _starting:
            mark = reaper_of(os.getpid()).mark
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            self._child: Any = subprocess.Popen(
                words, 0, cwd=folder, env=os.environ | {mark: "1"}, **pipes, **OWN_GROUP
            )
        except OSError as error:
            raise BotFailure(f"{words[0]} didn't start: {error.strerror}") from None
        self._name, self._chatter, self._chattered = " ".join(words), b"", 0
        self._since: float | None = None  # when the question under way was put
        self._limit, self._stop = float("inf"), stop_event()
        self._verdict = ""  # why it was killed
        self._killing, self.dead = threading.Lock(), False
        self._listener = threading.Thread(target=self._pass_chatter_on, daemon=True)
        self._listener.start()
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, line: str, limit: float) -> str:
        self._limit, self._stop, self._chattered, answer = limit, stop_event(), 0, b""
        self._since = time.monotonic()
        try:
            with suppress(OSError):  # it has ended, which reading shows
                self._child.stdin.write(line.encode() + b"\n")
            while b"\n" not in answer and len(answer) <= MAX_ANSWER:
                if not (more := self._child.stdout.read(MAX_ANSWER)):
                    check_stop()
                    raise self.failure(self._how_it_ended())
                answer += more
            waited, self._since = time.monotonic() - self._since, None
        except BaseException:
            self.kill()
            raise
        text, _, extra = answer.decode("utf-8-sig", "replace").partition("\n")
        if len(answer) > MAX_ANSWER:
            raise self.failure(f"flooded its output, with over {MAX_ANSWER:,} bytes for one move")
        if extra:
            lines = f"{text.rstrip()!r:.80} and {extra.splitlines()[0]!r:.80}"
            raise self.failure(f"printed {lines} for one move: all else must go to stderr")
        if waited > limit:
            raise self.failure(too_late(limit))
        return text

    def failure(self, summary: str) -> BotFailure:
        """Kill the program, and return the error to raise, with its last words."""
        self.kill()
        self._listener.join(_SECONDS_TO_END)
        lines = self._chatter.decode(errors="replace").splitlines()[-_SHOWN_LINES:]
        details = "\n    ".join(["The end of its stderr:", *lines]) if lines else ""
        return BotFailure(self._verdict or summary, details)

    def end(self) -> None:
        """Close its input, which tells it that there is no more to do, and give it a moment."""
        with suppress(OSError, subprocess.TimeoutExpired):
            self._child.stdin.close()
            self._child.wait(_SECONDS_TO_END)
        self.kill()
        self._listener.join(_SECONDS_TO_END)
        self._child.stdout.close()

    def kill(self, verdict: str = "") -> None:
        with self._killing:
            if not self.dead:
                self._verdict, self.dead = verdict, True
                kill_group(self._child)

    def _how_it_ended(self) -> str:
        try:
            status = self._child.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            return "closed its output without answering"
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"{how} before it answered"

    def _pass_chatter_on(self) -> None:
        with self._child.stderr as stream:
            while more := stream.read(_KEPT_CHATTER):
                self._chatter = (self._chatter + more)[-_KEPT_CHATTER:]
                self._chattered += len(more)
                if self._chattered > MAX_CHATTER:
                    self.kill(f"flooded its stderr, with over {MAX_CHATTER:,} bytes for one move")
                with suppress(OSError):
                    os.write(2, more)

    def _watch(self) -> None:
        """Kill it when that is the only way to free the thread that waits for its answer."""
        wondered = False
        while not self.dead:
            began = time.monotonic()
            time.sleep(_TICK)
            now, since = time.monotonic(), self._since
            if self._child.poll() is not None:  # its own children may still hold its pipes
                self.kill()
            elif since is None:
                continue
            elif now - began > _SUSPENDED:
                self._since = self._since and min(self._since + now - began, now)
            elif self._stop and self._stop.is_set():
                self.kill()
            elif now - since > self._limit:
                self.kill(too_late(self._limit))
            elif now - since > _SECONDS_TO_WONDER and not wondered:
                notify(f"still waiting for {self._name}: does it end and flush each answer's line?")
                wondered = True
