"""What the commands that play matches share."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from .._arena.match import ON_ERROR
from .rule_options import add_rule_options, rules_from

SPEC_HELP = (
    "a built-in agent, run folder, file.py:Class, module:Class or 'program:run=COMMAND', "
    "as [label=]spec[:key=value]"
)


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--workers", type=int, metavar="N", help="cores to use (default, and at most, all)")
    add("--concurrency", type=int, metavar="N", help="games in flight, for bots that wait")
    add("--json", action="store_true", help="print the result as JSON")
    add("--fresh", action="store_true", help="reuse no kept deal, and play them all anew")


def add_arena_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="decides all chance (default 0)")
    add_worker_options(parser)
    add("--record", metavar="FILE", help="write every game to FILE, as JSON Lines")
    add(
        "--on-error",
        type=str.lower,
        choices=ON_ERROR,
        default="stop",
        help="when a bot fails, stop the run (default) or forfeit that game",
    )
    add(
        "--no-recheck",
        dest="recheck",
        action="store_false",
        help="reuse kept deals without playing a sample again to see that no bot has changed",
    )
    add("--move-time", type=float, metavar="SECONDS", help="limit each move of users' bots")
    add_rule_options(parser)


def arena_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("deals", "seed", "workers", "record", "on_error", "move_time", "fresh", "recheck")
    options = {name: getattr(arguments, name) for name in (*names, "concurrency")}
    return options | {"rules": rules_from(arguments), "progress": True}


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep stdout for the result, whether bots print from Python, from C or as Python exits."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
            gc.collect()
    finally:
        if sys.__stdout__:
            sys.__stdout__.flush()
        os.dup2(stdout, 1)
        os.close(stdout)
        atexit.register(os.dup2, 2, 1)  # the last to be registered runs first
