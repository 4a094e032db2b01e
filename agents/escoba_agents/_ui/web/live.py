"""The games being played."""

import asyncio
import secrets
import time
from typing import Any

from starlette.exceptions import HTTPException

from escoba_env import Move, View

from ..session import PERSON, Session

MAX_GAMES = 100
IDLE_MINUTES = 30


class LiveGame:
    """A session whose changes are counted, so that a stale or doubled request can be told."""

    def __init__(self, session: Session) -> None:
        self.id, self.lock, self.used = secrets.token_urlsafe(12), asyncio.Lock(), time.monotonic()
        self._session, self._ended, self._step = session, False, 0
        self._publish()

    @property
    def over(self) -> bool:
        return self.state["record"] is not None

    def move(self, step: int, text: str) -> None:
        self.view(step)
        self._session.play(Move.parse(text))
        self._publish()

    def advance(self, step: int) -> None:
        """Have an opponent move, or go on from a round's sheet to the next deal."""
        self._check(step)
        if self._session.finished:
            self._session.next_round()
        elif self._persons_turn():
            raise HTTPException(409, "it is your turn")
        else:
            self._session.play_opponent()
        self._publish()

    def end(self) -> None:
        """Stop the game for good, which frees its record: that shows every card."""
        if not self.over:
            self._ended = True
            self._publish()

    def view(self, step: int) -> View:
        """Return the person's view, if they are to move."""
        self._check(step)
        if not self._persons_turn():
            raise HTTPException(409, "it isn't your turn")
        return self._session.game.view(PERSON)

    def _check(self, step: int) -> None:
        if self.over:
            raise HTTPException(409, "the game is over")
        if step != self._step:
            raise HTTPException(409, "the game has moved on since that request was made")

    def _persons_turn(self) -> bool:
        return not self._session.finished and self._session.game.turn == PERSON

    def _publish(self) -> None:
        """Replace `state` in one go: it is read without the lock, while an opponent thinks."""
        session = self._session
        over = self._ended or session.game.over
        self._step += 1
        self.state: dict[str, Any] = {
            "id": self.id,
            "step": self._step,
            "rules": session.game.rules,
            "names": session.names,
            "scene": session.scene(PERSON),
            "moves": session.game.legal_moves() if self._persons_turn() and not over else [],
            "record": session.record().to_json() if over else None,
        }


class LiveGames:
    def __init__(self) -> None:
        self._games: dict[str, LiveGame] = {}

    def find(self, game_id: str) -> LiveGame:
        if game_id not in self._games:
            raise HTTPException(404, "the server doesn't have this game any more")
        self._games[game_id].used = time.monotonic()
        return self._games[game_id]

    def add(self, game: LiveGame) -> None:
        if len(self._games) >= MAX_GAMES:
            del self._games[self._spare().id]
        self._games[game.id] = game

    def _spare(self) -> LiveGame:
        idle = time.monotonic() - 60 * IDLE_MINUTES
        if spare := [game for game in self._games.values() if game.over or game.used < idle]:
            return min(spare, key=lambda game: (not game.over, game.used))
        raise HTTPException(
            429,
            f"{MAX_GAMES} games are under way, which is the limit: "
            f"end one, or wait until one has been idle for {IDLE_MINUTES} minutes",
        )
