"""The trainer: what `make train` reaches, its memory, and what a second rank adds. Linux only."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from worst_tables import markdown

ROOT = Path(__file__).parents[1]
TRAIN = [ROOT / "train.py", ROOT / "configs" / "two_players.toml", "--json"]
TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
BRIEF = ["--evaluations", "0", "--final-deals", "2"]


def start(folder, *flags, ranks=1):
    launcher = [*TORCHRUN, "--local-addr=127.0.0.1"] * (ranks > 1)
    command = [sys.executable, *launcher, *TRAIN, "--out", folder, *map(str, flags)]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=loopback
    )


def finish(process, folder):
    """Return a run's results, and its resident memory in MB, second by second."""
    memory = []
    while process.poll() is None:
        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
        memory.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        time.sleep(1)
    return json.loads((folder / "results.json").read_text()), memory


def seeds(home):
    rows = []
    for seed in (1, 2, 3):
        folder = home / f"seed{seed}"
        results, memory = finish(start(folder, "--seed", seed), folder)
        final = [(p["margin"], p["margin_ci"][1] - p["margin"]) for p in results["final"]]
        curve = [point for point in results["curve"] if point["rival"] == "expert"]
        past = next(point["seconds"] for point in curve if point["margin_ci"][0] > 0.2)
        sizes = memory[len(memory) // 2], memory[len(memory) * 17 // 20], max(memory)
        margins = [f"{margin:+.3f} ± {reach:.3f}" for margin, reach in final]
        times = [f"{past:.0f} s", f"{len(memory)} s"]
        rows.append([str(seed), *margins, *times, ", ".join(f"{size:.0f}" for size in sizes)])
    header = ["seed", "over `random`", "over `greedy`", "over `expert`", "clear of +0.20 by"]
    print(markdown([*header, "whole command", "MB: half time, late, peak"], rows))


def ranks(home):
    def speed(*runs):
        """Run these at once, each a number of ranks, and add up their steps a second."""
        folders = [Path(tempfile.mkdtemp(dir=home)) for _ in runs]
        pairs = zip(folders, runs, strict=True)
        processes = [start(f, *BRIEF, "--steps", 200_000 * n, ranks=n) for f, n in pairs]
        ends = [finish(*run)[0]["final"][0] for run in zip(processes, folders, strict=True)]
        return sum(end["step"] / end["seconds"] for end in ends)

    repeats = [(speed(1), speed(1, 1), speed(2)) for _ in range(3)]
    print("steps a second in each repeat:", [[round(each) for each in three] for three in repeats])
    one, apart, together = map(median, zip(*repeats, strict=True))
    print(f"one rank: {one:,.0f} steps a second")
    print(f"two separate runs: {apart / one:.2f} times that; two ranks: {together / one:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["seeds", "ranks"])
    part = {"seeds": seeds, "ranks": ranks}[parser.parse_args().part]
    with tempfile.TemporaryDirectory() as name:
        start(Path(name) / "compile", *BRIEF, "--steps", 1).wait()
        part(Path(name))
