"""The engine beside the brute-force Escoba of `reference.py`."""

import random

import pytest

import reference
from escoba_env import Game, Rules, captures, card_name
from playouts import PRIMES, every_lineup

NAMES = [card_name(card) for card in range(40)]


def named(cards):
    return frozenset([NAMES[card] for card in cards])


def play_side_by_side(options, seed):
    rng = random.Random(repr((options, seed)))
    decks = [rng.sample(range(40), 40) for _ in range(options.get("rounds", 25))]
    dealer = rng.randrange(options["players"])
    game = Game(Rules(**options), dealer=dealer, decks=decks)
    plain = reference.Match(([NAMES[card] for card in deck] for deck in decks), dealer, **options)
    while True:
        assert (game.turn, game.dealer) == (plain.seat, plain.dealer)
        assert named(game.table) == plain.table
        assert list(map(named, game.hands + game.piles)) == plain.hands + plain.piles
        assert (list(game.escobas), list(game.scores)) == (plain.escobas, plain.scores)
        assert game.over == bool(plain.winners)
        legal = game.legal_moves()
        pairs = [(NAMES[move.card], named(move.take)) for move in legal]
        assert set(pairs) == plain.legal_moves()
        assert len(set(pairs)) == len(pairs)
        if game.over:
            break
        choice = rng.randrange(len(legal))
        game.play(legal[choice])
        plain.play(*pairs[choice])
    assert list(game.winners) == plain.winners
    assert [list(finished.score.points) for finished in game.rounds] == plain.history


@every_lineup
@pytest.mark.parametrize("prime", PRIMES)
@pytest.mark.parametrize(
    ("length", "games"),
    [({"rounds": 1}, 120), ({"rounds": 3}, 4), ({"target": 4}, 12), ({"target": 21}, 2)],
    ids=["one round", "three rounds", "to 4", "to 21"],
)
def test_the_engine_agrees_move_for_move(table, prime, length, games):
    for seed in range(games):
        play_side_by_side(table | length | {"prime": prime}, seed)


def test_captures_agree_on_crowded_tables():
    rng = random.Random(0)
    for _ in range(150):
        card, *table = rng.sample(range(40), rng.randint(8, 15))
        found = list(map(named, captures(card, table)))
        assert set(found) == reference.captures(NAMES[card], named(table))
        assert len(set(found)) == len(found)
