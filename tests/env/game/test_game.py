import copy
import itertools
import pickle

import numpy as np
import pytest

from escoba_env import Game, Move, Rules
from playouts import every_lineup, last_deal, played_out, positions, snapshot

COPIES = [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]


def test_a_seed_decides_the_game():
    assert played_out(Game(seed=1)).rounds == played_out(Game(seed=np.int32(1))).rounds
    assert Game(seed=1).hands != Game(seed=2).hands != Game(seed=2**64 + 2).hands
    assert Game().hands != Game().hands


def test_given_decks_come_first_and_then_the_seeds():
    plain = played_out(Game(Rules(rounds=3), seed=1))
    given = played_out(Game(Rules(rounds=3), seed=1, decks=[range(40), range(39, -1, -1)]))
    decks = [tuple(range(40)), tuple(range(39, -1, -1)), plain.rounds[2].deck]
    assert [finished.deck for finished in given.rounds] == decks


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_copy_goes_on_identically_and_apart(duplicate):
    game = Game(Rules(3, rounds=4), seed=1, decks=[range(40)] * 3)
    next(itertools.islice(positions(game), 50, None))
    twin, before = duplicate(game), snapshot(game)
    played_out(twin)
    assert snapshot(game) == before
    assert played_out(game).rounds == twin.rounds


@pytest.mark.parametrize(
    ("move", "error", "message"),
    [
        ("2c", ValueError, r"2c isn't in the hand \(2o 5o\)"),
        ("5o+Ke", ValueError, "has no Ke"),
        ("5o+4c", ValueError, "total 9, not 15"),
        ("5o+Kb+4c", ValueError, "total 19, not 15"),
        ("5o", ValueError, "must"),
        (Move(4, [4]), ValueError, "has no 5o"),
        ("", ValueError, "a move names the card played"),
        (4, TypeError, "must be a Move"),
        (None, TypeError, "must be a Move"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(move, error, message):
    game = last_deal(["5o 2o", "2c 3c"], "4c Kb")
    before = pickle.dumps(game)
    with pytest.raises(error, match=message):
        game.play(move)
    assert pickle.dumps(game) == before


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"rules": 2}, TypeError, "Rules object"),
        ({"seed": -1}, ValueError, "seed must be at least 0"),
        ({"seed": 1.5}, TypeError, "seed must be an integer"),
        ({"dealer": 2}, ValueError, "dealer must be from 0 to 1"),
        ({"decks": [range(39)]}, ValueError, "deck 0 isn't the 40 cards: it lacks Kb"),
        ({"decks": [range(40), [0] * 40]}, ValueError, "Ao is given twice in deck 1"),
        ({"decks": [range(1, 41)]}, ValueError, "from 0 to 39, not 40"),
        ({"decks": range(40)}, TypeError, "deck 0 must be text or a list of cards"),
        ({"decks": "7o"}, TypeError, "a list of decks"),
        ({"decks": itertools.repeat(range(40))}, ValueError, "at most 1,000 decks"),
    ],
)
def test_a_bad_game_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        Game(**arguments)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"players": 3, "teams": True}, ValueError, "teams need four players, not 3"),
        ({"players": 5}, ValueError, "players must be from 2 to 4"),
        ({"players": "2"}, TypeError, "players must be an integer"),
        ({"players": 10**5000}, ValueError, "players must be from 2 to 4"),
        ({"teams": "no"}, TypeError, "teams must be true or false"),
        ({"target": 0}, ValueError, "target must be from 1 to 1,000"),
        ({"rounds": 0}, ValueError, "rounds must be from 1 to 1,000"),
        ({"rounds": True}, TypeError, "rounds must be an integer"),
        ({"prime": "best"}, ValueError, "prime must be one of 'ranked'"),
    ],
)
def test_bad_rules_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        Rules(**options)


def test_a_game_prints_as_plain_text():
    game = last_deal(["5o 2o", "2c 3c"], "4c Kb")
    game.play("5o+Kb")
    assert str(game).splitlines()[:4] == [
        "table: 4c    deck: 0 cards",
        "  seat 0: 2o        played 5o+Kb",
        "> seat 1: 2c 3c     dealer",
        "seat 0: score 0, escobas 0, pile 5o Kb",
    ]
    assert "> seat 1: ?? ??" in str(game.view(0))


@every_lineup
def test_any_position_of_a_real_game_can_be_set_and_goes_on_the_same(table):
    rules = Rules(**table, rounds=2)
    for game in positions(Game(rules, seed=2, decks=[range(40)] * 2)):
        fields = "hands table piles escobas scores dealer last_capturer"
        twin = Game.from_position(
            rules,
            **{field: getattr(game, field) for field in fields.split()},
            deck=range(40 - game.cards_left, 40),
            rounds_played=len(game.rounds),
        )
        assert snapshot(twin) == snapshot(game) | {"moves": ()}
        if game.rounds:
            assert played_out(twin).scores == played_out(game.copy()).scores
            assert twin.rounds[0].deck == ()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hands": ["Ao 2o 3o"]}, "hands must be a list of 2"),
        ({"hands": ["Ao 2o 3o", "Ac"]}, r"hands of \[3, 1\] cards can't occur"),
        ({"hands": ["Ao 2o 3o 4o", "Ac 2c 3c 4c"]}, r"hands of \[4, 4\] cards can't occur"),
        ({"hands": ["", ""]}, "can't occur"),
        ({"turn": 0, "dealer": 0}, "can't occur with turn=0 and dealer=0"),
        ({"table": "Ao 5b 6b 7b"}, "Ao is given twice: in seat 0's hand and the table"),
        ({"table": "5b"}, "never under four"),
        ({"table": "Ab 2b 3b 4b 5b"}, "29 cards are left for the deck"),
        ({"deck": "Kb"}, "no place for 4o"),
        ({"escobas": [1, 0]}, "side 0 can't have 1 escobas with 0 cards"),
        ({"scores": [21, 3]}, "already won"),
        ({"scores": [-1, 3]}, "scores must be from 0"),
        ({"last_capturer": 1}, "its pile is empty"),
        ({"rounds_played": -1}, "rounds_played must be from 0"),
    ],
)
def test_an_impossible_position_is_refused(changes, message):
    position = {"hands": ["Ao 2o 3o", "Ac 2c 3c"], "table": "Ab 2b 3b 4b"}
    with pytest.raises(ValueError, match=message):
        Game.from_position(**position | changes)
