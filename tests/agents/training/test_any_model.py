import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from escoba_agents import Settings, load_agent, match, train
from escoba_agents._training.any_model.agent import StoredModel
from escoba_agents._training.any_model.learner import ModelLearner
from escoba_agents._training.checkpoint import load_checkpoint
from escoba_agents._training.learner import Learner
from escoba_agents._training.ranks import Ranks
from escoba_agents._training.threads import Threads
from escoba_env import Game, Rules
from escoba_env._game.forms import MOVE_FORM
from playouts import every_lineup

SAMPLE = Path(__file__).parents[2] / "samples" / "training" / "model_v1"
TINY = {"steps": 1200, "games": 16, "minibatches": 2, "evaluations": 0, "final_deals": 4}
FLAGS = "--steps 300 --games 8 --evaluations 0 --final-deals 2 --rivals random --out run"
NET = """
import pathlib, torch
pathlib.Path("ran").touch()
class Net(torch.nn.Module):
    def __init__(self, observation_size, actions, hidden=8):
        super().__init__()
        self.hidden = torch.nn.Linear(observation_size, hidden)
        self.out = torch.nn.Linear(hidden, actions + 1)
    def forward(self, observation):
        out = self.out(self.hidden(observation).relu())
        logits, value = out[:, 1:], out[:, 0]
        return logits, value
"""


class Noisy(nn.Module):
    def __init__(self, observation_size, actions):
        super().__init__()
        layers = nn.Linear(observation_size, 16), nn.BatchNorm1d(16), nn.Dropout(0.5)
        self.layers, self.unused = (
            nn.Sequential(*layers, nn.Linear(16, actions + 1)),
            nn.Linear(1, 1),
        )

    def forward(self, observation):
        out = self.layers(observation)
        return out[:, 1:], out[:, 0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(NET)


def tiny(model="mlp:width=8", **changed):
    return Settings(**TINY | {"model": model, "rivals": "random"} | changed)


def weights_of(folder):
    return (Path(folder) / "weights.safetensors").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(("model", "algorithm"), [("mlp", "ppo"), ("move-scorer", "mmd")])
def test_a_short_run_learns_to_beat_greedy(model, algorithm):
    settings = tiny(model, algorithm=algorithm, steps=80_000, games=128, minibatches=6)
    folder = train(settings, "run").folder
    assert match([folder, "greedy"], Rules(rounds=1), deals=500, workers=1).agents[0].margin > 0.3


@every_lineup
@pytest.mark.parametrize(("actions", "game"), [("moves", {"target": 7}), ("cards", {})])
def test_every_line_up_trains_in_both_forms_and_its_folder_plays(table, actions, game):
    settings = tiny(actions=actions, opponents=["self", "pool", "greedy"], **table, **game)
    agent = load_agent(train(settings, "run").folder)
    view = Game(settings.rules, seed=1).view()
    assert agent.probabilities(view)[agent.act(view)] == 1


@every_lineup
@pytest.mark.parametrize("game", [{}, {"rounds": 2}, {"target": 30}])
def test_with_lambda_1_each_steps_return_is_what_its_own_seat_then_got(table, game):
    settings = tiny(**table, **game, gae_lambda=1, opponents=["self", "random"])
    learner = ModelLearner(settings, None, Ranks(), Threads())
    for _ in range(2):
        before = learner.batch.games["scores"].copy()
        rollout = learner.collect(np.random.default_rng(0))
    games, rules = learner.batch.games, settings.rules
    rows, seats = np.divmod(rollout.taken.slots, rules.players)
    assert learner.opponents.learner_seats[rows, seats].all()
    scores = (before + games["points"])[:, : rules.sides]
    if "target" in game:  # the match goes on, from the value of its next opening
        seen = torch.from_numpy(learner.batch.observe(rows, seats, MOVE_FORM)[0])
        expected = learner.model(seen)[1].detach().numpy()
    else:
        wins = scores == scores.max(axis=1, keepdims=True)
        gains = wins / wins.sum(axis=1, keepdims=True) if game else scores
        own = gains[rows, seats % rules.sides]
        expected = own - (gains.sum(axis=1)[rows] - own) / (rules.sides - 1)
    np.testing.assert_allclose(rollout.returns, expected, atol=1e-4)


def test_mmd_holds_the_policy_closer_to_the_one_that_played():
    def divergence(**algorithm):
        learner = ModelLearner(
            tiny(epochs=20, learning_rate=0.1, **algorithm), None, Ranks(), Threads()
        )
        return learner.update(learner.play())["train/kl"]

    assert 0 < divergence(algorithm="mmd", kl_weight=20) < divergence() / 3


def test_a_users_class_runs_only_when_it_is_trusted_or_named(escoba):
    status, out, _ = escoba(f"train --model net.py:Net:hidden=4 {FLAGS}")
    assert status == 0 and "escoba match ./run:trust=true" in out
    Path("ran").unlink()
    command = [sys.executable, "-m", "escoba_agents", "match", "run", "random", "--deals", "1"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert (
        refused.returncode == 2
        and "net.py:Net" in refused.stderr
        and "trust=true" in refused.stderr
    )
    assert not Path("ran").exists()
    assert escoba("match run:trust=true random --deals 1")[0] == 0
    Path("net.py").rename("moved.py")
    assert escoba("match run:model=moved.py:Net random --deals 1")[0] == 0
    assert "trained for 2 players" in escoba("match run:model=moved.py:Net random --players 3")[2]


def test_a_sampling_model_makes_its_moves_as_often_as_it_says():
    agent = load_agent(f"{SAMPLE}:temperature=3", seed=1)
    view = Game.from_position(hands=["5o 3c 7e", "Ko Kc 2b"], table="4c Ae Kb 5c", seed=1).view()
    made = [agent.act(view) for _ in range(600)]
    for move, chance in agent.probabilities(view).items():
        assert made.count(move) / 600 == pytest.approx(chance, abs=0.07)


def test_the_sample_of_version_1_plays_and_goes_on(escoba):
    shutil.copytree(SAMPLE, "run")
    assert escoba("match run random --rounds 1 --deals 2")[0] == 0
    status, out, _ = escoba("train --out run --resume --json --steps 1500")
    assert status == 0 and json.loads(out)["final"][0]["step"] >= 1500


def test_dropout_and_batch_norm_train_resume_exactly_and_are_off_in_play(monkeypatch):
    state = torch.get_rng_state()
    whole, update = train(tiny(Noisy), "whole", threads=1), Learner.update
    assert torch.equal(state, torch.get_rng_state())

    def stopping(learner, played):
        if learner.updates == 1:
            signal.raise_signal(signal.SIGTERM)
        return update(learner, played)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "update", stopping)
        train(tiny(Noisy), "broken")
    assert weights_of(train(tiny(Noisy), "broken", resume=True).folder) == weights_of("whole")
    stored = StoredModel.read(whole.folder).tensors
    assert stored["layers.1.num_batches_tracked"] == 2 * load_checkpoint(whole.folder).updates
    agent, view = load_agent("whole:trust=true,temperature=1"), Game(seed=1).view()
    assert agent.probabilities(view) == agent.probabilities(view)


def test_a_run_can_start_from_another_models_weights_if_they_fit():
    folder = train(tiny("mlp:width=4", init=SAMPLE, learning_rate=0), "run").folder
    np.testing.assert_equal(StoredModel.read(folder).tensors, StoredModel.read(SAMPLE).tensors)
    with pytest.raises(ValueError, match="doesn't fit the model"):
        train(tiny(init=SAMPLE), "other")


@pytest.mark.parametrize(
    ("returned", "flags", "said"),
    [
        ("logits", "", "must return two tensors"),
        ("logits, None", "", "must return two tensors"),
        ("logits, value[:, None]", "", "a value of shape [5] for a batch of 5, not [5, 1]"),
        ("logits[:, :3], value", "", "logits of shape [5, 8]"),
        ("logits * torch.nan, value", "", "NaN or an infinity as logits"),
        ("logits, value / 0", "", "NaN or an infinity as a value"),
        ("logits, torch.zeros(len(value))", "", "none of its parameters can change"),
        ("logits, value.squeeze()", "", "a value of shape [1] for a batch of 1"),
        ("logits.sigmoid().add_(1), value", "", "inplace operation"),
        ("logits @ logits, value", "", "shapes cannot be multiplied"),
        ("logits, value", "--model net.py:Net:hiden=3", "'hiden'"),
        ("logits, value", "--model net.py:pathlib", "subclass of torch.nn.Module"),
        ("logits, value", "--model net.py", "name the class"),
        ("logits, value", "--model mpl", "did you mean 'mlp'"),
        ("logits, value", "--model move-scorer --actions cards", "needs actions = moves"),
        ("logits, value", "--width 128", "width is a setting only of our own network"),
        ("logits, value", "--trace 0.9", "trace is a setting only of"),
        ("logits, value", "--kl-weight 1", "only of algorithm mmd"),
        ("logits, value", "--model= --algorithm mmd", "only of a run with a model"),
        ("logits, value", "--model= --actions moves", "only of a run with a model"),
        ("logits, value", "--init ppo", "ppo"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(escoba, returned, flags, said):
    Path("net.py").write_text(NET.replace("return logits, value", f"return {returned}"))
    status, _, error = escoba(f"train --model net.py:Net {FLAGS} {flags}")
    assert (status, error.count("\n")) == (2, 1) and said in error
    assert not Path("run").exists()


def test_a_model_may_keep_its_activations(tmp_path):
    class Keeping(nn.Module):
        def __init__(self, observation_size, actions):
            super().__init__()
            self.out = nn.Linear(observation_size, actions + 1)

        def forward(self, observation):
            self.last = self.out(observation)
            return self.last[:, 1:], self.last[:, 0]

    settings = Settings(model=Keeping, opponents="pool", rivals="random", **TINY)
    assert train(settings, tmp_path / "run").final[0].step >= TINY["steps"]


def test_a_config_may_leave_its_model_to_a_flag(escoba):
    Path("c.toml").write_text('algorithm = "MMD"\nkl_weight = 0.1')
    assert escoba(f"train c.toml --model mlp {FLAGS}")[0] == 0
    assert Settings.read("run/config.toml").kl_weight == 0.1
    with pytest.raises(ValueError, match=r"c\.toml: .* only of a run with a model"):
        Settings.read("c.toml")


@pytest.mark.slow
def test_a_script_without_a_main_guard_is_not_run_again_by_loading_its_model():
    script = f"{NET}\nfrom escoba_agents import *\ntrain(Settings(model=Net, **{TINY}))\n"
    Path("script.py").write_text(script)
    subprocess.run([sys.executable, "script.py"], check=True)
    with pytest.raises(ImportError, match="__main__"):
        load_agent("runs/ppo:trust=true")
    assert not Path("runs/ppo-2").exists()
