"""Keeping the score of a block's games: points, forfeits and records."""

import numpy as np

from escoba_env._engine.compiler import kernel
from escoba_env._engine.moves import NO_MOVE
from escoba_env._engine.scoring import top_sides, win_share
from escoba_env._engine.state import AWARDS, NOBODY, PLAYS
from escoba_env._internal import GameRows, decode, from_bits
from escoba_env._support.arrays import Array
from escoba_env.records import Fault, Record

from ..._core.agent import KnownAgent
from ..._core.errors import BotFailure
from ..._core.stopping import check_stop
from ..block import COLUMNS, FAULTS, LUCK_UNIT, WHOLE_WIN, WINS, Block, Incident, join_lines
from ..fixture import Fixture
from ..luck.estimator import luck_by_round
from .faults import game_script, match_script, report

_AWARD_COUNT = len(AWARDS)


@kernel
def _count_round(games: Array, rows: Array, counts: Array) -> None:
    """Add each row's last round to `counts` [rows, sides, COLUMNS]."""
    for row in rows:
        game = games[row]
        for side in range(game.sides):
            counts[row, side, 0] += game.points[side]
        for award in range(_AWARD_COUNT):
            if game.awards[award] != NOBODY:
                counts[row, game.awards[award], 0] -= 1  # what remains is escobas
                counts[row, game.awards[award], 1 + award] += 1


@kernel
def _win_shares(games: Array, shares: Array) -> None:  # shares: [rows, sides]
    for row in range(len(shares)):
        for side in range(games[row].sides):
            shares[row, side] = win_share(games[row], side)


class Scorekeeper:
    """Starts a block's games, a row each, and keeps count of all or of one deal's `rotation`."""

    def __init__(
        self, fixture: Fixture, batch: GameRows, deals: range, rotation: int | None
    ) -> None:
        self._fixture, self._batch, self._deals = fixture, batch, deals
        self.rows = batch.all[: len(deals) * fixture.rules.sides]
        self.playing = self.rows if rotation is None else self.rows[[rotation]]
        self.holders, self.seeds = fixture.holders(len(deals)), fixture.agent_seeds(deals)
        self._counts = np.zeros((len(self.rows), fixture.rules.sides, COLUMNS), np.int64)
        self.seconds, self.moves = [0.0] * len(fixture.entrants), [0] * len(fixture.entrants)
        self.asked = np.zeros((len(deals), len(fixture.entrants), 2), np.int64)
        batch.start(self.rows, fixture.game_seeds(deals))
        self._dealers = batch.games["dealer"][self.rows].tolist()
        self._logs = fixture.recorded or not fixture.built_in or fixture.known is not None
        self._decks: list[Array] = []  # for each round, [rows, cards]
        self._codes: list[Array] = []  # for each round, [rows, plays]

    def log(self, played: int, rows: Array, moves: Array) -> None:
        """Keep moves and decks, if a record, the luck or the report of a fault may need them."""
        if not self._logs:
            return
        number, play = divmod(played, PLAYS)
        decks = self._batch.games["deck"][: len(self.rows)]
        if number == len(self._decks):
            self._decks.append(decks.copy())
            self._codes.append(np.full((len(self.rows), PLAYS), NO_MOVE))
        if play == 0:
            self._decks[number][rows] = decks[rows]
        self._codes[number][rows, play] = moves

    def count_round(self, rows: Array) -> None:
        _count_round(self._batch.games, rows, self._counts)

    def close(self, failures: dict[int, BotFailure], known: KnownAgent | None) -> Block:
        fixture, games, sides = self._fixture, self._batch.games, self._fixture.rules.sides
        shares = np.empty((len(self.rows), sides))
        _win_shares(games, shares)
        self._counts[:, :, WINS] = np.rint(WHOLE_WIN * shares)
        rounds = games["round"][self.rows].astype(np.int64)
        incidents: dict[int, Incident] = {}
        for row, failure in sorted(failures.items()):
            entrant = int(self.holders[row, games["turn"][row]])
            self._forfeit(row, entrant)
            rounds[row] += 1
            if entrant not in incidents:
                incidents[entrant] = self._incident(row, entrant, failure)
        held = self.holders[:, None, :sides] == np.arange(len(fixture.entrants))[:, None]
        by_deal = (held @ self._counts).reshape(len(self._deals), sides, -1, COLUMNS).sum(axis=1)
        return Block(
            self._deals.start,
            rounds.reshape(-1, sides).sum(axis=1),
            by_deal,
            self.seconds,
            self.moves,
            list(incidents.values()),
            *self._lines(failures),
            self._luck(known, failures) if known else None,
            self.asked if self.asked.any() else None,
        )

    def _lines(self, failures: dict[int, BotFailure]) -> tuple[list[bytes], list[int]]:
        rows = self.playing.tolist() if self._fixture.recorded else []
        lines = [f"{self._record(row, failures.get(row)).to_json()}\n".encode() for row in rows]
        sides = self._fixture.rules.sides
        by_deal = (lines[at : at + sides] for at in range(0, len(lines), sides))
        return join_lines(by_deal, self._fixture.distinct)

    def _luck(self, known: KnownAgent, failures: dict[int, BotFailure]) -> Array:
        luck, other = np.zeros(len(self._deals), np.int64), self._fixture.known
        for row in self.playing.tolist():
            check_stop()
            seat = self.holders[row].tolist().index(other)
            rounds = luck_by_round(self._record(row, failures.get(row)), seat, known)
            luck[row // 2] += round(LUCK_UNIT * sum(rounds)) * (1 if other else -1)
        return luck

    def _forfeit(self, row: int, entrant: int) -> None:
        """Strike the entrant's points; give each other side its escobas and every award."""
        game, counts = self._batch.games[row], self._counts[row]
        others = self.holders[row, : len(counts)] != entrant
        counts[:, 0] += game["escobas"][: len(counts)]
        counts[:, 1 : 1 + _AWARD_COUNT] += 1
        counts[:, WINS] = WHOLE_WIN // others.sum()
        counts[~others] = 0
        counts[game["turn"] % len(counts), FAULTS] = 1

    def _incident(self, row: int, entrant: int, failure: BotFailure) -> Incident:
        fixture, game, record = self._fixture, self._batch.games[row], self._record(row, failure)
        deal = self._deals[row // fixture.rules.sides]
        script = match_script(fixture, entrant, self._deals.stop)
        # With no clock, one game might hang or crash the script. Nor can it await a move.
        if not fixture.timed and len(self.playing) > 1:
            seeds = int(game["seed"]), int(self.seeds[row, game["turn"]])
            script = game_script(fixture, entrant, record, *seeds) + script
        text = report(fixture, entrant, deal, failure, record, script)
        return Incident(deal, entrant, failure.summary, text)

    def _record(self, row: int, failure: BotFailure | None) -> Record:
        fixture, game = self._fixture, self._batch.games[row]
        dealt, over = int(game["round"]) + (not game["over"]), bool(game["over"])
        codes = [code for log in self._codes[:dealt] for code in log[row].tolist()]
        return Record(
            fixture.rules,
            tuple(fixture.entrants[index].name for index in self.holders[row].tolist()),
            self._dealers[row],
            tuple(tuple(decks[row].tolist()) for decks in self._decks[:dealt]),
            tuple(decode(code) for code in codes if code != NO_MOVE),
            tuple(game["scores"][: fixture.rules.sides].tolist()),
            from_bits(top_sides(game)) if over else (),
            Fault(int(game["turn"]), failure.summary) if failure else None,
        )
