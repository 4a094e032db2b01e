"""Seeding the global generators, which is where most people's bots get their chance from."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed([seed >> 32, seed & 0xFFFFFFFF, 0])  # the 0 parts it from `random`'s stream
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


@contextmanager
def global_seed(seed: int | None) -> Iterator[None]:
    """Seed the global generators for a while, then give the caller back the states it had."""
    with ExitStack() as restore:
        if seed is not None:
            restore.callback(random.setstate, random.getstate())
            restore.callback(np.random.set_state, np.random.get_state())
            if torch := sys.modules.get("torch"):
                restore.callback(torch.set_rng_state, torch.get_rng_state())
            seed_globals(seed)
        yield
