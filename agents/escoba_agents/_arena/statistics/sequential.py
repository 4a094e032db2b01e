"""A sequential test of the margin, which may be looked at again and again without cheating."""

import math
from dataclasses import dataclass

from escoba_env._support.checks import check_positive

LOOK_EVERY = 50  # deals
_FIRST_LOOK = 100
_POWER = 1.96 + 0.84  # standard errors
_PRETEND_MARGIN = 4.0  # one deal this uneven joins the variance, which a run of ties would zero


@dataclass(frozen=True)
class SequentialTest:
    """When a match may stop: two probability ratio tests, of a margin of 0 against ±difference."""

    difference: float = 0.1
    """The smallest margin that matters, in points a round."""
    alpha: float = 0.05
    """The greatest chance of calling one of two equal agents better."""
    beta: float = 0.05
    """The greatest chance of missing a margin of `difference` or more."""

    def __post_init__(self) -> None:
        for name, most in (("difference", 10), ("alpha", 0.5), ("beta", 0.5)):
            object.__setattr__(self, name, check_positive(name, getattr(self, name), most))

    def _decide(self, margin: float, variance: float, deals: int) -> str | None:
        """Return "better", "worse" or "level" for the first agent, or None to play on."""
        if deals < _FIRST_LOOK or deals % LOOK_EVERY:
            return None
        variance += (_PRETEND_MARGIN / deals) ** 2
        # The log likelihood ratio of the nearer alternative; the other one's is lower.
        evidence = self.difference * (abs(margin) - self.difference / 2) / variance
        if evidence >= math.log(2 / self.alpha):
            return "better" if margin > 0 else "worse"
        return "level" if evidence <= math.log(self.beta) else None


def deals_to_settle(
    test: SequentialTest | None, margin: float, half_width: float, deals: int
) -> int:
    """Return about how many deals in all would decide a match, if its margin holds.

    Without a test, that is an 80% chance of an interval that leaves out zero. A margin within one
    standard error of zero is taken for that much, since it could otherwise ask for any number.
    """
    error = half_width / 1.96
    if test is None:
        return math.ceil(deals * (_POWER * error / max(abs(margin), error)) ** 2)
    drift, spread = test.difference * (abs(margin) - test.difference / 2), error**2 * deals
    above, below = math.log(2 / test.alpha), -math.log(test.beta)
    with_no_drift = above * below / test.difference**2
    by_drift = (above if drift > 0 else below) / abs(drift) if drift else math.inf
    return max(math.ceil(spread * min(by_drift, with_no_drift)), _FIRST_LOOK)
