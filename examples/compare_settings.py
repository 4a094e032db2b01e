"""Compare two PPO settings over several seeds: a table with intervals, and a plot.

Run it again and it goes on from what is in --out.
"""

import argparse
import dataclasses
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from escoba_agents import Settings, train

VARIANTS = {
    "entropy 0.08": {"entropy": 0.08},
    "entropy 0.3": {"entropy": 0.3, "final_entropy": 0.3},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=200_000)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--deals", type=int, default=10_000)
parser.add_argument("--out", type=Path, default=Path("runs/compare"))
options = parser.parse_args()

common = Settings(
    steps=options.steps,
    rivals=("expert",),
    evaluations=5,
    curve_deals=options.deals // 5,
    final_deals=options.deals,
)
figure, finals = Figure(figsize=(6.4, 4), layout="constrained"), {}
axes = figure.add_subplot(xlabel="steps", ylabel="points a round over expert")
for colour, (name, changes) in enumerate(VARIANTS.items()):
    finals[name] = []
    for seed in range(1, options.seeds + 1):
        folder = options.out / f"{name} seed {seed}".replace(" ", "_")
        settings = dataclasses.replace(common, seed=seed, **changes)
        result = train(settings, folder, resume=folder.exists(), progress=True)
        finals[name].append(result.final[0].margin)
        steps, margins = np.array([(point.step, point.margin) for point in result.curve[1:]]).T
        axes.plot(steps, margins, ".-", color=f"C{colour}", label=name if seed == 1 else None)
axes.legend(title="a line for each seed")
figure.savefig(options.out / "compare.png", dpi=110)

# The unit is the seed: one run's interval covers the luck of the deals, but not that of training.
print(f"\n{'setting':16}{'margin':>8}   95% interval over {options.seeds} seeds")
for name, margins in finals.items():
    low, high = stats.ttest_1samp(margins, 0).confidence_interval()
    print(f"{name:16}{np.mean(margins):+8.3f}   {low:+.3f} to {high:+.3f}")
first, second = finals.values()
low, high = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
print(f"{'difference':16}{np.mean(first) - np.mean(second):+8.3f}   {low:+.3f} to {high:+.3f}")
print(f"\nThe plot is {options.out / 'compare.png'}")
