"""The result of a match, as data, text and JSON."""

import dataclasses
import json
import math
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

from escoba_env import Rules
from escoba_env._engine.state import Array
from escoba_env._rules import table_name

from .._text import columns, counted, printable
from .block import SOURCES
from .fixture import Fixture
from .sequential import SequentialTest
from .tally import Interval, Tally

FORMAT, VERSION = "escoba-match", 1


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

    def to_json(self) -> str:
        """Return all but `margins`. An interval with no bounds, from one deal, is [null, null]."""
        fields = {name: value for name, value in vars(self).items() if name != "margins"}
        return write_json(FORMAT, VERSION, fields)

    def __str__(self) -> str:
        first, faulty = self.agents[0], any(agent.faults for agent in self.agents)
        summary = [["agent", "margin", "95% interval", "win rate", "95% interval", "a move"]]
        summary[0] += ["faults"] * faulty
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
                    *[f"{agent.faults:,}"] * faulty,
                ]
            )
            sources.append([agent.name, *(f"{points:.3f}" for points in agent.points.values())])
        reaches = [(high - low) / 2 for low, high in first.margin_by_source_ci.values()]
        sources.append(["margin", *(f"{part:+.3f}" for part in first.margin_by_source.values())])
        sources.append(["+/-", *(f"{reach:.3f}" for reach in reaches)])
        title = f"{counted(self.deals, 'deal')}, {counted(self.games, 'game')}"
        title += f"; {describe(self.rules)}; seed {self.seed}"
        return "\n\n".join([title, columns(summary), columns(sources), self._verdict()])

    def _verdict(self) -> str:
        first = printable(self.agents[0].name)
        others = " and ".join(printable(agent.name) for agent in self.agents[1:])
        if len(self.agents) > 2:  # the first may be ahead of this mean and behind one of them
            others = f"the mean of {others}"
        if self.test is None:
            low, high = self.agents[0].margin_ci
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
    fixture: Fixture, tally: Tally, test: SequentialTest | None = None, decision: str | None = None
) -> MatchResult:
    agents = []
    sources = {source: slice(index, index + 1) for index, source in enumerate(SOURCES)}
    for index, entrant in enumerate(fixture.entrants):
        incident = tally.incidents.get(index)
        agents.append(
            AgentResult(
                entrant.name,
                tally.margin(index)[0],
                tally.margin_interval(index),
                *tally.win_rate(index),
                {name: tally.points(index, part.start) for name, part in sources.items()},
                {name: tally.margin(index, part)[0] for name, part in sources.items()},
                {name: tally.margin_interval(index, part) for name, part in sources.items()},
                tally.faults(index),
                incident.report if incident else None,
                float(tally.seconds[index] / max(tally.moves[index], 1)),
            )
        )
    return MatchResult(
        tuple(agents),
        fixture.rules,
        fixture.seed,
        tally.deals,
        tally.deals * fixture.rules.sides,
        tally.rounds,
        test,
        decision or ("undecided" if test else None),
        tally.margins(),
    )


def describe(rules: Rules) -> str:
    length = counted(rules.rounds, "round") + " a game" if rules.rounds else f"to {rules.target}"
    return f"{table_name(rules)}, {length}, {rules.prime} prime"


def span(interval: Interval, style: str) -> str:
    low, high = interval
    return f"{low:{style}} to {high:{style}}" if math.isfinite(low) else "unknown"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds * 1e6:.1f} us"


def write_json(name: str, number: int, fields: dict[str, Any]) -> str:
    heading = {"format": name, "version": number, "escoba_env": version("escoba-env")}
    return json.dumps(heading | _plain(fields), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
