import pickle
from collections import Counter

import numpy as np
import pytest

from escoba_env import Game, Rules, card_name, escoba_v0
from playouts import every_lineup

pyspiel = pytest.importorskip("pyspiel", reason="OpenSpiel isn't installed")
pytest.importorskip("escoba_env.openspiel")


def load(**parameters):
    return pyspiel.load_game("python_escoba", parameters)


def walk(game, seed):
    """Yield one state, at each node of a random game."""
    state, rng = game.new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        yield state
        state.apply_action(rng.choice(state.legal_actions()))
    yield state


def first_decision(game):
    return next(state for state in walk(game, 0) if state.is_player_node())


@pytest.mark.parametrize("length", [{"rounds": 1}, {"target": 4, "reward": "points"}])
@every_lineup
def test_random_sim_test_passes(table, length):
    pyspiel.random_sim_test(load(**table, **length), num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("reward", ["win", "points"])
@every_lineup
def test_the_same_cards_and_actions_give_the_pettingzoo_game(table, reward):
    options = table | {"rounds": 2, "reward": reward, "prime": "points"}
    *_, final = walk(load(**options), seed=1)
    dealer, *cards = (past.action for past in final.full_history() if past.player < 0)
    env, state = escoba_v0.env(**options), load(**options).new_initial_state()
    env.reset(options={"dealer": dealer, "decks": [cards[:40], cards[40:]]})
    returns = np.zeros(table["players"])
    for action in final.history():
        if state.is_player_node():
            assert env.agent_selection == f"player_{state.current_player()}"
            assert state.legal_actions() == np.flatnonzero(env.last()[0]["action_mask"]).tolist()
            for seat, name in enumerate(env.agents):
                assert state.observation_tensor(seat) == env.observe(name)["observation"].tolist()
            env.step(action)
            returns += list(env.rewards.values())
        state.apply_action(action)
    assert env.game.over
    assert state.returns() == pytest.approx(returns, abs=1e-5)


def test_chance_picks_the_dealer_and_then_each_card_uniformly():
    nodes = [s.chance_outcomes() for s in walk(load(players=3, rounds=1), 0) if s.is_chance_node()]
    assert [len(outcomes) for outcomes in nodes] == [3, *range(40, 0, -1)]
    assert all(chance == 1 / len(outcomes) for outcomes in nodes for _, chance in outcomes)


@every_lineup
def test_resampling_changes_hidden_cards_and_nothing_that_the_seat_sees(table):
    rng, changed = np.random.default_rng(0), 0
    for state in walk(load(**table, rounds=2), seed=2):
        seat = int(rng.integers(table["players"]))
        other = state.resample_from_infostate(seat, rng.random)
        assert other.current_player() == state.current_player()
        assert other.information_state_string(seat) == state.information_state_string(seat)
        assert other.information_state_tensor(seat) == state.information_state_tensor(seat)
        assert other.observation_string(seat) == state.observation_string(seat)
        changed += state.is_player_node() and other.game.hands != state.game.hands
    assert changed > 40


def test_resampling_deals_each_unseen_card_equally_often():
    state, rng = first_decision(load()), np.random.default_rng(0)
    worlds = (state.resample_from_infostate(0, rng.random) for _ in range(500))
    counts = Counter(card for world in worlds for card in world.game.hands[1])
    assert sorted(counts) == list(state.game.view(0).unseen)
    assert 25 < min(counts.values()) <= max(counts.values()) < 80  # 45 to 50 expected


def test_an_information_state_forgets_nothing_and_names_no_hidden_card():
    known = ""
    for state in walk(load(players=3, rounds=1), seed=3):
        assert state.information_state_string(0).startswith(known)
        known = state.information_state_string(0)
        if state.is_player_node() and state.current_player() == 0:
            view = state.game.view(0)
            assert {c for c in range(40) if card_name(c) not in known} == set(view.unseen)
    moves = [move for _, move in state.game.moves]
    played_at, taken_at = np.reshape(state.information_state_tensor(0)[-80:], (2, 40)) * 36
    assert played_at[[move.card for move in moves]] == pytest.approx(range(1, 37))
    for play, move in enumerate(moves, start=1):
        assert np.flatnonzero(taken_at.round() == play).tolist() == list(move.take)


def test_a_pickled_game_and_state_go_on():
    game = pickle.loads(pickle.dumps(load(players=3, rounds=1)))
    state = first_decision(game)
    twin = pickle.loads(pickle.dumps(state)).clone()
    assert twin.game.rules == Rules(players=3, rounds=1)
    assert twin.resample_from_infostate(1, lambda: 0.5).game.hands[1] == state.game.hands[1]
    while not state.is_terminal():
        twin.apply_action(state.legal_actions()[0])
        state.apply_action(state.legal_actions()[0])
    assert (str(twin), twin.returns()) == (str(state), state.returns())


def test_openspiel_algorithms_run():
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.outcome_sampling_mccfr import OutcomeSamplingSolver

    solver = OutcomeSamplingSolver(load(rounds=1))
    solver.iteration()
    policy = solver.average_policy().action_probabilities(first_decision(load(rounds=1)))
    assert sum(policy.values()) == pytest.approx(1)
    env = rl_environment.Environment(load(rounds=1))
    step = env.reset()
    while not step.last():
        step = env.step([step.observations["legal_actions"][step.current_player()][0]])
    assert env.get_state.game.over
    assert isinstance(env.get_state.game, Game)


def test_an_illegal_action_is_refused_at_every_node_and_changes_nothing():
    for state in walk(load(rounds=1), seed=0):
        before = str(state), state.history(), state.information_state_string(0)
        for action in [40, 1 << 40, *sorted(set(range(40)) - set(state.legal_actions()))[:1]]:
            with pytest.raises(ValueError, match=r"no card|dealer|dealt|illegal action|is over"):
                state.apply_action(action)
        assert (str(state), state.history(), state.information_state_string(0)) == before


@pytest.mark.parametrize("parameters", [{"players": 5}, {"reward": "score"}, {"rounds": -1}])
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        load(**parameters)


def test_openspiel_can_write_a_playthrough():
    from open_spiel.python.algorithms.generate_playthrough import playthrough

    assert "IsTerminal() = True" in playthrough("python_escoba(rounds=1)", None, seed=1)
