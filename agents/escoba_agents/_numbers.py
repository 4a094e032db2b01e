"""Checks of real-valued arguments, with messages that name the argument."""

import numbers
import reprlib
from typing import Any


def check_number(name: str, number: Any, low: float, high: float, above: bool = False) -> float:
    """Return `number` as a float, if it is from `low`, or else `above` it, to `high`."""
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        raise TypeError(f"{name} must be a number, not {reprlib.repr(number)}")
    if not low <= number <= high or (above and number == low):  # type: ignore[operator]
        span = f"above {low:g} and at most {high:g}" if above else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be {span}, not {reprlib.repr(number)}")
    return float(number)


def check_positive(name: str, number: Any, most: float) -> float:
    return check_number(name, number, 0, most, above=True)
