"""Records as the arrays that offline learning takes."""

from collections.abc import Iterable

import numpy as np

from .._engine.actions import try_action
from .._engine.cards import CARDS
from .._engine.moves import NO_MOVE
from .._engine.observation import write_observation
from .._engine.scoring import REWARDS, write_rewards
from .._engine.state import PLAYS
from .._game.layout import observation_size
from .._game.rules import copy_games, players_name
from .._support.arrays import Array
from .._support.checks import check_choice
from .record import Record


def to_arrays(records: Iterable[Record], reward: str = "win") -> dict[str, Array]:
    """Return one row for each action that the environment would have been given, in order.

    "observations" float32 [N, n] and "masks" int8 [N, 40] are what the mover saw; "actions" int64
    [N] what it did; "returns" float32 [N] the sum of its rewards from then on; "seats" and "games"
    int64 [N] its seat and the index of its record. `reward` is "win" or "points". Unfinished
    games have no returns, and are left out.
    """
    kind = check_choice("reward", reward, REWARDS)
    games: list[dict[str, Array]] = []
    players = None
    for index, record in enumerate(records):
        if not isinstance(record, Record):
            raise TypeError(f"records must be Record objects, not {type(record).__name__}")
        players = players or players_name(record.rules)
        if players_name(record.rules) != players:
            raise ValueError(
                f"record {index} is for {players_name(record.rules)}, and those before it for "
                f"{players}: their observations differ"
            )
        if record.winners:
            games.append(_game_arrays(record, index, kind))
    if not games:
        raise ValueError("there is no finished game among the records")
    return {name: np.concatenate([game[name] for game in games]) for name in games[0]}


def _game_arrays(record: Record, index: int, reward: int) -> dict[str, Array]:
    most = sum(1 + len(move.take) for move in record.moves)
    observations = np.empty((most, observation_size(record.rules)), np.float32)
    masks = np.empty((most, CARDS), np.int8)
    rewards = np.zeros((len(record.decks), record.rules.players), np.float32)
    steps: list[tuple[int, int, int]] = []  # round, seat, action
    game = record._start()
    for played, move in enumerate(record.moves):
        before, seat = copy_games(game._row)[0], game.turn
        game.play(move)
        for action in (move.card, *move.take):
            write_observation(before, seat, observations[len(steps)], masks[len(steps)])
            steps.append((played // PLAYS, seat, action))
            if try_action(before, action) != NO_MOVE:
                break
        if played % PLAYS == PLAYS - 1:
            write_rewards(game._state, reward, rewards[played // PLAYS])
    rounds, seats, actions = np.array(steps, np.int64).T
    return {
        "observations": observations[: len(steps)],
        "masks": masks[: len(steps)],
        "actions": actions,
        "returns": rewards[::-1].cumsum(axis=0)[::-1][rounds, seats],
        "seats": seats,
        "games": np.full(len(steps), index, np.int64),
    }
