import io
import os
import re
import subprocess
import sys

import pytest

from escoba_agents._cli import main
from escoba_env import Game, Move, card_name
from escoba_env.records import read_records

COMMAND = [sys.executable, "-m", "escoba_agents", "play"]
# With this seed the person leads, holding 2o 4o 3b to a table of 7o 7c 2b 4b.
SEED = ["--seed", "1"]


@pytest.fixture
def play(monkeypatch, capsys):
    def run(typed, *words):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return main(["play", *map(str, words)]), *capsys.readouterr()

    return run


def test_a_whole_game_against_the_champion_through_a_pipe_that_takes_only_ascii(tmp_path):
    file = tmp_path / "partida de José.jsonl"
    typed = b"\xff\xfe\r\n99\r\nHINT\r\n4o\r\n4o 7c\r\n" + b"1\r\n" * 17
    done = subprocess.run(
        [*COMMAND, *SEED, "--rounds", "1", "--record", file],
        input=typed,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    shown = done.stdout.decode("ascii")
    assert done.returncode == 0, done.stderr
    assert shown.count("Try again") == 2
    assert "\\u2" not in shown  # as a line of a box would come out
    assert "\x1b" not in shown
    hinted = shown.partition("escoba risk")[2].partition("Your move")[0]
    assert sorted(re.findall(r"(\d)\) ", hinted)) == list("12345")
    assert re.search(r"Which capture\?\s+3\) 4o takes 7o 4b\s+4\) 4o takes 7c 4b\s+Your", shown)
    (record,) = read_records(file)
    assert (record.agents, record.moves[0]) == (("human", "champion"), Move.parse("4o+7c+4b"))
    assert record.winners
    assert re.search(r"Score[ |]+{}[ |]+{}\s".format(*record.scores), shown)


@pytest.mark.skipif(os.name != "posix", reason="needs a pty")
@pytest.mark.parametrize(
    ("key", "status"), [(b"\x03", 130), (b"\x04", 0)], ids=["ctrl-c", "ctrl-d"]
)
def test_leaving_at_a_real_terminal_is_clean_and_saves_the_game(tmp_path, key, status):
    import fcntl
    import select
    import termios

    ours, theirs = os.openpty()
    file, environment = tmp_path / "game.jsonl", os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(
        [*COMMAND, "expert", *SEED, "--record", file],
        stdin=theirs,
        stdout=theirs,
        stderr=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
    ) as process:
        try:
            for keys in (b"1\n", key):
                shown = b""
                while b"Your move" not in shown:
                    assert select.select([ours], [], [], 300)[0], shown
                    shown += os.read(ours, 4096)
                os.write(ours, keys)
            assert process.wait(60) == status
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
        assert b"Traceback" not in process.stderr.read()
    assert b"\x1b[1;33m4o" in shown  # coins are yellow
    assert [len(record.moves) for record in read_records(file)] == [2]


@pytest.mark.parametrize(
    ("words", "agents"),
    [
        (["greedy"], ("human", "greedy")),
        (["greedy", "random"], ("human", "greedy", "random")),
        (["greedy", "--players", 4], ("human", "greedy", "greedy", "greedy")),
        (["random", "pal=expert", "greedy", "--teams"], ("human", "random", "pal", "greedy")),
    ],
)
def test_a_match_is_played_to_its_end_at_each_table(play, tmp_path, words, agents):
    file = tmp_path / "game.jsonl"
    status, shown, _ = play("1\n" * 500, *words, *SEED, "--target", 4, "--record", file)
    (record,) = read_records(file)
    assert (status, record.agents) == (0, agents)
    assert shown.count("Prime") == len(record.decks)
    assert f"Winner: {('You', *agents[1:])[record.winners[0]]}" in shown


def test_the_opponents_hand_is_never_shown(play):
    _, shown, _ = play("help\n", "expert", *SEED)
    game = Game(seed=1)
    named = set(
        re.findall(r"\b[A2-7JHK][oceb]\b", shown.partition("Round 1")[2].split("Your move")[0])
    )
    assert named == set(map(card_name, game.table + game.hands[0]))


def test_games_are_added_to_a_record_and_a_seed_repeats_them(play, tmp_path):
    file = tmp_path / "games.jsonl"
    for _ in range(2):
        assert play("1\n1\n1\nquit\n1\n", "random", *SEED, "--record", file)[0] == 0
    first, second = read_records(file)
    assert first == second
    assert len(first.moves) == 6


def test_a_name_is_shown_as_text(play):
    _, shown, _ = play("1\n", "[red]\x1b[2J=expert", *SEED)
    assert r"[red]\x1b[2J plays" in shown
    assert "\x1b" not in shown


def test_a_failing_bot_is_named_and_the_game_is_kept(play, tmp_path):
    bot, file = tmp_path / "bot.py", tmp_path / "game.jsonl"
    bot.write_text("class Bot:\n  def act(self, view): return str(view.legal_moves()[0])")
    status, _, error = play("1\n", f"mine={bot}:Bot", *SEED, "--record", file)
    assert status == 2
    assert "mine failed: TypeError: a move must be a Move" in error
    assert [len(record.moves) for record in read_records(file)] == [1]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["expret"], "did you mean 'expert'"),
        (["expert"] * 4, "room for three"),
        (["expert", "greedy", "--players", 4], "can't fill a table of 4"),
        (["expert", "--seed", -1], "seed must be"),
        (["expert", "--record", "nowhere/game.jsonl"], "nowhere"),
        (["expert", "--record", "."], "isn't a file"),
        (["expert", "--record", "notes.txt"], "notes.txt, line 1"),
    ],
)
def test_a_mistake_is_refused_before_the_game(play, tmp_path, monkeypatch, words, reason):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    status, shown, error = play("1\n", *words)
    assert (status, shown) == (2, "")
    assert reason in error
    assert (tmp_path / "notes.txt").read_text() == "mine"
