"""Text for people: users' words made harmless, aligned columns, and figures in words."""

import math
from collections.abc import Sequence

from escoba_env import Rules
from escoba_env._internal import players_name
from escoba_env._support.console import printable


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Align cells: the first `left` columns to the left, and the rest to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def describe_rules(rules: Rules) -> str:
    length = counted(rules.rounds, "round") + " a game" if rules.rounds else f"to {rules.target}"
    return f"{players_name(rules)}, {length}, {rules.prime} prime"


def span(interval: tuple[float, float], style: str) -> str:
    low, high = interval
    return f"{low:{style}} to {high:{style}}" if math.isfinite(low) else "unknown"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds * 1e6:.1f} us"
