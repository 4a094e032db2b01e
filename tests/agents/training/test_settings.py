import dataclasses
import random
from pathlib import Path

import pytest

from escoba_agents import Settings
from escoba_agents._training.settings import to_toml
from escoba_env import Rules

ROOT = Path(__file__).parents[3]
CONFIG = '# año\nplayers = 3\nsteps = 2e5\nopponents = ["self", "pool"]\nlearning_rate = 0.001\n'
MEANT = Settings(players=3, steps=200_000, opponents=("self", "pool"), learning_rate=0.001)


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode(),
        CONFIG.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
        CONFIG.replace("learning_rate", "Learning-Rate").encode(),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "mi año.toml").write_bytes(saved)
    assert Settings.read(tmp_path / "mi año.toml") == MEANT


def test_a_resolved_config_reads_back_whatever_its_text(tmp_path):
    settings = Settings(target=11, init='C:\\año "1"\n\x7f😀', learning_rate=1e-7)
    (tmp_path / "c.toml").write_text(to_toml(settings), encoding="utf-8")
    assert Settings.read(tmp_path / "c.toml") == settings


def test_the_default_game_is_one_round_and_a_target_asks_for_a_match():
    assert Settings().rules == Rules(rounds=1)
    assert Settings(target=21).rules == Rules()


def test_there_is_a_preset_for_every_table_in_rounds_and_matches():
    rules = [Settings.read(path).rules for path in (ROOT / "configs").glob("*.toml")]
    assert len(set(rules)) == 8


def test_the_docs_list_every_setting():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [s.name for s in dataclasses.fields(Settings) if f"`{s.name}`" not in page] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lerning_rate = 1", "did you mean 'learning_rate'"),
        ('steps = "many"', "steps must be an integer"),
        ("steps = 1.5", "steps must be an integer"),
        ("clip = true", "clip must be a number"),
        ("entropy = nan", "entropy must be from 0 to 10"),
        ("games = 1000000", "games must be from 1 to 4,096"),
        ("games = 2", "minibatches must be at most games"),
        ("opponents = []", "opponents must list from 1"),
        ("opponents = [3]", "opponents must be text"),
        ("teams = true\nplayers = 3", "teams need four players"),
        ('device = "gpu"', "device must be cpu, cuda"),
        ("version = 2", "up to version 1"),
        ("seed = 1\nSEED = 2", "seed is given twice"),
        ("steps =", "line 1"),
    ],
)
def test_a_bad_config_gets_one_line_before_any_work(escoba, line, message):
    Path("c.toml").write_text(line + "\n")
    status, out, err = escoba("train c.toml")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "c.toml" in err and message in err
    assert not Path("runs").exists()


def test_fuzzed_configs_are_read_or_refused(tmp_path):
    rng, path, read = random.Random(1), tmp_path / "c.toml", 0
    keys = [setting.name for setting in dataclasses.fields(Settings)] + ["version", "a.b"]
    values = ["1", "-1", "4", "0.5", "1e400", "nan", "true", '""', '"é"', "[]", "[[1]]", "{a=1}"]
    values += ["2020-01-01", "9" * 400, "9" * 5000, '["self"]', "[" * 3000]
    for _ in range(600):
        lines = [f"{key} = {rng.choice(values)}" for key in rng.sample(keys, rng.randint(1, 2))]
        path.write_text("\n".join(lines), encoding="utf-8")
        try:
            settings = Settings.read(path)
        except ValueError as error:
            assert "c.toml" in str(error)
        else:
            path.write_text(to_toml(settings), encoding="utf-8")
            assert Settings.read(path) == settings
            read += 1
    assert read > 20
