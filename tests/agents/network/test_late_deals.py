"""How `ppo` plays two players' last two deals."""

import collections
import itertools
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest

from escoba_agents import Endgame, endgames, load_agent
from escoba_agents._core.choices import Choices
from escoba_agents._network import late_deals
from escoba_agents._network.agent import MainNetworkAgent, NetworkAgent
from escoba_agents._network.weights_file import fifth_deal_path, load_weights
from escoba_env import Game, Rules
from escoba_env._engine.last_deal import perfect_margin, solved_margin
from escoba_env._internal import encode
from playouts import PRIMES, every_lineup, positions

SCRIPT = Path(__file__).parents[3] / "scripts" / "fifth_deal.py"
margin_after = numba.njit(lambda game, move: perfect_margin(game, move))
margin_before_last_deal = numba.njit(lambda game: solved_margin(game))
try_move = numba.njit(lambda *given: late_deals._try_move(*given))


def choices_at(plays, rounds=12, **rules):
    for seed in range(rounds):
        for game in positions(Game(Rules(rounds=1, **rules), seed), seed):
            if len(game.moves) in plays and len(game.legal_moves()) > 1 and len(game.table) < 7:
                yield game


@pytest.mark.parametrize("prime", PRIMES)
def test_the_last_deal_is_played_perfectly(prime):
    agent, mattered = load_agent("ppo"), 0
    for game in choices_at(range(30, 36), prime=prime):
        margins = {move: margin_after(game._state, encode(move)) for move in game.legal_moves()}
        assert margins[agent.act(game.view())] == max(margins.values())
        mattered += len(set(margins.values())) > 1
    assert mattered > 5


@every_lineup
def test_only_two_players_fifth_deal_is_mixed_and_the_earlier_ones_are_the_main_networks(table):
    agent, main, mixed = load_agent("ppo"), MainNetworkAgent(), set()
    for game in choices_at(range(36), rounds=6, **table):
        chances = agent.probabilities(game.view())
        if max(chances.values()) < 1:
            mixed.add(len(game.moves) // 6)
        if table["players"] > 2 or len(game.moves) < 24:
            assert chances == main.probabilities(game.view())
    assert mixed == ({4} if table["players"] == 2 else set())


def test_it_mixes_by_its_chances():
    agent, draws = load_agent("ppo", seed=1), 400
    views = (game.view() for game in choices_at([27]))
    view = min(views, key=lambda it: max(agent.probabilities(it).values()))
    made = collections.Counter(agent.act(view) for _ in range(draws))
    assert len(made) > 1
    for move, chance in agent.probabilities(view).items():
        assert made[move] / draws == pytest.approx(chance, abs=0.1)


def test_it_reads_no_hidden_card():
    agent = load_agent("ppo")
    for game in choices_at(range(24, 36)):
        whole = Choices.of(game._row)
        agent._weigh(game._row, whole)
        assert whole.as_dict() == agent.probabilities(game.view())


def test_the_half_of_the_last_deals_that_is_tried_is_balanced():
    hands = itertools.combinations(range(6), 3)
    half = [hand for i, hand in enumerate(hands) if late_deals._HALF_OF_SPLITS >> i & 1]
    pairs = collections.Counter(it for hand in half for it in itertools.combinations(hand, 2))
    assert list(pairs.values()) == [2] * 15


@pytest.mark.parametrize("plays", [27, 28, 29])
def test_a_move_that_is_tried_is_valued_about_as_it_turns_out(plays):
    rng, expert, errors = np.random.default_rng(0), load_agent("expert"), []
    for game in itertools.islice(choices_at([plays], rounds=80), 4):
        view, margins = game.view(), []
        move = view.legal_moves()[0]
        for _ in range(100):
            world = view.sample(rng)
            world.play(move)
            while len(world.moves) < 30:
                world.play(expert.act(world.view()))
            margins.append(margin_before_last_deal(world._state) * (-1) ** plays)
        tried = try_move(view._state, encode(move), np.zeros(late_deals._CACHED, np.int64))
        errors.append(tried - np.mean(margins))
    assert len(errors) == 4 and np.abs(errors).max() < 0.35


def test_trying_moves_makes_the_network_harder_to_exploit():
    games = [Endgame(it, 2) for it in itertools.islice(endgames("train", hand_size=2), 8)]
    alone = NetworkAgent(load_weights(fifth_deal_path()), temperature=1)
    ours, its = (sum(game.exploitability(it) for game in games) for it in ("ppo", alone))
    assert ours < 0.9 * its


@pytest.mark.slow
def test_the_script_teaches_a_network_the_endgame_that_it_is_shown(tmp_path):
    script = runpy.run_path(str(SCRIPT))
    lessons = [np.concatenate([it] * 4) for it in script["solved"](tmp_path, 3, 1, 2000)]
    with ThreadPoolExecutor() as pool:
        taught = NetworkAgent(script["learn"](*lessons, pool), temperature=1)
    game = Endgame(next(endgames("train", seed=3)))
    assert game.exploitability(taught) < 0.8 * game.exploitability(MainNetworkAgent(1.0))
