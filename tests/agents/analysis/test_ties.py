"""In a match that is as good as decided, the chances tie and points rank the moves."""

import json

import pytest

from escoba_agents import advise, review
from escoba_agents._ui.coaching import hint, verdicts
from escoba_env import Game, Move, Rules
from escoba_env.records import write_records
from playouts import lopsided_match

BLUNDER = Move.parse("7o")


def empty_table(scores, escobas, rules=None):
    hands, piles = ["7o 2c 3b", "4c 4e 4b"], ["Kc 5e Kb 5b", "Ke 5c Jc 7c Hc 6c"]
    parts = {"hands": hands, "table": "", "piles": piles, "escobas": escobas, "scores": scores}
    return Game.from_position(rules or Rules(), **parts, turn=0, dealer=1, seed=0).view()


@pytest.mark.parametrize(("scores", "escobas"), [([20, 0], [2, 1]), ([0, 20], [0, 3])])
def test_tied_chances_are_ranked_by_points_and_the_advice_says_so(scores, escobas):
    advice = advise(empty_table(scores, escobas), worlds=100)
    for_margin = advise(empty_table([0, 0], escobas, Rules(rounds=1)), worlds=100)
    assert advice.unit == "win chance" and [row.loss for row in advice.moves] == [0, 0, 0]
    assert [row.move for row in advice.moves] == [row.move for row in advice.by_points]
    for row, plain in zip(advice.by_points, for_margin.moves, strict=True):
        assert (row.move, row.loss) == (plain.move, pytest.approx(plain.loss))
    assert advice.by_points[-1].move == BLUNDER and advice.by_points[-1].loss > 0.5
    assert "tie, so those moves are ranked by points" in str(advice)
    assert json.loads(advice.to_json())["by_points"][-1]["move"] == "7o"


def test_an_open_match_is_ranked_by_chances_alone():
    view = empty_table([10, 10], [0, 1])
    advice = advise(view, worlds=100)
    assert advice.by_points == () and advice.moves[-1].loss > 0.01
    assert "by points" not in str(advice)
    assert (hint(view).note, {row.points for row in hint(view).moves}) == ("", {""})


def test_a_hint_gives_the_points_of_tied_moves():
    found = hint(empty_table([20, 0], [2, 1]))
    points = [float(row.points) for row in found.moves]
    assert points == sorted(points, reverse=True) and found.moves[-1].move == BLUNDER
    assert "ranked by points" in found.note


@pytest.mark.slow
def test_a_review_finds_the_points_thrown_away_in_a_decided_match(escoba):
    record = lopsided_match()
    found, graded = review(record), verdicts(record)
    number = max(range(len(found.moves)), key=lambda n: found.moves[n].points_loss or 0)
    worst, verdict = found.moves[number], graded.moves[number]
    assert worst.loss == 0 and worst.points_loss > 0.5 and worst.best != worst.move
    assert (verdict.grade, verdict.tied, verdict.loss) == ("loss", True, f"{worst.points_loss:.2f}")
    assert found.moves[0].points_loss is None
    mine = [row for row in found.moves if row.seat == worst.seat]
    assert found.points_losses[worst.seat] == pytest.approx(sum(r.points_loss or 0 for r in mine))

    listed = [found.moves[n] for n in graded.worst[worst.seat]]
    assert worst in listed and listed[0].loss == max(row.loss for row in mine)

    write_records("game.jsonl", [record])
    out = escoba("replay game.jsonl --review")[1]
    assert f"the chances tie; {worst.points_loss:.3f} +/- " in out
    assert "in points, where the chances tied" in out
