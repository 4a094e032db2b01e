"""Errors in users' code, told briefly and without our own frames."""

import importlib
import traceback
from pathlib import Path

import escoba_env
from escoba_env._support.console import printable

from .agent import AgentError

_LONGEST_ERROR = 500
_OUR_FOLDERS = [str(Path(__file__).parents[1]), *escoba_env.__path__, *importlib.__path__]


class UnusableAgent(AgentError, ImportError):
    """A user's own code can't be imported or built, so under forfeits it loses every game."""


def summarise(error: BaseException) -> str:
    """Put any error on one line."""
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
