"""Records as the arrays that offline learning takes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._engine.replay import replay_actions
from .._engine.scoring import REWARDS
from .._game.forms import check_form
from .._game.layout import observation_size
from .._game.rules import Rules, blank_games, players_name
from .._support.arrays import Array
from .._support.checks import check_choice, check_int
from .._support.machine import check_memory
from .record import Record

Arrays = dict[str, Array]
_MAX_ROWS = 1 << 26


class _Game(NamedTuple):
    number: int  # of its record
    rules: Rules
    packed: tuple[int, Array, Array]


def to_arrays(records: Iterable[Record], reward: str = "win", actions: str = "cards") -> Arrays:
    """Return one row for each action that the environment would have been given, in order.

    "observations" float32 [N, n] and "masks" int8 [N, actions] are what the mover saw; "actions"
    int64 [N] what it did; "returns" float32 [N] the sum of its rewards from then on; "seats" and
    "games" int64 [N] its seat and the index of its record. `reward` and `actions` are as in
    `BatchEnv`. Unfinished games have no returns, and are left out.
    """
    writer, games = _Writer(reward, actions), list(_finished_games(records))
    nowhere = writer.new_arrays(games[0].rules, 0)
    return next(writer.pieces(games, sum(writer.write(game, nowhere, 0) for game in games)))


def iter_arrays(
    records: Iterable[Record], rows: int = 65536, reward: str = "win", actions: str = "cards"
) -> Iterator[Arrays]:
    """Yield what `to_arrays` returns in pieces of `rows` rows. The last may be shorter."""
    rows = check_int("rows", rows, 1, _MAX_ROWS)
    return _Writer(reward, actions).pieces(_finished_games(records), rows)


def _finished_games(records: Iterable[Record]) -> Iterator[_Game]:
    players, found = None, False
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
            found = True
            yield _Game(index, record.rules, record._packed)
    if not found:
        raise ValueError("there is no finished game among the records")


class _Writer:
    def __init__(self, reward: str, actions: str) -> None:
        self._reward, self._form = check_choice("reward", reward, REWARDS), check_form(actions)
        self._rules: Rules | None = None  # of the game in `_row`

    def new_arrays(self, rules: Rules, rows: int) -> Arrays:
        size = observation_size(rules, self._form)
        check_memory(rows, 4 * size, "rows", "use iter_arrays, with fewer rows")
        return {
            "observations": np.empty((rows, size), np.float32),
            "masks": np.empty((rows, self._form.size), np.int8),
            "actions": np.empty(rows, np.int64),
            "returns": np.empty(rows, np.float32),
            "seats": np.empty(rows, np.int64),
            "games": np.empty(rows, np.int64),
        }

    def write(self, game: _Game, piece: Arrays, first: int) -> int:
        """Write those of a game's rows, from `first` on, that fit. Return how many it has."""
        if game.rules is not self._rules:
            self._rules, self._row = game.rules, blank_games(game.rules, 1)
        *arrays, games = piece.values()
        how = self._form.slots, self._reward, first
        size = replay_actions(self._row, *game.packed, *how, *arrays)
        if size < 0:
            raise ValueError(f"record {game.number} has an illegal move")
        games[max(first, 0) : first + size] = game.number
        return size

    def pieces(self, games: Iterable[_Game], rows: int) -> Iterator[Arrays]:
        piece, at = None, 0
        for game in games:
            while True:  # a game that runs over the end of a piece is replayed for the next
                piece = piece or self.new_arrays(game.rules, rows)
                end = at + self.write(game, piece, at)
                if end >= rows:
                    yield piece
                    piece, at, end = None, at - rows, end - rows
                if piece or not end:
                    at = end
                    break
        if piece:
            yield {name: array[:at] for name, array in piece.items()}
