"""What an agent is, and the one code path of the built-in ones."""

from typing import Any, Protocol

import numpy as np

from escoba_env import Move, Rules, View
from escoba_env._internal import decode, draws
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_seed

from .choices import Choices, sample_moves


class Agent(Protocol):
    """Anything that chooses moves.

    It may also have `reset(seat, rules, seed)`; `match_over()`; and `probabilities(view)`, which
    returns a dict of the chance that `act` makes each move. Any of them may be `async`.
    """

    def act(self, view: View) -> Move:
        """Return one of `view.legal_moves()`."""


class AgentError(RuntimeError):
    """An agent raised an error, made an illegal move or ran out of time."""

    result: Any = None
    """From a match: the MatchResult of the deals before the fault, if there were any."""


class Asking:
    """An agent that waits for a model, and counts the times that it asked again or gave up."""

    _retried = _fell_back = 0


class BuiltInAgent:
    """An agent with no memory: its move is a function of a concealed game and a seed.

    The keyword arguments of a subclass's constructor are the options of its spec.
    """

    _seed = 0
    _acts = 0
    _in_endgame: "KnownAgent | None" = None  # what plays two players' fifth deal for a searcher

    def act(self, view: View) -> Move:
        """Return a move for the seat whose view this is."""
        return decode(int(self._next_moves(self._checked(view))[0]))

    def _checked(self, view: View) -> Array:
        if not isinstance(view, View):
            raise TypeError(f"expected a View, as from game.view(), not {type(view).__name__}")
        view._check_to_move()
        self._check_rules(view.rules)
        return view._row

    def _next_moves(self, views: Array) -> Array:
        """Choose in each concealed game, drawing from this agent's own stream."""
        moves = np.empty(len(views), np.int64)
        self._choose(views, draws(self._seed, self._acts, len(views)), moves)
        self._acts += len(views)
        return moves

    def _reseed(self, seed: int | None) -> None:
        self._seed, self._acts = check_seed(seed), 0

    def _check_rules(self, rules: Rules) -> None:
        """Raise ValueError if this agent can't play under these rules."""

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        """Write a move for each concealed game, drawing only from its seed. All three are [N]."""
        raise NotImplementedError


class KnownAgent(BuiltInAgent):
    """A built-in agent that doesn't search, so that the chance of each of its moves is known."""

    def probabilities(self, view: View) -> dict[Move, float]:
        """Return the chance that `act` makes each legal move."""
        choices = Choices.of(self._checked(view))
        self._weigh(view._row, choices)
        return choices.as_dict()

    def _choose(self, views: Array, seeds: Array, moves: Array) -> None:
        choices = Choices.of(views)
        self._weigh(views, choices)
        sample_moves(choices, seeds, moves)

    def _weigh(self, views: Array, choices: Choices) -> None:
        """Fill in the probabilities and preferences of these concealed games' moves."""
        raise NotImplementedError
