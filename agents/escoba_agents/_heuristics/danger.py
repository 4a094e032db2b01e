"""How dangerous a table is to leave to the next player."""

import math

import numpy as np

from escoba_env._engine.captures import FIFTEEN, subset_totals
from escoba_env._engine.cards import ACES, CARDS, of_value, total
from escoba_env._engine.compiler import inline
from escoba_env._engine.intrinsics import count
from escoba_env._engine.state import HAND

from .worth import POINT, worth

_LEAST_NEED = 5  # a king's
# For each set of the totals from 5 to 14, the cards that need one of them: 5 is a king's need.
_NEEDING = (np.arange(1024)[:, None] >> np.arange(10) & 1) @ (ACES << np.arange(9, -1, -1))


def _any_wanted(held: int, cards: int, wanted: int) -> float:
    held = min(held, cards)
    return 1 - math.comb(max(cards - wanted, 0), held) / math.comb(cards, held)


_ANY = np.vectorize(_any_wanted, [np.float32])(*np.indices((HAND + 1, CARDS + 1, CARDS + 1)))
_PLAYED_WORTH = 17  # of a typical card that captures
_TAKEN_TOTAL = 9  # of a typical take


@inline
def capturers(table: int) -> int:
    """Return the cards whose value can capture from a table."""
    return _NEEDING[np.uint64(subset_totals(table) >> _LEAST_NEED & 1023)]


@inline
def sweepers(table: int) -> int:
    """Return the cards whose value would make an escoba."""
    need = total(table)
    return of_value(FIFTEEN - need) if _LEAST_NEED <= need < FIFTEEN else 0


@inline
def chance_of_any(wanted: int, unseen: int, held: int) -> float:
    """Return the chance that `held` of the unseen cards include a wanted one."""
    return _ANY[np.uint64(held), np.uint64(count(unseen)), np.uint64(count(unseen & wanted))]


@inline
def danger(table: int, unseen: int, held: int) -> float:
    """Estimate the worth of the reply to a table, without looking for the best take."""
    haul = _PLAYED_WORTH + worth(table) * _TAKEN_TOTAL / max(total(table), _TAKEN_TOTAL)
    captured = chance_of_any(capturers(table), unseen, held)
    return haul * captured + POINT * chance_of_any(sweepers(table), unseen, held)
