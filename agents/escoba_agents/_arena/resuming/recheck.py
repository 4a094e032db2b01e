"""Checking kept deals against today's bots, by playing a sample of them again.

A bot can change through a file that nothing names, so only its play can show that it hasn't.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.special import stdtrit

from escoba_env._support.arrays import Array

from ..block import FAULTS, POINTS, Block

SAME, CHANGED, UNREPEATABLE = "same", "changed", "unrepeatable"
_LEAST, _MOST, _ONE_IN = 16, 256, 10  # deals in a sample
_PASSING_FAULTS = 1 / 8  # of the sample: a lost connection, say, and no sign of a mended bot
_FALSE_ALARMS = 0.001


def choose_sample(blocks: Iterable[Block], deals: int) -> list[Block]:
    """Take a tenth of `deals`, from the start, where blocks are small, and then at even gaps."""
    wanted, taken, sample = min(max(deals // _ONE_IN, _LEAST), _MOST), 0, []
    for block in blocks:
        if taken < wanted and (taken < _LEAST or taken / wanted <= block.start / deals):
            sample.append(block)
            taken += block.stop - block.start
    return sample


def compare(sample: Sequence[Block], replay: Callable[[range], Block]) -> str:
    """Return SAME or CHANGED; or UNREPEATABLE if the bots vary, but still score as they did."""
    again = [replay(range(block.start, block.stop)) for block in sample]
    if all(map(_same, sample, again)):
        return SAME
    kept, now = (np.concatenate([block.counts for block in blocks]) for blocks in (sample, again))
    differing = (kept + now)[(kept != now).any(axis=(1, 2))]
    if differing[:, :, FAULTS].any(axis=1).all() and len(differing) <= _PASSING_FAULTS * len(kept):
        return UNREPEATABLE
    if all(_same(block, replay(range(block.start, block.stop))) for block in again):
        return CHANGED
    gaps = _leads(again) - _leads(sample)
    deals = len(gaps)
    allowed = stdtrit(deals - 1, 1 - _FALSE_ALARMS / 2) * gaps.std() / max(deals - 1, 1) ** 0.5
    return CHANGED if abs(gaps.mean()) > allowed > 0 else UNREPEATABLE


def _same(first: Block, second: Block) -> bool:
    return np.array_equal(first.counts, second.counts)


def _leads(blocks: Sequence[Block]) -> Array:
    """Return, for each deal, a number that rises with the first entrant's margin."""
    points = np.concatenate([block.counts[:, :, POINTS].sum(axis=2) for block in blocks])
    rounds = np.concatenate([block.rounds for block in blocks])
    return (points[:, 0] - points[:, 1:].mean(axis=1)) / rounds
