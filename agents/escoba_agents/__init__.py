"""Agents that play Escoba, and the tools that train and compare them."""

import importlib
from typing import TYPE_CHECKING, Any

from ._agent import Agent, AgentError
from ._loading import load_agent

if TYPE_CHECKING:
    from ._arena.match import match
    from ._arena.results import AgentResult, MatchResult
    from ._arena.sequential import SequentialTest
    from ._arena.standings import Pairing, Standing, TournamentResult
    from ._arena.tournament import tournament
    from ._ppo.exploit import exploit
    from ._ppo.results import Measurement, TrainingResult
    from ._ppo.run import train
    from ._ppo.settings import Settings
    from ._search.advice import Advice, MoveAdvice, advise
    from ._search.review import MoveReview, Review, review

# Each is imported on first use, so that nobody pays for torch or scipy who doesn't need them.
_HOMES = {
    "Advice": "._search.advice",
    "AgentResult": "._arena.results",
    "MatchResult": "._arena.results",
    "Measurement": "._ppo.results",
    "MoveAdvice": "._search.advice",
    "MoveReview": "._search.review",
    "Pairing": "._arena.standings",
    "Review": "._search.review",
    "SequentialTest": "._arena.sequential",
    "Settings": "._ppo.settings",
    "Standing": "._arena.standings",
    "TournamentResult": "._arena.standings",
    "TrainingResult": "._ppo.results",
    "advise": "._search.advice",
    "exploit": "._ppo.exploit",
    "match": "._arena.match",
    "review": "._search.review",
    "tournament": "._arena.tournament",
    "train": "._ppo.run",
}

__all__ = [
    "Advice",
    "Agent",
    "AgentError",
    "AgentResult",
    "MatchResult",
    "Measurement",
    "MoveAdvice",
    "MoveReview",
    "Pairing",
    "Review",
    "SequentialTest",
    "Settings",
    "Standing",
    "TournamentResult",
    "TrainingResult",
    "advise",
    "exploit",
    "load_agent",
    "match",
    "review",
    "tournament",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
