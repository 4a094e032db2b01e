"""From a spec or an object to agents that can be built again and again."""

import copy
import hashlib
import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from escoba_env._checks import check_seed, suggest

from ._agent import Agent, BuiltInAgent
from ._policies import PolicyAgent
from ._specs import parse_spec

# Each is imported only when asked for.
BUILT_IN = {
    "random": "escoba_agents._bots.scripted:RandomAgent",
    "greedy": "escoba_agents._bots.scripted:GreedyAgent",
    "expert": "escoba_agents._bots.scripted:ExpertAgent",
    "search": "escoba_agents._search.agents:SearchAgent",
    "ppo": "escoba_agents._network.agent:ShippedAgent",
    "champion": "escoba_agents._search.agents:ChampionAgent",
}
_TRAINED = "escoba_agents._network.agent:TrainedAgent"
_MODULE_AND_NAME = re.compile(r"(.+):([^\W\d]\w*)", re.DOTALL)


@dataclass(frozen=True)
class Entrant:
    """A named recipe for an agent. One made from a spec can be sent to another process."""

    name: str
    source: Any  # "module:name", "/path/file.py:name", or the user's class, function or instance
    options: dict[str, Any] = field(default_factory=dict)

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
    if not isinstance(agent, str):
        return Entrant(getattr(agent, "__name__", type(agent).__name__), agent)
    spec = parse_spec(agent)
    if spec.source.lower() in BUILT_IN:
        return Entrant(spec.name, BUILT_IN[spec.source.lower()], spec.options)
    if named := _MODULE_AND_NAME.fullmatch(spec.source):
        module, name = named.groups()
        if module.lower() in BUILT_IN:
            raise ValueError(f"bad option {name!r} in {agent!r}: write option=value")
        if module.lower().endswith(".py"):
            if not os.path.isfile(file := os.path.expanduser(module)):  # noqa: PTH111, PTH113
                raise FileNotFoundError(f"there is no file {module}")
            return Entrant(spec.name, f"{Path(file).resolve()}:{name}", spec.options)
        if len(module) > 1 and all(part.isidentifier() for part in module.split(".")):
            return Entrant(spec.name, spec.source, spec.options)
    if spec.source.lower().endswith(".py"):
        raise ValueError(f"name the class in the file too, as in {spec.source}:MyBot")
    path = os.path.expanduser(spec.source)  # noqa: PTH111 (these never raise)
    if os.path.exists(path) or re.search(r"[/\\]|\.safetensors$", path):  # noqa: PTH110
        return _enter_weights(spec.name, Path(path), spec.options)
    hint = suggest(spec.source, BUILT_IN) or f"; the built-in ones are {', '.join(BUILT_IN)}"
    raise ValueError(f"unknown agent {spec.source!r}{hint}")


def _enter_weights(name: str, path: Path, options: dict[str, Any]) -> Entrant:
    if not path.exists():
        raise FileNotFoundError(f"there is no run folder or weights file {path}")
    return Entrant(name, _TRAINED, {"path": str(path.resolve()), **options})


def resolve(source: str) -> Any:
    """Import "module:name" or "file.py:name"."""
    place, _, name = source.rpartition(":")
    try:
        is_file = place.lower().endswith(".py")
        module = _import_file(Path(place)) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise ImportError(f"can't load {place}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        raise ImportError(f"{place} has no {name!r}{suggest(name, vars(module))}")
    return getattr(module, name)


def _import_file(file: Path) -> ModuleType:
    """Import a file under a name made from its path and text, so that no two bots collide."""
    text = file.read_bytes()
    name = f"_escoba_bot_{hashlib.sha256(os.fsencode(file) + text).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _check_options(name: str, build: Callable[..., Any], options: dict[str, Any]) -> None:
    signature = inspect.signature(build)
    try:
        signature.bind(**options)
    except TypeError as error:
        known = list(signature.parameters)
        unknown = next((option for option in options if option not in known), None)
        if unknown is None:
            raise ValueError(f"{name}: {error}") from None
        hint = suggest(unknown, known) or f"; it has {', '.join(known) or 'none'}"
        raise ValueError(f"{name} has no option {unknown!r}{hint}") from None


def load_agent(spec: Any, seed: int | None = None) -> Agent:
    """Build an agent from a spec, such as "expert", "runs/first" or "my_bot.py:MyBot".

    `seed` starts a built-in agent's random stream. A user's bot gets its seed from `reset`.
    """
    seed, entrant = check_seed(seed), enter(spec)
    agent = entrant.builder()()
    if isinstance(agent, BuiltInAgent):
        agent._reseed(seed)
    return agent if hasattr(agent, "act") else PolicyAgent(entrant.name, agent)
