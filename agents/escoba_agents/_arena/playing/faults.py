"""What is said when a bot fails: the error, the position, and a script that repeats it."""

import textwrap
import traceback

import numpy as np

from escoba_env._engine.moves import NO_MOVE
from escoba_env._support.arrays import Array
from escoba_env.records import Record

from ..._core.errors import summarise, users_frames
from ..._core.seating import OnFault
from ..._core.wording import printable
from ..fixture import Fixture

_MOST_FRAMES = 8


class BotFailure(Exception):
    """A bot's error as plain text, which can cross between processes."""

    def __init__(self, summary: str, frames: str = "") -> None:
        super().__init__(summary, frames)
        self.summary, self.frames = summary, frames

    @classmethod
    def of(cls, error: BaseException) -> "BotFailure":
        if isinstance(error, BotFailure):
            return error
        frames = users_frames(error)
        return cls(summarise(error), "".join(traceback.format_list(frames[-_MOST_FRAMES:])))


class Broken:
    """Sits in for a bot that couldn't be loaded, and forfeits each game."""

    def __init__(self, error: Exception, on_fault: OnFault) -> None:
        self._failure, self._on_fault = BotFailure(str(error)), on_fault

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        pass

    def choose(self, rows: Array) -> Array:
        for row in rows.tolist():
            self._on_fault(row, self._failure)
        return np.full(len(rows), NO_MOVE)


def report(
    fixture: Fixture,
    index: int,
    deal: int,
    failure: BotFailure,
    record: Record,
    *,
    game_seed: int,
    agent_seed: int,
) -> str:
    """Describe the failure of entrant `index` in the last position of `record`."""
    entrant, view = fixture.entrants[index], record.game().view()
    others = " and ".join(other.name for other in fixture.entrants if other is not entrant)
    moves = " ".join(map(str, record.moves))
    script = f"""\
        from escoba_agents import load_agent
        from escoba_env import Game, Rules
        game = Game({record.rules!r}, seed={game_seed})
        bot = load_agent({repr(entrant.spec) if entrant.spec else "your_bot"})
        if hasattr(bot, "reset"):
            bot.reset({view.seat}, game.rules, {agent_seed})
        for move in {moves!r}.split():
            if game.turn == {view.seat}:
                bot.act(game.view())
            game.play(move)
        game.play(bot.act(game.view()))"""
    lines = [
        printable(f"{entrant.name} failed against {others}, in deal {deal + 1}, ")
        + f"at move {len(record.moves) + 1}: {failure.summary}",
        *map(printable, failure.frames.splitlines()),
        "The position:",
        textwrap.indent(str(view), "    "),
        f"To reproduce it, play the match again with seed {fixture.seed}, or run:",
        textwrap.indent(textwrap.dedent(script), "    "),
    ]
    return "\n".join(lines)
