"""The settings of a training run, and their TOML form."""

import dataclasses
import os
import re
from dataclasses import dataclass, field
from typing import Any

import tomli_w

from escoba_env import Rules
from escoba_env._internal import RULE_NAMES, one_round_by_default, with_players
from escoba_env._support.checks import check_choice, check_int, check_number
from escoba_env._support.formats import Format
from escoba_env._support.toml import read_toml

from .._network.layers import MAX_WIDTH

FORMAT = Format("config", 1)
SELF, POOL = "self", "pool"
_MAX_AGENTS = 100


def _setting(default: Any, meaning: str, low: float = 0, high: float = 10**15) -> Any:
    return field(default=default, metadata={"meaning": meaning, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything that decides a run. Each is a key of a config file and a flag of `escoba train`.

    The rule options are those of `Rules`, except that the default game is a single round,
    played for the margin. Any longer game is played to win.
    """

    players: int = 2
    teams: bool = False
    target: int | None = None
    rounds: int | None = None
    prime: str = "ranked"

    seed: int = _setting(1, "decides the first weights and every deal", 0, 2**63 - 1)
    steps: int = _setting(2_000_000, "the run's length, in decisions that weren't forced", 1)
    init: str = _setting("", "start from a run folder, a weights file or `ppo`")
    width: int = _setting(128, "units in a hidden layer, unless `init` decides", 8, MAX_WIDTH)

    opponents: tuple[str, ...] = _setting(
        (SELF,), "`self`, `pool` or agent specs; one is drawn for each round"
    )
    pool_size: int = _setting(8, "past snapshots that `pool` keeps", 1, 100)
    snapshot_steps: int = _setting(200_000, "steps between snapshots for the pool", 1)

    games: int = _setting(256, "rounds played for each update, by each rank", 1, 4096)
    epochs: int = _setting(1, "passes over each update's rounds", 1, 100)
    minibatches: int = _setting(6, "gradient steps in a pass", 1, 1024)
    learning_rate: float = _setting(6e-3, "Adam's, falling to nothing over the run", 0, 1)
    entropy: float = _setting(0.08, "the entropy bonus at the start, in points", 0, 10)
    final_entropy: float = _setting(0.03, "the entropy bonus at the end", 0, 10)
    clip: float = _setting(0.3, "how far PPO lets a move's probability ratio go", 0.001, 10)
    trace: float = _setting(0.5, "lambda of the critic's returns, from deal to deal", 0, 1)
    min_probability: float = _setting(0.002, "moves less likely than this aren't tried", 0, 0.5)
    max_grad_norm: float = _setting(1.0, "the gradient is scaled down to this length", 0.001, 1e6)

    rivals: tuple[str, ...] = _setting(
        ("random", "greedy", "expert"), "the agent specs to measure the network against"
    )
    evaluations: int = _setting(20, "points on the learning curve, after the first", 0, 10_000)
    curve_deals: int = _setting(1000, "deals against each rival for a point", 2, 10**7)
    final_deals: int = _setting(20_000, "fresh deals against each rival at the end", 2, 10**7)
    checkpoint_seconds: float = _setting(30.0, "time between checkpoints")
    device: str = _setting("cpu", "where gradients are taken: cpu, cuda, cuda:N or mps")
    precision: str = _setting("auto", "float32, bf16, or auto: bf16 only where it is faster")

    def __post_init__(self) -> None:
        for name, checked in vars(self.rules).items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, checked)
        for setting in dataclasses.fields(self):
            if setting.metadata:
                object.__setattr__(self, setting.name, _check(setting, getattr(self, setting.name)))
        if not re.fullmatch(r"cpu|mps|cuda(:\d{1,3})?", self.device):
            raise ValueError(f"device must be cpu, cuda, cuda:N or mps, not {self.device!r:.40}")
        check_choice("precision", self.precision, ("auto", "float32", "bf16"))
        if self.minibatches > self.games:
            raise ValueError(f"minibatches must be at most games ({self.games})")

    @property
    def rules(self) -> Rules:
        return one_round_by_default({name: getattr(self, name) for name in RULE_NAMES})

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Settings":
        """Read a TOML config."""
        return cls(**read_config(path))


def _check(setting: dataclasses.Field[Any], value: Any) -> Any:
    name, low, high = setting.name, setting.metadata["low"], setting.metadata["high"]
    if setting.type is int:
        whole = isinstance(value, float) and value.is_integer()  # as in 2e6
        return check_int(name, int(value) if whole else value, low, high)
    if setting.type is float:
        return check_number(name, value, low, high)
    if setting.type is str:
        return _check_text(name, value)
    specs = value if isinstance(value, list | tuple) else [value]
    if not 1 <= len(specs) <= _MAX_AGENTS:
        raise ValueError(f"{name} must list from 1 to {_MAX_AGENTS} agents, not {len(specs)}")
    texts = (_check_text(name, spec) for spec in specs)
    return tuple(text.lower() if text.lower() in (SELF, POOL) else text for text in texts)


def _check_text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be text, not {value!r:.40}")
    return str(value)


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the settings that a file gives, checked."""
    known = [setting.name for setting in dataclasses.fields(Settings)]
    given = with_players(read_toml(path, known, FORMAT))
    try:
        Settings(**given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
    return given


def to_toml(settings: Settings) -> str:
    values = {"version": FORMAT.version} | dataclasses.asdict(settings)
    return tomli_w.dumps({name: value for name, value in values.items() if value is not None})
