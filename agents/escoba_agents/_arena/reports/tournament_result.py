"""The result of a tournament, as data, text and JSON."""

from dataclasses import dataclass, field

from escoba_env import Rules
from escoba_env._support.console import printable
from escoba_env._support.formats import Format

from ..._core.wording import columns, counted, describe_rules, duration, span
from ..statistics.intervals import Interval
from .leads import leader_in_words, pair_in_words
from .match_result import MatchResult

FORMAT = Format("escoba-tournament", 1)


@dataclass(frozen=True)
class Pairing:
    """How one agent did against another. Intervals are 95%."""

    agent: str
    opponent: str
    score: float
    """The share of the wins that went to the agent: always a half between equals."""
    score_ci: Interval
    margin: float
    """Points a round over the mean of the other sides."""
    margin_ci: Interval


@dataclass(frozen=True)
class Standing:
    """One agent's place in a tournament. All but the rating are means over its opponents."""

    name: str
    rating: float
    """On the Elo scale, where the field averages zero."""
    rating_ci: Interval
    score: float
    margin: float
    points: dict[str, float]
    """Points a round by source."""
    faults: int
    seconds_per_move: float = field(compare=False)


@dataclass(frozen=True)
class TournamentResult:
    """What `tournament` found."""

    agents: tuple[Standing, ...]
    """Best first."""
    pairings: tuple[Pairing, ...]
    """The cross table, row by row: every pair from both sides."""
    matches: tuple[MatchResult, ...] = field(repr=False)
    rules: Rules
    seed: int
    deals: int
    """In each match."""
    games: int

    def to_json(self) -> str:
        shown = ("agents", "games", "reused_deals")
        matches = [{name: getattr(played, name) for name in shown} for played in self.matches]
        return FORMAT.to_json(vars(self) | {"matches": matches})

    def __str__(self) -> str:
        cross = [["", "share of wins", *map(str, range(1, len(self.agents) + 1))]]
        for rank, (agent, row) in enumerate(zip(self.agents, cross_table(self), strict=True), 1):
            scores = ["-" if pairing is None else f"{pairing.score:.1%}" for pairing in row]
            cross.append([str(rank), agent.name, *scores])
        tables = [columns(ranking(self), left=2), columns(cross, left=2)]
        return "\n\n".join([title(self), *tables, "\n".join(map(printable, conclusions(self)))])


def title(result: TournamentResult) -> str:
    return (
        f"{len(result.agents)} agents, {counted(result.deals, 'deal')} a match, "
        f"{result.games:,} games; {describe_rules(result.rules)}; seed {result.seed}"
    )


def ranking(result: TournamentResult) -> list[list[str]]:
    """Return the standings as cells, under a row of headings."""
    return [["", "agent", "rating", "95% interval", "wins", "margin", "a move", "faults"]] + [
        [
            str(rank),
            agent.name,
            f"{agent.rating:+z.0f}",
            span(agent.rating_ci, "+z.0f"),
            f"{agent.score:.1%}",
            f"{agent.margin:+z.3f}",
            duration(agent.seconds_per_move),
            f"{agent.faults:,}",
        ]
        for rank, agent in enumerate(result.agents, 1)
    ]


def cross_table(result: TournamentResult) -> list[list[Pairing | None]]:
    pairings = {(pairing.agent, pairing.opponent): pairing for pairing in result.pairings}
    names = [agent.name for agent in result.agents]
    return [[pairings.get((agent, opponent)) for opponent in names] for agent in names]


def conclusions(result: TournamentResult) -> list[str]:
    """Say whether the top agent is the best, and how each compares with the next."""
    rows = [[pairing for pairing in row if pairing] for row in cross_table(result)]
    with_next = (pair_in_words(row[rank]) for rank, row in enumerate(rows[:-1]))
    return [leader_in_words(rows[0]), *with_next]


def first_faults(result: TournamentResult) -> dict[str, str]:
    """Return one report for each agent that forfeited a game."""
    agents = (agent for played in reversed(result.matches) for agent in played.agents)
    return {agent.name: agent.first_fault for agent in agents if agent.first_fault}
