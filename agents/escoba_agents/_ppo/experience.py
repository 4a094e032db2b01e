"""Playing a round in every game, and turning it into advantages and the critic's targets."""

from dataclasses import dataclass

import numpy as np

from escoba_env._engine.state import HAND, PLAYS, Array
from escoba_env._rows import GameRows

from .._bots.caution import SHORTLIST
from .._bots.outlook import ESCOBAS, OUTCOMES, WIN
from .._network.layers import Net
from .._network.move_features import MOVE_FEATURES
from .._network.position_features import OWN_FEATURES, standing_size
from .._search.stakes import win_table
from .branches import DECISION, OPTION, TALLY, deal_next_rounds, decide, judge_games, make_moves
from .opponents import Opponents
from .settings import Settings

_FACTS = ("seed", "round", "dealer", "scores")


@dataclass(frozen=True)
class Experience:
    """D decisions with M options in all, and C positions between deals."""

    steps: int
    positions: Array  # [D, features]
    bounds: Array  # [D + 1]: decision d owns the options from bounds[d] to bounds[d + 1]
    moves: Array  # [M, features]
    chances: Array  # [M], under the policy that played
    advantages: Array  # [M]
    standings: Array  # [C, features]
    targets: Array  # [C, sides, OUTCOMES], from the leader's side on, with escobas still to come
    explained_variance: float


class Collector:
    """The games of one rank. Between calls every game is at the start of a round."""

    def __init__(self, settings: Settings) -> None:
        self.table, self._settings = GameRows(settings.games, settings.rules), settings
        most = settings.games * PLAYS + 1
        # Room for the worst case. Only the pages that are written take memory.
        self._decisions = np.empty(most, DECISION)
        self._positions = np.empty(
            (most, standing_size(settings.rules.sides) + OWN_FEATURES), np.float32
        )
        self._options = np.empty(most * SHORTLIST, OPTION)
        self._features = np.empty((most * SHORTLIST, MOVE_FEATURES), np.float32)

    def games_in_progress(self) -> Array:
        """Return each game's seed, round, dealer and scores, from which all the rest follows."""
        return np.column_stack([self.table.games[fact] for fact in _FACTS])

    def restore_games(self, facts: Array) -> None:
        games, players = self.table.games, self.table.rules.players
        if facts.shape != self.games_in_progress().shape or facts.min() < 0:
            raise ValueError("the checkpoint is damaged: its games don't fit its settings")
        games["seed"], games["round"], games["scores"] = facts[:, 0], facts[:, 1], facts[:, 3:]
        games["dealer"] = (facts[:, 2] - 1) % players  # the deal is about to move on
        deal_next_rounds(games)

    def play_round(self, net: Net, opponents: Opponents, rng: np.random.Generator) -> Experience:
        games, rules = self.table.games, self.table.rules
        per_deal = HAND * rules.players
        shape = (PLAYS // per_deal + 1, len(games))  # before each deal, and after the last
        standings = np.empty((*shape, standing_size(rules.sides)), np.float32)
        forecasts = np.empty((*shape, rules.sides * OUTCOMES))
        values = np.empty((*shape, rules.sides))
        escobas = np.zeros((*shape, rules.sides))
        leading_side = games["turn"] % rules.sides

        self_play = opponents.begin_round(rng)
        seeds, moves = rng.integers(1 << 63, size=len(games)), np.empty(len(games), np.int64)
        tally, judges = np.zeros(1, TALLY), (seeds, net, win_table(rules.players, rules.sides))
        buffers = (tally, self._decisions, self._positions, self._options, self._features)
        judge_games(games, *judges, standings[0], forecasts[0], values[0])
        for deal in range(1, len(values)):
            for _ in range(per_deal):
                rows = opponents.choose(moves)
                floor = self._settings.min_probability
                decide(games, rows, self_play, *judges, floor, *buffers, moves)
                make_moves(games, moves)
            judge_games(games, *judges, standings[deal], forecasts[deal], values[deal])
            escobas[deal] = games["escobas"][:, : rules.sides]
        deal_next_rounds(games)

        steps, decisions, options = tally[0].tolist()
        bounds = np.append(self._decisions["first"][:decisions], options)
        outcomes = forecasts.reshape(*shape, rules.sides, OUTCOMES)
        targets = _returns(outcomes, self._settings.trace)
        explained = _explained_variance(outcomes[:-1], targets, rules.rounds == 1)
        targets[..., ESCOBAS] -= escobas[:-1]
        order = (leading_side[:, None] + np.arange(rules.sides)) % rules.sides
        targets = np.take_along_axis(targets, order[None, :, :, None], axis=2)
        return Experience(
            steps=steps,
            positions=self._positions[:decisions],
            bounds=bounds,
            moves=self._features[:options],
            chances=self._options["chance"][:options].copy(),
            advantages=self._advantages(bounds, values, self_play),
            standings=standings[:-1].swapaxes(0, 1).reshape(-1, standings.shape[-1]),
            targets=targets.swapaxes(0, 1).reshape(-1, rules.sides, OUTCOMES).astype(np.float32),
            explained_variance=explained,
        )

    def _advantages(self, bounds: Array, deal_values: Array, self_play: Array) -> Array:
        """Return each option's value less the mean of its decision's.

        Branches assume that the learner holds every seat. Where it doesn't, what really followed
        the move made corrects that move's value, weighted so as to leave no bias.
        """
        decisions, options = self._decisions[: len(bounds) - 1], self._options[: bounds[-1]]
        made, chances, values = decisions["made"], options["chance"], options["value"]
        followed = deal_values[decisions["deal"] + 1, decisions["row"], decisions["side"]]
        assumed = np.where(self_play[decisions["row"]], followed, values[made])
        values[made] = assumed + (followed - assumed) / chances[made]
        return values - np.repeat(np.add.reduceat(chances * values, bounds[:-1]), np.diff(bounds))


def _returns(forecasts: Array, trace: float) -> Array:
    """Return the lambda-return of each forecast but the last, which is the round's result."""
    returns = forecasts[1:].copy()
    for deal in reversed(range(len(returns) - 1)):
        returns[deal] += trace * (returns[deal + 1] - returns[deal])
    return returns


def _explained_variance(forecasts: Array, targets: Array, of_points: bool) -> float:
    outcomes = slice(WIN) if of_points else slice(WIN, None)
    said, seen = forecasts[..., outcomes].sum(-1), targets[..., outcomes].sum(-1)
    return float(1 - (seen - said).var() / max(seen.var(), 1e-12))
