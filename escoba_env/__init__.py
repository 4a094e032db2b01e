"""Escoba, the Spanish card game of fifteens, as a reinforcement-learning environment."""

from . import _registration, escoba_v0
from ._batch import BatchEnv, Step
from ._cards import card_name, parse_cards
from ._game import Game, Round, View
from ._layout import observation_slices, state_slices
from ._move import Move, captures
from ._rules import Rules
from ._score import Score, score_round

__all__ = [
    "BatchEnv",
    "Game",
    "Move",
    "Round",
    "Rules",
    "Score",
    "Step",
    "View",
    "captures",
    "card_name",
    "escoba_v0",
    "observation_slices",
    "parse_cards",
    "score_round",
    "state_slices",
]

_registration.register()
