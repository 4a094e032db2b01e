"""How strong a network was, along a run and at its end."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from escoba_env._support.formats import Format

from .._arena.match import match
from .._core.entrants import enter
from .._core.wording import columns, describe_rules, span
from .._exploitability.endgame import Endgame
from .._exploitability.positions import endgames
from .settings import Settings, stored_settings

if TYPE_CHECKING:  # it needs torch
    from .learner import Learner

_WATCHED_ENDGAMES = 3
FORMAT = Format("escoba-training", 1)


@dataclass(frozen=True)
class Measurement:
    """The network against one rival on duplicate deals. Intervals are 95%."""

    rival: str
    step: int
    seconds: float
    """Spent on training until then, without compiling and measuring."""
    deals: int
    margin: float
    margin_ci: tuple[float, float]
    win_rate: float
    win_rate_ci: tuple[float, float]


@dataclass(frozen=True)
class Exploitability:
    """Of the policy as it samples: a mean over the first few test endgames, and of its own."""

    step: int
    unseen: float
    seen: float

    def __str__(self) -> str:
        return f"exploitability {self.unseen:.4f} on unseen endgames, and {self.seen:.4f} on seen"


@dataclass(frozen=True)
class TrainingResult:
    """A finished run. `folder` loads as an agent, and `final` is on deals that no curve used."""

    folder: Path
    settings: Settings
    ranks: int
    curve: tuple[Measurement, ...]
    final: tuple[Measurement, ...]
    exploitability: tuple[Exploitability, ...] = ()
    """At each point of the curve, in a run on endgames."""

    def to_json(self) -> str:
        plain = {"folder": str(self.folder), "settings": stored_settings(self.settings)}
        return FORMAT.to_json(vars(self) | plain)

    def __str__(self) -> str:
        rows = [["against", "points a round", "95% interval", "win rate", "95% interval"]]
        for row in self.final:
            margin = [f"{row.margin:+.3f}", span(row.margin_ci, "+.3f")]
            rows.append([row.rival, *margin, f"{row.win_rate:.1%}", span(row.win_rate_ci, ".1%")])
        end, exact = self.final[0], ""
        for last in self.exploitability[-1:]:
            exact = f"\n\n{last}"
        return (
            f"{end.step:,} steps in {end.seconds:,.0f} s; {describe_rules(self.settings.rules)}; "
            f"{end.deals:,} fresh duplicate deals\n\n{columns(rows)}{exact}"
        )


def measure(learner: "Learner", deals: int, seed: int) -> list[Measurement]:
    found: list[Measurement] = []
    agent, settings = learner.agent(learner.tensors(), 0.0), learner.settings
    for given in settings.rivals:
        rival = enter(given)
        workers = learner.threads.count if rival.built_in and learner.threads.warm else 1
        terms: dict[str, Any] = {"deals": deals, "seed": seed, "workers": workers}
        ours = match([agent, rival], settings.rules, **terms).agents[0]
        taken = not isinstance(given, str) and any(it.rival == rival.name for it in found)
        name = f"{rival.name} {len(found) + 1}" if taken else rival.name
        figures = (ours.margin, ours.margin_ci, ours.win_rate, ours.win_rate_ci)
        found.append(Measurement(name, learner.steps, learner.seconds, deals, *figures))
    return found


class EndgameWatch:
    """Measures exploitability along a run. Its trees are built once, when first needed."""

    def __init__(self, learner: "Learner") -> None:
        self._learner, self._trees = learner, list[Endgame]()

    def measure(self) -> Exploitability:
        learner, watched = self._learner, _WATCHED_ENDGAMES
        if not self._trees:
            seen = itertools.islice(endgames("train"), min(learner.settings.endgames, watched))
            self._trees = learner.threads.map(Endgame, [*endgames("test")[:watched], *seen])
        agent = learner.agent(learner.tensors(), 1.0)
        found = learner.threads.map(lambda tree: tree.exploitability(agent), self._trees)
        means = (float(np.mean(part)) for part in np.split(found, [watched]))
        return Exploitability(learner.steps, *means)
