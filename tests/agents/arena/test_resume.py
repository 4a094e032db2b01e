import random
from pathlib import Path

import pytest

from escoba_agents import load_agent, match
from escoba_agents._arena.playing.referee import Referee
from escoba_agents._arena.resuming.fingerprint import fingerprint
from escoba_agents._core.entrants import enter
from escoba_agents._network import weights_file
from escoba_env import Rules

ROUND = Rules(rounds=1)


class Careless:
    def __init__(self, mood=0):
        self.mood = mood

    def act(self, view):
        return random.choice(view.legal_moves())


@pytest.fixture(autouse=True)
def dealt(tmp_path, monkeypatch):
    """List the deals that are really played."""
    monkeypatch.chdir(tmp_path)
    deals, play = [], Referee.play
    monkeypatch.setattr(
        Referee, "play", lambda self, block: deals.extend(block) or play(self, block)
    )
    return deals


def play(agent="greedy", **options):
    return match(
        [agent, "random"], **{"rules": ROUND, "deals": 40, "workers": 1, "recheck": False} | options
    )


@pytest.mark.parametrize("agent", ["greedy", Careless])
def test_more_deals_and_fewer_give_what_an_unbroken_run_gives(dealt, agent):
    expected = {deals: play(agent, deals=deals, record=f"{deals}") for deals in (37, 60)}
    play(agent, deals=37, resume="kept", record="games")
    dealt.clear()
    assert play(agent, deals=60, resume="kept", record="games") == expected[60]
    assert 33 < min(dealt) <= 37
    assert play(agent, deals=37, resume="kept", record="games") == expected[37]
    dealt.clear()
    assert play(agent, deals=60, resume="kept", record="games") == expected[60]
    assert not dealt
    assert Path("games").read_bytes() == Path("60").read_bytes()


def test_an_interrupted_match_goes_on(dealt, monkeypatch):
    expected, unbroken = play(Careless), Referee.play

    def interrupted(self, deals):
        if 20 in deals:
            raise KeyboardInterrupt
        return unbroken(self, deals)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Referee, "play", interrupted)
        play(Careless, resume="kept")
    dealt.clear()
    assert play(Careless, resume="kept") == expected
    assert min(dealt) == 20


def test_a_file_that_is_cut_off_or_damaged_costs_only_the_deals_after(dealt):
    expected = play(resume="kept")
    whole = Path("kept").read_bytes()
    for damaged in (whole[:-1], whole[:-99], whole[:-99] + whole[-99:].replace(b"0", b"1")):
        Path("kept").write_bytes(damaged)
        dealt.clear()
        assert play(resume="kept") == expected
        assert min(dealt) > 0


def test_a_decided_match_stays_decided(dealt):
    first = play(until_decided=True, deals=None, resume="kept", seed=None)
    dealt.clear()
    assert play(until_decided=True, deals=None, resume="kept", seed=None) == first
    assert not dealt


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 5}, "it has seed 0, not 5"),
        ({"rules": Rules()}, "it has rules"),
        ({"agent": "expert"}, "it has agents"),
        ({"agent": "greedy=expert"}, "weights of greedy have changed"),
        ({"record": "new"}, "doesn't hold the 80 games"),
        ({"record": "other"}, "doesn't hold the 80 games"),
        ({"record": "kept"}, "both"),
        ({"resume": "other"}, "isn't the progress of a match"),
    ],
)
def test_another_match_is_refused_and_nothing_is_lost(tmp_path, options, message):
    play(resume="kept")
    play(seed=9, record="other")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=message):
        play(**{"resume": "kept", "deals": 50} | options)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("spec", "file", "matters"),
    [
        ("bots/bot.py:Bot", "bots/bot.py", True),
        ("bots/bot.py:Bot", "bots/tuning.py", True),
        ("bots/bot.py:Bot", "bots/net.pt", True),
        ("bots/bot.py:Bot", "bots/rival.py", False),
        ("bots.bot:Bot", "bots/bot.py", True),
        ("bots/bot.py:Bot:path=model.zip", "model.zip", True),
        ("escoba_agents.sb3:MaskablePPOAgent:path=model", "model.zip", True),
        ("run", "run/weights.safetensors", True),
        ("run", "run/curve.png", False),
        ("ppo", "shipped/two_players.safetensors", True),
        ("ppo-v1", "shipped/two_players.safetensors", False),
        ("ppo", "shipped/fifth_deal.safetensors", True),
        ("ppo-v1", "shipped/fifth_deal.safetensors", False),
        ("champion", "shipped/two_players.safetensors", True),
        ("ppo", "shipped/v1/teams.safetensors", False),
        ("expert", "shipped/two_players.safetensors", False),
    ],
)
def test_a_fingerprint_follows_the_files_that_a_bot_uses(
    tmp_path, monkeypatch, spec, file, matters
):
    monkeypatch.setattr(weights_file, "SHIPPED", tmp_path / "shipped")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("bots/bot.py", "run/weights.safetensors", file):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("import tuning\nWEIGHTS = 'net.pt'\nraise SystemExit\n")
    before = fingerprint(enter(spec), ROUND)
    Path(file).write_text("changed = True")
    assert (fingerprint(enter(spec), ROUND) != before) == matters


@pytest.mark.parametrize(
    "build",
    [
        Careless,
        lambda number: Careless(number).act,
        lambda number: lambda *_: number,
        lambda number: load_agent(f"search:worlds={number}"),
    ],
)
def test_an_objects_fingerprint_follows_its_state(build):
    first, again, other = (fingerprint(enter(build(number)), ROUND) for number in (8, 8, 16))
    assert first == again != other
