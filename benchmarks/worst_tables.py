"""Time the env and the agents on the most crowded tables, beside an ordinary one."""

import argparse
import statistics
import time

from escoba_agents import load_agent
from escoba_env import BatchEnv, Game, parse_cards

AGENTS = ("random", "greedy", "expert", "search", "ppo-v1", "champion")
GAMES = 1024


def positions():
    """Play can reach the even table. Only `Game.from_position` can set the full one."""
    hands = ["Ao Ac 5o", "Ko Kc"]
    full = sorted(set(range(40)).difference(parse_cards(" ".join(hands))))
    return {
        "an opening": Game.from_position(hands=["5o 3c 7e", "Ko Kc 2b"], table="4c Ae Kb 5c"),
        "the 20 even cards": Game.from_position(
            hands=["Ao Ac Ae", "3o 3c 3e"], table=range(1, 40, 2), piles=["5o 5c", ""]
        ),
        "35 cards": Game.from_position(hands=hands, table=full),
    }


def median_seconds(clock, call, prepare=lambda: None):
    times = []
    for _ in range(4):
        prepare()
        start = clock()
        call()
        times.append(clock() - start)
    return statistics.median(times[1:])  # the first may compile


def step_seconds(clock, game):
    """Time the action that plays a card, which weighs the whole table; later picks weigh less."""
    batch = BatchEnv(GAMES, game.rules, seed=0, copy=False)
    batch.reset()
    rows = batch._rows

    def set_position():
        rows.games[:] = game._row
        batch._legal[:] = rows.legal_actions(rows.all)

    return median_seconds(clock, lambda: batch.step(batch.sample_actions()), set_position) / GAMES


def duration(seconds):
    unit, size = next(
        pair for pair in (("ms", 1e-3), ("us", 1e-6), ("ns", 0)) if seconds >= pair[1]
    )
    return f"{float(f'{seconds / (size or 1e-9):.2g}'):,g} {unit}"


def table(agents=AGENTS, clock=time.perf_counter):
    """Return the header and the rows."""
    games = positions()
    rows = [
        ["legal moves", *(f"{len(game.legal_moves()):,}" for game in games.values())],
        ["a `BatchEnv` step", *(duration(step_seconds(clock, game)) for game in games.values())],
    ]
    calls = {"`legal_moves()`": lambda view: view.legal_moves()}
    calls |= {f"a move by `{name}`": load_agent(name, seed=0).act for name in agents}
    for label, call in calls.items():
        timed = [lambda call=call, game=game: call(game.view()) for game in games.values()]
        rows.append([label, *(duration(median_seconds(clock, each)) for each in timed)])
    return ["table", *games], rows


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=AGENTS)
    print(markdown(*table(parser.parse_args().agents)))
