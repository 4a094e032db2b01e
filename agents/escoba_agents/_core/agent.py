"""What an agent is, and the one code path of the built-in ones."""

from typing import Any, Protocol

import numpy as np

from escoba_env import Move, Rules, View
from escoba_env._internal import decode, draws
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_seed


class Agent(Protocol):
    """Anything that chooses moves. It may also have `reset(seat, rules, seed)`."""

    def act(self, view: View) -> Move:
        """Return one of `view.legal_moves()`."""


class AgentError(RuntimeError):
    """An agent raised an error, made an illegal move or ran out of time."""

    result: Any = None
    """From a match: the MatchResult of the deals before the fault, if there were any."""


class BuiltInAgent:
    """An agent with no memory: its move is a function of a concealed game and a seed.

    The keyword arguments of a subclass's constructor are the options of its spec.
    """

    _seed = 0
    _acts = 0

    def act(self, view: View) -> Move:
        """Return a move for the seat whose view this is."""
        if not isinstance(view, View):
            raise TypeError(f"act takes a View, as from game.view(), not {type(view).__name__}")
        view._check_to_move()
        self._check_rules(view.rules)
        moves = np.empty(1, np.int64)
        self._choose(view._row, draws(self._seed, self._acts, 1), moves)
        self._acts += 1
        return decode(int(moves[0]))

    def _reseed(self, seed: int | None) -> None:
        self._seed, self._acts = check_seed(seed), 0

    def _check_rules(self, rules: Rules) -> None:
        """Raise ValueError if this agent can't play under these rules."""

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        """Write a move for each concealed game, drawing only from its seed. All three are [N]."""
        raise NotImplementedError
