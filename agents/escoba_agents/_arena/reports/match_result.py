"""The result of a match, as data, text and JSON."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from escoba_env import Rules
from escoba_env._support.arrays import Array
from escoba_env._support.console import printable
from escoba_env._support.formats import Format

from ..._core.wording import columns, counted, describe_rules, duration, span
from ..block import SOURCES
from ..fixture import Fixture
from ..statistics.intervals import Interval
from ..statistics.sequential import LOOK_EVERY, SequentialTest, deals_to_settle
from ..statistics.totals import Totals

FORMAT = Format("escoba-match", 1)


@dataclass(frozen=True)
class AgentResult:
    """One agent's figures, for each side that it held. Intervals are 95%."""

    name: str
    margin: float
    """Points a round over the mean of the other sides."""
    margin_ci: Interval
    win_rate: float
    """The share of games won; a shared win counts as its share."""
    win_rate_ci: Interval
    points: dict[str, float]
    """Points a round from escobas, cards, coins, seven_of_coins and prime."""
    margin_by_source: dict[str, float]
    """The part of the margin that came from each of those."""
    margin_by_source_ci: dict[str, Interval]
    faults: int
    """Games forfeited."""
    first_fault: str | None
    """The first one's error and position, and a way to reproduce it."""
    seconds_per_move: float = field(compare=False)
    retries: int = 0
    """How often a `TextAgent` asked again, after a reply with no legal move."""
    fallbacks: int = 0
    """How many of its moves its fallback made."""
    adjusted_margin: float | None = None
    """With `adjust_luck`: the same margin, estimated with less of the cards' luck in it."""
    adjusted_margin_ci: Interval | None = None


@dataclass(frozen=True)
class MatchResult:
    """What `match` found. Results are equal when all but the timing is."""

    agents: tuple[AgentResult, ...]
    rules: Rules
    seed: int
    deals: int
    games: int
    rounds: int
    test: SequentialTest | None
    decision: str | None
    """With a test: the first agent is "better", "worse", "level" or still "undecided"."""
    margins: Array = field(compare=False, repr=False)
    """The first agent's margin in each deal. Their mean is its `margin`."""
    reused_deals: int = field(default=0, compare=False)
    """How many of the deals were kept from an earlier run."""

    @property
    def more_deals(self) -> int | None:
        """About how many more deals would settle a match that is undecided."""
        low, high = self._judged
        undecided = self.decision == "undecided" if self.test else low <= 0 <= high
        if not undecided or not 0 < high - low < math.inf:
            return None
        needed = deals_to_settle(self.test, (low + high) / 2, (high - low) / 2, self.deals)
        return int(float(f"{max(needed - self.deals, LOOK_EVERY if self.test else 1):.2g}"))

    @property
    def _judged(self) -> Interval:
        return self.agents[0].adjusted_margin_ci or self.agents[0].margin_ci

    def to_json(self) -> str:
        """Return all but `margins`. An interval with no bounds, from one deal, is [null, null]."""
        fields = {name: value for name, value in vars(self).items() if name != "margins"}
        return FORMAT.to_json(fields | {"more_deals": self.more_deals})

    def __str__(self) -> str:
        first, faulty = self.agents[0], any(agent.faults for agent in self.agents)
        summary = [["agent", "margin", "95% interval", "win rate", "95% interval", "a move"]]
        summary[0].append("faults")
        sources = [["points a round", *(source.replace("_", " ") for source in SOURCES)]]
        for agent in self.agents:
            summary.append(
                [
                    agent.name,
                    f"{agent.margin:+.3f}",
                    span(agent.margin_ci, "+.3f"),
                    f"{agent.win_rate:.1%}",
                    span(agent.win_rate_ci, ".1%"),
                    duration(agent.seconds_per_move),
                    f"{agent.faults:,}",
                ]
            )
            sources.append([agent.name, *(f"{points:.3f}" for points in agent.points.values())])
        half_widths = [(high - low) / 2 for low, high in first.margin_by_source_ci.values()]
        sources.append(["margin", *(f"{part:+.3f}" for part in first.margin_by_source.values())])
        sources.append(["+/-", *(f"{half_width:.3f}" for half_width in half_widths)])
        summary = summary if faulty else [row[:-1] for row in summary]
        title = f"{counted(self.deals, 'deal')}, {counted(self.games, 'game')}"
        title += f"; {describe_rules(self.rules)}; seed {self.seed}"
        parts = [title, columns(summary), columns(sources), *self._notes(), self._verdict()]
        if self.more_deals:
            parts[-1] += (
                f"\nAbout {self.more_deals:,} more deals should settle it, if its margin holds."
            )
        return "\n\n".join(parts)

    def _notes(self) -> Iterator[str]:
        for agent in self.agents:
            if agent.retries or agent.fallbacks:
                yield (
                    f"{printable(agent.name)} was asked again {counted(agent.retries, 'time')}, "
                    f"and its fallback made {counted(agent.fallbacks, 'move')}."
                )
        first = self.agents[0]
        if first.adjusted_margin is not None:
            yield describe_adjustment(
                first.name, first.adjusted_margin, self._judged, first.margin_ci
            )

    def _verdict(self) -> str:
        first = printable(self.agents[0].name)
        others = " and ".join(printable(agent.name) for agent in self.agents[1:])
        if len(self.agents) > 2:  # the first may be ahead of this mean and behind one of them
            others = f"the mean of {others}"
        if self.test is None:
            low, high = self._judged
            if low <= 0 <= high:
                return f"These deals don't show whether {first} outscores {others}."
            return f"{first} scores {'more' if low > 0 else 'less'} than {others}."
        smallest = f"{self.test.difference:g} points a round"
        verdict = {
            "level": f"{first} is within {smallest} of {others}",
            "undecided": "Undecided: the deals ran out",
        }.get(self.decision or "", f"{first} is {self.decision} than {others}")
        return (
            f"{verdict}.\nSequential test: smallest difference {smallest}, "
            f"alpha {self.test.alpha:g}, beta {self.test.beta:g}."
        )


def conclude(
    fixture: Fixture, totals: Totals, test: SequentialTest | None, decision: str | None, reused: int
) -> MatchResult:
    agents = []
    sources = {source: slice(index, index + 1) for index, source in enumerate(SOURCES)}
    for index, entrant in enumerate(fixture.entrants):
        incident = totals.incidents.get(index)
        agents.append(
            AgentResult(
                entrant.name,
                totals.margin(index)[0],
                totals.margin_interval(index),
                *totals.win_rate(index),
                {name: totals.points(index, part.start) for name, part in sources.items()},
                {name: totals.margin(index, part)[0] for name, part in sources.items()},
                {name: totals.margin_interval(index, part) for name, part in sources.items()},
                totals.faults(index),
                incident.report if incident else None,
                float(totals.seconds[index] / max(totals.moves[index], 1)),
                *totals.asked[index].tolist(),
                *(() if fixture.known is None else _adjusted(totals, index)),
            )
        )
    return MatchResult(
        tuple(agents),
        fixture.rules,
        fixture.seed,
        totals.deals,
        totals.deals * fixture.rules.sides,
        totals.rounds,
        test,
        decision or ("undecided" if test else None),
        totals.margins(),
        reused,
    )


def _adjusted(totals: Totals, index: int) -> Any:
    return totals.margin(index, adjusted=True)[0], totals.margin_interval(index, adjusted=True)


def describe_adjustment(name: str, margin: float, interval: Interval, plain: Interval) -> str:
    text = f"Adjusted for luck, {printable(name)} has a margin of {margin:+.3f}"
    text += f" ({span(interval, '+.3f')})."
    width, plain_width = interval[1] - interval[0], plain[1] - plain[0]
    if not 0 < width < math.inf:
        return text
    if plain_width <= width:
        return f"{text} That is no narrower than the plain interval."
    return f"{text} That is worth {(plain_width / width) ** 2:.1f} times the games."
