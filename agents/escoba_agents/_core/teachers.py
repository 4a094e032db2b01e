"""Any agent's chance of each move or action, for distilling it, or measuring a distance to it."""

import inspect
import os
import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from escoba_env import BatchEnv, Rules, View
from escoba_env._internal import GameRows, encode, refusal
from escoba_env._support.arrays import Array

from .agent import BuiltInAgent, KnownAgent
from .choices import Choices, add_chances, spread_over_actions
from .entrants import Entrant, enter, load_agent
from .policies import PolicyAgent, ask_policy, check_chances, form_of, optional, weigh_policy
from .waiting import settled


def action_probabilities(agent: Any, batch: BatchEnv) -> Array:
    """Return float32 [N, actions]: the chance that `agent` takes each action in a batch's games.

    `agent` is a spec, or any agent or policy, in either form of actions. One that has no
    probabilities is asked for its move, which gets all the chance. In the middle of a turn, the
    chances are those given the actions so far. The games don't change. A bot is reset for each
    position, so it has no memory of the earlier turns.
    """
    if not isinstance(batch, BatchEnv):
        raise TypeError(f"batch must be a BatchEnv, not {type(batch).__name__}")
    batch._legal_actions()
    agent, rows, form = as_agent(agent), batch._rows, batch._form
    if isinstance(agent, PolicyAgent) and form_of(agent.policy) == form:
        return ask_policy(agent.name, agent.policy, rows, rows.all, True).astype(np.float32)
    choices = weigh(agent, rows.concealed(rows.all), rows.rules)
    out = np.zeros((len(rows), form.size))
    spread_over_actions(rows.games, choices, form.slots, out)
    return (out / out.sum(axis=1, keepdims=True)).astype(np.float32)


def as_agent(agent: Any) -> Any:
    """Load a spec or a class. An object is used as it is, so that a network can go on learning."""
    if isinstance(agent, str | os.PathLike | Entrant) or inspect.isclass(agent):
        return load_agent(agent)
    return agent if hasattr(agent, "act") else PolicyAgent(enter(agent).name, agent)


def tells_its_chances(agent: Any) -> bool:
    """Tell whether an agent has `probabilities(view)`, and not something else of that name."""
    try:
        inspect.signature(optional(agent, "probabilities")).bind(None)
    except (TypeError, ValueError):
        return False
    return True


def weigh(agent: Any, views: Array, rules: Rules) -> Choices:
    """Return the chance of each legal move in concealed games, asking in a batch where it can."""
    if isinstance(agent, PolicyAgent):
        return weigh_policy(agent.name, agent.policy, views, rules)
    choices, batch = Choices.of(views), GameRows.holding(views, rules)
    if isinstance(agent, BuiltInAgent):
        agent._check_rules(rules)
        if isinstance(agent, KnownAgent):
            agent._weigh(views, choices)
        else:
            add_chances(choices, batch.all, agent._next_moves(views), np.ones(len(views)))
        return choices
    tells = tells_its_chances(agent)
    for view, first in zip(batch.views(batch.all), choices.bounds.tolist(), strict=False):
        if hasattr(agent, "reset"):
            settled(agent.reset(view.seat, rules, random.getrandbits(32)))
        chances = chances_in_order(agent, view, tells)
        choices.probabilities[first : first + len(chances)] = chances
    return choices


def chances_in_order(agent: Any, view: View, tells: bool) -> list[float]:
    """Ask about one view, and return a chance for each of `view.legal_moves()`."""
    chances = settled(agent.probabilities(view)) if tells else {settled(agent.act(view)): 1}
    if not isinstance(chances, Mapping):
        kind = type(chances).__name__
        raise TypeError(f"probabilities(view) must return a dict from Move to chance, not {kind}")
    legal = view.legal_moves()
    for move in chances.keys() - legal:
        encode(move)  # refuses what isn't a Move
        raise refusal(move, view.hand, view.table)
    found = [float(chances.get(move, 0)) for move in legal]
    if sorted(found)[-2:] in ([1], [0, 1]) and min(found) >= 0:  # the usual case, without numpy
        return found
    return check_chances("probabilities(view)", np.array([found]), np.ones((1, len(found))))[0]
