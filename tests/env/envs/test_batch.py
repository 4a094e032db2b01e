import copy
import dataclasses
import multiprocessing
import pickle

import numpy as np
import pytest

from escoba_env import BatchEnv, Game, Rules, observation_slices, state_slices
from playouts import every_lineup, offered, snapshot, spelt_move


def arrays(step, games=None):
    return {f.name: getattr(step, f.name)[:games].copy() for f in dataclasses.fields(step)}


def run(batch, steps, games=None):
    return [arrays(batch.step(batch.sample_actions()), games) for _ in range(steps)]


def started(*arguments, **options):
    batch = BatchEnv(*arguments, **options)
    batch.reset()
    return batch


def expected_rewards(game, reward):
    sides = game.rules.sides
    if reward == "points":
        points = game.rounds[-1].score.points
        by_side = [own - (sum(points) - own) / (sides - 1) for own in points]
    elif game.over:
        shares = [(side in game.winners) / len(game.winners) for side in range(sides)]
        by_side = [(share * sides - 1) / (sides - 1) for share in shares]
    else:
        by_side = [0] * sides
    return [by_side[seat % sides] for seat in range(game.rules.players)]


@every_lineup
@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize("length", [{"rounds": 1}, {"target": 5}], ids=["one round", "to 5"])
def test_a_batch_game_equals_the_same_game_played_alone(table, reward, length):
    rules, size, finished = Rules(**table, **length), 5, 0
    batch = BatchEnv(size, rules, seed=1, reward=reward, copy=False, final_observation=True)
    step = batch.reset()
    games, turns = [Game(rules, seed) for seed in batch.seeds], [[] for _ in range(size)]
    for _ in range(260):
        for i, game in enumerate(games):
            alone = game.view().observation(turns[i])
            assert step.seat[i] == game.turn
            assert np.array_equal(step.observation[i], alone["observation"])
            assert np.array_equal(step.action_mask[i], alone["action_mask"])
        actions = batch.sample_actions()
        step = batch.step(actions)
        for i, game in enumerate(games):
            rounds = len(game.rounds)
            turns[i].append(int(actions[i]))
            if move := spelt_move(game, turns[i]):
                game.play(move)
                turns[i].clear()
            assert (step.round_done[i], step.done[i]) == (len(game.rounds) > rounds, game.over)
            assert offered(step.winners[i]) == game.winners
            if step.round_done[i]:
                assert step.rewards[i] == pytest.approx(expected_rewards(game, reward), abs=1e-6)
            else:
                assert not step.rewards[i].any()
            if game.over:
                assert tuple(step.final_scores[i]) == game.scores
                for seat, seen in enumerate(step.final_observation[i]):
                    assert np.array_equal(seen, game.view(seat).observation()["observation"])
                games[i], finished = Game(rules, batch.seeds[i]), finished + 1
            else:
                assert not step.final_scores[i].any()
                assert not step.final_observation[i].any()
    assert [snapshot(batch.game(i)) for i in range(size)] == list(map(snapshot, games))
    assert finished >= size


@pytest.mark.parametrize("options", [{}, {"copy": False}], ids=["copied", "reused"])
@pytest.mark.parametrize(("size", "threads"), [(3, 1), (3, 8), (700, 2), (1001, 3)])
def test_no_game_depends_on_the_batch_size_threads_or_buffers(size, threads, options):
    rules = Rules(3, rounds=1)
    batch = started(size, rules, seed=2, threads=threads, **options)
    other = started(size + 5, rules, seed=2)
    for _ in range(100):
        np.testing.assert_equal(run(batch, 1), run(other, 1, size))


def test_copied_steps_are_kept_and_reused_ones_overwritten():
    batch = BatchEnv(4, seed=3)
    step = batch.reset()
    before = arrays(step)
    run(batch, 3)
    np.testing.assert_equal(arrays(step), before)
    batch = BatchEnv(4, seed=3, copy=False)
    assert batch.reset() is batch.step(batch.sample_actions())


def test_a_seeded_reset_repeats_and_a_plain_one_deals_afresh():
    batch = started(8, seed=4, copy=False)
    seeds, steps = batch.seeds, run(batch, 50)
    batch.reset()
    assert len({*seeds, *batch.seeds}) == 16
    batch.reset(seed=4)
    np.testing.assert_equal(run(batch, 50), steps)


def test_sampling_actions_changes_no_deal():
    plain, sampled = started(8, Rules(rounds=1), seed=5), started(8, Rules(rounds=1), seed=5)
    for _ in range(100):
        sampled.sample_actions()
        actions = plain.sample_actions()
        assert np.array_equal(plain.step(actions).observation, sampled.step(actions).observation)


def mid_capture(rules=None, **options):
    """Return a batch, its last step, and a game in which a card and a pick have been named."""
    batch = started(64, rules, seed=6, **options)
    while True:
        step = batch.step(batch.sample_actions())
        picking = step.observation[:, observation_slices(rules)["picks"]].any(axis=1)
        if picking.any():
            return batch, step, int(picking.argmax())


def test_sampled_actions_are_uniform_over_the_mask():
    batch, step, _ = mid_capture()
    samples = np.array([batch.sample_actions() for _ in range(3000)])
    shares = np.array([np.bincount(column, minlength=40) for column in samples.T]) / 3000
    assert step.action_mask.sum(axis=1).max() > 3
    assert not shares[step.action_mask == 0].any()
    assert np.abs(shares - step.action_mask / step.action_mask.sum(axis=1)[:, None]).max() < 0.04


@pytest.mark.parametrize("options", [{}, {"copy": False, "threads": 2}], ids=["plain", "threads"])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_taken_mid_capture_goes_on_identically(duplicate, options):
    batch, _, _ = mid_capture(Rules(rounds=1), **options)
    twin = duplicate(batch)
    np.testing.assert_equal(run(twin, 90), run(batch, 90))


@every_lineup
def test_other_seats_see_nothing_of_a_capture_being_picked(table):
    batch, step, i = mid_capture(Rules(**table))
    game = batch.game(i)
    for seat in range(table["players"]):
        seen = {name: array[i] for name, array in batch.observe([seat] * 64).items()}
        if seat == game.turn:
            assert np.array_equal(seen["observation"], step.observation[i])
        else:
            np.testing.assert_equal(seen, game.view(seat).observation())
            assert not seen["action_mask"].any()
    game.play(game.legal_moves()[-1])
    assert offered(game.view().observation()["action_mask"]) == game.hands[game.turn]


@every_lineup
def test_the_state_adds_the_hidden_cards_to_seat_zeros_observation(table):
    rules = Rules(**table)
    batch, parts = started(1, rules, seed=7), state_slices(rules)
    (state,), game = batch.state(), batch.game(0)
    assert np.array_equal(
        state[: parts["other_hands"].start], game.view(0).observation()["observation"]
    )
    assert tuple(map(offered, state[parts["other_hands"]].reshape(-1, 40))) == game.hands[1:]
    assert offered(state[parts["turn"]]) == (game.turn,)
    assert len(offered(state[parts["deck"]])) == game.cards_left
    for _ in range(3 * rules.players):
        game.play(game.legal_moves()[0])
    assert tuple(sorted(np.argsort(-state[parts["deck"]])[:3])) == game.hands[game.turn]


@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda a: np.append(a[:3], 40), ValueError, "game 3: action 40 is no card"),
        (lambda a: np.append(a[:3], -1), ValueError, "game 3: action -1 is no card"),
        (lambda a: a + 64, ValueError, "game 0: action .* is no card"),
        (lambda a: a.astype(np.uint64) + 2**63, ValueError, "no card"),
        (lambda a: a[:3], ValueError, r"shape \(4,\), not \(3,\)"),
        (lambda a: a[:, None], ValueError, r"shape \(4,\), not \(4, 1\)"),
        (lambda a: None, ValueError, "shape"),
        (lambda a: [1, [2, 3], 4, 5], ValueError, "shape"),
        (lambda a: a * 1.0, TypeError, "integers, not float64"),
        (lambda a: a > 0, TypeError, "integers, not bool"),
    ],
)
@pytest.mark.parametrize("illegal", ["raise", "random"])
def test_bad_actions_change_no_game(spoil, error, message, illegal):
    batch = started(4, seed=8, copy=False, illegal=illegal)
    actions = spoil(batch.sample_actions())
    before = pickle.dumps(batch)
    with pytest.raises(error, match=message):
        batch.step(actions)
    assert pickle.dumps(batch) == before


def test_an_illegal_action_changes_no_game():
    batch, step, i = mid_capture()
    actions, before = batch.sample_actions(), batch.state()
    actions[i] = step.action_mask[i].argmin()
    with pytest.raises(ValueError, match=f"game {i}: illegal action .* complete the capture"):
        batch.step(actions)
    assert np.array_equal(batch.state(), before)


def test_illegal_actions_can_be_replaced_and_are_reported():
    batch = BatchEnv(64, Rules(rounds=1), seed=9, illegal="random", copy=False)
    step, actions, ended = batch.reset(), np.zeros(64, np.int64), 0
    for _ in range(60):
        illegal = step.action_mask[:, 0] == 0
        step = batch.step(actions)
        assert np.array_equal(step.illegal, illegal)
        ended += step.done.sum()
    assert (ended, actions.any()) == (64, False)


def read_only(actions):
    actions.flags.writeable = False
    return actions


@pytest.mark.parametrize(
    "form", [list, read_only, lambda a: a.astype(">u2"), lambda a: np.repeat(a, 2)[::2]]
)
def test_actions_may_be_any_kind_of_integer_vector(form):
    plain, other = started(4, seed=10), started(4, seed=10)
    actions = plain.sample_actions()
    np.testing.assert_equal(arrays(plain.step(actions)), arrays(other.step(form(actions))))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: BatchEnv(0), ValueError, "number of games must be from 1"),
        (lambda: BatchEnv(10**12), ValueError, "number of games must be from 1 to 1,048,576"),
        (lambda: BatchEnv(2.0), TypeError, "must be an integer"),
        (lambda: BatchEnv(2, reward="score"), ValueError, "reward must be one of"),
        (lambda: BatchEnv(2, illegal="lose"), ValueError, "illegal must be one of"),
        (lambda: BatchEnv(2, threads=0), ValueError, "threads must be from 1"),
        (lambda: BatchEnv(2).step([0, 0]), RuntimeError, r"call reset\(\) first"),
        (lambda: BatchEnv(2).state(), RuntimeError, r"call reset\(\) first"),
        (lambda: started(2).observe([0, 2]), ValueError, "seats must be from 0 to 1"),
        (lambda: started(2).observe([0, -1]), ValueError, "seats must be from 0 to 1"),
        (lambda: started(2).game(2), ValueError, "index must be from 0 to 1"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_batch_too_large_for_memory_is_refused_before_anything_is_allocated(monkeypatch):
    monkeypatch.setattr("escoba_env._support.machine.memory_size", lambda: 8 * 2**30)
    with pytest.raises(ValueError, match=r"1,000,000 games need .* GiB of memory.* has 8\.0"):
        BatchEnv(10**6, Rules(4), final_observation=True)


def step_in_child(batch, expected):
    np.testing.assert_equal(run(batch, 20), expected)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_threaded_batch_goes_on_in_a_forked_process():
    batch = started(512, seed=11, threads=2, copy=False)
    expected = run(copy.deepcopy(batch), 25)[5:]
    run(batch, 5)
    child = multiprocessing.get_context("fork").Process(
        target=step_in_child, args=(batch, expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
