import copy
import pickle
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.test.state_test import state_test

from escoba_agents import load_agent
from escoba_env import Game, Rules, escoba_v0, observation_slices, parse_cards
from escoba_env._engine.hidden import redeal
from playouts import PRIMES, TABLES, deck_starting, every_lineup

MODES = [
    table | length | {"reward": reward, "prime": prime}
    for table in TABLES.values()
    for length in ({"rounds": 1}, {"target": 5})
    for reward in ("win", "points")
    for prime in PRIMES
]
# With seat 1 dealing, seat 0 holds 5o, which takes Kb or 4c 5c Ae.
CHOICE = {"dealer": 1, "decks": [deck_starting("5o 6o 7o 2c 3c 6c 4c Ae Kb 5c")]}
FIVE, KING = parse_cards("5o Kb")


def label(options):
    return "-".join(map(str, options.values()))


def any_action(env, rng):
    observation, _, terminated, truncated, _ = env.last()
    if terminated or truncated:
        return None
    return rng.choice(np.flatnonzero(observation["action_mask"]))


def seen(env):
    """Everything that the agents can read, comparable with ==."""
    observations = [[a.tolist() for a in env.observe(name).values()] for name in env.agents]
    flags = env.terminations, env.truncations, env.infos, env.rewards
    return copy.deepcopy((env.agent_selection, env.last()[1], observations, flags))


def play_out(env, seed=0):
    rng, trace = np.random.default_rng(seed), []
    for _ in env.agent_iter():
        trace.append(seen(env))
        env.step(any_action(env, rng))
    return trace


def started(seed=0, options=None, **settings):
    env = escoba_v0.env(**settings)
    env.reset(seed=seed, options=options)
    return env


# In PettingZoo 1.26, api_test warns about dict observations in all games but its own.
@pytest.mark.filterwarnings(
    "error",
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably should be",
)
@pytest.mark.parametrize("mode", MODES, ids=label)
def test_pettingzoo_api_and_seed_tests_pass(mode):
    api_test(escoba_v0.env(**mode), num_cycles=100)
    seed_test(lambda: escoba_v0.env(**mode), num_cycles=25)


@pytest.mark.filterwarnings("error")
@every_lineup
def test_pettingzoo_state_test_passes(table):
    options = table | {"rounds": 2, "illegal": "random"}  # it ignores masks
    state_test(escoba_v0.env(**options), escoba_v0.parallel_env(**options), num_cycles=100)


@pytest.mark.filterwarnings("error")
def test_pettingzoo_render_test_passes(capsys):
    assert escoba_v0.env.metadata["render_modes"] == ["ansi", "human", "rgb_array"]
    render_test(escoba_v0.env)
    assert "table:" in capsys.readouterr().out


def test_text_shows_a_capture_being_picked_and_the_picture_follows_the_game():
    text = started(options=CHOICE, render_mode="ansi")
    text.step(FIVE)
    assert text.render().endswith("choosing a capture for 5o: picked nothing yet")
    picture = started(options=CHOICE, render_mode="rgb_array")
    before = picture.render()
    picture.step(FIVE)
    picture.step(KING)
    assert picture.render().shape == before.shape
    assert (picture.render() != before).any()


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_registry_builds_both_envs():
    env = pettingzoo.make("aec", "escoba_v0", players=3, max_cycles=5)
    assert (type(env), env.rules.players, env.max_cycles) == (escoba_v0.env, 3, 5)
    assert pettingzoo.make("parallel", "escoba-v0", max_cycles=7).max_cycles == 7


@pytest.mark.parametrize("reward", ["win", "points"])
@every_lineup
def test_each_seat_collects_its_own_sides_rewards(table, reward):
    rules, rng = Rules(**table, rounds=2), np.random.default_rng(0)
    env, sides = escoba_v0.env(**asdict(rules), reward=reward), rules.sides
    for seed in range(12):
        env.reset(seed=seed)
        collected = dict.fromkeys(env.agents, 0.0)
        for name in env.agent_iter():
            collected[name] += env.last()[1]
            env.step(any_action(env, rng))
        game = env.unwrapped.game
        shares = [(side in game.winners) / len(game.winners) for side in range(sides)]
        earned = shares if reward == "win" else game.scores
        expected = [own - (sum(earned) - own) / (sides - 1) for own in earned]
        by_seat = [expected[seat % sides] for seat in range(rules.players)]
        assert list(collected.values()) == pytest.approx(by_seat, abs=1e-5)


@every_lineup
def test_no_hidden_card_shows_in_an_observation_mask_or_info(table):
    env, rng, changed = started(**table, rounds=2), np.random.default_rng(0), 0
    while not env.game.over:
        for seat, name in enumerate(env.agents):
            other = copy.deepcopy(env)
            redeal(other.game._state, seat, int(rng.integers(1 << 60)))
            changed += other.game.hands != env.game.hands
            for key, values in env.observe(name).items():
                assert np.array_equal(values, other.observe(name)[key])
            assert env.infos[name] == {"illegal": False}
            assert env.observe(name)["action_mask"].any() == (name == env.agent_selection)
        env.step(any_action(env, rng))
    assert changed > 50


def test_only_the_mover_sees_a_capture_being_picked():
    env = started(options=CHOICE)
    waiting = env.observe("player_1")["observation"]
    env.step(FIVE)
    assert env.agent_selection == "player_0"
    mover = env.observe("player_0")
    assert mover["observation"][observation_slices()["pending"]][FIVE] == 1
    assert set(np.flatnonzero(mover["action_mask"])) == set(parse_cards("4c Ae Kb 5c"))
    assert np.array_equal(env.observe("player_1")["observation"], waiting)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_taken_mid_capture_goes_on_identically_into_later_games(clone):
    env = started(options=CHOICE, rounds=2, reward="points")
    env.step(FIVE)
    twin = clone(env)
    assert play_out(twin) == play_out(env)
    env.reset()
    twin.reset()
    assert play_out(twin) == play_out(env)


def test_a_seed_deals_the_game_of_that_seed_and_then_new_ones():
    env = started(seed=7)
    assert env.game.hands == Game(seed=7).hands
    env.reset()
    second = env.game.hands
    assert second != Game(seed=7).hands
    env.reset(seed=7, options={"unknown": 1})
    env.reset()
    assert env.game.hands == second


def test_observations_are_copies():
    env = started()
    before = seen(env)
    for values in env.last()[0].values():
        values.fill(1)
    assert seen(env) == before


@every_lineup
def test_loaded_agents_take_seats(table):
    env, game = started(seed=3, **table, target=5), Game(Rules(**table, target=5), seed=3)
    agents = [load_agent("expert" if seat else "greedy", seed=0) for seat in range(4)]
    while not game.over:
        view = env.unwrapped.game.view()
        move = agents[view.seat].act(view)
        for action in view.actions(move):
            assert env.agent_selection == f"player_{view.seat}"
            env.step(action)
        game.play(move)
    assert all(env.terminations.values())
    assert env.game.rounds == game.rounds


def test_max_cycles_truncates_once_each_seat_has_played_that_many_cards():
    env, rng = started(players=3, max_cycles=4), np.random.default_rng(0)
    while not any(env.truncations.values()):
        env.step(any_action(env, rng))
    assert len(env.game.moves) == 12
    assert all(env.truncations.values())
    assert not any(env.terminations.values())
    assert len(play_out(env)) == 3


def test_a_game_that_ends_on_its_last_cycle_is_not_truncated():
    terminations, truncations, *_ = play_out(started(rounds=1, max_cycles=18))[-2][-1]
    assert (set(terminations.values()), set(truncations.values())) == ({True}, {False})


def test_a_replaced_action_is_reported_to_its_seat_and_repeats_with_the_seed():
    env, twin = (started(options=CHOICE, illegal="random") for _ in range(2))
    env.step(KING)
    twin.step(KING)
    assert env.infos == {"player_0": {"illegal": True}, "player_1": {"illegal": False}}
    trace = play_out(env)
    assert trace == play_out(twin)
    assert trace[-2][-1][2]["player_0"] == {"illegal": False}


@pytest.mark.parametrize("action", [FIVE, np.int64(FIVE), np.uint8(FIVE), np.array(FIVE)])
def test_any_integer_type_is_an_action(action):
    env = started(options=CHOICE)
    env.step(action)
    assert env.last()[0]["action_mask"].sum() == 4


@pytest.mark.parametrize("picking", [False, True])
@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (0, ValueError, r"illegal action 0 \(Ao\): seat 0 must"),
        (40, ValueError, "from 0 to 39"),
        (np.int64(-1), ValueError, "from 0 to 39"),
        (1 << 70, ValueError, "from 0 to 39"),
        *[(bad, TypeError, "integer") for bad in (None, 4.0, "5o", True, [4], np.array([4, 5]))],
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(action, error, message, picking):
    env = started(options=CHOICE)
    if picking:
        env.step(FIVE)
    before = seen(env)
    with pytest.raises(error, match=message):
        env.step(action)
    assert seen(env) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"options": "dealer"}, "options must be a dict"),
        ({"options": {"dealer": 2}}, "dealer"),
        ({"options": {"decks": [range(39)]}}, "lacks Kb"),
    ],
)
def test_a_bad_reset_is_refused_and_changes_nothing(arguments, message):
    env, twin = started(rounds=1), started(rounds=1)
    with pytest.raises((TypeError, ValueError), match=message):
        env.reset(**arguments)
    assert seen(env) == seen(twin)
    env.reset()
    twin.reset()
    assert seen(env) == seen(twin)


@pytest.mark.parametrize("build", [escoba_v0.env, escoba_v0.parallel_env])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 3, "teams": True}, "teams need four"),
        ({"players": 5}, "players"),
        ({"reward": "score"}, "reward"),
        ({"illegal": "lose"}, "illegal"),
        ({"render_mode": "png"}, "render_mode"),
        ({"max_cycles": 0}, "max_cycles"),
    ],
)
def test_bad_options_are_refused(build, options, message):
    with pytest.raises(ValueError, match=message):
        build(**options)


def test_calls_out_of_order_say_what_to_do():
    env = escoba_v0.env(rounds=1)
    for call in (env.last, env.state, env.render, lambda: env.step(0), lambda: play_out(env)):
        with pytest.raises(RuntimeError, match="call reset"):
            call()
    env.reset(seed=0)
    with pytest.raises(ValueError, match="no agent is called 'north'"):
        env.observe("north")
    rng = np.random.default_rng(0)
    while not env.game.over:
        env.step(any_action(env, rng))
    with pytest.raises(ValueError, match="only valid action is None"):
        env.step(0)
    play_out(env)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step(None)


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"escoba_agents", "torch", "PIL", "matplotlib", "pygame", "pyspiel"}
    code = f"import sys, escoba_env; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
