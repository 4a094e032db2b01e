"""The compiled part of collecting experience: decisions, and a branch for each move not made.

Luck drowns the difference between two moves, so the learner also tries its other plausible moves
on the same hidden cards, plays each branch to the end of the deal, and asks the critic.
"""

import numpy as np

from escoba_env._engine.chance import draw
from escoba_env._engine.compiler import inline, kernel
from escoba_env._engine.intrinsics import scratch, wide
from escoba_env._engine.play import NEXT_GAME_DRAW, play_move, start_game, start_next_round
from escoba_env._engine.scoring import over_the_others
from escoba_env._engine.state import HAND, NOBODY, PLAYS, Array, State, leader, side_of

from .._bots.caution import SHORTLIST
from .._bots.outlook import FORECAST, OUTCOMES, WIN, expected_margin, write_result
from .._network.forward import (
    SHORTLIST_FEATURES,
    ask_critic,
    find_chances,
    finish_deal,
    gather_cards,
    pick,
    score_moves,
)
from .._network.layers import Net
from .._network.move_features import MOVE_FEATURES
from .._network.position_features import MAX_FEATURES
from .._search.stakes import forecast_value, is_in_table, result_value

# A decision's options lie together, from `first` on. `made` is the one that the game went on with.
DECISION = np.dtype([(name, np.int64) for name in ("row", "side", "deal", "first", "made")])
OPTION = np.dtype([("chance", np.float32), ("value", np.float32)])
TALLY = np.dtype([(name, np.int64) for name in ("steps", "decisions", "options")])
_WIN_POINTS = 12.0  # about what a win is worth in points, so that one set of settings serves both


@inline
def _judge(game: State, net: Net, before_deal: bool, standing: Array, forecast: Array) -> None:
    """Forecast a game between deals. A scored round's chance of winning is the next round's."""
    judged = scratch(1, game)
    judged[0] = game
    scored = game.plays == PLAYS
    if scored:
        write_result(game, forecast)
        if game.over:
            return
        judged[0].dealer = leader(game)
    if scored or before_deal:
        gather_cards(judged[0])
    ahead = scratch(FORECAST, 1.0)
    ask_critic(judged[0], net, standing, ahead)
    for i in range(game.sides * OUTCOMES):
        if not scored or i % OUTCOMES == WIN:
            forecast[i] = ahead[i]


@inline
def _value(game: State, forecast: Array, table: Array, side: int, seed: int) -> float:
    """Value a judged game: by the margin if it is one round, and else by the chance of winning.

    The table of winning chances turns points into that chance with far less error than the critic's
    own guess at it, which serves only where the table doesn't reach.
    """
    if game.rounds == 1:
        return expected_margin(forecast, side, game.sides)
    if is_in_table(game):
        if game.plays == PLAYS:
            chance = result_value(game, forecast, table, side)
        else:
            chance = forecast_value(game, forecast, table, side, draw(seed, PLAYS))
        return _WIN_POINTS * over_the_others(chance, 1.0, game.sides)
    everybody = 0.0
    for other in range(game.sides):
        everybody += forecast[other * OUTCOMES + WIN]
    return _WIN_POINTS * over_the_others(forecast[side * OUTCOMES + WIN], everybody, game.sides)


@inline
def _try_branch(game: State, move: int, net: Net, table: Array, seed: int) -> float:
    branch, forecast = scratch(1, game), scratch(FORECAST, 1.0)
    branch[0] = game
    play_move(branch[0], move)
    finish_deal(branch[0], net, 1.0, seed)
    _judge(branch[0], net, False, scratch(MAX_FEATURES, np.float32(0)), forecast)
    return _value(branch[0], forecast, table, side_of(game, game.turn), seed)


@kernel
def decide(
    games: Array,
    rows: Array,
    self_play: Array,
    seeds: Array,
    net: Net,
    table: Array,
    min_chance: float,
    tallies: Array,
    decisions: Array,
    positions: Array,
    options: Array,
    features: Array,
    chosen: Array,
) -> None:
    """Sample a move in each row into `chosen`, and append the decisions that had real options.

    In self-play the game itself is the branch of the move made, whose value is left unset.
    """
    moves, chances = scratch(SHORTLIST, 0), scratch(SHORTLIST, 1.0)
    logits, described = (
        scratch(SHORTLIST, np.float32(0)),
        scratch(SHORTLIST_FEATURES, np.float32(0)),
    )
    tally = tallies[0]
    for row in rows:
        game, decision = games[row], decisions[tally.decisions]
        found = score_moves(game, net, positions[tally.decisions], described, moves, logits)
        made = pick(moves, logits, found, 1.0, draw(seeds[row], game.plays))
        chosen[row] = moves[made]
        tally.steps += found > 1
        find_chances(logits, found, 1.0, chances)
        kept, kept_chance = 0, 0.0
        for i in range(found):
            if chances[i] > min_chance or i == made:
                kept, kept_chance = kept + 1, kept_chance + chances[i]
        if kept == 1:
            continue
        decision.row, decision.side = row, side_of(game, game.turn)
        decision.deal, decision.first = game.plays // (HAND * game.players), tally.options
        tally.decisions += 1
        for i in range(found):
            if chances[i] > min_chance or i == made:
                option = options[tally.options]
                option.chance = chances[i] / kept_chance
                if i == made:
                    decision.made = tally.options
                if i != made or not self_play[row]:
                    option.value = _try_branch(game, moves[i], net, table, seeds[row])
                for feature in range(MOVE_FEATURES):
                    features[tally.options, feature] = described[i * MOVE_FEATURES + feature]
                tally.options += 1


@kernel
def judge_games(
    games: Array,
    seeds: Array,
    net: Net,
    table: Array,
    standings: Array,
    forecasts: Array,
    values: Array,
) -> None:
    """Write the critic's inputs, forecasts and each side's value, for games between deals."""
    for row in range(len(games)):
        game = games[row]
        _judge(game, net, game.plays == 0, standings[row], forecasts[row])
        for side in range(game.sides):
            values[row, side] = _value(game, forecasts[row], table, side, seeds[row])


@kernel
def make_moves(games: Array, moves: Array) -> None:
    for row in range(len(games)):
        play_move(games[row], moves[row])


@kernel
def deal_next_rounds(games: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        if game.over:
            start_game(game, draw(game.seed, NEXT_GAME_DRAW), wide(NOBODY))
        else:
            start_next_round(game)
