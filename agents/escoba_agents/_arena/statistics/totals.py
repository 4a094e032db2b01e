"""Running totals of a match, and the means and 95% intervals that follow from them.

A deal is a vector of integers: 1, its rounds, its luck, then each entrant's counts. Every figure
is a ratio of weighted sums of these, so their sums of products are all that has to be kept.
"""

import numpy as np

from escoba_env._support.arrays import Array

from ..block import COLUMNS, FAULTS, LUCK_UNIT, POINTS, WHOLE_WIN, WINS, Block, Incident
from ..fixture import Fixture
from .intervals import Interval, margin_variance, share_interval, t_half_width

_ONE, _ROUNDS, _LUCK, _COUNTS = range(4)


class Totals:
    def __init__(self, fixture: Fixture) -> None:
        self._copies, self._sides = fixture.copies, fixture.rules.sides
        entrants = len(self._copies)
        self._products = np.zeros((_COUNTS + entrants * COLUMNS,) * 2, np.int64)
        self._leads: list[Array] = []  # the first entrant's, a deal each, in `_lead_weights` units
        self._rounds: list[Array] = []
        self._wins: list[Array] = []
        self._luck: list[Array] = []  # if it is taken out
        self.seconds, self.moves = np.zeros(entrants), np.zeros(entrants, np.int64)
        self.asked = np.zeros((entrants, 2), np.int64)  # retries and fallbacks
        self.incidents: dict[int, Incident] = {}  # each entrant's first

    @property
    def deals(self) -> int:
        return int(self._products[_ONE, _ONE])

    @property
    def rounds(self) -> int:
        return int(self._products[_ONE, _ROUNDS])

    def add(self, block: Block, stop: int) -> None:
        """Count the block's deals before `stop` that haven't been counted yet."""
        if self.deals == block.start:
            self.seconds += block.seconds
            self.moves += block.moves
        for incident in block.until(stop).incidents:
            self.incidents.setdefault(incident.entrant, incident)
        new = slice(self.deals - block.start, stop - block.start)
        counts, rounds = block.counts[new], block.rounds[new]
        luck = np.zeros_like(rounds) if block.luck is None else block.luck[new]
        deals = np.column_stack([np.ones_like(rounds), rounds, luck, counts.reshape(len(luck), -1)])
        self.asked += 0 if block.asked is None else block.asked[new].sum(axis=0)
        self._products += deals.T @ deals
        self._leads.append((deals @ self._lead_weights(0, POINTS)).astype(np.int32))
        self._luck += [] if block.luck is None else [luck]
        self._rounds.append(rounds.astype(np.int16))
        self._wins.append(counts[:, 0, WINS].astype(np.int8))

    def margins(self, adjusted: bool = False) -> Array:
        """Return the first entrant's lead in each deal, over the mean number of rounds in one."""
        leads = np.concatenate(self._leads)
        if adjusted:
            leads = leads - np.concatenate(self._luck) / LUCK_UNIT
        return leads * (self.deals / self.rounds / self._lead_unit(0))

    def residuals(self) -> Array:
        """Return each deal's part in the error of the first entrant's margin."""
        lengths = np.concatenate(self._rounds) * (self.deals / self.rounds)
        return self.margins() - self.margin(0)[0] * lengths

    def win_shares(self) -> Array:
        """Return the first entrant's share of each deal's wins."""
        return np.concatenate(self._wins) / (WHOLE_WIN * self._sides)

    def margin(
        self, entrant: int, sources: slice = POINTS, adjusted: bool = False
    ) -> tuple[float, float]:
        """Return points a round over the mean of the other sides, and that figure's variance."""
        weights = self._lead_weights(entrant, sources)
        unit = self._lead_unit(entrant)
        if adjusted:  # which takes two players
            weights, unit = weights * LUCK_UNIT, LUCK_UNIT
            weights[_LUCK] = 1 if entrant else -1
        margin = int(weights @ self._products[_ONE]) / (unit * self.rounds)
        residual = weights / unit
        residual[_ROUNDS] = -margin
        squares = max(float(residual @ self._products @ residual), 0.0)
        return margin, margin_variance(squares, self.deals, self.rounds, adjusted)

    def margin_interval(
        self, entrant: int, sources: slice = POINTS, adjusted: bool = False
    ) -> Interval:
        margin, variance = self.margin(entrant, sources, adjusted)
        half_width = t_half_width(variance, self.deals)
        return margin - half_width, margin + half_width

    def win_rate(self, entrant: int) -> tuple[float, Interval]:
        """Return the share of games that one of the entrant's sides wins, with its interval."""
        at, whole = self._place(entrant, WINS), WHOLE_WIN * self._sides
        total, squares = int(self._products[_ONE, at]), int(self._products[at, at])
        low, high = share_interval(total / whole, squares / whole**2, self.deals)
        copies = int(self._copies[entrant])
        return total / whole / self.deals / copies, (low / copies, high / copies)

    def points(self, entrant: int, source: int) -> float:
        """Return what one of the entrant's sides scores a round from a source."""
        total = int(self._products[_ONE, self._place(entrant, source)])
        return total / (self.rounds * int(self._copies[entrant]))

    def faults(self, entrant: int) -> int:
        return int(self._products[_ONE, self._place(entrant, FAULTS)])

    def _place(self, entrant: int, column: int) -> int:
        return _COUNTS + entrant * COLUMNS + column

    def _lead_unit(self, entrant: int) -> int:
        return int(self._copies[entrant]) * (self._sides - 1)

    def _lead_weights(self, entrant: int, sources: slice) -> Array:
        """Weigh a deal's vector into the entrant's lead over the other sides, times the unit."""
        weights = np.zeros(len(self._products), np.int64)
        by_entrant = weights[_COUNTS:].reshape(-1, COLUMNS)
        by_entrant[:, sources] = -self._copies[entrant]
        by_entrant[entrant, sources] += self._sides
        return weights
