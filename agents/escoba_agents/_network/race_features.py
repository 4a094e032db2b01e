"""The inputs that version 2 of the weights added. Stored weights depend on every number here.

They weigh each card by what it means to the races as they stand, which tells the suits apart. They
follow the other inputs of their layers, so weights of version 1 just don't read them.
"""

from escoba_env._engine.captures import is_escoba, table_after
from escoba_env._engine.cards import ACES, ALL, CARDS, COINS, SEVEN_OF_COINS, without_lowest
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count, lowest, scratch
from escoba_env._engine.last_deal import is_solvable, perfect_margin
from escoba_env._engine.moves import card_of, haul_of, take_of
from escoba_env._engine.odds import capturers, chance_of_any, sweepers
from escoba_env._engine.state import State, captured, hand_size_at, side_of, unseen_by
from escoba_env._support.arrays import Array

from .._heuristics.cautious import cautious_move, score_kinds
from .._heuristics.danger import danger
from .._heuristics.races import (
    CARDS_RACE,
    COINS_RACE,
    RACES,
    blur_unseen,
    cards_margin,
    coins_margin,
    rival_piles,
    weigh_cards,
)
from .._heuristics.worth import (
    KINDS,
    POINT,
    TAKES,
    best_take,
    find_favourites,
    find_takes,
    haul_worth,
    worth,
)
from .position_features import put, put_one_hot

_VALUES = 10
_CARDS_NEEDED, _COINS_NEEDED = 12, 6
RACE_FEATURES = 2 * RACES + 2 + 3 * _VALUES + 2 * (_CARDS_NEEDED + _COINS_NEEDED)
_LINE_FEATURES = 19
RACE_MOVE_FEATURES = 1 + 2 * RACES + 5 + _LINE_FEATURES
_NEGLIGIBLE = 0.02
_UNIT = 3 / POINT


@inline
def _put_needs(out: Array, at: int, size: int, lead: int, left: int) -> int:
    """Write how many more cards would make each side sure of a race."""
    for own_lead in (lead, -lead):
        needed = max((left - own_lead) // 2 + 1, 0)
        at = put_one_hot(out, at, size, needed if needed <= left else -1)
    return at


@inline
def write_races(game: State, margins: Array, worths: Array, out: Array) -> None:
    """Write `out` [RACE_FEATURES], from no sight of any hand, and what `weigh_cards` does."""
    weigh_cards(game, 0, margins, worths)
    at, takes = 0, scratch(TAKES, 0)
    for race in range(RACES):
        at = put(out, put(out, at, 2 * margins[race]), 2 * (1 - abs(margins[race])))
    at = put(out, put(out, at, 4 * _UNIT * worths[CARDS - 1]), _UNIT * worths[_VALUES - 1])
    find_takes(game.table, takes, worths)
    (ours, theirs), left = rival_piles(game), ALL & ~captured(game)
    to_come = left & ~game.table
    for i in range(_VALUES):
        coming, take = to_come & ACES << i, best_take(takes, i)
        own = worth(coming, worths)
        gain = own + count(coming) * (worth(take, worths) + POINT * is_escoba(game.table, take))
        at = put(out, at, _UNIT * worth(game.table & ACES << i, worths))
        at = put(out, at, _UNIT * own / 2)
        at = put(out, at, 6 * _UNIT * gain / count(to_come) if take and coming else 0.0)
    at = _put_needs(out, at, _CARDS_NEEDED, count(ours) - count(theirs), count(left))
    lead = count(ours & COINS) - count(theirs & COINS)
    _put_needs(out, at, _COINS_NEEDED, lead, count(left & COINS))


@inline
def find_regrets(game: State, moves: Array, found: int, regrets: Array) -> None:
    """Write what each move loses for certain, which is known only in two players' last deal."""
    best = -CARDS
    for i in range(found):
        regrets[i] = perfect_margin(game, moves[i]) if is_solvable(game) else 0
        best = max(best, regrets[i])
    for i in range(found):
        regrets[i] = best - regrets[i]


@inline
def write_race_move(
    game: State, move: int, regret: int, holdings: Array, before: Array, known: Array, out: Array
) -> None:
    """Write `out` [RACE_MOVE_FEATURES]. `before` and `known` are today's margins and worths."""
    put_one_hot(out, 0, RACE_MOVE_FEATURES, -1)
    margins, worths = scratch(RACES, 1.0), scratch(CARDS, 0)
    if take_of(move):
        weigh_cards(game, haul_of(move), margins, worths)
    else:
        for race in range(RACES):
            margins[race] = before[race]
        for card in range(CARDS):
            worths[card] = known[card]
    blur_unseen(worths, unseen_by(game, game.turn))
    table, hand = table_after(game.table, move), game.hands[game.turn] ^ 1 << card_of(move)
    at = put(out, 0, 8.0 * min(regret, 2))
    gain = count(haul_of(move) & SEVEN_OF_COINS) + is_escoba(game.table, take_of(move)) * 1.0
    for race in range(RACES):
        at = put(out, put(out, at, 4 * (margins[race] - before[race])), 1 - abs(margins[race]))
        gain += margins[race] - before[race]
    at = put(out, at, 3 * gain)
    for cards in (table, hand):
        at, best = put(out, at, _UNIT * worth(cards, worths)), 0
        while cards:
            best, cards = max(best, worths[lowest(cards)]), without_lowest(cards)
        at = put(out, at, _UNIT * best)
    if hand_size_at(game, game.plays + 1):
        _add_lines(game, move, holdings, margins, worths, out[at:])


@inline
def _add_lines(
    game: State, move: int, holdings: Array, margins: Array, worths: Array, out: Array
) -> None:
    """Add up `out` [_LINE_FEATURES] over the likely replies, each with the mover's follow-up."""
    table, hand = table_after(game.table, move), game.hands[game.turn] ^ 1 << card_of(move)
    unseen, takes = unseen_by(game, game.turn), scratch(TAKES, 0)
    replies, scores, chances = scratch(KINDS, 0), scratch(KINDS, 0), scratch(KINDS, 1.0)
    third_held = hand_size_at(game, game.plays + 2)
    last_held = hand_size_at(game, game.plays + game.players + 1)
    find_takes(table, takes, worths)
    score_kinds(table, takes, unseen, unseen | hand, third_held, replies, scores, worths)
    find_favourites(scores, holdings, hand_size_at(game, game.plays + 1), chances)
    ours, theirs = rival_piles(game)
    ours, in_play = ours | haul_of(move), ALL & ~(captured(game) | haul_of(move))
    was_last = take_of(move) != 0 or game.last_capturer == side_of(game, game.turn)
    for kind in range(KINDS):
        chance, reply = chances[kind], replies[kind]
        if chance < _NEGLIGIBLE:
            continue
        left, hidden = table_after(table, reply), unseen & ~(1 << card_of(reply))
        lost, won, haul, kept, held = haul_worth(table, reply, worths), 0, 0, 0, third_held
        out[0] += chance * _UNIT * lost
        out[1] += chance * _UNIT * scores[kind]
        out[2] += chance * 2 * (take_of(reply) != 0)
        out[3] += chance * 4 * is_escoba(table, take_of(reply))
        if hand:
            follow_up, score = cautious_move(hand, left, hidden, last_held, worths)
            won, haul = haul_worth(left, follow_up, worths), haul_of(follow_up)
            out[4] += chance * _UNIT * won
            out[5] += chance * _UNIT * score
            out[6] += chance * 2 * (haul != 0)
            out[7] += chance * 4 * is_escoba(left, take_of(follow_up))
            left, held = table_after(left, follow_up), last_held
            kept = hand ^ 1 << card_of(follow_up)
        piles = ours | haul, theirs | haul_of(reply), in_play & ~(haul | haul_of(reply))
        out[8] += chance * 4 * (cards_margin(*piles) - margins[CARDS_RACE])
        out[9] += chance * 4 * (coins_margin(*piles) - margins[COINS_RACE])
        out[10] += chance * 2 * (haul != 0 or (was_last and not take_of(reply)))
        out[11] += chance * _UNIT * worth(left, worths)
        out[12] += chance * count(left) / 2
        out[13] += chance * 4 * chance_of_any(sweepers(left), hidden, held)
        out[14] += chance * 2 * chance_of_any(capturers(left), hidden, held)
        out[15] += chance * _UNIT * danger(left, hidden, held, worths)
        out[16] += chance * _UNIT * worth(kept, worths)
        out[17] += chance * 2 * count(kept & capturers(left))
        out[18] += chance * 2 * (left == 0)
