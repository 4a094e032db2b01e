"""What a seat sees: its view, its observation and its mask."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest

from escoba_env import Game, Move, Rules, View, observation_slices, parse_cards
from playouts import (
    EVEN_CARDS,
    PRIMES,
    every_lineup,
    last_deal,
    offered,
    played_out,
    positions,
    snapshot,
)


def plane(cards):
    return [float(card in cards) for card in range(40)]


def expected_observation(game, seat):
    """Build each part as the manual describes it, from the game's public properties."""
    rules = game.rules
    seats = [(seat + i) % rules.players for i in range(rules.players)]
    sides = [(seat + i) % rules.sides for i in range(rules.sides)]
    latest = [dict(game.moves).get(other) for other in seats]
    seen = set(game.table).union(game.hands[seat], *game.piles)
    return {
        "hand": plane(game.hands[seat]),
        "table": plane(game.table),
        "piles": [plane(game.piles[side]) for side in sides],
        "unseen": plane(set(range(40)) - seen),
        "pending": plane(()),
        "picks": plane(()),
        "played": [plane([m.card for s, m in game.moves if s == other]) for other in seats[1:]],
        "last_card": [plane([move.card] if move else ()) for move in latest],
        "last_take": [plane(move.take if move else ()) for move in latest],
        "hand_sizes": [len(game.hands[other]) / 3 for other in seats],
        "dealer": [other == game.dealer for other in seats],
        "escobas": [game.escobas[side] / 4 for side in sides],
        "scores": [game.scores[side] / 21 for side in sides],
        "points_needed": [
            0 if rules.rounds else max(rules.target - game.scores[side], 0) / 21 for side in sides
        ],
        "last_capturer": [side == game.last_capturer for side in sides],
        "prime": [prime == rules.prime for prime in PRIMES],
        "cards_left": [game.cards_left / 40],
        "rounds_left": [(rules.rounds - len(game.rounds)) / 10 if rules.rounds else 0],
    }


@every_lineup
@pytest.mark.parametrize("options", [{"rounds": 2}, {"target": 5, "prime": "points"}])
def test_the_observation_holds_what_the_manual_says(table, options):
    def check(game):
        for seat in range(game.rules.players):
            seen, parts = game.view(seat).observation(), expected_observation(game, seat)
            assert list(parts) == list(observation_slices(game.rules))
            expected = np.concatenate([np.ravel(part) for part in parts.values()])
            assert np.abs(seen["observation"] - expected).max() < 1e-6
            assert offered(seen["action_mask"]) == (game.hands[seat] if seat == game.turn else ())

    game = Game(Rules(**table, **options), seed=5)
    for _ in positions(game):
        check(game)
    check(game)


def reachable(view, actions=()):
    """Follow every path that the masks allow, checking each mask, and return the moves reached."""
    left = [
        move
        for move in view.legal_moves()
        if not actions or (move.card == actions[0] and set(actions[1:]) <= set(move.take))
    ]
    if actions and len(left) == 1:
        with pytest.raises(ValueError, match="ends the turn"):
            view.observation(actions)
        return set(left)
    wanted = {card for move in left for card in move.take} - set(actions) if actions else view.hand
    mask = offered(view.observation(actions)["action_mask"])
    assert set(mask) == set(wanted)
    return set().union(*(reachable(view, (*actions, action)) for action in mask))


@every_lineup
def test_the_masks_reach_exactly_the_legal_moves(table):
    for game in positions(Game(Rules(**table, rounds=6), seed=6)):
        assert reachable(game.view()) == set(game.legal_moves())


def test_the_masks_reach_exactly_the_legal_moves_on_crowded_tables():
    rng = random.Random(1)
    for _ in range(25):
        cards = rng.sample(range(40), 40)
        piles = [cards[10:], []]
        game = Game.from_position(hands=[cards[:1], cards[1:2]], table=cards[2:10], piles=piles)
        assert reachable(game.view()) == set(game.legal_moves())


def test_the_actions_of_a_move_stop_when_one_capture_remains():
    view = last_deal(["3o 2o", "2c 3c"], "4c 4e 4b Jc").view()
    spelt = {"3o+4c+Jc": "3o 4c Jc", "3o+4c+4e+4b": "3o 4c 4e", "3o+Jc+4b": "3o Jc 4b", "2o": "2o"}
    for move, actions in spelt.items():
        assert view.actions(Move.parse(move)) == parse_cards(actions)


def test_each_move_of_the_worst_table_has_actions_of_its_own():
    game = Game.from_position(hands=["Ao Ac Ae", "3o 3c 3e"], table=EVEN_CARDS, piles=["5o 5c", ""])
    view = game.view()
    assert len({view.actions(move) for move in view.legal_moves()}) == 972


def test_the_mover_sees_the_pending_card_and_its_picks():
    view, parts = last_deal(["3o 2o", "2c 3c"], "4c 4e 4b Jc").view(), observation_slices()
    seen = view.observation(parse_cards("3o 4e"))["observation"]
    assert offered(seen[parts["pending"]]) == parse_cards("3o")
    assert offered(seen[parts["picks"]]) == parse_cards("4e")
    assert (offered(seen[parts["hand"]]), offered(seen[parts["table"]])) == (view.hand, view.table)


def test_bad_actions_are_refused():
    game = last_deal(["3o 2o", "2c 3c"], "4c 4e 4b Jc Kb")
    with pytest.raises(ValueError, match=r"illegal action 39 \(Kb\).*complete the capture of 3o"):
        game.view().observation(parse_cards("3o Kb"))
    with pytest.raises(ValueError, match="from 0 to 39"):
        game.view().observation([64])
    with pytest.raises(ValueError, match="can capture, so it must"):
        game.view().actions(Move.parse("3o"))
    with pytest.raises(ValueError, match="seat 1 isn't to move"):
        game.view(1).actions(Move.parse("2c"))
    assert game.view(1).legal_moves() == []


def with_unseen_cards_swapped(game, seat, deck, rng):
    """Replay a first round from a deck in which the cards that `seat` hasn't seen have moved."""
    unseen = game.view(seat).unseen
    swap = dict(zip(unseen, rng.sample(unseen, len(unseen)), strict=True))
    other = Game(game.rules, rng.randrange(99), game.dealer, [[swap.get(c, c) for c in deck]])
    for _, move in game.moves:
        other.play(move)
    return other


@every_lineup
def test_nothing_that_a_seat_gets_depends_on_cards_it_has_not_seen(table):
    rng, differed = random.Random(2), 0
    deck = rng.sample(range(40), 40)
    for game in positions(Game(Rules(**table, rounds=1), seed=100, decks=[deck])):
        for seat in range(game.rules.players):
            other = with_unseen_cards_swapped(game, seat, deck, rng)
            differed += other.hands != game.hands
            mine, theirs = game.view(seat), other.view(seat)
            assert (mine, hash(mine), str(mine)) == (theirs, hash(theirs), str(theirs))
            assert pickle.dumps(mine) == pickle.dumps(theirs)
            np.testing.assert_equal(mine.observation(), theirs.observation())
    assert differed > 50


@every_lineup
def test_a_sample_agrees_with_its_view_and_replays_from_its_deck(table):
    rng = np.random.default_rng(0)
    for game in positions(Game(Rules(**table, rounds=1), seed=7)):
        seat = int(rng.integers(game.rules.players))
        sample = game.view(seat).sample(rng)
        assert sample.view(seat) == game.view(seat)
        assert tuple(map(len, sample.hands)) == game.hand_sizes
        (finished,) = played_out(sample).rounds
        again = Game(game.rules, dealer=finished.dealer, decks=[finished.deck])
        for move in finished.moves:
            again.play(move)
        assert snapshot(again) == snapshot(sample)


def test_a_sample_of_a_set_position_claims_no_deck_that_would_deal_another():
    game = Game.from_position(Rules(rounds=1), hands=["Ao 2o 3o", "Ac 2c 3c"], table="Ab 2b 5b 7b")
    assert played_out(game.view().sample(np.random.default_rng(0))).rounds[0].deck == ()


def test_samples_deal_the_unseen_cards_evenly():
    view, rng = Game(seed=8, dealer=1).view(), np.random.default_rng(0)
    held = Counter(card for _ in range(2200) for card in view.sample(rng).hands[1])
    assert set(held) == set(view.unseen)
    assert all(145 < times < 255 for times in held.values())  # 200 +/- 13.5


def test_a_view_never_changes():
    game = Game(seed=9)
    view = game.view()
    before = pickle.dumps(view)
    played_out(view.sample(np.random.default_rng(0)))
    view.actions(view.legal_moves()[0])
    played_out(game)
    assert pickle.dumps(view) == before
    assert pickle.loads(before) == view != game.view()
    with pytest.raises(AttributeError):
        view.hand = ()


def test_a_view_comes_only_from_a_game_and_samples_only_with_a_generator():
    with pytest.raises(TypeError, match=r"Game\.view"):
        View()
    with pytest.raises(ValueError, match="seat must be from 0 to 1"):
        Game().view(2)
    with pytest.raises(TypeError, match="numpy Generator"):
        Game().view().sample(0)
