"""The luck in a round between any *player* and a *known* agent: a number whose mean is zero.

A fixed network stands in for the player, and a critic values positions between deals. A deal's luck
is the value after it, less the mean value that the stand-in would have reached over fresh hands,
less what each of the player's moves gained over the stand-in's. Those gains are averaged over the
hands that the known agent could have held, so that they hold no luck. Whatever the critic gets
wrong appears twice, with opposite signs, and so costs precision but makes no bias.
"""

import functools
import hashlib
import itertools
from collections.abc import Sequence

import numpy as np

from escoba_env import Rules
from escoba_env._engine.batch import make_moves
from escoba_env._engine.cards import ALL
from escoba_env._engine.last_deal import LAST_DEAL
from escoba_env._engine.state import HAND, PLAYS
from escoba_env._internal import (
    GameRows,
    copy_games,
    draws,
    encode,
    from_bits,
    players_name,
    take_games,
)
from escoba_env._support.arrays import Array
from escoba_env.records import Record

from ..._core.agent import KnownAgent
from ..._core.choices import Choices
from ..._core.entrants import Entrant
from ..._network.agent import FirstShippedAgent, shipped_net
from ..._search.values import take_back_plays, value_positions

_DEAL = 2 * HAND
# The benchmark's short match rests on these numbers and this network, so none may change.
_FRESH_DEALS = 48  # played out for each deal's mean
_HANDS, _TRIED = 64, 32  # of the known agent's, for a move: those weighed, and those played out
_OPENINGS = 1 << 14
_STAND_IN = FirstShippedAgent()


class NotItsMove(ValueError):
    """The known agent would never have made a move that stands under its name."""


def known_agent(entrant: Entrant) -> KnownAgent | None:
    """Build an entrant if its policy is known. Runs no user's code."""
    agent = entrant.builder()() if entrant.built_in else None
    return agent if isinstance(agent, KnownAgent) else None


def find_known(entrants: Sequence[Entrant], rules: Rules) -> int:
    """Return the number of the entrant to adjust by: the second if it will do."""
    if rules.players != 2:
        raise ValueError(f"luck can be adjusted for two players only, not {players_name(rules)}")
    for index in (1, 0):
        if known_agent(entrants[index]):
            return index
    raise ValueError(
        "to adjust for luck, one side must be a built-in agent that doesn't search, such as "
        f"greedy, expert or ppo; {entrants[0].name} and {entrants[1].name} aren't"
    )


def luck_by_round(record: Record, known_seat: int, known: KnownAgent) -> list[float]:
    """Return the luck of the other seat in each round, and in the played part of a last one."""
    codes, luck = [encode(move) for move in record.moves], []
    game = record._start()
    rows = [game._row.tobytes()]
    for move in record.moves:
        game.play(move)
        rows.append(game._row.tobytes())
    for number, deck in enumerate(record.decks):
        plays = slice(number * PLAYS, (number + 1) * PLAYS)
        positions = copy_games(b"".join(rows[plays]))
        seed = int.from_bytes(hashlib.sha256(bytes(deck)).digest()[:8])
        judge = _Judge(record.rules, 1 - known_seat, known, np.random.default_rng(seed))
        luck.append(judge.luck(positions, np.array(codes[plays], np.int64)))
    return luck


class _Judge:
    """Values are margins of `seat`, which is the player's."""

    def __init__(
        self, rules: Rules, seat: int, known: KnownAgent, rng: np.random.Generator
    ) -> None:
        self._batch, self._seat, self._known, self._rng = GameRows(1, rules), seat, known, rng

    def luck(self, positions: Array, moves: Array) -> float:
        """Take the position before each move, and one more if the round broke off there."""
        before = positions[: len(moves)]
        own, starts = before["turn"] == self._seat, positions[::_DEAL]
        if not (chances := self._chances(before[~own], moves[~own])).all():
            play = int(np.flatnonzero(~own)[chances.argmin()]) + 1
            raise NotItsMove(f"play {play} of a round")
        last = copy_games(positions[-1:])
        if len(moves) == PLAYS:
            make_moves(last, moves[-1:], None)
        else:  # the stand-in finishes the deal, which keeps the mean at zero
            self._play_out(last)
        sign = 1 if positions["turn"][0] == self._seat else -1
        luck = self._values(np.concatenate([starts, last])).sum() - sign * _opening(
            self._batch.rules.prime
        )
        for start in starts:
            luck -= self._play_out(self._dealt_afresh(start)).mean()
        usual = self._moves(_STAND_IN, before[own])
        for position, made, other in zip(before[own], moves[own], usual, strict=True):
            if made != other:
                luck -= self._gain(position, made, other)
        return float(luck)

    def _dealt_afresh(self, start: Array) -> Array:
        """Deal a position's hands many times: each card about as often, and each pair both ways."""
        cards = 1 << np.array(from_bits(ALL & ~int(start["table"] | start["piles"].sum())))
        if start["plays"] == LAST_DEAL:
            first = np.array([sum(hand) for hand in itertools.combinations(cards, HAND)])
            hands = np.column_stack([first, cards.sum() - first])
        else:
            pairs = self._hands(cards, HAND, _FRESH_DEALS).reshape(-1, 2)
            hands = np.concatenate([pairs, pairs[:, ::-1]])
        games = np.full(len(hands), start)
        games["hands"][:, :2] = hands
        return games

    def _hands(self, cards: Array, size: int, number: int) -> Array:
        """Return at least `number` hands, by cutting up whole shuffles of the cards."""
        in_shuffle = len(cards) // size
        shuffles = self._rng.permuted(np.tile(cards, (-(-number // in_shuffle), 1)), axis=1)
        return shuffles[:, : in_shuffle * size].reshape(-1, size).sum(axis=1)

    def _gain(self, position: Array, made: int, usual: int) -> float:
        games = self._believed(position)
        seed, values = int(self._rng.integers(1 << 62)), []
        for move in (made, usual):
            after = copy_games(games)
            make_moves(after, np.full(len(after), move), None)
            values.append(self._values(self._finish_deal(after, seed)).mean())
        return values[0] - values[1]

    def _believed(self, position: Array) -> Array:
        """Draw the known agent's hand as the player must think of it, given its plays in the deal.

        The true hand is one of those weighed, and nothing tells it from the rest. That is what
        makes a weighted mean of a sample unbiased.
        """
        other = 1 - self._seat
        true = int(position["hands"][other])
        unseen = ALL & ~int(
            position["table"] | position["piles"].sum() | position["hands"][self._seat]
        )
        hands = np.array([true])
        if true and true != unseen:
            size, rest = true.bit_count(), 1 << np.array(from_bits(unseen ^ true))
            more = self._hands(1 << np.array(from_bits(unseen)), size, _HANDS)
            hands = np.concatenate([hands, self._hands(rest, size, 1), more])
        games, weights = np.full(len(hands), position), np.ones(len(hands))
        games["hands"][:, other] = hands
        earlier, made = copy_games(games), np.empty(len(games), np.int64)
        for turn in range((position["plays"] % _DEAL + 1) // 2):
            take_back_plays(earlier, 2 if turn else 1, made)
            weights *= self._chances(earlier, made)
        tried = _TRIED if len(hands) > 1 else _TRIED // 16  # only its own chance is left
        marks = (np.arange(tried) + self._rng.random()) / tried
        return take_games(
            games, (weights.cumsum() / weights.sum())[:-1].searchsorted(marks, "right")
        )

    def _chances(self, games: Array, moves: Array) -> Array:
        views = self._concealed(games)
        choices = Choices.of(views)
        self._known._weigh(views, choices)
        return choices.probabilities[choices.moves == np.repeat(moves, np.diff(choices.bounds))]

    def _play_out(self, games: Array) -> Array:
        self._step(games, seed := int(self._rng.integers(1 << 62)))
        return self._values(self._finish_deal(games, seed))

    def _finish_deal(self, games: Array, seed: int) -> Array:
        while games["plays"][0] % _DEAL:
            self._step(games, seed)
        return games

    def _step(self, games: Array, seed: int) -> None:
        agent = _STAND_IN if games["turn"][0] == self._seat else self._known
        make_moves(games, self._moves(agent, games, seed + int(games["plays"][0])), None)

    def _moves(self, agent: KnownAgent, games: Array, seed: int = 0) -> Array:
        moves = np.empty(len(games), np.int64)
        agent._choose(self._concealed(games), draws(seed, 0, len(games)), moves)
        return moves

    def _concealed(self, games: Array) -> Array:
        self._batch.games = games
        return self._batch.concealed(np.arange(len(games)))

    def _values(self, games: Array) -> Array:
        values = value_positions(games, shipped_net(2, 2, first=True))
        return np.where(games["turn"] == self._seat, values, -values)


@functools.cache
def _opening(prime: str) -> float:
    """Return the leader's mean value over openings. Its small error cancels between the seats."""
    batch = GameRows(_OPENINGS, Rules(rounds=1, prime=prime))
    batch.start(batch.all, draws(0, 0, _OPENINGS))
    return float(value_positions(batch.games, shipped_net(2, 2, first=True)).mean())
