"""The settings of a training run, and their TOML form."""

import dataclasses
import inspect
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import tomli_w

from escoba_env import Rules
from escoba_env._internal import RULE_NAMES, one_round_by_default, with_players
from escoba_env._support.checks import check_choice, check_int, check_number
from escoba_env._support.formats import Format
from escoba_env._support.toml import read_toml

from .._core.entrants import enter
from .._network.layers import MAX_WIDTH

FORMAT = Format("config", 1)
SELF, POOL = "self", "pool"
SHIPPED_NAMES = ("ppo", "ppo-v1")
OBJECT = "object:"  # how a file names a class or an object that was given in Python
_OURS, _MODEL = "our own network, with no model", "a run with a model"
_MAX_AGENTS = 100


def _setting(
    default: Any, meaning: str, low: float = 0, high: float = 10**15, learner: str | None = None
) -> Any:
    """Describe a setting. `learner` is the only one that has it, if the other doesn't."""
    facts = {"meaning": meaning, "low": low, "high": high, "learner": learner}
    return field(default=default, metadata=facts)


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
    init: str = _setting("", "start from a run folder, a weights file, `ppo` or `ppo-v1`")
    width: int = _setting(128, "units in a layer, unless `init` decides", 8, MAX_WIDTH, _OURS)

    model: Any = _setting("", "train `mlp`, `move-scorer` or your file.py:Class")  # noqa: RUF009
    algorithm: str = _setting("ppo", "`ppo`, or `mmd` for magnetic mirror descent", learner=_MODEL)
    actions: str = _setting("moves", "the model's actions: `moves` or `cards`", learner=_MODEL)
    gae_lambda: float = _setting(0.5, "lambda of the advantages, from move to move", 0, 1, _MODEL)
    value_weight: float = _setting(0.1, "the value loss's weight in the whole", 0, 100, _MODEL)
    endgames: int = _setting(0, "train only on this many endgames", 0, 100_000, _MODEL)
    kl_weight: float = _setting(0.05, "how firmly `mmd` holds to the last policy", 0, 100, _MODEL)

    opponents: tuple[Any, ...] = _setting(
        (SELF,), "`self`, `pool` or agent specs; one is drawn for each round"
    )
    pool_size: int = _setting(8, "past snapshots that `pool` keeps", 1, 100)
    snapshot_steps: int = _setting(200_000, "steps between snapshots for the pool", 1)

    games: int = _setting(256, "rounds played for each update, by each rank", 1, 4096)
    epochs: int = _setting(1, "passes over each update's rounds", 1, 100)
    minibatches: int = _setting(6, "gradient steps in a pass", 1, 1024)
    learning_rate: float = _setting(6e-3, "Adam's, falling to nothing over the run", 0, 1)
    entropy: float = _setting(0.08, "the entropy bonus at the start", 0, 10)
    final_entropy: float = _setting(0.03, "the entropy bonus at the end", 0, 10)
    clip: float = _setting(0.3, "how far PPO lets a move's probability ratio go", 0.001, 10)
    trace: float = _setting(0.5, "lambda of the critic's returns, from deal to deal", 0, 1, _OURS)
    min_probability: float = _setting(0.002, "less likely moves aren't tried", 0, 0.5, _OURS)
    max_grad_norm: float = _setting(1.0, "the gradient is scaled down to this length", 0.001, 1e6)

    rivals: tuple[Any, ...] = _setting(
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
        check_choice("algorithm", self.algorithm, ("ppo", "mmd"))
        check_choice("actions", self.actions, ("moves", "cards"))
        fields = dataclasses.fields(self)
        check_belong(self, [it.name for it in fields if getattr(self, it.name) != it.default])
        if self.endgames and self.rules != Rules(rounds=1):
            raise ValueError("endgames are of two players' single rounds, under the default prime")
        if self.minibatches > self.games:
            raise ValueError(f"minibatches must be at most games ({self.games})")

    @property
    def rules(self) -> Rules:
        return one_round_by_default({name: getattr(self, name) for name in RULE_NAMES})

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Settings":
        """Read a TOML config."""
        given = read_config(path)
        with in_file(path):
            return settings_from(given)


def settings_from(given: dict[str, Any]) -> Settings:
    """Build settings from a file's or a command's, of which none may be the other learner's."""
    settings = Settings(**given)
    check_belong(settings, given)
    return settings


def _foreign(settings: Settings) -> dict[str, str]:
    """Map each setting that a run has no use for to the kind of run that has."""
    own = (None, _MODEL if settings.model else _OURS)
    owners = {it.name: it.metadata.get("learner") for it in dataclasses.fields(settings)}
    foreign = {name: str(owner) for name, owner in owners.items() if owner not in own}
    return foreign if settings.algorithm == "mmd" else {"kl_weight": "algorithm mmd"} | foreign


def check_belong(settings: Settings, given: Collection[str]) -> None:
    for name, owner in _foreign(settings).items():
        if name in given:
            raise ValueError(f"{name} is a setting only of {owner}")


def stored_settings(settings: Settings) -> dict[str, Any]:
    """Return the settings that a run uses, as plain data."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(plain, value))
        return value if isinstance(value, str | int | float | None) else OBJECT + enter(value).name

    unused = {*_foreign(settings)} if settings.model else {*_foreign(settings), "model"}
    return {name: plain(value) for name, value in vars(settings).items() if name not in unused}


def _check(setting: dataclasses.Field[Any], value: Any) -> Any:
    name, low, high = setting.name, setting.metadata["low"], setting.metadata["high"]
    if setting.type is int:
        whole = isinstance(value, float) and value.is_integer()  # as in 2e6
        return check_int(name, int(value) if whole else value, low, high)
    if setting.type is float:
        return check_number(name, value, low, high)
    if name == "model" and inspect.isclass(value):
        return value
    if setting.type in (str, Any):
        return _check_text(name, value)
    specs = value if isinstance(value, list | tuple) else [value]
    if not 1 <= len(specs) <= _MAX_AGENTS:
        raise ValueError(f"{name} must list from 1 to {_MAX_AGENTS} agents, not {len(specs)}")
    return tuple(_check_agent(name, agent) for agent in specs)


def _check_agent(name: str, agent: Any) -> Any:
    if callable(agent) or hasattr(agent, "act") or hasattr(agent, "act_batch"):
        return agent
    text = _check_text(name, agent)
    return text.lower() if text.lower() in (SELF, POOL) else text


def _check_text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        kinds = {"model": " or a class", "opponents": " or agents", "rivals": " or agents"}
        raise TypeError(f"{name} must be text{kinds.get(name, '')}, not {value!r:.40}")
    return str(value)


@contextmanager
def in_file(path: object) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return the settings that a file gives, checked. A flag may yet give them their model."""
    fields = {setting.name: setting for setting in dataclasses.fields(Settings)}
    given = with_players(read_toml(path, fields, FORMAT))
    for_model = any(fields[name].metadata.get("learner") == _MODEL for name in given)
    with in_file(path):
        Settings(**{"model": "mlp"} | given if for_model else given)
    return given


def to_toml(settings: Settings) -> str:
    values = {"version": FORMAT.version} | stored_settings(settings)
    return tomli_w.dumps({name: value for name, value in values.items() if value is not None})
