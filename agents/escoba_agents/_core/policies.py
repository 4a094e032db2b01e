"""Policies: users' functions and networks that map an observation and a mask to an action."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from escoba_env import Move, Rules, View
from escoba_env._engine.actions import ILLEGAL, try_action
from escoba_env._engine.cards import CARDS
from escoba_env._engine.moves import NO_MOVE
from escoba_env._internal import action_refusal, copy_games, decode, observation_size, observe
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_int, check_ints

ActBatch = Callable[[Array, Array, Array, Array], Any]


class TrainedPolicy:
    """One of our adapters for another library's model, which fits only some rules."""

    def _check_rules(self, rules: Rules) -> None:
        """Raise ValueError if the model can't play under these rules."""


def check_policy(name: str, policy: Any) -> None:
    """Raise TypeError for what is no policy, such as an `act` that stands outside a class."""
    batched(name, policy)
    if inspect.isfunction(policy) and not hasattr(policy, "act_batch"):
        try:
            own = policy.__wrapped__ if hasattr(policy, "_bot_imports") else policy  # type: ignore[attr-defined]
            inspect.signature(own, follow_wrapped=False).bind(None, None)
        except TypeError:
            raise TypeError(
                f"{name} is no agent: a function takes an observation and a mask. To get the "
                "view, write a class with act(self, view)"
            ) from None


def batched(name: str, policy: Any) -> ActBatch:
    """Return a policy's `act_batch`, or one that calls `policy(observation, mask)` row by row."""
    if hasattr(policy, "act_batch"):
        return policy.act_batch
    if not callable(policy):
        raise TypeError(
            f"{name} is no agent: it needs act(view) or act_batch(observation, action_mask, "
            "slot, first), or to be a function of an observation and a mask"
        )
    return lambda observations, masks, _slot, _first: [
        check_int("an action", policy(observation, mask), 0, CARDS - 1)
        for observation, mask in zip(observations, masks, strict=True)
    ]


class PolicyAgent:
    """Gives a policy an `act`, by asking it for actions until they make a move."""

    def __init__(self, name: str, policy: Any) -> None:
        batched(name, policy)  # refuses what is no policy
        self.name, self.policy, self._first = name, policy, True

    def reset(self, seat: int, rules: Rules, seed: int) -> None:
        self._first = True
        if hasattr(self.policy, "reset") and not hasattr(self.policy, "act_batch"):
            self.policy.reset(seat, rules, seed)

    def act(self, view: View) -> Move:
        view._check_to_move()
        state = copy_games(view._row)[0]
        move = NO_MOVE
        while move == NO_MOVE:
            seen = observe(state, view.seat, observation_size(view.rules))
            slot, first = np.zeros(1, np.int64), np.array([self._first])
            self._first = False
            answer = batched(self.name, self.policy)(
                seen["observation"][None], seen["action_mask"][None], slot, first
            )
            action = check_int("an action", check_ints("actions", answer, 1)[0], 0, CARDS - 1)
            move = try_action(state, action)
            if move == ILLEGAL:
                raise action_refusal(state, action)
        return decode(move)
