"""The reference results of suite v1. See docs/benchmark.md.

`round` trains and measures the rows that ship with the package, and `endgame` draws exploitability
along training. Both keep their work in --out, and go on from it.
"""

import argparse
import dataclasses
import functools
import itertools
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy import stats

from escoba_agents import (
    BenchmarkResult,
    Endgame,
    Settings,
    __version__,
    benchmark,
    endgames,
    train,
)
from escoba_agents._benchmark.result import REFERENCE
from escoba_agents._benchmark.run import write_reports
from escoba_agents._benchmark.suite import PARTS
from escoba_agents._training.any_model.learner import ModelLearner
from escoba_agents._training.ranks import Ranks
from escoba_agents._training.threads import Threads

SEEDS, TUNING_SEED = range(1, 6), 0
STEPS, SB3_STEPS = 1_000_000, 100_000
ALGORITHMS, FORMS = ("ppo", "mmd"), ("moves", "cards")
GRID = [  # every method of ours gets these tries, and no others
    {"learning_rate": rate, "entropy": first, "final_entropy": final}
    for rate in (0.002, 0.006)
    for first, final in ((0.08, 0.03), (0.3, 0.1))
]
TRAINING_ENDGAMES, WATCHED, POINTS = 100, 4, (0, 0.05, 0.2, 0.5, 1)
RELEASE = __version__.rpartition(".")[0]  # in the labels of the agents that may yet improve
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def trained(out, algorithm, actions):
    """Tune by the margin over `expert`, on the trainer's own deals. Then train each seed."""

    def run(name, **more):
        common = {"steps": STEPS, "rivals": "expert", "evaluations": 0}
        settings = Settings(model="mlp", algorithm=algorithm, actions=actions, **common, **more)
        return train(settings, out / f"{algorithm}_{actions}_{name}", resume="auto", threads=1)

    tries = [run(f"try{i}", seed=TUNING_SEED, **it).final[0].margin for i, it in enumerate(GRID)]
    best = GRID[np.argmax(tries)]
    print(algorithm, actions, np.round(tries, 3), best, flush=True)
    return [str(run(f"seed{it}", seed=it, final_deals=2, **best).folder) for it in SEEDS]


def trained_by_sb3(out, actions):
    from sb3_contrib import MaskablePPO

    files = [out / f"sb3_{actions}_seed{seed}.zip" for seed in SEEDS]
    for seed, file in zip(SEEDS, files, strict=True):
        if not file.exists():
            env = gym.make("escoba_env:EscobaMoves-v0", actions=actions)
            MaskablePPO("MlpPolicy", env, seed=seed, device="cpu").learn(SB3_STEPS).save(file)
    return [f"escoba_agents.sb3:MaskablePPOAgent:path={file}" for file in files]


def whole_round(out):
    ours = {
        f"{algorithm.upper()}, {actions}, 1M": trained(out, algorithm, actions)
        for actions, algorithm in itertools.product(FORMS, ALGORITHMS)
    }
    stock = {f"MaskablePPO, {it}, 100k": trained_by_sb3(out, it) for it in FORMS}
    fixed = {it: it for it in ("random", "greedy", "expert", "ppo-v1")}
    quick = ours | stock | fixed | {f"ppo {RELEASE}": "ppo"}
    slow = {f"{it} {RELEASE}": it for it in ("search", "champion")}
    rows = {}
    searched = {label: it for label, it in quick.items() if "cards" not in label}
    for agents, parts in (
        (quick, PARTS.keys() - {"search"}),
        (searched, PARTS),
        (slow, ["short"]),
    ):
        found = benchmark(agents, parts=parts, out=out / "benchmark", progress=True)
        rows |= {row.label: row for row in found.methods}
    result = BenchmarkResult("v1", tuple(rows.values()), ())
    write_reports(result, out)
    shutil.copy(out / "results.json", REFERENCE)
    shutil.copy(out / "plot.png", IMAGES / "reference.png")
    print(result.to_markdown())


@functools.cache
def watched():
    """Return trees of test positions, of positions that are trained on, and of ones for tuning."""
    stream = list(itertools.islice(endgames("train"), TRAINING_ENDGAMES + 2))
    kinds = {"unseen": endgames("test"), "seen": stream[-3::-1], "tuning": stream[-2:]}
    return {kind: [Endgame(it) for it in games[:WATCHED]] for kind, games in kinds.items()}


def curve(file, settings, kinds, points):
    """Train, and return the sampling policy's exploitability at some shares of the run."""
    if not file.exists():
        figures = {kind: [] for kind in kinds}
        with Threads(1) as threads:
            learner = ModelLearner(settings, None, Ranks(), threads)
            for share in points:
                while learner.steps < share * settings.steps:
                    learner.update(learner.play())
                agent = learner.agent(learner.tensors(), 1.0)
                for kind in kinds:
                    figures[kind].append(
                        np.mean([it.exploitability(agent) for it in watched()[kind]])
                    )
        file.write_text(json.dumps(figures))
    return json.loads(file.read_text())


def endgame_curves(out, algorithm):
    common = Settings(
        model="mlp", algorithm=algorithm, endgames=TRAINING_ENDGAMES, steps=STEPS, games=1024
    )

    def run(name, *watch, **more):
        file = out / f"endgame_{algorithm}_{name}.json"
        return curve(file, dataclasses.replace(common, **more), *watch)

    tries = [
        run(f"try{i}", ["tuning"], [1], seed=TUNING_SEED, **it)["tuning"][0]
        for i, it in enumerate(GRID)
    ]
    best = GRID[np.argmin(tries)]
    print(algorithm, np.round(tries, 4), best, flush=True)
    return [run(f"seed{it}", ["unseen", "seen"], POINTS, seed=it, **best) for it in SEEDS]


def endgame(out):
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    panels = dict(zip(("seen", "unseen"), figure.subplots(1, 2, sharey=True), strict=True))
    steps = np.multiply(POINTS, STEPS)
    for algorithm, style in zip(ALGORITHMS, ("o-", "s--"), strict=True):
        curves = endgame_curves(out, algorithm)
        for kind, axes in panels.items():
            figures = np.array([it[kind] for it in curves])
            means = figures.mean(axis=0)
            reach = stats.sem(figures) * stats.t.ppf(0.975, len(SEEDS) - 1)
            axes.errorbar(steps, means, reach, fmt=style, ms=4, capsize=3, label=algorithm.upper())
            print(f"{algorithm}, {kind}: {means[-1]:.3f} ± {reach[-1]:.3f}", flush=True)
    for kind, axes in panels.items():
        games = watched()[kind]
        expert = np.mean([game.exploitability("expert") for game in games])
        floor = np.mean([game.solve().exploitability for game in games])
        print(f"{kind}: expert {expert:.3f}, CFR {floor:.4f}")
        axes.axhline(expert, color="0.5", linestyle=":", label="expert")
        axes.axhline(floor, color="C2", label="CFR")
        axes.set(title=f"{kind} positions", xlabel="steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    panels["seen"].set_ylabel("exploitability, in points")
    panels["unseen"].legend(frameon=False)
    figure.savefig(IMAGES / "endgame.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["round", "endgame"])
    parser.add_argument("--out", type=Path, default=Path("runs/reference"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    (whole_round if options.part == "round" else endgame)(options.out)
