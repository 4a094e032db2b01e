"""Suite v1. Published results rest on every number here, so none may ever change."""

from collections.abc import Iterable
from dataclasses import dataclass

from escoba_env import Rules
from escoba_env._support.checks import check_choice

SUITE = "v1"
RULES = Rules(rounds=1)
# A trainer measures itself in matches whose seeds have 32 bits, and learns from no match's deals.
_SEED = 2**62


@dataclass(eq=False)
class Part:
    name: str
    heading: str
    deals: int  # or, for `exact`, test positions
    seed: int
    rival: str | None = None  # if the figure is the agent's margin in a match


SHORT = Part("short", "over expert, short", 200, _SEED + 1, "expert")  # adjusted for luck
EXACT = Part("exact", "exact exploitability", 20, 1)
SEARCH = Part("search", "search exploitability", 500, _SEED + 2)
MATCHES = [Part(it, f"over {it}", 10_000, _SEED, it) for it in ("greedy", "expert", "ppo-v1")]
PARTS = {part.name: part for part in (*MATCHES, SHORT, EXACT, SEARCH)}


def check_parts(names: Iterable[str]) -> list[Part]:
    """Return the named parts, in the suite's order."""
    names = [names] if isinstance(names, str) else list(names)
    if not names:
        raise ValueError(f"name at least one part, of {', '.join(PARTS)}")
    places = {check_choice("a part", name, list(PARTS)) for name in names}
    return [part for place, part in enumerate(PARTS.values()) if place in places]
