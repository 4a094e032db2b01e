"""Importing a user's file or module."""

import difflib
import hashlib
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import UnusableAgent, unusable


def look_in_working_folder(module: str) -> None:
    """Make the `escoba` command find a user's module where `python -m` would."""
    here = str(Path.cwd())
    if here not in sys.path and PathFinder.find_spec(module, [here]):
        sys.path.append(here)


def resolve(source: str) -> Any:
    """Import "module:name" or "file.py:name"."""
    place, _, name = source.rpartition(":")
    try:
        is_file = place.lower().endswith(".py")
        module = _import_file(Path(place)) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise ImportError(f"there is no module {place}") from None
        raise unusable(f"load {place}", error) from error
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
