"""From a spec or an object to agents that can be built again and again."""

import copy
import dataclasses
import difflib
import hashlib
import importlib
import inspect
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import escoba_env
from escoba_env import Rules
from escoba_env._checks import check_seed, suggest

from ._agent import Agent, AgentError, BuiltInAgent
from ._policies import PolicyAgent, TrainedPolicy, check_policy
from ._specs import parse_spec
from ._text import printable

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
_LONGEST_ERROR = 500
_OUR_FOLDERS = [Path(file).parent for file in (__file__, escoba_env.__file__, importlib.__file__)]


class UnusableAgent(AgentError, ImportError):
    """A user's own code can't be imported or built, so under forfeits it loses every game."""


class _NoAgent(UnusableAgent, TypeError):
    """What was built has no way to choose a move."""


def summarise(error: BaseException) -> str:
    """Put any error on one line."""
    line = " ".join(traceback.format_exception_only(error)[0].split())
    if isinstance(error, SyntaxError):
        line = f"{type(error).__name__}: {error}"
    return printable(line[:_LONGEST_ERROR])


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return an error's traceback without our own code and that of `import`."""
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen")
        and not any(Path(frame.filename).is_relative_to(ours) for ours in _OUR_FOLDERS)
    ]


def _unusable(task: str, error: BaseException) -> UnusableAgent:
    """Name the error, and the last line that it passed in the user's outermost file."""
    frames, place = users_frames(error), ""
    if frames and not isinstance(error, SyntaxError):  # which names its own line
        last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
        place = f" ({Path(last.filename).name}, line {last.lineno})"
    return UnusableAgent(f"can't {task}: {summarise(error)}{place}")


@dataclass(frozen=True)
class Entrant:
    """A named recipe for an agent. One made from a spec can be sent to another process."""

    name: str
    source: Any  # "module:name", "/path/file.py:name", or the user's class, function or instance
    options: dict[str, Any] = field(default_factory=dict)
    spec: str | None = None  # the text that it came from
    rules: Rules | None = None  # of the table that it is about to sit at

    def at(self, rules: Rules) -> "Entrant":
        """Return the entrant for a table, so that `first` refuses a model made for another."""
        return dataclasses.replace(self, rules=rules)

    @property
    def built_in(self) -> bool:
        """Whether this is one of our agents, trained ones included. Runs no user's code."""
        source = self.source
        if isinstance(source, str):
            return source == _TRAINED or source in BUILT_IN.values()
        return issubclass(source if inspect.isclass(source) else type(source), BuiltInAgent)

    def first(self, build: Callable[[], Any]) -> Any:
        """Call `build` for the first time, and name the entrant if the user's code fails."""
        if self.built_in:
            return build()
        try:
            agent = build()
        except (Exception, SystemExit) as error:
            raise _unusable(f"build {self.name}", error) from error
        if not hasattr(agent, "act"):
            try:
                check_policy(self.name, agent)
            except TypeError as error:
                raise _NoAgent(str(error)) from None
        if self.rules and isinstance(agent, TrainedPolicy):
            agent._check_table(self.rules)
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
    if named := _MODULE_AND_NAME.fullmatch(spec.source):
        module, name = named.groups()
        if module.lower() in BUILT_IN:
            raise ValueError(f"bad option {name!r} in {agent!r}: write option=value")
        if module.lower().endswith(".py"):
            if not os.path.isfile(file := os.path.expanduser(module)):  # noqa: PTH111, PTH113
                raise FileNotFoundError(f"there is no file {module}")
            return Entrant(spec.name, f"{Path(file).resolve()}:{name}", spec.options)
        if len(module) > 1 and all(part.isidentifier() for part in module.split(".")):
            _look_in_working_folder(module.partition(".")[0])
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


def _look_in_working_folder(module: str) -> None:
    """Make the `escoba` command find a user's module where `python -m` would."""
    here = str(Path.cwd())
    if here not in sys.path and PathFinder.find_spec(module, [here]):
        sys.path.append(here)


def _enter_weights(name: str, path: Path, options: dict[str, Any]) -> Entrant:
    if not os.path.exists(path):  # noqa: PTH110 (it never raises)
        raise FileNotFoundError(f"there is no run folder or weights file {path}")
    return Entrant(name, _TRAINED, {"path": str(path.resolve()), **options})


def resolve(source: str) -> Any:
    """Import "module:name" or "file.py:name"."""
    place, _, name = source.rpartition(":")
    try:
        is_file = place.lower().endswith(".py")
        module = _import_file(Path(place)) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise ImportError(f"there is no module {place}") from None
        raise _unusable(f"load {place}", error) from error
    if not hasattr(module, name):
        names = [known for known, value in vars(module).items() if callable(value)]
        nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.5)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise (UnusableAgent if is_file else ImportError)(f"{place} has no {name!r}{hint}")
    return getattr(module, name)


def _import_file(file: Path) -> ModuleType:
    """Import a file under a name made from its path and text, so that no two bots collide."""
    text = file.read_bytes()
    name = f"_escoba_bot_{hashlib.sha256(os.fsencode(file) + text).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:
            with _own_neighbours(file.parent):
                exec(compile(text, file, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@contextmanager
def _own_neighbours(folder: Path) -> Iterator[None]:
    """Let a file import those beside it, then forget them: another bot may use the same names."""
    known = set(sys.modules)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        new = set(sys.modules) - known
        neighbours = {name for name in new if _lies_in(folder, name)}
        for name in new:
            if name.partition(".")[0] in neighbours:
                del sys.modules[name]
        sys.path.remove(str(folder))


def _lies_in(folder: Path, name: str) -> bool:
    found = getattr(sys.modules[name], "__spec__", None)
    places = [found.origin, *(found.submodule_search_locations or ())] if found else []
    return str(folder / name) in places or str(folder / f"{name}.py") in places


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
