"""Seating any agent at many games at once, for the arena, the trainer and the vector envs.

A *slot* is one seat of one row: `row * players + seat`.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from escoba_env._engine.compiler import kernel
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.rng import draw
from escoba_env._engine.state import PLAYS
from escoba_env._internal import GameRows, decode, encode, refusal
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_ints
from escoba_env._support.console import printable

from .agent import AgentError, BuiltInAgent
from .entrants import Entrant
from .errors import summarise
from .policies import PolicyAgent, batched, form_of, with_hint

OnFault = Callable[[int, BaseException], None]  # called with the row; it may raise


class Player(Protocol):
    """One entrant at any seats of a `GameRows`."""

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        """Take these seats for new games. The seeds must tell nothing of the decks."""

    def choose(self, rows: Array) -> Array:
        """Return a legal move for the seat to move in each row, or NO_MOVE after a fault."""


def seat(entrant: Entrant, batch: GameRows, on_fault: OnFault | None = None) -> Player:
    """Seat an entrant. Unless `on_fault` deals with it, a fault raises AgentError."""

    def stop(row: int, error: BaseException) -> None:
        name, view = printable(entrant.name), batch.game(row).view()
        raise AgentError(f"{name} failed: {summarise(error)}\n{view}") from error

    build = entrant.builder()
    agent = entrant.at(batch.rules).first(build)
    if isinstance(agent, BuiltInAgent):
        agent._check_rules(batch.rules)
        return BuiltInPlayer(agent, batch)
    if hasattr(agent, "act_batch"):
        return BatchPlayer(agent, batch, on_fault or stop)
    if not hasattr(agent, "act"):
        batched(entrant.name, agent)  # refuses what is no policy either
    return InstancePlayer(entrant.name, build, batch, on_fault or stop)


@kernel
def _move_seeds(views: Array, rows: Array, slot_seeds: Array, out: Array) -> None:
    for i in range(len(rows)):
        view = views[i]
        slot = rows[i] * view.players + view.turn
        out[i] = draw(slot_seeds[slot], view.round * PLAYS + view.plays)


class BuiltInPlayer:
    """Each move's seed follows from the slot's, so no move depends on the rest of the batch."""

    def __init__(self, agent: BuiltInAgent, batch: GameRows) -> None:
        self._agent, self._batch = agent, batch
        self._seeds = np.zeros(len(batch) * batch.rules.players, np.int64)

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        self._seeds[rows * self._batch.rules.players + seats] = seeds

    def choose(self, rows: Array) -> Array:
        views = self._batch.concealed(rows)
        seeds, moves = np.empty(len(rows), np.int64), np.full(len(rows), NO_MOVE)
        _move_seeds(views, rows, self._seeds, seeds)
        self._agent._choose(views, seeds, moves)
        return moves


class InstancePlayer:
    """One instance a slot: `reset` before each game if it has that, and otherwise built afresh."""

    def __init__(
        self, name: str, build: Callable[[], Any], batch: GameRows, on_fault: OnFault
    ) -> None:
        self._name, self._build, self._batch, self._on_fault = name, build, batch, on_fault
        self._agents: dict[int, Any] = {}
        self._unprepared: dict[int, int] = {}  # the seeds of slots yet to move in their game

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        slots = rows * self._batch.rules.players + seats
        self._unprepared.update(zip(slots.tolist(), seeds.tolist(), strict=True))

    def choose(self, rows: Array) -> Array:
        views, players = self._batch.views(rows), self._batch.rules.players
        codes = []
        for row, view in zip(rows.tolist(), views, strict=True):
            slot = row * players + view.seat
            try:
                if slot in self._unprepared:
                    self._prepare(slot, view.seat, self._unprepared.pop(slot))
                codes.append(encode(self._agents[slot].act(view)))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self._on_fault(row, error)
                codes.append(NO_MOVE)
        moves = np.array(codes, np.int64)
        for i in np.flatnonzero(~self._batch.are_legal(rows, moves) & (moves != NO_MOVE)):
            view = self._batch.game(rows[i]).view()
            self._on_fault(int(rows[i]), refusal(decode(codes[i]), view.hand, view.table))
            moves[i] = NO_MOVE
        return moves

    def prepare(self) -> None:
        """Build or reset the new games' instances now, rather than at their first moves."""
        while self._unprepared:
            slot, seed = self._unprepared.popitem()
            self._prepare(slot, slot % self._batch.rules.players, seed)

    def _prepare(self, slot: int, seat: int, seed: int) -> None:
        agent = self._agents.pop(slot, None)
        if not hasattr(agent.policy if isinstance(agent, PolicyAgent) else agent, "reset"):
            agent = self._build()
            agent = agent if hasattr(agent, "act") else PolicyAgent(self._name, agent)
        if hasattr(agent, "reset"):
            agent.reset(seat, self._batch.rules, seed)
        self._agents[slot] = agent


class BatchPlayer:
    """One `act_batch` policy for all slots, asked again for the rows whose move isn't settled."""

    def __init__(self, policy: Any, batch: GameRows, on_fault: OnFault) -> None:
        self._policy, self._batch, self._on_fault = policy, batch, on_fault
        self._first = np.ones(len(batch) * batch.rules.players, np.bool_)
        self._form = form_of(policy)

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        self._first[rows * self._batch.rules.players + seats] = True

    def choose(self, rows: Array) -> Array:
        batch, moves = self._batch, np.full(len(rows), NO_MOVE)
        waiting, form = np.arange(len(rows)), self._form
        while len(waiting):
            asked = rows[waiting]
            try:
                actions = self._ask(asked)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                with_hint(error, batch.rules, form)
                for row in asked.tolist():
                    self._on_fault(row, error)
                break
            legal = (actions >= 0) & (actions < form.size)
            legal &= batch.legal_actions(asked, form) >> actions % form.size & 1 == 1
            for row, action in zip(asked[~legal].tolist(), actions[~legal].tolist(), strict=True):
                refused = form.refusal(batch.games[row], action)
                self._on_fault(row, with_hint(refused, batch.rules, form))
            waiting = waiting[legal]
            moves[waiting] = batch.act(rows[waiting], actions[legal], form)
            waiting = waiting[moves[waiting] == NO_MOVE]
        return moves

    def _ask(self, rows: Array) -> Array:
        seats = self._batch.games["turn"][rows]
        slots = rows * self._batch.rules.players + seats
        first = self._first[slots]
        self._first[slots] = False
        actions = self._policy.act_batch(
            *self._batch.observe(rows, seats, self._form), slots, first
        )
        return check_ints("actions", actions, len(rows))
