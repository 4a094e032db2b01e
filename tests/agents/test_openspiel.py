import pytest

from escoba_agents import AgentError, load_agent, match
from escoba_env import Game, Move, Rules, parse_cards

pytest.importorskip("pyspiel", reason="OpenSpiel isn't installed")

SPEC = "escoba_agents.openspiel:ISMCTSAgent"


@pytest.mark.parametrize("rules", [Rules(target=1), Rules(players=4, teams=True, rounds=1)])
def test_it_enters_the_arena_and_repeats_with_the_seed(rules):
    agents = [f"{SPEC}:simulations=2", "random"]
    first, again = (match(agents, rules, deals=2, seed=0, workers=1) for _ in range(2))
    assert first.games >= 4
    assert list(first.margins) == list(again.margins)


def test_it_picks_the_capture_that_wins_the_seven_of_coins_late_in_a_match():
    rest = sorted(set(range(40)) - set(parse_cards("Jc Kc 7c 7o 5b Ke")))
    game = Game.from_position(
        Rules(),
        hands=["Jc", "Kc"],
        table="7c 7o 5b Ke",
        piles=[rest[::2], rest[1::2]],
        scores=[9, 4],
        rounds_played=3,
    )
    agent = load_agent(f"{SPEC}:simulations=20")
    assert agent.act(game.view()) == Move.parse("Jc+7o")


def test_too_few_simulations_are_refused():
    with pytest.raises((AgentError, ValueError), match="simulations must be from 2"):
        load_agent(f"{SPEC}:simulations=1")
