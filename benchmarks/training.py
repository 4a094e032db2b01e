"""The trainer: what it reaches, its memory, and its speed beside others'. Linux only."""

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

from escoba_agents._training.checkpoint import load_checkpoint

ROOT = Path(__file__).parents[1]
TRAIN = ["-m", "escoba_agents", "train", ROOT / "configs" / "two_players.toml", "--json"]
TORCHRUN = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
BRIEF = ["--evaluations", "0", "--final-deals", "2"]


SB3 = """
import time, torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from escoba_agents.sb3 import EscobaVecEnv

class Shared(BaseFeaturesExtractor):  # the two hidden layers of our `mlp`
    def __init__(self, space):
        super().__init__(space, 128)
        first, second = torch.nn.Linear(space.shape[0], 128), torch.nn.Linear(128, 128)
        self.layers = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU())
    def forward(self, observation):
        return self.layers(observation)

env = EscobaVecEnv(256, actions="moves", rounds=1, reward="points", opponent="greedy")
layers = {"net_arch": [], "features_extractor_class": Shared}
model = MaskablePPO("MlpPolicy", env, n_steps=18, batch_size=768, n_epochs=1, policy_kwargs=layers)
model.learn(20_000)
start = time.perf_counter()
print(model.learn(200_000).num_timesteps / (time.perf_counter() - start))
"""
MODELS = {
    "your MLP": ["--model", ROOT / "examples" / "my_net.py:Net"],
    "`move-scorer`": ["--model", "move-scorer", "--steps", 3_000_000],
}


def start(folder, *flags, ranks=1, **environment):
    launcher = [*TORCHRUN, "--local-addr=127.0.0.1"] * (ranks > 1)
    command = [sys.executable, "-P", *launcher, *TRAIN, "--out", folder, *map(str, flags)]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"} | environment
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=loopback
    )


def finish(process, folder):
    """Return a run's results, and its resident memory in MB along the way."""
    memory = []
    while process.poll() is None:
        pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
        memory.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        time.sleep(0.2)
    return json.loads((folder / "results.json").read_text()), memory


def three_seeds(home, name, *flags):
    """Yield a row of the table for each seed."""
    for seed in (1, 2, 3):
        folder, began = Path(tempfile.mkdtemp(dir=home)), time.perf_counter()
        results, memory = finish(start(folder, "--seed", seed, *flags), folder)
        final = [(p["margin"], p["margin_ci"][1] - p["margin"]) for p in results["final"][1:]]
        sizes = memory[len(memory) // 2], memory[len(memory) * 17 // 20], max(memory)
        margins = [f"{margin:+.3f} ± {half_width:.3f}" for margin, half_width in final]
        seconds = f"{time.perf_counter() - began:.0f} s"
        yield [name, str(seed), *margins, seconds, ", ".join(f"{size:.0f}" for size in sizes)]


def print_rows(rows):
    header = ["network", "seed", "over `greedy`", "over `expert`", "whole command"]
    print(markdown([*header, "MB: half time, late, peak"], list(rows)))


def seeds(home, _):
    print_rows(three_seeds(home, "ours"))


def models(home, _):
    print_rows(row for name, flags in MODELS.items() for row in three_seeds(home, name, *flags))


def sb3(home, _):
    """Both play 256 rounds against greedy for an update, and take six gradient steps on them."""
    ratios = []
    for repeat in range(3):
        folder, flags = home / str(repeat), "--model mlp --opponents greedy --steps 400000"
        (end, *_) = finish(start(folder, *BRIEF, *flags.split()), folder)[0]["final"]
        theirs = max(
            float(subprocess.check_output([sys.executable, "-c", SB3], env=os.environ | threads))
            for threads in ({"OMP_NUM_THREADS": "1"}, {})
        )
        # Our `steps` leaves out forced moves, and theirs doesn't: count 18 a round for both.
        timed_rounds = 256 * (load_checkpoint(folder).updates - 1)
        ratios.append(18 * timed_rounds / end["seconds"] / theirs)
        print(f"steps a second: ours {ratios[-1] * theirs:,.0f}, sb3-contrib {theirs:,.0f}")
    print(f"ours is {median(ratios):.2f} times as fast")


def release(home, checkout):
    """Time the first step on a cold cache, and then the whole of `make train`, in both."""
    seconds = {}
    for name, root in {"today": ROOT, "that release": checkout.resolve()}.items():
        place = {"PYTHONPATH": f"{root}:{root}/agents", "NUMBA_CACHE_DIR": str(home / name)}
        first = ["--steps", 1, "--curve-deals", 2, "--final-deals", 2]
        for part, flags in {"a first step": first, "the whole run": []}.items():
            folder, began = Path(tempfile.mkdtemp(dir=home)), time.perf_counter()
            end = finish(start(folder, *flags, **place), folder)[0]["final"][-1]
            seconds[name, part] = time.perf_counter() - began
            print(f"{name}, {part}: {seconds[name, part]:.1f} s, {end['margin']:+.3f} over expert")
    for part in ("a first step", "the whole run"):
        print(f"{part}: {seconds['that release', part] / seconds['today', part]:.2f} times as fast")


def ranks(home, _):
    def speed(*runs):
        """Run these at once, each a number of ranks, and add up their steps a second."""
        folders = [Path(tempfile.mkdtemp(dir=home)) for _ in runs]
        pairs = zip(folders, runs, strict=True)
        processes = [
            start(f, *BRIEF, "--threads", 1, "--steps", 200_000 * n, ranks=n) for f, n in pairs
        ]
        ends = [finish(*run)[0]["final"][0] for run in zip(processes, folders, strict=True)]
        return sum(end["step"] / end["seconds"] for end in ends)

    repeats = [(speed(1), speed(1, 1), speed(2)) for _ in range(3)]
    print("steps a second in each repeat:", [[round(each) for each in three] for three in repeats])
    one, apart, together = map(median, zip(*repeats, strict=True))
    print(f"one rank: {one:,.0f} steps a second")
    print(f"two separate runs: {apart / one:.2f} times that; two ranks: {together / one:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {part.__name__: part for part in (seeds, models, sb3, ranks, release)}
    parser.add_argument("part", choices=parts)
    parser.add_argument("checkout", type=Path, nargs="?", help="of the release to compare with")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        start(Path(name) / "compile", *BRIEF, "--steps", 1).wait()
        parts[options.part](Path(name), options.checkout)
