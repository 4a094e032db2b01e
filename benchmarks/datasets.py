"""How fast recorded games become arrays, beside `to_arrays` in a checkout of an earlier release."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from escoba_agents import match
from escoba_env import Rules
from escoba_env.records import iter_arrays, read_records

EARLIER = """
import itertools, sys, time
from escoba_env.records import read_records, to_arrays
for games in (1, 2000):
    start = time.process_time()
    to_arrays(itertools.islice(read_records(sys.argv[1]), games))
print(games / (time.process_time() - start))
"""


def games_a_second(file, games, actions):
    """Return the rate, and the most resident memory that was seen, in MB."""
    records = itertools.chain.from_iterable(map(read_records, itertools.repeat(file)))
    start, peak = time.process_time(), 0
    for _ in iter_arrays(itertools.islice(records, games), actions=actions):
        peak = max(peak, psutil.Process().memory_info().rss)
    return games / (time.process_time() - start), peak / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", type=Path, required=True, metavar="DIR")
    release = parser.parse_args().release.resolve()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "games.jsonl")
        match(["expert", "greedy"], Rules(rounds=1), deals=25_000, record=file)
        earlier = os.environ | {"PYTHONPATH": str(release)}
        command = [sys.executable, "-P", "-c", EARLIER, file]
        peer = float(subprocess.check_output(command, env=earlier))
        print(f"to_arrays of that release: {peer:,.0f} games a second")
        for games, actions in ((50_000, "moves"), (50_000, "cards"), (1_000_000, "cards")):
            games_a_second(file, 1, actions)
            rate, peak = games_a_second(file, games, actions)
            speed = f"{rate:,.0f} a second ({rate / peer:.1f}x)"
            print(f"{games:,} games as {actions}: {speed}, in {peak:.0f} MB")
