import random

import pytest

from escoba_agents._ui.scenes import FollowedGame, Haul
from escoba_agents._ui.score_sheet import score_sheet
from escoba_env import Game, Round, Rules, parse_cards, score_round


def opening_with(table):
    cards = parse_cards(table)
    rest = [card for card in range(40) if card not in cards]
    return FollowedGame(Game(dealer=1, decks=[[*rest[:6], *cards, *rest[6:]]]))


@pytest.mark.parametrize(("table", "escobas"), [("Ao 2c 5e 7b", 1), ("Ko Kc 5e 5b", 2)])
def test_the_dealer_has_a_card_face_up_for_each_opening_escoba(table, escobas):
    scene = opening_with(table).scene(0)
    assert scene.opening == Haul(1, parse_cards(table))
    assert [side.escobas for side in scene.sides] == [(), parse_cards(table)[:escobas]]


def test_the_table_keeps_the_order_in_which_cards_were_laid():
    followed = opening_with("Kc Ke Kb Hb")
    followed.play(followed.game.legal_moves()[0])
    assert followed.scene(0).table == parse_cards("Kc Ke Hb Kb Ao")


@pytest.mark.parametrize("options", [{}, {"players": 3}, {"players": 4, "teams": True}], ids=str)
def test_a_scene_accounts_for_every_card_and_point_of_a_round(options):
    rules, rng = Rules(rounds=30, **options), random.Random(0)
    followed, escobas = FollowedGame(Game(rules, seed=0)), 0
    for number in range(1, 31):
        followed.next_round()
        for _ in range(36):
            followed.play(rng.choice(followed.game.legal_moves()))
        scene, finished = followed.scene(0), followed.game.rounds[-1]
        assert (scene.round, scene.dealer, scene.turn) == (number, finished.dealer, None)
        assert not any(scene.hands)
        for side, pile in enumerate(finished.piles):
            plays = [play for play in scene.plays if play.seat % rules.sides == side and play.take]
            hauls = [h.cards for h in (scene.opening, scene.leftovers) if h and h.side == side]
            hauls += [(play.card, *play.take) for play in plays]
            assert sorted(card for haul in hauls for card in haul) == list(pile)
            face_up = scene.sides[side].escobas
            assert len(face_up) == finished.score.escobas[side]
            assert set(face_up) <= set(pile)
            points = sum(line.cells[side].points for line in scene.sheet.lines)
            assert points == finished.score.points[side]
            escobas += len(face_up)
    assert escobas > 10


@pytest.mark.parametrize(
    ("prime", "first", "second"),
    [
        ("ranked", ("lacks a suit", "7o 7c 7e", 0), ("", "7b 6o 6c 6e", 1)),
        ("points", ("lacks a suit", "7o 7c 7e", 0), ("worth 75", "7b 6o 6c 6e", 1)),
        ("sevens", ("", "7o 7c 7e", 1), ("", "7b", 0)),
    ],
)
def test_the_sheet_lays_out_both_primes(prime, first, second):
    rules, piles = Rules(prime=prime), (parse_cards("7o 2c 7c 7e"), parse_cards("6o 6c 6e 7b Kb"))
    sheet = score_sheet(Round(0, (), (), piles, score_round(piles, [0, 0], rules)), rules)
    shown = [(cell.text, cell.cards, cell.points) for cell in sheet.lines[-1].cells]
    assert shown == [(text, parse_cards(cards), points) for text, cards, points in (first, second)]


@pytest.mark.parametrize(
    ("piles", "notes"),
    [
        (("7o 7c 6e 6b", "6o 6c 7e 7b"), ["", "tie", "tie", "", "tie"]),
        (("7o 2o 7c", "6o 6c"), ["", "", "", "", "none"]),
    ],
)
def test_the_sheet_says_why_nobody_scores_an_award(piles, notes):
    piles = tuple(map(parse_cards, piles))
    sheet = score_sheet(Round(0, (), (), piles, score_round(piles, [0, 0])), Rules())
    assert [line.note for line in sheet.lines] == notes


def test_the_sheet_says_why_a_level_match_goes_on():
    notes = set()
    for seed in range(40):
        followed, rng = FollowedGame(Game(Rules(target=1), seed=seed)), random.Random(seed)
        for _ in range(36):
            followed.play(rng.choice(followed.game.legal_moves()))
        note = followed.scene(0).sheet.note
        assert note.startswith(f"Level at {followed.game.scores[0]}:") != followed.game.over
        notes.add(bool(note))
    assert notes == {True, False}
