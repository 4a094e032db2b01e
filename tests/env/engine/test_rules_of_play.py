"""The rules of the game, case by case, and the mistakes that other programs have made."""

import random
from collections import Counter
from itertools import combinations

import pytest

from escoba_env import Game, Move, Rules, captures, parse_cards
from playouts import (
    EVEN_CARDS,
    deck_starting,
    every_lineup,
    last_deal,
    moves,
    played_out,
    positions,
)


def cards(text):
    return tuple(sorted(parse_cards(text)))


def total(cards):
    return sum(card % 10 + 1 for card in cards)


@pytest.mark.parametrize(
    ("table", "played", "takes"),
    [
        ("4c Ae Kb 5c", "5o", ["Kb", "4c 5c Ae"]),
        ("Ac 3c 4e 7b", "4o", ["4e 7b", "Ac 3c 7b"]),
        ("3c 2e Ac Ab", "Jo", ["3c 2e Ac Ab"]),
        ("5c 5e", "Ko", ["5c", "5e"]),
        ("4c 4e 4b Jc", "3o", ["Jc 4c", "Jc 4e", "Jc 4b", "4c 4e 4b"]),
        ("7c", "6o", []),
        ("", "Ko", []),
    ],
)
def test_a_card_takes_the_sets_that_make_fifteen(table, played, takes):
    assert sorted(captures(*parse_cards(played), table)) == sorted(map(cards, takes))


def test_a_card_that_can_capture_must_but_another_may_be_laid_down():
    game = last_deal(["Jo 6o", "2c 3c"], "7c")
    assert sorted(game.legal_moves()) == moves("6o", "Jo+7c")
    with pytest.raises(ValueError, match=r"Jo can capture, so it must, as in Jo\+7c"):
        game.play("Jo")
    game.play("6o")
    assert game.table == cards("7c 6o")


def test_no_list_of_moves_is_cut_short():
    game = Game.from_position(hands=["Ao Ac Ae", "3o 3c 3e"], table=EVEN_CARDS, piles=["5o 5c", ""])
    assert len(set(game.legal_moves())) == len(game.legal_moves()) == 972


def test_a_capture_goes_to_the_pile_with_the_card_played():
    game = last_deal(["5o 2o", "2c 3c"], "4c Ae Kb 5c")
    game.play("5o+4c+5c+Ae")
    assert (game.piles[0], game.table, game.escobas) == (cards("5o 4c 5c Ae"), cards("Kb"), (0, 0))


def test_a_sweep_is_an_escoba_and_the_table_is_never_refilled():
    game = Game(dealer=1, decks=[deck_starting("Jo 2o 3o 4o 5o 6o 3c 2e Ac Ab")])
    game.play("Jo+3c+2e+Ac+Ab")
    assert (game.escobas, game.table, game.cards_left) == ((1, 0), (), 30)


@every_lineup
def test_the_deal_goes_from_the_leader_round_to_the_dealer_and_then_to_the_table(table):
    rules, deck = Rules(**table), random.Random(1).sample(range(40), 40)
    players, game = rules.players, Game(rules, dealer=1, decks=[deck])
    assert game.turn == 2 % players
    assert game.table == tuple(sorted(deck[3 * players : 3 * players + 4]))
    for start in (0, 3 * players + 4):
        for i in range(players):
            assert set(game.hands[(2 + i) % players]) == set(deck[start + 3 * i :][:3])
        for _ in range(3 * players):
            game.play(game.legal_moves()[0])


@every_lineup
def test_no_hand_is_refilled_until_all_are_empty(table):
    rules = Rules(**table, rounds=1)
    held = [sum(map(len, game.hands)) for game in positions(Game(rules, seed=2))]
    assert held == list(range(3 * rules.players, 0, -1)) * (12 // rules.players)


@every_lineup
@pytest.mark.parametrize(
    ("opening", "escobas"),
    [("Ab 2b 5b 7b", 1), ("Kb 5b Jb 7b", 2), ("Kb Ke Hb Ab", 2), ("Ab 2b 5b 6b", 0)],
    ids=["15", "two 15s", "30 that doesn't split", "14"],
)
def test_the_dealer_takes_an_opening_of_15_or_30(table, opening, escobas):
    rules, deck = Rules(**table), deck_starting(opening)
    dealt = 3 * rules.players
    dealer, side = rules.players - 1, rules.sides - 1
    game = Game(rules, dealer=dealer, decks=[deck[4 : 4 + dealt] + deck[:4] + deck[4 + dealt :]])
    assert game.escobas == (0,) * side + (escobas,)
    assert game.piles == ((),) * side + (cards(opening) if escobas else (),)
    assert game.table == (() if escobas else cards(opening))
    assert game.last_capturer == (side if escobas else None)
    assert game.turn == 0


def test_the_deck_has_the_known_number_of_opening_escobas():
    totals = Counter(map(total, combinations(range(40), 4)))
    assert (totals.total(), totals[15], totals[30]) == (91_390, 3_120, 2_492)
    openings = Counter(sum(Game(seed=seed).escobas) for seed in range(5000))
    assert openings[1] == pytest.approx(5000 * 3_120 / 91_390, abs=45)
    assert openings[2] == pytest.approx(5000 * 2_492 / 91_390, abs=45)


def test_the_last_capturer_takes_the_leftovers_and_that_is_no_escoba():
    game = last_deal(["5o", "3c"], "Kb 7c", Rules(rounds=1))
    game.play("5o+Kb")
    game.play("3c")
    assert (game.piles[0], game.table, game.escobas) == (cards("5o Kb 7c 3c"), (), (0, 0))


def test_partners_share_a_pile():
    game = last_deal(["5o", "2c", "7o", "3c"], "Kb Jb 4e", Rules(4, teams=True, rounds=1))
    for move in ("5o+Kb", "2c", "7o+Jb"):
        game.play(move)
    assert game.piles[0] == cards("5o Kb 7o Jb")


@every_lineup
def test_every_round_keeps_the_invariants(table):
    for seed in range(15):
        for game in positions(Game(Rules(**table, rounds=1), seed), seed):
            places = (*game.hands, *game.piles, game.table)
            assert len(set().union(*places)) == sum(map(len, places)) == 40 - game.cards_left
            assert game.hand_sizes == tuple(map(len, game.hands))
            if len(game.moves) == 35:
                assert total(game.table + game.hands[game.turn]) % 15 == 10
                assert all(not move.take or move.take != game.table for move in game.legal_moves())
        assert len(game.rounds[0].moves) == 36


@every_lineup
def test_the_deal_moves_on_each_round(table):
    game = played_out(Game(Rules(**table, rounds=5), seed=3, dealer=1))
    assert [r.dealer for r in game.rounds] == [(1 + i) % game.rules.players for i in range(5)]
    assert len({r.deck for r in game.rounds}) == 5


@every_lineup
def test_any_seat_may_deal_first(table):
    dealers = Counter(Game(Rules(**table), seed).dealer for seed in range(1200))
    assert sorted(dealers) == list(range(table["players"]))
    assert min(dealers.values()) > 1200 / table["players"] - 60


def test_a_shuffle_puts_any_card_anywhere_alike():
    places = Counter(
        pair for seed in range(2000) for pair in enumerate(Game(seed=seed)._state["deck"].tolist())
    )
    chi_squared = sum((places[i, card] - 50) ** 2 / 50 for i in range(40) for card in range(40))
    assert 1350 < chi_squared < 1770  # 1560 +/- 56


def ending(scores, rules, **others):
    """Finish a round in which side 1 scores four points and side 0 none."""
    game = last_deal(["2c", "3c"], "5e", rules, scores=scores, **others)
    game.play("2c")
    game.play("3c")
    return game


@pytest.mark.parametrize(
    ("scores", "winners"),
    [((0, 17), (1,)), ((0, 16), ()), ((20, 17), (1,)), ((20, 16), ()), ((21, 21), (1,))],
)
def test_the_sole_leader_with_the_target_wins(scores, winners):
    game = ending(scores, Rules())
    assert (game.winners, game.over) == (winners, bool(winners))


def test_with_a_shared_lead_everybody_plays_another_round():
    level = last_deal(["2c", "3c", "4c"], "Ae", Rules(3), scores=(22, 22, 0), rest=2)
    for move in ("2c", "3c", "4c"):
        level.play(move)
    assert (level.scores, level.over, level.hand_sizes) == ((22, 22, 4), False, (3, 3, 3))


def test_scores_are_checked_only_when_a_round_ends():
    game = last_deal(["5o 2c", "3c 5c"], "Kb", scores=(20, 0))
    game.play("5o+Kb")
    assert (game.escobas, game.scores, game.over) == ((1, 0), (20, 0), False)


def test_a_game_of_fixed_rounds_ignores_the_target_and_shares_a_win():
    assert not ending((30, 0), Rules(rounds=2)).over
    assert ending((4, 0), Rules(rounds=2), rounds_played=1).winners == (0, 1)


def test_a_finished_game_stays_in_place_and_takes_no_move():
    game = played_out(Game(Rules(rounds=1), seed=4))
    assert (game.legal_moves(), game.piles) == ([], game.rounds[0].piles)
    with pytest.raises(ValueError, match="the game is over"):
        game.play(Move(0))
