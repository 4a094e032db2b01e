"""Who is better in a tournament, in words. Each claim rests on a head-to-head 95% interval."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._core.wording import counted
from ..statistics.intervals import Interval

if TYPE_CHECKING:
    from .tournament_result import Pairing

_MOST_NAMED = 3


def _side_of(interval: Interval, level: float) -> int:
    """Return 1 if an interval is wholly above `level`, -1 if wholly below, and else 0."""
    return (interval[0] > level) - (interval[1] < level)


def _leads(pairing: "Pairing") -> tuple[int, int]:
    """Return who has a real lead in wins, and in points: 1 for the agent, -1 for the opponent."""
    return _side_of(pairing.score_ci, 0.5), _side_of(pairing.margin_ci, 0)


def pair_in_words(pairing: "Pairing") -> str:
    wins, points = _leads(pairing)
    ahead, behind = pairing.agent, pairing.opponent
    if (wins or points) < 0:
        ahead, behind = behind, ahead
    if not wins and not points:
        return f"These deals don't show which of {ahead} and {behind} is better."
    if wins == points:
        return f"{ahead} is better than {behind}: its lead is real, in both wins and points."
    if wins and points:
        return f"{ahead} wins more often than {behind}, but scores less. Both differences are real."
    real, unproven = ("wins", "points") if wins else ("points", "wins")
    return f"{ahead} leads {behind}: the lead is real in {real}, but could be luck in {unproven}."


def leader_in_words(row: Sequence["Pairing"]) -> str:
    """Judge the agent with the top rating, from its pairings with all the others."""
    leader = row[0].agent
    rivals = [pairing.opponent for pairing in row if sum(_leads(pairing)) <= 0]
    if not rivals:
        return f"{leader} is the best: it has a real lead over every other agent."
    if len(rivals) > _MOST_NAMED:
        rivals[_MOST_NAMED:] = [counted(len(rivals) - _MOST_NAMED, "other")]
    named = " or ".join(rivals)
    return f"{leader} has the top rating, but these deals don't show it to be better than {named}."
