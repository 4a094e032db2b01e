"""How strong a network was, along a run and at its end."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from escoba_env._support.formats import Format

from .._arena.match import match
from .._core.entrants import enter
from .._core.wording import columns, describe_rules, span
from .._network.agent import NetworkAgent
from .._network.weights_file import Weights
from .settings import Settings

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
class TrainingResult:
    """A finished run. `folder` loads as an agent, and `final` is on deals that no curve used."""

    folder: Path
    settings: Settings
    ranks: int
    curve: tuple[Measurement, ...]
    final: tuple[Measurement, ...]

    def to_json(self) -> str:
        return FORMAT.to_json(vars(self) | {"folder": str(self.folder)})

    def __str__(self) -> str:
        rows = [["against", "points a round", "95% interval", "win rate", "95% interval"]]
        for row in self.final:
            margin = [f"{row.margin:+.3f}", span(row.margin_ci, "+.3f")]
            rows.append([row.rival, *margin, f"{row.win_rate:.1%}", span(row.win_rate_ci, ".1%")])
        end = self.final[0]
        return (
            f"{end.step:,} steps in {end.seconds:,.0f} s; {describe_rules(self.settings.rules)}; "
            f"{end.deals:,} fresh duplicate deals\n\n{columns(rows)}"
        )


def measure(
    weights: Weights, rivals: Sequence[str], deals: int, seed: int, step: int, seconds: float
) -> list[Measurement]:
    found = []
    for rival in map(enter, rivals):
        seated = [NetworkAgent(weights), rival]
        ours = match(seated, weights.rules, deals=deals, seed=seed, workers=1).agents[0]
        figures = (ours.margin, ours.margin_ci, ours.win_rate, ours.win_rate_ci)
        found.append(Measurement(rival.name, step, seconds, deals, *figures))
    return found
