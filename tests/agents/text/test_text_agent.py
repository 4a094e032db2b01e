import asyncio
import json
import re
import sys
import threading
import types
from pathlib import Path

import pytest

from escoba_agents import AgentError, TextAgent, match
from escoba_agents._text.replies import read_move
from escoba_env import Game, Rules

ROUND = Rules(rounds=1)
ROOT = Path(__file__).parents[3]
SAMPLES = ROOT / "tests" / "samples" / "bots"
VIEW = Game.from_position(ROUND, hands=["7o 5c Ab", "2e 2b 2c"], table="4c 4e 3b 5e").view()


def first_move(prompt):
    return re.search(r"LEGAL MOVES\n(\S+)", prompt)[1]


def second_try(prompt):
    return first_move(prompt) if "can't be played" in prompt else "Hmm."


class First:
    def act(self, view):
        return view.legal_moves()[0]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("7o+4c+4e", "7o+4c+4e"),
        ("Ab is weak, and 7o+5e+3b is fine.\n\n**Move:** `7o + 4e + 4c`.", "7o+4c+4e"),
        ("<think>Move: Ab? No.</think> I'll play 5c", "5c"),
        ('{"reason": "not Ab", "move": "7O+3B+5E"}', "7o+5e+3b"),
        ("The answer is $\\boxed{Ab}$", "Ab"),
        ("Move: Ab\nWait, no.\nMove: 5c", "5c"),
        ("Move: Ab\nThe worst move is 5c.", "Ab"),
        ("Move: 7o+4c+4e\n\nMove: 7o+4c+", "7o+4c+4e"),
        ("With 4c and 4e there, the best is 7o+4c+4e, I think", "7o+4c+4e"),
    ],
)
def test_a_move_is_read_out_of_a_chatty_reply(reply, move):
    assert str(read_move(reply, VIEW)) == move


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "none of the legal moves"),
        ("Either Ab or 5c.", "doesn't say which"),
        ("Best move: Ab\nAlternative move: 5c", "doesn't say which"),
        ("I will not play 5c", "doesn't say which"),
        ("<think>one possible move: 5c, but then", "none of the legal moves"),
        ("Move: 7o", "can capture in several ways"),
        ("Ab is bad. Move: Kc", "in the hand"),
        pytest.param("7o+" * 10**6, "none of the legal moves", id="endless"),
    ],
)
def test_a_reply_with_no_clear_move_is_not_guessed_at(reply, reason):
    with pytest.raises(ValueError, match=reason):
        read_move(reply, VIEW)


def test_prompt_version_1_and_its_transcript_stay_as_they_are(tmp_path):
    game, file = Game(ROUND, seed=1), tmp_path / "talk.jsonl"
    for _ in range(8):
        game.play(game.legal_moves()[0])
    agent = TextAgent(second_try, transcript=file)
    assert agent.act(game.view()) == game.legal_moves()[0] and agent.prompt_version == 1
    assert file.read_text() == (SAMPLES / "transcript_v1.jsonl").read_text()


@pytest.mark.parametrize("terms", [{}, {"concurrency": 4}, {"move_time": 60}])
def test_retries_and_fallbacks_are_counted_and_kept(terms, tmp_path):
    talk, kept = tmp_path / "talk.jsonl", tmp_path / "kept"
    terms |= {"deals": 2, "resume": kept}
    field = {"mute": TextAgent(lambda _: None, 2, "greedy", talk), "other": "expert"}
    played = match(field, ROUND, **terms)
    asked = len(talk.read_text().splitlines())
    assert asked > 90 and (played.agents[0].retries, played.agents[0].fallbacks) == (
        2 * asked / 3,
        asked / 3,
    )
    assert f"its fallback made {asked // 3} moves" in str(played)
    again = match(field, ROUND, **terms)
    assert again == played and again.reused_deals == 2
    assert len(talk.read_text().splitlines()) == asked  # no kept deal was paid for twice


def test_a_match_resumes_with_a_client_that_cannot_be_pickled_but_not_with_another_model(tmp_path):
    def field(model):
        lock = threading.Lock()
        return [TextAgent(lambda prompt: lock and model and first_move(prompt)), "greedy"]

    terms = {"deals": 1, "resume": tmp_path / "kept"}
    assert [match(field("small"), ROUND, **terms).reused_deals for _ in range(2)] == [0, 1]
    with pytest.raises(ValueError, match="have changed"):
        match(field("large"), ROUND, **terms)


def test_plain_and_async_functions_play_alike():
    async def later(prompt):
        await asyncio.sleep(0)
        return second_try(prompt)

    field = [First, TextAgent(first_move), TextAgent(later)]
    played = [match([agent, "greedy"], ROUND, deals=3) for agent in field]
    assert len({tuple(each.margins) for each in played}) == 1
    assert [each.agents[0].retries > 0 for each in played] == [False, False, True]


def test_an_error_or_no_fallback_is_a_fault():
    with pytest.raises(AgentError, match=r"gave no legal move: it names none.*\n.*'Hmm.'"):
        match([TextAgent(second_try, 0, None), "greedy"], ROUND, deals=1)
    with pytest.raises(AgentError, match="ZeroDivisionError"):
        match([TextAgent(lambda _: 1 / 0), "greedy"], ROUND, deals=1)


def test_a_transcript_goes_into_no_other_kind_of_file(tmp_path):
    (file := tmp_path / "notes").write_text("{")
    with pytest.raises(FileExistsError, match="isn't a transcript"):
        TextAgent(first_move, transcript=file)


def test_the_example_runs_with_a_scripted_model(monkeypatch, escoba):
    def generate(chat, **_):
        return [{"generated_text": [*chat, {"content": f"Move: {first_move(chat[0]['content'])}"}]}]

    library = types.ModuleType("transformers")
    library.pipeline = lambda *_, **__: generate
    monkeypatch.setitem(sys.modules, "transformers", library)
    spec = f"{ROOT / 'examples' / 'language_model.py'}:Player"
    status, out, _ = escoba("match --rounds 1 --deals 3 --json", spec, "greedy")
    expected = match([First, "greedy"], ROUND, deals=3).agents[0].margin
    assert status == 0 and json.loads(out)["agents"][0]["margin"] == expected
