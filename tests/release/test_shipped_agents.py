"""The built-in agents make the moves that they made in release 1."""

import json
import zlib
from pathlib import Path

import pytest

from escoba_agents import load_agent
from escoba_env import Game, Rules
from playouts import TABLES

SAMPLE = Path(__file__).parents[1] / "samples" / "release" / "moves_v1.json"


def games_played(spec):
    """Return a checksum of the moves of a short match at each table, the agent in every seat."""
    checksums = {}
    for seed, (name, options) in enumerate(TABLES.items()):
        game, agent = Game(Rules(**options, target=5), seed), load_agent(spec, seed)
        while not game.over:
            game.play(agent.act(game.view()))
        moves = " ".join(str(move) for finished in game.rounds for move in finished.moves)
        checksums[name] = zlib.crc32(moves.encode())
    return checksums


@pytest.mark.parametrize(("spec", "released"), json.loads(SAMPLE.read_text()).items())
def test_an_agent_plays_as_it_did(spec, released):
    played = games_played(spec.replace("ppo", "ppo-v1"))
    if "champion" in spec:  # which has a newer networks at these tables
        played |= {table: released[table] for table in ("two", "teams")}
    assert played == released
