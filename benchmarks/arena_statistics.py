"""Whether the arena's intervals and its sequential test keep their word, over seeded runs."""

import argparse
from collections import Counter
from statistics import fmean

from escoba_agents import SequentialTest, match, tournament
from escoba_agents._bots.scripted import GreedyAgent, RandomAgent
from escoba_env import Rules

ROUND = Rules(rounds=1)


class SometimesGreedy(RandomAgent):
    """Greedy on one move in 20, which puts it about 0.14 points a round over `random`."""

    def _choose(self, views, seeds, moves):
        super()._choose(views, seeds, moves)
        chosen = (seeds % 20 == 0).nonzero()[0]
        greedy = moves[chosen]
        GreedyAgent()._choose(views.take(chosen), seeds[chosen], greedy)
        moves[chosen] = greedy


def held(intervals, truth):
    return f"{fmean(low <= truth <= high for low, high in intervals):.1%}"


def match_coverage(table, rules, deals, runs):
    firsts = [
        match(["random", "random"], rules, deals=deals, seed=seed, workers=1).agents[0]
        for seed in range(runs)
    ]
    margin = held((first.margin_ci for first in firsts), 0)
    win_rate = held((first.win_rate_ci for first in firsts), 1 / rules.sides)
    print(f"{table}, {deals} deals: intervals hold the margin {margin}, the win rate {win_rate}")


def rating_coverage(deals, runs):
    field = ["a=random", "b=random", "c=random"]
    results = (tournament(field, ROUND, deals=deals, seed=seed, workers=1) for seed in range(runs))
    intervals = (agent.rating_ci for result in results for agent in result.agents)
    print(f"3 agents, {deals} deals: intervals hold the rating {held(intervals, 0)}")


def error_rate(case, agent, test, right, runs):
    results = [
        match([agent, "random"], ROUND, until_decided=test, seed=seed, workers=1)
        for seed in range(runs)
    ]
    decisions = Counter(result.decision for result in results)
    print(
        f"{case}: wrong {1 - decisions[right] / runs:.1%} of the time {dict(decisions)}, "
        f"after {fmean(result.deals for result in results):,.0f} deals on average"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    match_coverage("2 players, one round", ROUND, 500, runs)
    match_coverage("3 players, to 5", Rules(players=3, target=5), 60, runs)
    rating_coverage(60, runs)
    error_rate("equal agents", "random", SequentialTest(), "level", runs)
    edge = match([SometimesGreedy, "random"], ROUND, deals=1_000_000, seed=runs).agents[0]
    case = f"a true margin of {edge.margin:.3f} +/- {edge.margin_ci[1] - edge.margin:.3f}"
    error_rate(case, SometimesGreedy, SequentialTest(difference=edge.margin), "better", runs)
