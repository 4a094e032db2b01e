"""Errors in users' code, told briefly and without our own frames."""

import importlib
import traceback
from pathlib import Path

import escoba_env
from escoba_env._support.console import printable, printable_lines

from .agent import AgentError

_LONGEST_ERROR, _MOST_FRAMES = 500, 8
_OUR_FOLDERS = [str(Path(__file__).parents[1]), *escoba_env.__path__, *importlib.__path__]


class UnusableAgent(AgentError, ImportError):
    """A user's own code can't be imported or built, so under forfeits it loses every game."""


class BotFailure(AgentError):
    """A bot's error as plain text, which can cross between processes."""

    def __init__(self, summary: str, details: str = "") -> None:
        super().__init__(summary, details)
        self.summary, self.details = summary, details

    def __str__(self) -> str:
        return printable_lines(f"{self.summary}\n{self.details}".rstrip())

    @classmethod
    def of(cls, error: BaseException) -> "BotFailure":
        if isinstance(error, BotFailure):
            return error
        frames = users_frames(error)
        return cls(summarise(error), "".join(traceback.format_list(frames[-_MOST_FRAMES:])))


def too_late(limit: float, task: str = "for a move") -> str:
    return f"ran out of time: it took over {limit:g} s {task}"


def summarise(error: BaseException) -> str:
    """Put any error on one line."""
    if isinstance(error, BotFailure):
        return printable(error.summary)
    line = " ".join(traceback.format_exception_only(error)[0].split())[:_LONGEST_ERROR]
    if isinstance(error, SyntaxError):
        line = f"{type(error).__name__}: {error}"
    notes = " ".join(map(str, getattr(error, "__notes__", ())))[:_LONGEST_ERROR]
    return printable(f"{line} {notes}".rstrip())


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return an error's traceback without our own code and that of `import`."""
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen")
        and not any(Path(frame.filename).is_relative_to(ours) for ours in _OUR_FOLDERS)
    ]


def unusable(task: str, error: BaseException) -> UnusableAgent:
    """Name the error, and the last line that it passed in the user's outermost file."""
    frames, place = users_frames(error), ""
    if frames and not isinstance(error, SyntaxError):  # which names its own line
        last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
        place = f" ({Path(last.filename).name}, line {last.lineno})"
    return UnusableAgent(f"can't {task}: {summarise(error)}{place}")
