"""Importing a user's file or module."""

import difflib
import hashlib
import importlib
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from .bot_imports import BotImports
from .errors import UnusableAgent, unusable

_loaded: dict[str, tuple[ModuleType, BotImports]] = {}  # by file or module name


def look_in_working_folder(module: str) -> None:
    """Make the `escoba` command find a user's module where `python -m` would."""
    here = str(Path.cwd())
    if here not in sys.path and PathFinder.find_spec(module, [here]):
        sys.path.append(here)


def resolve(source: str) -> Any:
    """Import "module:name" or "file.py:name"."""
    place, _, name = source.rpartition(":")
    is_file = place.lower().endswith(".py")
    try:
        module, imports = _import_file(Path(place)) if is_file else _import_module(place)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise ImportError(f"there is no module {place}") from None
        raise unusable(f"load {place}", error) from error
    if not hasattr(module, name):
        names = [known for known, value in vars(module).items() if callable(value)]
        nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.5)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise (UnusableAgent if is_file else ImportError)(f"{place} has no {name!r}{hint}")
    found = getattr(module, name)
    return imports.guard(found, module.__name__) if imports else found


def forget(source: str) -> None:
    """Have a bot's file run again at its next use, since what it reads may have been edited."""
    if (file := source.rpartition(":")[0]).lower().endswith(".py"):
        _loaded.pop(file, None)


def _import_module(name: str) -> tuple[ModuleType, BotImports | None]:
    """Import as Python does, but let a user's module keep to itself what it adds to the path."""
    if name not in sys.modules and not name.startswith("escoba_agents."):
        imports = BotImports()
        with imports:
            _loaded[name] = importlib.import_module(name), imports
    module = importlib.import_module(name)
    return _loaded[name] if name in _loaded and _loaded[name][0] is module else (module, None)


def _import_file(file: Path) -> tuple[ModuleType, BotImports]:
    """Import a file under a name made from its path and text, so that no two bots collide."""
    text = file.read_bytes()
    name = f"_escoba_bot_{hashlib.sha256(os.fsencode(file) + text).hexdigest()[:16]}"
    if str(file) in _loaded and _loaded[str(file)][0].__name__ == name:
        return _loaded[str(file)]
    importlib.invalidate_caches()
    code, imports = compile(text, file, "exec", dont_inherit=True), BotImports(str(file.parent))
    while True:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:
            with imports:
                exec(code, vars(module))
        except Exception:
            if not imports.missed_its_own():
                raise
        else:
            if not imports.missed_its_own():
                _loaded[str(file)] = module, imports
                return module, imports
