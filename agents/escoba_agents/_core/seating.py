"""Seating any agent at many games at once, for the arena, the trainer and the vector envs.

A *slot* is one seat of one row: `row * players + seat`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from escoba_env._engine.compiler import kernel
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.rng import draw
from escoba_env._engine.state import PLAYS
from escoba_env._internal import GameRows, decode, encode, refusal
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_ints
from escoba_env._support.console import notify, printable

from .agent import AgentError, Asking, BuiltInAgent
from .entrants import Entrant
from .errors import summarise
from .policies import PolicyAgent, batched, form_of, optional, with_hint
from .program import ProgramAgent
from .waiting import is_async, settled

OnFault = Callable[[int, BaseException], None]  # called with the row; it may raise


class Player:
    """One entrant at any seats of a `GameRows`."""

    waits = False  # for a model or a server, so that its games are better played one by one

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        """Take these seats for new games. The seeds must tell nothing of the decks."""
        raise NotImplementedError

    def choose(self, rows: Array) -> Array:
        """Return a legal move for the seat to move in each row, or NO_MOVE after a fault."""
        raise NotImplementedError

    def take_counts(self) -> list[tuple[int, int, int]]:
        """Return rows, each with its retries and fallbacks since the last call."""
        return []

    def close(self) -> None:
        """Tell the bots that they won't be asked again."""


def seat(
    entrant: Entrant, batch: GameRows, on_fault: OnFault | None = None, limit: float | None = None
) -> Player:
    """Seat an entrant. Unless `on_fault` deals with it, a fault raises AgentError.

    `limit` is a program's seconds for a move.
    """

    def stop(row: int, error: BaseException) -> None:
        name, view = printable(entrant.name), batch.game(row).view()
        raise AgentError(f"{name} failed: {summarise(error)}\n{view}") from error

    build = entrant.builder()
    agent = entrant.at(batch.rules).first(build)
    if isinstance(agent, BuiltInAgent):
        agent._check_rules(batch.rules)
        return BuiltInPlayer(agent, batch)
    if hasattr(agent, "act_batch"):
        return BatchPlayer(entrant.name, agent, batch, on_fault or stop)
    if not hasattr(agent, "act"):
        batched(entrant.name, agent)  # refuses what is no policy either
    if isinstance(agent, ProgramAgent):
        agent.limit_time(limit or math.inf)
        build = agent.sibling
    player = InstancePlayer(entrant.name, build, batch, on_fault or stop)
    player.waits = isinstance(agent, Asking) or is_async(optional(agent, "act"))
    player.idle = agent if optional(agent, "match_over") else None
    return player


def dismiss(name: str, agent: Any) -> None:
    """Call a bot's `match_over`. An error in it is told, and costs no result."""
    try:
        if over := optional(
            agent.policy if isinstance(agent, PolicyAgent) else agent, "match_over"
        ):
            settled(over())
    except (Exception, SystemExit) as error:
        notify(f"{name} failed in match_over: {summarise(error)}")


@kernel
def _move_seeds(views: Array, rows: Array, slot_seeds: Array, out: Array) -> None:
    for i in range(len(rows)):
        view = views[i]
        slot = rows[i] * view.players + view.turn
        out[i] = draw(slot_seeds[slot], view.round * PLAYS + view.plays)


class BuiltInPlayer(Player):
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


class InstancePlayer(Player):
    """One instance a slot: `reset` before each game if it has that, and otherwise built afresh."""

    idle: Any = None  # the instance that only showed that the bot can be built
    _closed = False

    def __init__(
        self, name: str, build: Callable[[], Any], batch: GameRows, on_fault: OnFault
    ) -> None:
        self._name, self._build, self._batch, self._on_fault = name, build, batch, on_fault
        self._agents: dict[int, Any] = {}
        self._unprepared: dict[int, int] = {}  # the seeds of slots yet to move in their game

    def begin(self, rows: Array, seats: Array, seeds: Array) -> None:
        slots, self._closed = rows * self._batch.rules.players + seats, False
        self._unprepared.update(zip(slots.tolist(), seeds.tolist(), strict=True))

    def choose(self, rows: Array) -> Array:
        views, players = self._batch.views(rows), self._batch.rules.players
        codes = []
        for row, view in zip(rows.tolist(), views, strict=True):
            slot = row * players + view.seat
            try:
                if slot in self._unprepared:
                    self._prepare(slot, view.seat, self._unprepared.pop(slot))
                codes.append(encode(settled(self._agents[slot].act(view))))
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

    def take_counts(self) -> list[tuple[int, int, int]]:
        counts = []
        for slot, agent in self._agents.items():
            if isinstance(agent, Asking) and (agent._retried or agent._fell_back):
                counts.append((slot // self._batch.rules.players, agent._retried, agent._fell_back))
                agent._retried = agent._fell_back = 0
        return counts

    def close(self) -> None:
        for agent in () if self._closed else (*self._agents.values(), self.idle):
            dismiss(self._name, agent)
        self._closed = True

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
            settled(agent.reset(seat, self._batch.rules, seed))
        self._agents[slot] = agent


class BatchPlayer(Player):
    """One `act_batch` policy for all slots, asked again for the rows whose move isn't settled."""

    def __init__(self, name: str, policy: Any, batch: GameRows, on_fault: OnFault) -> None:
        self._name, self._policy, self._batch, self._on_fault = name, policy, batch, on_fault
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

    def close(self) -> None:
        dismiss(self._name, self._policy)

    def _ask(self, rows: Array) -> Array:
        seats = self._batch.games["turn"][rows]
        slots = rows * self._batch.rules.players + seats
        first = self._first[slots]
        self._first[slots] = False
        actions = self._policy.act_batch(
            *self._batch.observe(rows, seats, self._form), slots, first
        )
        return check_ints("actions", settled(actions), len(rows))
