"""From a spec or an object to agents that can be built again and again."""

import copy
import dataclasses
import inspect
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors

from escoba_env import Rules
from escoba_env._support.checks import check_seed, suggest

from .agent import Agent, BuiltInAgent
from .errors import UnusableAgent, unusable
from .importing import look_in_working_folder, resolve
from .policies import PolicyAgent, TrainedPolicy, check_policy
from .program import ProgramAgent, split_command
from .registry import BUILT_IN, PROGRAM, TRAINED, TRAINED_MODEL
from .specs import parse_spec

_MODULE_AND_NAME = re.compile(r"(.+):([^\W\d]\w*)", re.DOTALL)


class _NoAgent(UnusableAgent, TypeError):
    """What was built has no way to choose a move."""


@dataclass(frozen=True)
class Entrant:
    """A named recipe for an agent. One made from a spec can be sent to another process."""

    name: str
    source: Any  # "module:name", "/path/file.py:name", or the user's class, function or instance
    options: dict[str, Any] = field(default_factory=dict)
    spec: str | None = None  # the text that it came from
    rules: Rules | None = None  # that it is about to play under

    def at(self, rules: Rules) -> "Entrant":
        """Return the entrant for these rules, so that `first` refuses a model made for others."""
        return dataclasses.replace(self, rules=rules)

    @property
    def built_in(self) -> bool:
        """Whether this is one of our agents, trained ones included. Runs no user's code."""
        source = self.source
        if isinstance(source, str):
            return source == TRAINED or source in BUILT_IN.values()
        return issubclass(source if inspect.isclass(source) else type(source), BuiltInAgent)

    @property
    def is_program(self) -> bool:
        return str(self.source) == PROGRAM or isinstance(self.source, ProgramAgent)

    def first(self, build: Callable[[], Any]) -> Any:
        """Call `build` for the first time, and name the entrant if the user's code fails."""
        if self.built_in or str(self.source) == TRAINED_MODEL:  # which says what is wrong by itself
            return build()
        try:
            agent = build()
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if self.is_program:
                raise UnusableAgent(f"can't start {self.name}: {error}") from None
            raise unusable(f"build {self.name}", error) from error
        if not hasattr(agent, "act"):
            try:
                check_policy(self.name, agent)
            except TypeError as error:
                raise _NoAgent(str(error)) from None
        if self.rules and isinstance(agent, TrainedPolicy):
            agent._check_rules(self.rules)
        return agent

    def builder(self) -> Callable[[], Any]:
        """Return a function that builds a new agent or policy, sharing no state with the last."""
        found = resolve(self.source) if isinstance(self.source, str) else self.source
        if inspect.isclass(found):
            _check_options(self.name, found, self.options)
            return lambda: found(**self.options)
        if self.options:
            raise ValueError(f"{self.name} isn't a class, so it takes no options")
        return lambda: copy.deepcopy(found)


def enter(agent: Any) -> Entrant:
    """Read a spec, a path, or a user's class, instance or policy function. Runs no user's code."""
    if isinstance(agent, Entrant):
        return agent
    if isinstance(agent, os.PathLike):
        return _enter_weights(str(agent), Path(agent), {})
    if isinstance(agent, PolicyAgent):
        return Entrant(agent.name, agent.policy)
    if isinstance(agent, str):
        return dataclasses.replace(_enter_spec(agent), spec=agent)
    named = agent if hasattr(agent, "__name__") else type(agent)
    place = f"{getattr(named, '__module__', '')}:{named.__name__}"
    return Entrant(next((k for k, v in BUILT_IN.items() if v == place), named.__name__), agent)


def _enter_spec(agent: str) -> Entrant:
    spec = parse_spec(agent)
    if spec.source.lower() in BUILT_IN:
        return Entrant(spec.name, BUILT_IN[spec.source.lower()], spec.options)
    if spec.source.lower() == "program" and (
        "run" in spec.options or not os.path.exists(spec.source)  # noqa: PTH110
    ):
        split_command(spec.options.get("run", ""))
        folder = Path(str(spec.options.get("folder", ""))).expanduser().absolute()
        return Entrant(spec.name, PROGRAM, spec.options | {"folder": str(folder)})
    if named := _MODULE_AND_NAME.fullmatch(spec.source):
        module, name = named.groups()
        if module.lower() in BUILT_IN:
            raise ValueError(f"bad option {name!r} in {agent!r}: write option=value")
        if module.lower().endswith(".py"):
            if not os.path.isfile(file := os.path.expanduser(module)):  # noqa: PTH111, PTH113
                raise FileNotFoundError(f"there is no file {module}")
            return Entrant(spec.name, f"{Path(file).resolve()}:{name}", spec.options)
        if os.path.isfile(module) and "." in module:  # noqa: PTH113
            _check_is_weights(Path(module))
        if len(module) > 1 and all(part.isidentifier() for part in module.split(".")):
            look_in_working_folder(module.partition(".")[0])
            return Entrant(spec.name, spec.source, spec.options)
    if spec.source.lower().endswith(".py"):
        raise ValueError(f"name the class in the file too, as in {spec.source}:MyBot")
    if ".py:" in spec.source.lower():
        raise ValueError(f"bad spec {spec.source!r}: write file.py:MyBot, then any :option=value")
    path = os.path.expanduser(spec.source)  # noqa: PTH111 (these never raise)
    if os.path.exists(path) or re.search(r"[/\\]|\.safetensors$", path):  # noqa: PTH110
        return _enter_weights(spec.name, Path(path), spec.options)
    hint = suggest(spec.source, BUILT_IN) or f"; give file.py:MyBot or one of {', '.join(BUILT_IN)}"
    raise ValueError(f"unknown agent {spec.source!r}{hint}")


def _enter_weights(name: str, path: Path, options: dict[str, Any]) -> Entrant:
    if not os.path.exists(path):  # noqa: PTH110 (it never raises)
        raise FileNotFoundError(f"there is no run folder or weights file {path}")
    if path.is_file():
        _check_is_weights(path)
    source = TRAINED_MODEL if _holds_a_model(path) else TRAINED
    return Entrant(name, source, {"path": str(path.resolve()), **options})


def _holds_a_model(path: Path) -> bool:
    """Peek at the format. Whatever is wrong with the file is for its reader to tell."""
    with suppress(Exception):
        file = path / "weights.safetensors" if path.is_dir() else path
        with safetensors.safe_open(file, "numpy") as stored:
            return json.loads(stored.metadata()["escoba"])["format"] == "escoba-model"
    return False


def _check_is_weights(path: Path) -> None:
    """Refuse a file of some other kind, which would otherwise be called damaged weights."""
    with path.open("rb") as file:
        start = file.read(9)
    if path.suffix != ".safetensors" and not start.endswith(b"\0{"):
        sb3 = f"; for an SB3 model, give escoba_agents.sb3:MaskablePPOAgent:path={path}"
        raise ValueError(
            f"{path} is no agent: a file must be our weights, Python named as file.py:MyBot, or "
            "a program named as program:run=COMMAND" + (sb3 if path.suffix == ".zip" else "")
        )


def _check_options(name: str, build: Callable[..., Any], options: dict[str, Any]) -> None:
    signature = inspect.signature(build)
    try:
        signature.bind(**options)
    except TypeError as error:
        known = list(signature.parameters)
        unknown = next((option for option in options if option not in known), None)
        if unknown is None:
            raise UnusableAgent(f"can't build {name}: {error}") from None
        hint = suggest(unknown, known) or f"; it has {', '.join(known) or 'none'}"
        raise ValueError(f"{name} has no option {unknown!r}{hint}") from None


def load_agent(spec: Any, seed: int | None = None) -> Agent:
    """Build an agent from a spec, such as "expert", "runs/first" or "my_bot.py:MyBot".

    `seed` starts a built-in agent's random stream. A user's bot gets its seed from `reset`.
    """
    seed, entrant = check_seed(seed), enter(spec)
    agent = entrant.first(entrant.builder())
    if isinstance(agent, BuiltInAgent):
        agent._reseed(seed)
    return agent if hasattr(agent, "act") else PolicyAgent(entrant.name, agent)
