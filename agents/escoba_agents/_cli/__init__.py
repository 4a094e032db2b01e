"""The `escoba` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from escoba_env._support.checks import suggest

from .._core.agent import AgentError

_COMMANDS = {
    "train": "train a PPO agent by self-play",
    "match": "play two agents against each other on duplicate deals",
    "tournament": "play a round robin and rate the agents",
    "exploit": "train a best response against an agent",
    "advise": "rank the moves of a position",
    "play": "play against agents in the terminal",
    "replay": "print or review a recorded game",
    "serve": "play and study in the browser",
    "agents": "list the built-in agents and their options",
}
_MISTAKE, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(_MISTAKE, f"{self.prog}: error: {message}\n")


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="escoba", description="Train, compare and play Escoba agents.")
    parser.add_argument("--version", action="version", version=version("escoba-env"))
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    if words and not words[0].startswith("-") and words[0] not in _COMMANDS:
        parser.error(f"unknown command {words[0]!r}{suggest(words[0], _COMMANDS)}")
    flags: list[str] = []
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:  # only the chosen command pays for its imports
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            flags = list(command._option_string_actions)
    arguments, unknown = parser.parse_known_args(words or ["--help"])
    if hasattr(arguments, "agents"):  # argparse leaves agents that follow a flag
        while unknown and not unknown[0].startswith("-"):
            arguments.agents = [*arguments.agents, unknown.pop(0)]
    if unknown:
        parser.error(f"unknown argument {unknown[0]!r}{suggest(unknown[0].split('=')[0], flags)}")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that isn't UTF-8 must not crash us
            stream.reconfigure(errors="backslashreplace")
    try:
        arguments = _parse(list(sys.argv[1:] if argv is None else argv))
        status = arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("escoba: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (AgentError, ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        print(f"escoba: error: {_explain(error)}", file=sys.stderr)
        return _MISTAKE
    return status or 0


def _explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
