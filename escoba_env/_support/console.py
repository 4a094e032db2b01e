"""Lines for a person, on stderr."""

import os
import sys
from contextlib import suppress


def printable(text: str) -> str:
    """Spell out line breaks, escape codes and the like, so that text stays text, on one line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def say(text: str) -> None:
    """Print to stderr. A reader that has gone, such as `head`, must never stop the work."""
    try:
        if sys.stderr is not None:
            print(printable_lines(text), file=sys.stderr, flush=True)
    except OSError:
        with suppress(OSError):  # or Python would fail on what is left in the buffer, at its exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def notify(line: str) -> None:
    say(f"escoba: {printable(line)}")
