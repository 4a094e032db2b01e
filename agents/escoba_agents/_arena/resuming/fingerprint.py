"""Telling whether a bot's files have changed since a result was kept. `recheck` finds more."""

import ast
import copy
import functools
import hashlib
import inspect
import marshal
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import cloudpickle

from escoba_env import Rules

from ..._core.agent import BuiltInAgent
from ..._core.entrants import Entrant
from ..._core.program import split_command
from ..._core.registry import BUILT_IN
from ..._heuristics.win_chances import WIN_CHANCES_FILE
from ..._network.weights_file import fifth_deal_path, shipped_path
from ..._text.agent import TextAgent
from ..._text.transcript import is_transcript

_PACKAGE = Path(__file__).parents[2]
_USE_SHIPPED = {BUILT_IN["ppo"], BUILT_IN["champion"]}
# The release in which a built-in agent last changed a move while its weights stayed as they were.
_LAST_CHANGE_OF_PLAY = "1.0.0"
_RUN_WEIGHTS = "weights.safetensors"
_WEIGHTS = (".safetensors", ".pt", ".pth", ".ckpt", ".npy", ".npz", ".onnx", ".pkl", ".zip", ".h5")


def fingerprint(entrant: Entrant, rules: Rules, usable: bool = True) -> str:
    """Hash an entrant's code, options and weights. Where its files lie makes no difference.

    Whether it loads counts too, since installing a library mends a bot and changes no file of it.
    """
    digest = hashlib.sha256(b"" if usable else b"unusable")
    for part in _parts(entrant, rules):
        if isinstance(part, Path):
            with part.open("rb") as file:
                part = hashlib.file_digest(file, "sha256").hexdigest()
        digest.update(ascii(part).encode())
    return digest.hexdigest()[:32]


def _parts(entrant: Entrant, rules: Rules) -> Iterator[Any]:
    source = entrant.source
    if entrant.is_program and isinstance(source, str):
        for word in split_command(entrant.options["run"]):
            file = Path(entrant.options["folder"], word)
            yield file if os.path.isfile(file) else word  # noqa: PTH113 (it never raises)
        return
    if first := str(source) == BUILT_IN["ppo-v1"]:
        source = BUILT_IN["ppo"]  # so that `ppo=ppo-v1` goes on from release 1's deals of `ppo`
    if entrant.built_in:
        yield _LAST_CHANGE_OF_PLAY
        if not isinstance(source, str) or source in _USE_SHIPPED:
            yield from _shipped_files(rules, first)
    if isinstance(source, str):
        place, _, name = source.rpartition(":")
        yield name
        if place.lower().endswith(".py"):
            yield from _code_files(Path(place), Path(place).parent, set())
        elif not entrant.built_in:
            yield from _module_files(place)
    else:
        yield from _object_parts(source)
    for option, value in sorted(entrant.options.items()):
        yield option
        yield from _named_files(value) or [value]


def _shipped_files(rules: Rules, first: bool) -> list[Path]:
    """List the networks for these rules, and the winning chances."""
    files = [shipped_path(rules, first), WIN_CHANCES_FILE]
    if rules.players == 2 and not first:
        files.append(fifth_deal_path())
    return [file for file in files if file.is_file()]


def _named_files(value: Any) -> list[Path]:
    """List the files that an option names: one, a run folder's weights, or all in a folder."""
    if not isinstance(value, str) or not value:
        return []
    path = Path(os.path.expanduser(value))  # noqa: PTH111 (it never raises)
    with suppress(OSError, ValueError):
        # SB3 adds ".zip" to a path by itself.
        for file in (path, path / _RUN_WEIGHTS, Path(f"{path}.zip")):
            if file.is_file():
                return [] if is_transcript(file) else [file]
        return sorted(file for file in path.iterdir() if file.is_file())
    return []


def _module_files(name: str) -> Iterator[Any]:
    """Find an installed module as `import` would, but without running its packages."""
    yield name
    folders, file = None, getattr(sys.modules.get(name), "__file__", None)
    for part in () if file else name.split("."):
        if not (found := PathFinder.find_spec(part, folders)):
            return
        folders, file = list(found.submodule_search_locations or ()), found.origin
    if file and os.path.isfile(file):  # noqa: PTH113
        depth = name.count(".") + (Path(file).stem == "__init__")
        yield from _code_files(Path(file), Path(file).parents[depth], set(), name.split(".")[0])


def _code_files(file: Path, root: Path, seen: set[Path], package: str = "") -> Iterator[Path]:
    """Yield a source file, those under `root` that it imports, and weights files that it names.

    With `package`, only that package's modules count: its neighbours are other libraries.
    """
    if file in seen or not os.path.isfile(file):  # noqa: PTH113 (it never raises)
        return
    seen.add(file)
    yield file
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes()))) if file.suffix == ".py" else []
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in nodes:
        for other in _mentioned(node, file, root):
            ours = any(other.is_relative_to(root / name) for name in ("escoba_env", _PACKAGE.name))
            if other.suffix != ".py" or (not ours and other.is_relative_to(root / package)):
                yield from _code_files(other, root, seen, package)


def _mentioned(node: ast.AST, file: Path, root: Path) -> Iterator[Path]:
    """Yield the places where what a node imports or names might be."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        if node.value.lower().endswith(_WEIGHTS):
            yield from (file.parent / node.value, Path(node.value).absolute())
    elif isinstance(node, ast.Import | ast.ImportFrom):
        level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
        for alias in node.names:
            place = file.parents[min(level, len(file.parents)) - 1] if level else root
            for part in filter(None, f"{module}.{alias.name}".split(".")):
                yield from (place / f"{part}.py", place / part / "__init__.py")
                place /= part


def _object_parts(agent: Any) -> Iterator[Any]:
    """Describe a class, function or instance. One that can't be described counts as changed."""
    try:
        if inspect.ismethod(agent):
            yield agent.__name__
            agent = agent.__self__
        if inspect.isfunction(agent):
            cells = [cell.cell_contents for cell in agent.__closure__ or ()]
            yield _code(agent), cloudpickle.dumps((agent.__defaults__, cells))
            return
        for kind in (agent if inspect.isclass(agent) else type(agent)).__mro__:
            yield kind.__qualname__
            if not issubclass(kind, BuiltInAgent):
                for name, member in vars(kind).items():
                    if inspect.isfunction(member):
                        yield name, _code(member), cloudpickle.dumps(member.__defaults__)
                    elif isinstance(member, int | float | str | tuple) and name[:2] != "__":
                        yield name, member
        if isinstance(agent, BuiltInAgent):  # a match doesn't use its own random stream
            agent = copy.copy(agent)
            agent._reseed(0)
        if isinstance(agent, TextAgent):
            yield from _asking_parts(agent)
        elif not inspect.isclass(agent):
            _, arguments, *state = agent.__reduce_ex__(2)
            arguments = [argument for argument in arguments if argument is not type(agent)]
            yield hashlib.sha256(cloudpickle.dumps((arguments, state))).digest()
    except Exception:
        yield uuid.uuid4().hex


def _asking_parts(agent: TextAgent) -> Iterator[Any]:
    """Take the function's code and plain values, and not its client, which pickles badly."""
    ask, given = agent._asker, list(vars(agent).values())
    if isinstance(ask, functools.partial):
        given += [*ask.args, *ask.keywords.values()]
        ask = ask.func
    if inspect.isfunction(ask):
        given += [*(ask.__defaults__ or ()), *(it.cell_contents for it in ask.__closure__ or ())]
        given += [
            it for name in ask.__code__.co_names if isinstance(it := ask.__globals__.get(name), str)
        ]
    else:
        given += getattr(getattr(ask, "__self__", ask), "__dict__", {}).values()
    yield _code(ask if inspect.isroutine(ask) else type(ask).__call__)
    yield [value for value in given if isinstance(value, int | float | str)]
    yield type(agent._fallback).__qualname__


def _code(function: Any) -> str | bytes:
    try:
        return inspect.getsource(function)
    except OSError:
        return marshal.dumps(function.__code__, 2)
