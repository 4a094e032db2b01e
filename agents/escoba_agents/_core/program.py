"""`program:run=COMMAND`: a bot in any language, which answers JSON views with moves."""

import copy
import functools
import itertools
import math
import os
import random
import shlex
import shutil
import weakref
from pathlib import Path
from typing import Any

from escoba_env import Move, Rules, View
from escoba_env._engine.single import try_move_in
from escoba_env._internal import copy_games, encode, refusal
from escoba_env._support.checks import check_number

from .program_process import ProgramProcess

_STARTUP_SECONDS = 3.0
_parse = functools.lru_cache(maxsize=1 << 12)(Move.parse)


def split_command(run: Any) -> list[str]:
    """Part a command into words as a shell would, though no shell ever reads it."""
    try:
        words = shlex.split(str(run).replace("\\", "/") if os.name == "nt" else str(run))
    except ValueError as error:
        raise ValueError(f"can't read the command {run!r}: {str(error).lower()}") from None
    if not words:
        raise ValueError("name the program's command, as in 'program:run=node bot.js'")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111 (it never raises)


class _Line:
    """The way to a program's process, which is started when it is needed, and again if it dies."""

    def __init__(self, words: list[str], folder: str) -> None:
        self._words, self._folder = words, folder
        self._process: ProgramProcess | None = None
        self.slots, self.limit = itertools.count(), math.inf

    def open(self) -> tuple[ProgramProcess, bool]:
        """Return the process, and whether it is new."""
        if self._process:
            return self._process, False
        self._process = ProgramProcess(self._words, self._folder)
        self._end = weakref.finalize(self, self._process.end)
        return self._process, True

    def close(self) -> None:
        if self._process:
            self._process = None
            self._end()


class ProgramAgent:
    """One seat's games with a program. Its `sibling`s play other games through the same process."""

    def __init__(self, run: str, folder: str = ".", startup: float = _STARTUP_SECONDS) -> None:
        self._options = run, folder, check_number("startup", startup, 0, 3600)
        words = split_command(run)
        if not shutil.which(Path(folder, words[0]) if os.path.dirname(words[0]) else words[0]):  # noqa: PTH120
            there = Path(folder, words[0]).is_file()
            hint = f": make it executable and write ./{Path(words[0]).name}, or name what runs it"
            raise FileNotFoundError(f"there is no program {words[0]}{hint if there else ''}")
        self._line = _Line(words, folder)
        self._slot, self._rng = next(self._line.slots), random.Random()
        self._told: ProgramProcess | None = None  # the process that knows of this game

    def __reduce__(self) -> Any:
        return ProgramAgent, self._options

    def sibling(self) -> "ProgramAgent":
        other = object.__new__(ProgramAgent)
        vars(other).update(vars(self), _slot=next(self._line.slots), _rng=copy.copy(self._rng))
        return other

    def limit_time(self, seconds: float) -> None:
        self._line.limit = seconds

    def reset(self, seat: int, rules: Rules, seed: int) -> None:
        self._told, self._rng = None, random.Random(seed)

    def act(self, view: View) -> Move:
        view._check_to_move()
        process, is_new = self._line.open()
        new_game, self._told = str(self._told is not process).lower(), process
        more = f'"slot":{self._slot},"new_game":{new_game},"seed":{self._rng.getrandbits(31)}'
        limit = self._line.limit + (self._options[2] if is_new else 0)
        try:
            return _read_move(process, process.ask(f"{view.to_json()[:-1]},{more}}}", limit), view)
        except BaseException:
            self._line.close()
            raise

    def match_over(self) -> None:
        self._line.close()


def _read_move(process: ProgramProcess, answer: str, view: View) -> Move:
    try:
        move = _parse(answer.strip().strip('"'))
    except ValueError:
        example = view.legal_moves()[0]
        reason = f"answered {answer.strip()!r:.200}, which is no move such as {example}"
        raise process.failure(reason) from None
    if not try_move_in(copy_games(view._row), encode(move)):
        raise process.failure(str(refusal(move, view.hand, view.table)))
    return move
