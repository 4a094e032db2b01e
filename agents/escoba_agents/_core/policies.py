"""Policies: users' functions and networks that map an observation and a mask to an action."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from escoba_env import Move, Rules, View
from escoba_env._engine.forms import ILLEGAL, try_action
from escoba_env._engine.moves import NO_MOVE
from escoba_env._internal import (
    CARD_FORM,
    MOVE_FORM,
    Form,
    GameRows,
    copy_games,
    decode,
    observation_size,
    observe,
    players_name,
    take_games,
)
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_int, check_ints

from .choices import Choices, add_chances
from .waiting import settled

Error = TypeVar("Error", bound=BaseException)
_ROUNDING = 0.02  # how far from 1 chances may add up, as they do in half precision
ActBatch = Callable[[Array, Array, Array, Array], Any]


class TrainedPolicy:
    """One of our adapters for another library's model, which fits only some rules."""

    def _check_rules(self, rules: Rules) -> None:
        """Raise ValueError if the model can't play under these rules."""


def optional(agent: Any, name: str) -> Any:
    """Return an attribute that an agent may have, or None. A bot may mean something else by it."""
    try:
        return getattr(agent, name)
    except Exception:
        return None


def form_of(policy: Any) -> Form:
    asked = optional(policy, "actions")
    return MOVE_FORM if isinstance(asked, str) and asked == MOVE_FORM.name else CARD_FORM


def with_hint(error: Error, rules: Rules, form: Form) -> Error:
    """Note what a policy was given, if it failed as one for another form or line-up would."""
    if re.search("shape|size|dimension|bounds|from 0 to|illegal action", str(error)):
        size, players = observation_size(rules, form), players_name(rules)
        other = "cards must lack" if form.slots else "whole moves needs"
        error.add_note(
            f"[It was given {size} numbers and {form.size} actions, for {form.name} and {players}. "
            f'A policy for {other} the attribute actions = "moves".]'
        )
    return error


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
        check_int("an action", settled(policy(observation, mask)), 0, len(mask) - 1)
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
            settled(self.policy.reset(seat, rules, seed))

    @property
    def probabilities(self) -> Callable[[View], dict[Move, float]]:
        """As in `Agent`. It is there only if the policy has `probabilities_batch`."""
        if not callable(optional(self.policy, "probabilities_batch")):
            raise AttributeError(f"{self.name} has no probabilities_batch")
        return self._probabilities

    def _probabilities(self, view: View) -> dict[Move, float]:
        view._check_to_move()
        return weigh_policy(self.name, self.policy, view._row, view.rules).as_dict()

    def act(self, view: View) -> Move:
        view._check_to_move()
        state, form, move = copy_games(view._row)[0], form_of(self.policy), NO_MOVE
        ask, slot = batched(self.name, self.policy), np.zeros(1, np.int64)
        while move == NO_MOVE:
            seen, first = observe(state, view.seat, view.rules, form), np.array([self._first])
            self._first = False
            try:
                answer = ask(seen["observation"][None], seen["action_mask"][None], slot, first)
                action = check_int(
                    "an action", check_ints("actions", settled(answer), 1)[0], 0, form.size - 1
                )
                move = try_action(state, action, form.slots)
                if move == ILLEGAL:
                    raise form.refusal(state, action)
            except Exception as error:
                raise with_hint(error, view.rules, form)  # noqa: B904 (it is the same error)
        return decode(move)


def ask_policy(name: str, policy: Any, batch: GameRows, slots: Array, first: bool) -> Array:
    """Return [N, actions] in a policy's own form: its chances, or all on the action it takes."""
    form, rows = form_of(policy), batch.all
    observations, masks = batch.observe(rows, batch.games["turn"], form)
    legal = masks.astype(np.bool_)
    try:
        if callable(weigh := optional(policy, "probabilities_batch")):
            found = np.asarray(weigh(observations, masks), np.float64)
            return check_chances(f"{name}'s probabilities_batch", found, legal)
        answer = batched(name, policy)(observations, masks, slots, np.full(len(rows), first))
        actions = check_ints("actions", settled(answer), len(rows))
        batch.check_actions(rows, batch.legal_actions(rows, form), actions, form, lenient=False)
    except Exception as error:
        raise with_hint(error, batch.rules, form)  # noqa: B904 (it is the same error)
    return np.eye(form.size)[actions]


def check_chances(source: str, found: Array, legal: Array) -> Array:
    """Return [N, choices] chances with their rounding mended, if they are chances at all."""
    if found.shape != legal.shape:
        raise ValueError(f"{source} must have shape {legal.shape}, not {found.shape}")
    kept = np.where(legal, found, 0)
    sums = np.array([found.sum(axis=1), kept.sum(axis=1)])
    if not ((found >= 0).all() and (abs(sums - 1) < _ROUNDING).all()):
        raise ValueError(f"{source} must be 0 or more, and add up to 1 over what is legal")
    return kept / sums[1, :, None]


def weigh_policy(name: str, policy: Any, views: Array, rules: Rules) -> Choices:
    """Follow every action that a policy may take in concealed games, to the moves made."""
    choices, form, first = Choices.of(views), form_of(policy), True
    games, owners = views, np.arange(len(views))
    reach: Array = np.ones(len(views))
    while len(games):
        found = ask_policy(name, policy, GameRows.holding(games, rules), owners, first)
        parents, actions = np.nonzero(found)
        after = GameRows.holding(take_games(games, parents), rules)
        owners, reach = owners[parents], reach[parents] * found[parents, actions]
        moves = after.act(after.all, actions, form)
        made = moves != NO_MOVE
        add_chances(choices, owners[made], moves[made], reach[made])
        # The same picks in another order lead to the same place.
        places = np.column_stack([owners, after.games["pending"], after.games["picks"]])[~made]
        _, firsts, merged = np.unique(places, axis=0, return_index=True, return_inverse=True)
        going_on, reach = after.all[~made][firsts], np.bincount(merged.ravel(), reach[~made])
        games, owners, first = take_games(after.games, going_on), owners[going_on], False
    return choices
