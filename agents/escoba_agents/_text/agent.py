"""An agent made of a function from a prompt to a reply."""

import copy
import os
import random
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from escoba_env import Move, Rules, View
from escoba_env._support.checks import check_int

from .._core.agent import Asking, BuiltInAgent
from .._core.entrants import load_agent
from .._core.errors import BotFailure
from .._core.seating import dismiss
from .._core.stopping import check_stop
from .._core.waiting import settled
from .prompt import VERSION, write_prompt, write_retry
from .replies import read_move
from .transcript import add_exchange, check_transcript


class TextAgent(Asking):
    """Asks `ask(prompt)`, a plain or async function, for each move that isn't forced.

    A reply with no legal move in it is answered with the reason, up to `retries` times. Then the
    agent `fallback` moves or, if that is None, it is a fault, as is any error that `ask` raises.
    `transcript` is a file to which every prompt and reply is added.
    """

    prompt_version = VERSION

    def __init__(
        self,
        ask: Callable[[str], str | Awaitable[str]],
        retries: int = 2,
        fallback: Any = "random",
        transcript: str | os.PathLike[str] | None = None,
    ) -> None:
        if not callable(ask):
            raise TypeError(f"ask must be a function from a prompt to a reply, not {ask!r:.40}")
        self._asker, self._retries = ask, check_int("retries", retries, 0, 100)
        self._fallback = None if fallback is None else load_agent(fallback, 0)
        self._transcript = None if transcript is None else Path(transcript).absolute()
        self._game = 0
        if self._transcript:
            check_transcript(self._transcript)

    def __deepcopy__(self, memo: dict[int, Any]) -> "TextAgent":
        """Share the function, and so the model or client behind it."""
        other = memo[id(self)] = copy.copy(self)
        if getattr(self._asker, "__self__", None) is not self:
            memo[id(self._asker)] = self._asker
        vars(other).update(copy.deepcopy(vars(self), memo))
        return other

    def prompt(self, view: View) -> str:
        """Return the standard prompt. A subclass may write its own."""
        return write_prompt(view)

    def reset(self, seat: int, rules: Rules, seed: int) -> None:
        self._game = random.Random(seed).getrandbits(48)
        if isinstance(self._fallback, BuiltInAgent):
            self._fallback._reseed(seed)
        elif reset := getattr(self._fallback, "reset", None):
            settled(reset(seat, rules, seed))

    def match_over(self) -> None:
        dismiss("the fallback", self._fallback)

    def act(self, view: View) -> Move:
        view._check_to_move()
        if len(moves := view.legal_moves()) == 1:
            return moves[0]
        first = prompt = self.prompt(view)
        for attempt in range(self._retries + 1):
            check_stop()
            self._retried += attempt > 0
            reply, move, reason = settled(self._asker(prompt)), None, ""
            if not isinstance(reply, str | None):  # a provider gives None for an empty reply
                raise TypeError(f"ask must return the reply as text, not {type(reply).__name__}")
            try:
                move = read_move(reply or "", view)
            except ValueError as error:
                reason = str(error)
            self._keep(view, attempt, prompt, reply, move, reason)
            if move:
                return move
            prompt = write_retry(first, reply or "", reason)
        if self._fallback is None:
            raise BotFailure(f"gave no legal move: {reason}", f"Its last reply: {reply!r:.2000}")
        self._fell_back += 1
        return settled(self._fallback.act(view))

    def _keep(
        self, view: View, attempt: int, prompt: str, reply: Any, move: Move | None, reason: str
    ) -> None:
        if self._transcript:
            standard = type(self).prompt is TextAgent.prompt
            fields = {
                "prompt_version": VERSION if standard else None,
                "game": self._game,
                "round": int(view._state["round"]),
                "play": len(view.moves),
                "attempt": attempt,
                "prompt": prompt,
                "reply": reply,
                "move": move and str(move),
                "error": reason or None,
            }
            add_exchange(self._transcript, fields)
