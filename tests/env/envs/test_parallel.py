import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

from escoba_env import escoba_v0
from playouts import every_lineup


def any_actions(observations, rng):
    return {name: rng.choice(np.flatnonzero(o["action_mask"])) for name, o in observations.items()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [{"rounds": 1}, {"target": 7, "reward": "points"}])
@every_lineup
def test_pettingzoo_parallel_tests_pass(table, length):
    parallel_api_test(escoba_v0.parallel_env(**table, **length), num_cycles=300)
    # This one ignores masks.
    parallel_seed_test(lambda: escoba_v0.parallel_env(**table, **length, illegal="random"))


@every_lineup
def test_it_plays_the_turn_based_game_while_idle_seats_are_ignored(table):
    options, rng = table | {"rounds": 2, "reward": "points"}, np.random.default_rng(0)
    env, turns = escoba_v0.parallel_env(**options, mask_in_info=True), escoba_v0.env(**options)
    observations, infos = env.reset(seed=1)
    turns.reset(seed=1)
    while env.agents:
        mover = turns.agent_selection
        for name in env.agents:
            own, expected = observations[name], turns.observe(name)
            mask = expected["action_mask"].tolist() if name == mover else [1] + [0] * 39
            assert np.array_equal(own["observation"], expected["observation"])
            assert own["action_mask"].tolist() == infos[name]["action_mask"].tolist() == mask
            assert (infos[name]["active"], infos[name]["illegal"]) == (name == mover, False)
        assert np.array_equal(env.state(), turns.state())
        action = any_actions(observations, rng)[mover]
        actions = dict.fromkeys(env.agents, rng.integers(40)) | {mover: action}
        observations, rewards, terminations, truncations, infos = env.step(actions)
        turns.step(action)
        assert (rewards, terminations) == (turns.rewards, turns.terminations)
        assert not any(truncations.values())
    assert env.unwrapped.game.over
    assert [o["action_mask"].sum() for o in observations.values()] == [1] * len(observations)
    assert not any(info["active"] for info in infos.values())


def test_max_cycles_counts_steps():
    env, rng = escoba_v0.parallel_env(max_cycles=5), np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    for step in range(1, 6):
        observations, _, terminations, truncations, _ = env.step(any_actions(observations, rng))
        assert set(truncations.values()) == {step == 5}
    assert (env.agents, set(terminations.values())) == ([], {False})
    with pytest.raises(RuntimeError, match="call reset"):
        env.step({})


def test_only_the_step_and_seat_of_a_replaced_action_report_it():
    env, rng = escoba_v0.parallel_env(illegal="random"), np.random.default_rng(0)
    observations, _ = env.reset(seed=0, options={"dealer": 1})
    observations, *_, infos = env.step({"player_0": env.game.hands[1][0]})
    assert [info["illegal"] for info in infos.values()] == [True, False]
    *_, infos = env.step(any_actions(observations, rng))
    assert [info["illegal"] for info in infos.values()] == [False, False]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(clone):
    env, rng = escoba_v0.parallel_env(rounds=1), np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    while env.agents:
        twin, actions = clone(env), any_actions(observations, rng)
        observations, *_ = result = env.step(actions)
        assert data_equivalence(twin.step(actions), result, exact=True)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_1": 0}, "player_0 is to move"),
        ({"player_0": 40}, "from 0 to 39"),
        ({"player_0": 0, "north": 0}, "no agent is called 'north'"),
        ([0, 0], "must be a dict"),
    ],
)
def test_bad_actions_are_refused_and_change_nothing(actions, message):
    env = escoba_v0.parallel_env(max_cycles=2)
    env.reset(seed=0, options={"dealer": 1})
    before = env.state()
    with pytest.raises((TypeError, ValueError), match=message):
        env.step(actions)
    assert np.array_equal(env.state(), before)
    env.step({"player_0": env.game.hands[0][0]})
    assert env.agents
