import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

import escoba_env  # noqa: F401 (registers the id)
from escoba_agents._gym.vector import EscobaVectorEnv

GAMES = 5


class LastLegal:
    """A batched policy that notes, for all its copies, how many games it was asked about."""

    sizes = []  # noqa: RUF012

    def act_batch(self, observation, action_mask, slot, first):
        self.sizes.append(len(slot))
        return 39 - action_mask[:, ::-1].argmax(axis=1)


def mostly_legal(masks, rng):
    actions = (rng.random(masks.shape) * masks).argmax(axis=1)
    return np.where(rng.random(len(masks)) < 0.2, rng.integers(40, size=len(masks)), actions)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    "options",
    [
        {"rounds": 1, "opponent": ["random", "expert", LastLegal]},
        {"players": 3, "target": 3, "reward": "points", "flat": True},
        {"players": 4, "teams": True, "rounds": 1, "seat": 3},
    ],
)
def test_it_steps_as_sync_vector_env_does_over_single_envs(options, mode):
    native = gym.make_vec("Escoba-v0", GAMES, autoreset_mode=mode, **options)
    sync = gym.make_vec("Escoba-v0", GAMES, "sync", {"autoreset_mode": mode}, **options)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    assert native.metadata["autoreset_mode"] == mode
    assert native.observation_space == sync.observation_space
    assert native.action_space == sync.action_space
    rng, seeds, episodes = np.random.default_rng(0), list(range(10, 10 + GAMES)), 0
    observations, first = native.reset(seed=seeds)
    assert data_equivalence(observations, sync.reset(seed=seeds)[0], exact=True)
    for step in range(70):
        if step == 30:
            native.set_opponent(["greedy", "random"])
            sync.call("set_opponent", ["greedy", "random"])
        actions = mostly_legal(native.action_masks(), rng)
        (*results, info), (*expected, expected_info) = native.step(actions), sync.step(actions)
        assert data_equivalence(results, expected, exact=True)
        assert info.keys() - {"final_obs"} == first.keys() and info.keys() >= expected_info.keys()
        assert info["action_mask"].any(axis=1).all()
        for key in ("action_mask", "seat", "opponent"):
            assert np.array_equal(info[key], expected_info[key])
        done, replaced = results[2], expected_info["illegal"]
        episodes += done.sum()
        if mode == AutoresetMode.SAME_STEP:
            assert np.array_equal(info["_final_obs"], done)
            for row in np.flatnonzero(done):
                assert data_equivalence(info["final_obs"][row], expected_info["final_obs"][row])
                for key, values in expected_info["final_info"].items():
                    assert np.array_equal(info["final_info"][key][row], values[row])
                replaced[row] = expected_info["final_info"]["illegal"][row]
        assert np.array_equal(info["illegal"], replaced)
        if mode == AutoresetMode.DISABLED and done.any():
            with pytest.raises(gym.error.ResetNeeded):
                native.step(actions)
            restarted = [env.reset(options={"reset_mask": done})[0] for env in (native, sync)]
            assert data_equivalence(*restarted, exact=True)
    assert episodes >= GAMES


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_gymnasium_wrappers_see_whole_episodes(mode):
    games = gym.make_vec("Escoba-v0", GAMES, autoreset_mode=mode, rounds=1, reward="points")
    env, ended = DictInfoToList(RecordEpisodeStatistics(games)), 0
    env.reset(seed=0)
    while ended < GAMES:
        _, rewards, done, _, infos = env.step(np.zeros(GAMES, int))
        assert ["episode" in info for info in infos] == done.tolist()
        assert [infos[row]["episode"]["r"] for row in np.flatnonzero(done)] == list(rewards[done])
        ended += done.sum()


def test_a_seed_repeats_and_shares_no_game_with_the_next_seed():
    env = gym.make_vec("Escoba-v0", 50)

    def deals(seed):
        env.reset(seed=seed)
        return {env.game(row).hands for row in range(50)}

    assert deals(1) == deals(1)
    assert len(deals(1) | deals(2) | deals(None)) == 150


def test_an_opponent_is_asked_about_many_games_at_once():
    env = gym.make_vec("Escoba-v0", 200, opponent=LastLegal())
    LastLegal.sizes.clear()
    env.reset(seed=0)
    assert len(LastLegal.sizes) < 6
    assert LastLegal.sizes[0] > 50


def test_results_are_not_overwritten_by_later_steps():
    env = gym.make_vec("Escoba-v0", GAMES, render_mode="ansi")
    observations, info = env.reset(seed=0)
    kept, texts = [observations["observation"].copy(), info["action_mask"].copy()], env.render()
    env.step(np.zeros(GAMES, int))
    assert data_equivalence([observations["observation"], info["action_mask"]], kept, exact=True)
    assert len(set(texts + env.render())) > GAMES


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda masks: masks.argmax(1)[:-1], "shape"),
        (lambda masks: masks.argmax(1) * 1.0, "integers"),
        (lambda masks: [*masks.argmax(1)[:-1], 40], "game 4: action 40 is no card"),
        (lambda masks: [*masks.argmax(1)[:-1], masks[-1].argmin()], "game 4: illegal action"),
    ],
)
def test_a_bad_action_changes_no_game(spoil, message):
    env, twin = (gym.make_vec("Escoba-v0", GAMES, illegal="raise") for _ in range(2))
    env.reset(seed=0)
    masks = twin.reset(seed=0)[1]["action_mask"]
    with pytest.raises((TypeError, ValueError), match=message):
        env.step(spoil(masks))
    assert data_equivalence(env.step(masks.argmax(1)), twin.step(masks.argmax(1)), exact=True)


def test_bad_sizes_modes_and_resets_are_refused():
    for size in (0, 10**9):
        with pytest.raises(ValueError, match="number of games"):
            gym.make_vec("Escoba-v0", size)
    with pytest.raises(ValueError, match="'NextStep', 'SameStep'"):
        gym.make_vec("Escoba-v0", 2, autoreset_mode="later")
    env = gym.make_vec("Escoba-v0", 2)
    with pytest.raises(gym.error.ResetNeeded):
        env.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded):
        env.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ValueError, match="as many seeds"):
        env.reset(seed=[1])
    with pytest.raises(ValueError, match="2 booleans"):
        env.reset(options={"reset_mask": [0, 1]})


def test_an_env_that_was_refused_can_be_closed():  # older Gymnasiums do so when it is collected
    env = EscobaVectorEnv.__new__(EscobaVectorEnv)
    with pytest.raises(ValueError, match="number of games"):
        env.__init__(0)
    env.close()
    assert env.closed


def test_a_step_limit_is_refused_with_the_way_to_get_one():
    with pytest.raises(ValueError, match='vectorization_mode="sync"'):
        gym.make_vec("Escoba-v0", 2, max_episode_steps=1)
    envs = gym.make_vec("Escoba-v0", 2, vectorization_mode="sync", max_episode_steps=1)
    envs.reset(seed=0)
    assert envs.step(np.zeros(2, np.int64))[3].all()
