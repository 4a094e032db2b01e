"""How `ppo` scores moves in two players' last two deals, where the solver can help.

The fifth has a network of its own, which `scripts/fifth_deal.py` taught by that deal's equilibria.
In its last three plays the other hand is one card at the most, so close calls are also tried out.
"""

from escoba_env._engine.cards import nth
from escoba_env._engine.compiler import inline, large_kernel
from escoba_env._engine.intrinsics import copy_game, count, scratch
from escoba_env._engine.last_deal import LAST_DEAL, perfect_margin
from escoba_env._engine.play import play_move
from escoba_env._engine.state import State, hand_size_at, leader, unseen_by
from escoba_env._support.arrays import Array

from .._heuristics.cautious import cautious_score, natural_move
from .._heuristics.last_deal_cache import ENTRY, cached_margins
from .._heuristics.shortlist import shortlist
from .._heuristics.worth import POINT
from .forward import move_logits, pick
from .layers import Net

_MOST_ON_TABLE = 6  # so that every last deal is quick to solve
_CLOSE = 4.0  # a move whose logit is this far under the favourite's isn't tried
_LOGITS_A_POINT = 24.0
_TRUST = (1.0, 2.0, 20.0)  # scales those two in each play that is tried, as less is left in doubt
_PLAYS_TRIED = len(_TRUST)
_CACHED = 64 * ENTRY
# Half of the last deals, in which the leader gets each pair of cards twice: a fair sample of all.
_HALF_OF_SPLITS = 0b111011001100100011
_PERFECTION = 100.0  # logits a point in the last deal, which no tiebreak can outweigh


@large_kernel
def last_deal_logits(game: State, moves: Array, logits: Array) -> int:
    """Do as `move_logits`, by the solver. Of equal moves, the more cautious comes first."""
    found, unseen = shortlist(game.hands[game.turn], game.table, moves), unseen_by(game, game.turn)
    for i in range(found):
        caution = cautious_score(game.table, moves[i], unseen, hand_size_at(game, game.plays + 1))
        logits[i] = _PERFECTION * perfect_margin(game, moves[i]) + 4 * caution / POINT
    return found


@large_kernel
def fifth_deal_logits(game: State, net: Net, moves: Array, logits: Array) -> int:
    """Do as `move_logits`, and shift close moves by what they gain over the network's favourite."""
    found = move_logits(game, net, moves, logits)
    since = game.plays - (LAST_DEAL - _PLAYS_TRIED)
    if since < 0 or count(game.table) > _MOST_ON_TABLE:
        return found
    favourite, cache, usual = pick(moves, logits, found, 0.0, since), scratch(_CACHED, 0), 0.0
    is_first = True
    for i in range(found):
        if i != favourite and logits[i] > logits[favourite] - _CLOSE * _TRUST[since]:
            if is_first:
                for at in range(_CACHED):
                    cache[at] = 0
                usual, is_first = _try_move(game, moves[favourite], cache), False
            gain = _try_move(game, moves[i], cache) - usual
            logits[i] += _LOGITS_A_POINT * _TRUST[since] * gain
    return found


@inline
def _try_move(game: State, move: int, cache: Array) -> float:
    """Return the mover's mean margin, if each unseen card is as likely to be the other's last."""
    games, unseen, margins = scratch(1, game), unseen_by(game, game.turn), 0.0
    end, first = games[0], leader(game)
    for i in range(count(unseen)):
        copy_game(end, game)
        end.hands[1 - game.turn] = 1 << nth(unseen, i)
        play_move(end, move)
        while end.plays < LAST_DEAL:
            play_move(end, natural_move(end))
        margins += cached_margins(end, _HALF_OF_SPLITS, cache) / count(_HALF_OF_SPLITS)
        margins += end.escobas[first] - end.escobas[1 - first]
    return margins / count(unseen) * (1 if game.turn == first else -1)
