"""Which cards can answer a table, and the chance that a hand of unseen cards holds one."""

import math

import numpy as np

from .captures import FIFTEEN, subset_totals
from .cards import ACES, CARDS, of_value, total
from .compiler import inline
from .intrinsics import count
from .state import HAND

_LEAST_NEED = 5  # a king's
# For each set of the totals from 5 to 14, the cards that need one of them: 5 is a king's need.
_NEEDING = (np.arange(1024)[:, None] >> np.arange(10) & 1) @ (ACES << np.arange(9, -1, -1))


def _any_wanted(held: int, cards: int, wanted: int) -> float:
    held = min(held, cards)
    return 1 - math.comb(max(cards - wanted, 0), held) / math.comb(cards, held)


_ANY = np.vectorize(_any_wanted, [np.float32])(*np.indices((HAND + 1, CARDS + 1, CARDS + 1)))


@inline
def needing(totals: int) -> int:
    """Return the cards that need one of a bit set of totals."""
    return _NEEDING[np.uint64(totals >> _LEAST_NEED & 1023)]


@inline
def capturers(table: int) -> int:
    """Return the cards whose value can capture from a table."""
    return needing(subset_totals(table))


@inline
def sweepers(table: int) -> int:
    """Return the cards whose value would make an escoba."""
    need = total(table)
    return of_value(FIFTEEN - need) if _LEAST_NEED <= need < FIFTEEN else 0


@inline
def chance_of_any(wanted: int, unseen: int, held: int) -> float:
    """Return the chance that `held` of the unseen cards include a wanted one."""
    return _ANY[np.uint64(held), np.uint64(count(unseen)), np.uint64(count(unseen & wanted))]
