"""Margins with less luck, from games that have been played already."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from escoba_env._support.console import printable
from escoba_env._support.formats import Format
from escoba_env.records import Record

from ..._core.agent import KnownAgent
from ..._core.entrants import Entrant, enter
from ..._core.registry import BUILT_IN
from ..._core.stopping import check_stop
from ..._core.wording import counted, span
from ..reports.match_result import describe_adjustment
from ..statistics.intervals import Interval, margin_variance, t_half_width
from .estimator import NotItsMove, known_agent, luck_by_round

FORMAT = Format("escoba-luck", 1)
_NEEDS = "two players, of which one is a built-in agent that doesn't search"


@dataclass(frozen=True)
class LuckResult:
    """One player's points a round over one known agent, in the rounds that were finished."""

    agent: str
    opponent: str
    games: int
    rounds: int
    margin: float
    margin_ci: Interval
    adjusted_margin: float
    adjusted_margin_ci: Interval

    def to_json(self) -> str:
        """Return one line. An interval with no bounds, from one deal, is [null, null]."""
        return json.dumps(json.loads(FORMAT.to_json(vars(self))))

    def __str__(self) -> str:
        return (
            f"{printable(self.agent)} against {printable(self.opponent)}, in "
            f"{counted(self.rounds, 'round')} of {counted(self.games, 'game')}: a margin of "
            f"{self.margin:+.3f} ({span(self.margin_ci, '+.3f')}).\n"
        ) + describe_adjustment(
            self.agent, self.adjusted_margin, self.adjusted_margin_ci, self.margin_ci
        )


def adjust_luck(records: Iterable[Record], known: Any = None) -> list[LuckResult]:
    """Return a result for each player and known agent that met, and leave out the other games.

    A built-in agent is known by its name. `known` is the spec of one that has another name in the
    records, such as "ana=expert", or of a run folder.
    """
    agents: dict[str, KnownAgent | None] = {}
    if named := None if known is None else enter(known):
        agents[named.name] = _must_be_known(named)
    met: dict[tuple[str, str], dict[Any, list[tuple[float, ...]]]] = defaultdict(dict)
    for number, record in enumerate(records, 1):
        check_stop()
        names, rounds = record.agents, record.game().rounds
        agents |= {name: _by_name(name) for name in names if name not in agents}
        order = sorted(names, key=lambda name: (bool(named and name == named.name), name))
        if len(names) != 2 or not rounds or not (usable := [it for it in order if agents[it]]):
            continue
        seat, agent = int(names[1] == usable[-1]), agents[usable[-1]]
        assert agent
        agent._check_rules(record.rules)
        try:
            luck = luck_by_round(record, seat, agent)
        except NotItsMove as error:
            raise ValueError(
                f"in game {number}, {names[seat]} made a move that it never makes ({error}): if "
                f"that name stood for another agent, say which, as in --known {names[seat]}=ppo-v1"
            ) from None
        leads = [it.score.points[1 - seat] - it.score.points[seat] for it in rounds]
        # Games of one deal share their luck, so they count as one sample.
        of_deal = met[names[1 - seat], names[seat]].setdefault(record.decks[0], [])
        of_deal.append((1, len(leads), sum(leads), sum(leads) - sum(luck[: len(leads)])))
    if not met:
        raise ValueError(f"no game here has a finished round for {_NEEDS}")
    return [_result(names, deals.values()) for names, deals in met.items()]


def _must_be_known(entrant: Entrant) -> KnownAgent:
    if not (agent := known_agent(entrant)):
        raise ValueError(f"the policy of {entrant.name} isn't known: it takes {_NEEDS}")
    return agent


def _by_name(name: str) -> KnownAgent | None:
    """Build a built-in agent. A record's text never names a file to read, or code to run."""
    if name.partition(":")[0].lower() not in BUILT_IN:
        return None
    try:
        return known_agent(enter(name))
    except (OSError, TypeError, ValueError):
        return None


def _result(names: tuple[str, str], deals: Iterable[list[tuple[float, ...]]]) -> LuckResult:
    games, rounds, *leads = np.array([np.sum(games, axis=0) for games in deals]).T
    figures: list[Any] = []
    for adjusted, lead in enumerate(leads):
        margin, size = float(lead.sum() / rounds.sum()), len(lead)
        squares = float(np.square(lead - margin * rounds).sum())
        half_width = t_half_width(margin_variance(squares, size, rounds.sum(), adjusted > 0), size)
        figures += [margin, (margin - half_width, margin + half_width)]
    return LuckResult(*names, int(games.sum()), int(rounds.sum()), *figures)
