"""Spending a budget of worlds or time on one position, and what the worlds then say."""

import time
from dataclasses import dataclass

import numpy as np

from escoba_env._engine.captures import list_moves
from escoba_env._engine.cards import CARDS
from escoba_env._engine.state import HAND, Array, State

from .._bots.caution import SHORTLIST
from .._network.layers import Net
from .playouts import STYLES, first_look, try_moves
from .solver import solve_moves
from .worlds import hidden_cards, worlds_in_set

MAX_WORLDS = 1_000_000
_EXACT_LIMIT = 3_000_000  # positions that the exact last deal may visit, over all moves
_ROOMY_MOVES, _ROOMY_TABLE = 6, 9  # more moves or table cards than this cut the budget
_FIRST_WORLDS = 24
_POINTS_A_LOGIT = 0.02  # the entropy bonus that the shipped networks ended on
_HUNCH_WORLDS, _WORST_HUNCH = 48, -0.5
_CONFIDENCE = 2.0  # a move is dropped when this many standard errors couldn't make it the best
_INDIFFERENCE = 0.015  # in points: no worlds are spent on a smaller gain
_WIN_CHANCE_A_POINT = 0.04
# The budgets at which one more deal played out counts as much as the critic's word for it.
_WORLDS_TO_TRUST_SOLVER, _WORLDS_TO_TRUST_PLAY = 100, 4000


@dataclass(frozen=True)
class Evidence:
    """The value of M moves in W weighted worlds."""

    weights: Array  # [W]
    values: Array  # [W, M]
    hopes: Array | None = None  # [M]: from the solver, to tell equal values apart
    exact: bool = False

    @property
    def means(self) -> Array:
        return self.weights @ self.values / self.weights.sum()

    def joined(self, more: "Evidence") -> "Evidence":
        return Evidence(
            np.append(self.weights, more.weights), np.vstack([self.values, more.values])
        )

    def ranking(self) -> Array:
        """Return the moves' indices, best first."""
        hopes = np.zeros(self.values.shape[1]) if self.hopes is None else self.hopes
        return np.lexsort((-hopes, -self.means.round(9)))

    def errors(self, against: int | None = None) -> Array:
        """Return the standard error of each mean, or of its difference from one move's."""
        spread = self.values - self.means
        if against is not None:
            spread = spread - spread[:, against, None]
        if len(spread) == 1:
            return np.full(spread.shape[1], 0.0 if self.exact else np.inf)
        shares = self.weights / self.weights.sum()
        return np.sqrt(shares**2 @ spread**2 / (1 - shares @ shares))


@dataclass(frozen=True)
class Thinker:
    """How to judge a concealed game: with which network, if any, and for what stakes."""

    view: State
    net: Net | None
    chances: Array
    seed: int

    def legal_moves(self) -> Array:
        hand, table = self.view["hands"][self.view["turn"]], self.view["table"]
        moves = np.empty(list_moves(hand, table, np.empty(0, np.int64)), np.int64)
        list_moves(hand, table, moves)
        return moves

    def affordable(self, worlds: int, moves: int) -> int:
        """Cut a budget on a crowded table, where every play-out is slow."""
        crowd = max(int(self.view["table"]).bit_count() - _ROOMY_TABLE, 0)
        return max(int(worlds * min(_ROOMY_MOVES / moves, 1) / (1 + crowd) ** 2), min(worlds, 2))

    def weigh_all(self, moves: Array, worlds: int, budget: int) -> Evidence:
        """Solve the position if all is known, and else try every move in the same worlds."""
        if not self._two_players_with(cards_left=0):
            return self._sample(moves, 0, worlds, budget)
        values, hopes = np.empty((1, len(moves))), np.empty(len(moves))
        limit = _EXACT_LIMIT // len(moves)
        exact = solve_moves(self.view, moves, self.chances, limit, values[0], hopes)
        return Evidence(np.ones(1), values, hopes, exact)

    def best_move(self, budget: int, seconds: float | None) -> int:
        """Choose within `budget` worlds or, if given, `seconds`."""
        deadline, moves = seconds and time.perf_counter() + seconds, self.legal_moves()
        if len(moves) == 1:
            return int(moves[0])
        if self._two_players_with(cards_left=0):
            return int(moves[self.weigh_all(moves, 1, budget).ranking()[0]])
        moves, logits = np.empty(SHORTLIST, np.int64), np.zeros(SHORTLIST, np.float32)
        found = first_look(self.view, self.net, moves, logits)
        hunches = np.maximum(
            _POINTS_A_LOGIT * (logits[:found] - logits[:found].max()), _WORST_HUNCH
        )
        return self._race(moves[:found], hunches, budget, deadline)

    def _race(self, moves: Array, hunches: Array, budget: int, deadline: float | None) -> int:
        """Double the worlds stage by stage, dropping each move that has no hope of being best.

        `hunches`, the policy's opinion in points, counts as a few worlds more.
        """
        in_set = worlds_in_set(self.view) * (STYLES if self.net else 1)
        most = MAX_WORLDS if deadline else self.affordable(budget, len(moves))
        point = _WIN_CHANCE_A_POINT if len(self.chances) else 1.0
        if hidden_cards(self.view) <= 1 and not self._trust(budget) and not len(self.chances):
            most, point = min(most, in_set), point * (most < in_set)  # a set is then every world
        stage = self.affordable(_FIRST_WORLDS * (1 if self.net else 2), len(moves))
        seen, best = Evidence(np.empty(0), np.empty((0, len(moves)))), int(moves[0])
        while len(moves) > 1 and (done := len(seen.weights)) < most and stage > 0:
            started, whole_sets = time.perf_counter(), -(-stage // in_set) * in_set
            worlds = min(whole_sets if stage >= in_set else stage, most - done)
            seen, stage = seen.joined(self._sample(moves, done, worlds, budget)), done + worlds
            scores = seen.means + hunches * point * _HUNCH_WORLDS / stage
            top = int(scores.argmax())
            hopeful = scores + _CONFIDENCE * seen.errors(top) > scores[top] + _INDIFFERENCE * point
            best, hopeful[top] = int(moves[top]), True
            moves, hunches = moves[hopeful], hunches[hopeful]
            seen = Evidence(seen.weights, seen.values[:, hopeful])
            if deadline:
                now = time.perf_counter()
                stage = min(stage, int((deadline - now) * worlds / max(now - started, 1e-6)))
        return best

    def _two_players_with(self, cards_left: int) -> bool:
        return bool(self.view["players"] == 2 and self.view["dealt"] == CARDS - cards_left)

    def _trust(self, budget: int) -> float:
        """Weigh playing out the next deal too: that trades bias for noise, so it needs worlds."""
        if self.net is None:
            return 1.0
        if self._two_players_with(cards_left=2 * HAND):
            return budget / (budget + _WORLDS_TO_TRUST_SOLVER)
        return budget / (budget + _WORLDS_TO_TRUST_PLAY) if budget >= _WORLDS_TO_TRUST_PLAY else 0.0

    def _sample(self, moves: Array, first: int, worlds: int, budget: int) -> Evidence:
        weights, values = np.empty(worlds), np.empty((worlds, len(moves)))
        trust = self._trust(budget)
        try_moves(
            self.view, moves, self.net, self.chances, trust, self.seed, first, weights, values
        )
        return Evidence(weights, values)
