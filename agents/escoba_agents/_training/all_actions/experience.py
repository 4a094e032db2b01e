"""Playing a round in every game, and turning it into advantages and the critic's targets."""

from dataclasses import dataclass

import numpy as np

from escoba_env._engine.batch import deal_next_rounds, make_moves
from escoba_env._engine.state import HAND, PLAYS
from escoba_env._internal import GameRows
from escoba_env._support.arrays import Array

from ..._heuristics.forecast import ESCOBAS, OUTCOMES, WIN
from ..._heuristics.shortlist import SHORTLIST
from ..._heuristics.win_chances import load_win_chances
from ..._network.layers import Net
from ..._network.weights_file import layer_sizes
from ..opponents import Opponents
from ..settings import Settings
from ..threads import Threads
from . import branches

_SHARE = 16  # games that a thread takes at a time


@dataclass(frozen=True)
class Experience:
    """D decisions with M options in all, and C positions between deals."""

    steps: int
    positions: Array  # [D, features]
    bounds: Array  # [D + 1]: decision d owns the options from bounds[d] to bounds[d + 1]
    moves: Array  # [M, features]
    probabilities: Array  # [M], under the policy that played
    advantages: Array  # [M]
    standings: Array  # [C, features]
    targets: Array  # [C, sides, OUTCOMES], from the leader's side on, with escobas still to come
    explained_variance: float


class Collector:
    """Plays the games of one rank. Between calls every game is at the start of a round."""

    def __init__(self, settings: Settings, batch: GameRows, threads: Threads) -> None:
        self._settings, self._batch, self._threads = settings, batch, threads
        most = _SHARE * PLAYS + 1
        sizes = layer_sizes(settings.rules.sides, settings.width)
        self._inputs = {layer: inputs for layer, (inputs, _) in sizes.items()}
        # Room for the worst case. Only the pages that are written take memory.
        self._buffers = [
            branches.Buffers(
                np.zeros(1, branches.COUNTS),
                np.empty(most, branches.DECISION),
                np.empty((most, self._inputs["trunk"]), np.float32),
                np.empty(most * SHORTLIST, branches.OPTION),
                np.empty((most * SHORTLIST, self._inputs["move"]), np.float32),
            )
            for _ in range(0, settings.games, _SHARE)
        ]

    def play_round(self, net: Net, opponents: Opponents, rng: np.random.Generator) -> Experience:
        games, rules = self._batch.games, self._batch.rules
        per_deal = HAND * rules.players
        shape = (PLAYS // per_deal + 1, len(games))  # before each deal, and after the last
        standings = np.empty((*shape, self._inputs["critic"]), np.float32)
        forecasts = np.empty((*shape, rules.sides * OUTCOMES))
        values = np.empty((*shape, rules.sides))
        escobas = np.zeros((*shape, rules.sides))
        leading_side = games["turn"] % rules.sides

        self_play = opponents.begin_round(rng)
        seeds, moves = rng.integers(1 << 63, size=len(games)), np.empty(len(games), np.int64)
        judge = branches.Judge(net, load_win_chances(rules.players, rules.sides), seeds)
        floor, starts = self._settings.min_probability, self._batch.all[_SHARE::_SHARE]

        at_once = 1 if opponents.has_others else per_deal  # threads then meet only between deals

        def decide(share: tuple[Array, branches.Buffers]) -> None:
            branches.decide(games, share[0], self_play, judge, floor, share[1], moves, at_once)

        for buffers in self._buffers:
            buffers.counts[0] = 0
        branches.judge_games(games, judge, standings[0], forecasts[0], values[0])
        for deal in range(1, len(values)):
            for _ in range(per_deal // at_once):
                rows = opponents.choose(moves)
                shares = np.split(rows, rows.searchsorted(starts))
                self._threads.map(decide, list(zip(shares, self._buffers, strict=True)))
                make_moves(games, moves, None)
            branches.judge_games(games, judge, standings[deal], forecasts[deal], values[deal])
            escobas[deal] = games["escobas"][:, : rules.sides]
        deal_next_rounds(games)

        made = _joined(self._buffers)
        bounds = np.append(made.decisions["first"], len(made.options))
        if (rules.players, rules.rounds) == (2, 1):  # the solver has taken out the last deal's luck
            forecasts[-1] = forecasts[-2]
        outcomes = forecasts.reshape(*shape, rules.sides, OUTCOMES)
        targets = _returns(outcomes, self._settings.trace)
        explained = _explained_variance(outcomes[:-1], targets, rules.rounds == 1)
        targets[..., ESCOBAS] -= escobas[:-1]
        order = (leading_side[:, None] + np.arange(rules.sides)) % rules.sides
        targets = np.take_along_axis(targets, order[None, :, :, None], axis=2)
        return Experience(
            steps=int(made.counts["steps"].sum()),
            positions=made.positions,
            bounds=bounds,
            moves=made.features,
            probabilities=made.options["probability"].copy(),
            advantages=_advantages(made, bounds, values, self_play),
            standings=standings[:-1].swapaxes(0, 1).reshape(-1, standings.shape[-1]),
            targets=targets.swapaxes(0, 1).reshape(-1, rules.sides, OUTCOMES).astype(np.float32),
            explained_variance=explained,
        )


def _joined(shares: list[branches.Buffers]) -> branches.Buffers:
    """Put together what the shares have used of their room."""
    used, before = [], 0
    for counts, decisions, positions, options, features in shares:
        _, rows, size = counts[0].tolist()
        decisions["first"][:rows] += before
        decisions["made"][:rows] += before
        used.append((counts, decisions[:rows], positions[:rows], options[:size], features[:size]))
        before += size
    return branches.Buffers(*map(np.concatenate, zip(*used, strict=True)))


def _advantages(
    buffers: branches.Buffers, bounds: Array, deal_values: Array, self_play: Array
) -> Array:
    """Return each option's value less the mean of its decision's.

    Branches assume that the learner holds every seat. Where it doesn't, what really followed
    the move made corrects that move's value, weighted so as to leave no bias.
    """
    decisions, options = buffers.decisions, buffers.options
    made, probabilities, values = decisions["made"], options["probability"], options["value"]
    followed = deal_values[decisions["deal"] + 1, decisions["row"], decisions["side"]]
    assumed = np.where(self_play[decisions["row"]], followed, values[made])
    values[made] = assumed + (followed - assumed) / probabilities[made]
    return values - np.repeat(np.add.reduceat(probabilities * values, bounds[:-1]), np.diff(bounds))


def _returns(forecasts: Array, td_lambda: float) -> Array:
    """Return the lambda-return of each forecast but the last, which is the round's result."""
    returns = forecasts[1:].copy()
    for deal in reversed(range(len(returns) - 1)):
        returns[deal] += td_lambda * (returns[deal + 1] - returns[deal])
    return returns


def _explained_variance(forecasts: Array, targets: Array, of_points: bool) -> float:
    outcomes = slice(WIN) if of_points else slice(WIN, None)
    said, seen = forecasts[..., outcomes].sum(-1), targets[..., outcomes].sum(-1)
    return float(1 - (seen - said).var() / max(seen.var(), 1e-12))
