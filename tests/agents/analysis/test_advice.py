import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

from escoba_agents import advise, load_agent, review
from escoba_agents._analysis.partial_position import complete_position
from escoba_env import Game, Move, Rules
from escoba_env._game.cards import card_names
from escoba_env.records import Record
from playouts import EVEN_CARDS, every_lineup, last_deal

SAMPLES = Path(__file__).parents[2] / "samples" / "advice"


def test_a_sweep_is_ranked_first_and_each_risk_is_the_chance_of_holding_a_sweeper():
    advice = advise(hand="Jo 2b Kc", table="3c 2e Ac Ab", worlds=100)
    assert str(advice.moves[0].move) == "Jo+Ac+3c+2e+Ab"
    rows = {str(row.move): row for row in advice.moves}
    assert rows.keys() == {"Jo+Ac+3c+2e+Ab", "2b", "Kc+3c+2e", "Kc+Ac+3c+Ab"}
    assert rows["2b"].escoba_risk == pytest.approx(1 - math.comb(29, 3) / math.comb(33, 3))
    assert rows["Kc+3c+2e"].escoba_risk == 0
    assert rows["2b"].loss == pytest.approx(advice.moves[0].value - rows["2b"].value)
    assert rows["2b"].loss > 1 > rows["2b"].loss_error > 0


def test_the_stated_errors_cover_the_spread_between_seeds():
    view = Game(Rules(rounds=1), seed=2).view()
    runs = [advise(view, seed=seed, worlds=66).moves for seed in range(40)]
    rows = [next(row for row in run if row.move == runs[0][0].move) for run in runs]
    centre = sum(row.value for row in rows) / len(rows)
    assert sum(abs(row.value - centre) <= row.error for row in rows) >= 36
    assert len({row.value for row in rows}) == 40 and max(row.error for row in rows) < 0.5


def test_scores_turn_advice_into_winning_chances():
    position = {"hand": "7o 5c Kb", "table": "4c Ae 3b 5e", "worlds": 50}
    ahead, behind = (advise(**position, scores=scores) for scores in ([19, 5], [5, 19]))
    assert ahead.unit == "win chance"
    assert ahead.moves[0].value > 0.95 and behind.moves[0].value < 0.1


@every_lineup
def test_what_was_left_out_is_said(table):
    advice = advise(hand="7o 5c", table="4c", rules=Rules(**table, rounds=1), worlds=20)
    said = " | ".join(advice.assumptions)
    assert all(words in said for words in ("you play first", "the deck holds", "not named"))
    assert advise(Game(Rules(**table), seed=1).view(), worlds=4).assumptions == ()


def test_every_move_of_a_crowded_table_is_ranked():
    assert len(advise(hand="Ao Ac Ae", table=EVEN_CARDS).moves) == 972


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_version_1_position_file_means_what_its_flags_do(escoba, encoding):
    text = (SAMPLES / "position_v1.toml").read_text(encoding="utf-8")
    Path("posición 1.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    flags = "--hand 7o 5c --table 4c,Ae,Kb --escobas 0 1 --cards-left 18 --dealer 0 --scores 12 15"
    typed = escoba(f"advise --worlds 20 --json {flags} --piles", "7c Jo", "Ke 5e")
    assert escoba("advise --worlds 20 --json", "posición 1.toml") == typed
    old, new = json.loads((SAMPLES / "advice_v1.json").read_text()), json.loads(typed[1])
    assert old.keys() <= new.keys() and old["moves"][0].keys() <= new["moves"][0].keys()
    assert {row["move"] for row in old["moves"]} == {row["move"] for row in new["moves"]}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--table 7o", "needs a hand"),
        ("--hand 8o", "printed"),
        ("--hand 7o --table 7O", "7o is given twice"),
        ("--hand 7o 2o 3o 4o", "1 to 3 cards, not 4"),
        ("--hand 7o --cards-left 7", "cards_left = 7 can't occur"),
        ("--hand 7o 2o 3o --table 4c --cards-left 30", "cards_left = 30 can't occur"),
        ("--hand 7o --escobas 20 20", "can't occur"),
        ("--hand 7o --scores 3", "scores must be a list of 2"),
        ("--hand 7o --scores 30 2", "already won"),
        ("--hand 7o --dealer 2", "dealer must be from 0 to 1"),
    ],
)
def test_an_impossible_position_gets_one_line(escoba, flags, message):
    status, _, err = escoba(f"advise {flags}")
    assert (status, err.count("\n")) == (2, 1) and message in err


@pytest.mark.slow
def test_fuzzed_positions_get_legal_advice_or_a_clear_error():
    rng, answered = random.Random(1), 0
    odd = [None, "", "7o", -1, 0, 1, 2.5, True, [], [0, 1], [1, 1, 1], ["", "Kb"], {}, [[]], 10**30]
    for _ in range(300):
        cards = rng.sample(range(40), 40)
        position = {"hand": cards[: rng.randint(1, 3)], "table": cards[3 : rng.randint(3, 9)]}
        position["piles"] = [cards[10 : rng.randint(10, 25)], cards[25 : rng.randint(25, 40)]]
        position["rules"] = Rules(rng.randint(2, 4), rounds=rng.choice([1, None]))
        parts = [*position, "escobas", "scores", "cards_left", "dealer", "last_capturer"]
        position |= {part: rng.choice(odd) for part in rng.sample(parts, rng.randint(0, 2))}
        try:
            moves = advise(**position, worlds=2).moves
        except (TypeError, ValueError) as error:
            assert "object" not in str(error).replace("Rules object", ""), position
        else:
            assert moves and all(math.isfinite(row.value) for row in moves)
            answered += 1
    assert answered > 50


@pytest.mark.slow
def test_a_review_finds_the_weaker_player():
    strong, weak, games = 0.0, 0.0, 6
    for seed in range(games):
        game = Game(Rules(rounds=2), seed=seed)
        agents = [load_agent("ppo", seed=seed), load_agent("random", seed=seed)]
        while not game.over:
            game.play(agents[game.turn].act(game.view()))
        record = Record.from_game(game, ["ppo", "random"])
        found = review(record, worlds=40)
        assert [row.move for row in found.moves] == [move for _, move in record.replay()]
        assert [row.round for row in found.moves] == [0] * 36 + [1] * 36
        assert found.losses[1] == pytest.approx(sum(r.loss for r in found.moves if r.seat == 1))
        assert all(
            isinstance(r.best, Move) and (r.best == r.move) == (r.loss == 0) for r in found.moves
        )
        strong, weak = strong + found.losses[0] / games, weak + found.losses[1] / games
    assert weak > 3 * strong + 1


def test_only_a_finished_solve_of_a_known_position_is_called_exact():
    guessed = advise(hand="7o 5c Kb", table="4c 2b", cards_left=0, worlds=1)
    crowded = last_deal(["Ao Ac Ae", "Ab 3o 3c"], card_names(EVEN_CARDS), Rules(rounds=1))
    for advice in (guessed, advise(crowded.view())):
        assert not advice.exact and advice.moves[0].error == math.inf
        assert "Exact" not in str(advice) and json.loads(advice.to_json())["moves"]


@pytest.mark.parametrize(
    ("position", "sizes", "escobas"),
    [({}, [0, 4], (0, 1)), ({"table": "5e", "dealer": 0}, [0, 4], (0, 0))],
)
def test_guessed_piles_go_only_to_sides_that_can_have_captured(position, sizes, escobas):
    for view in complete_position(1, {"hand": "7o 5c Kb", **position})[0]:
        assert (list(map(len, view.piles)), view.escobas) == (sizes, escobas)


def test_flags_override_a_file_and_unused_scores_are_mentioned(escoba):
    Path("p.toml").write_text(
        'hand = "7o"\nrounds = 1\nprime = "Points"\npiles = [["7c", "Jo"], []]'
    )
    _, out, _ = escoba("advise p.toml --worlds 2 --target 21 --scores 18 15")
    assert "win chance" in out and "side 0 took 7c Jo" in out
    assert "whatever the score" in escoba("advise p.toml --worlds 2 --target 31 --scores 3 5")[1]


@pytest.mark.parametrize("kind", [np.array, iter, set])
def test_the_ace_of_coins_counts_in_any_kind_of_collection(kind):
    def ranked(kind):
        return advise(hand="7o 7c Kb", table=kind([0]), piles=[kind([1, 2]), kind([])], worlds=4)

    assert ranked(kind) == ranked(list)
