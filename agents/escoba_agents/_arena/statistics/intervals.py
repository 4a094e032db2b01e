"""95% intervals, with the deal as the unit."""

import math

from scipy.special import stdtrit

Interval = tuple[float, float]
_PRETEND_DEALS = 2  # won, and as many lost, in a win rate's interval
_PRETEND_ERROR = 0.5  # points


def t_half_width(variance: float, deals: int) -> float:
    """Return the 95% half-width for an estimate with this variance, by Student's t."""
    return float(stdtrit(deals - 1, 0.975)) * math.sqrt(variance) if deals > 1 else math.inf


def share_interval(total: float, squares: float, deals: int) -> Interval:
    """Bound the mean of shares from 0 to 1. Pretend deals keep a clean sweep's interval open."""
    size = deals + 2 * _PRETEND_DEALS
    centre = (total + _PRETEND_DEALS) / size
    half_width = t_half_width(((squares + _PRETEND_DEALS) / size - centre**2) / (size - 1), size)
    mean = total / deals
    return min(max(centre - half_width, 0.0), mean), max(min(centre + half_width, 1.0), mean)


def margin_variance(squares: float, deals: int, rounds: int, adjusted: bool) -> float:
    """Return the variance of a lead over rounds, from the deals' squared residuals.

    With the luck gone, what remains is a few large errors, which a short match may not show. So an
    adjusted margin counts one more deal that is far off.
    """
    variance = squares / max(deals - 1, 1) * deals / rounds**2
    return variance + adjusted * (_PRETEND_ERROR / deals) ** 2
