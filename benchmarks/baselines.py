"""The margins among `random`, `greedy` and `expert`, at every table size."""

from escoba_agents import match
from escoba_env import Rules

TABLES = {
    "2 players": (Rules(rounds=1), 200_000),
    "3 players": (Rules(players=3, rounds=1), 20_000),
    "4 players": (Rules(players=4, rounds=1), 20_000),
    "teams": (Rules(players=4, teams=True, rounds=1), 20_000),
}

for table, (rules, deals) in TABLES.items():
    for pair in (("greedy", "random"), ("expert", "greedy"), ("expert", "random")):
        first = match(pair, rules, deals=deals).agents[0]
        reach = first.margin_ci[1] - first.margin
        print(
            f"{table}, {deals:,} deals: {' over '.join(pair)} {first.margin:+.3f} +/- {reach:.3f}"
        )
