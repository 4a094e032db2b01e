"""From the figures of a method's seeds to one figure with an interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from escoba_env._support.arrays import Array

from .._arena.statistics.intervals import t_half_width
from .result import BenchmarkScore


class Measured(NamedTuple):
    """One seed's figure in one part. An exact one has no error and no deals."""

    figure: float
    half_width: float = 0.0
    by_deal: Array | None = None
    fallbacks: int = 0
    unverified: bool = False  # kept deals were used, with no replay to show that they still hold


def over_seeds(seeds: Sequence[Measured]) -> BenchmarkScore:
    """All seeds play the same deals, so their spread can't show the luck that they share."""
    figures, half_width = np.array([seed.figure for seed in seeds]), seeds[0].half_width
    if len(seeds) > 1:
        half_width = t_half_width(figures.var(ddof=1) / len(seeds), len(seeds))
        if by_deal := [seed.by_deal for seed in seeds if seed.by_deal is not None]:
            shared = max(np.cov(by_deal)[np.triu_indices(len(seeds), 1)].mean(), 0)
            deals = len(by_deal[0])
            half_width = math.hypot(half_width, t_half_width(shared / deals, deals))
    mean = float(figures.mean())
    return BenchmarkScore(mean, (mean - half_width, mean + half_width), tuple(figures.tolist()))
