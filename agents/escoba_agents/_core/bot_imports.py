"""A bot's own part of `sys.path` and `sys.modules`, which is in place only while its code runs.

Two bots may each have a module called `brain`, and so may the program that loads them. Python has
one `sys.modules`, so each bot's modules are swapped in for its calls, and out again after them.
"""

import functools
import inspect
import os
import sys
import threading
import types
from collections.abc import Callable, Coroutine, Generator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, ClassVar

_ENTRY_POINTS = ["__init__", "__call__", "reset", "act", "act_batch"]
_ENTRY_POINTS += ["probabilities", "probabilities_batch", "match_over"]
_LIBRARIES = [Path(os.__file__).parent.resolve()]
_LIBRARIES += [Path(entry).resolve() for entry in sys.path if str(entry).endswith("-packages")]


class BotImports:
    """A context, which may be entered again. The bot that entered last is the one in place."""

    _entered: ClassVar[list["BotImports"]] = []
    _lock = threading.RLock()

    def __init__(self, *front: str) -> None:
        self._front, self._back = list(front), list[str]()  # before and after the host's path
        self._modules: dict[str, Any] = {}
        self._shadowed: list[str] = []  # the host's modules of which the bot has its own
        self._checked: tuple[Any, ...] = ()  # the state of things in which those were found

    def __reduce__(self) -> Any:
        return BotImports, (*self._front, *self._back)

    def __deepcopy__(self, _memo: Any) -> "BotImports":
        return self

    def __enter__(self) -> None:
        with self._lock:
            self._switch([*self._entered, self])

    def __exit__(self, *_: object) -> None:
        with self._lock:
            entered = self._entered[::-1]
            entered.remove(self)
            self._switch(entered[::-1])

    def guard(self, agent: Any, module: str) -> Any:
        """Have a function, or the methods of a class or object of `module`, run in this context."""
        if inspect.isroutine(agent):
            return self._guarded(agent)
        kind = agent if inspect.isclass(agent) else type(agent)
        if inspect.isroutine(getattr(agent, "__dict__", {}).get("_asker")):  # a TextAgent's
            agent._asker = self._guarded(agent._asker)
        own = kind.__module__ == module or kind.__module__ in self._modules
        for name in _ENTRY_POINTS if own else ():
            method = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
            if isinstance(method, staticmethod | classmethod):
                setattr(kind, name, type(method)(self._guarded(method.__func__)))
            elif inspect.isfunction(method):
                setattr(kind, name, self._guarded(method))
        return agent

    def missed_its_own(self) -> bool:
        """Tell whether the bot has added a folder that should have hidden a module of the host."""
        before = self._shadowed
        self._find_shadowed()
        if missed := self._shadowed != before:
            self._modules.clear()
        return missed

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if getattr(function, "_bot_imports", None) is self:
            return function

        @functools.wraps(function)
        def guarded(*arguments: Any, **keywords: Any) -> Any:
            return self._call(function, *arguments, **keywords)

        vars(guarded)["_bot_imports"] = self
        return guarded

    def _call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        with self:
            result = function(*arguments, **keywords)
        if inspect.iscoroutine(result):
            return self._await(result)
        if getattr(function, "__name__", "") in ("__init__", "reset") and arguments:
            own = getattr(arguments[0], "__dict__", {})  # as in `self.act = self.act_boldly`
            for name in _ENTRY_POINTS:
                if inspect.isroutine(own.get(name)):
                    own[name] = functools.partial(self._call, own[name])
        return result

    async def _await(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """Be in place for each stretch of a coroutine, but not while it waits."""

        @types.coroutine
        def stretches() -> Generator[Any, Any, Any]:
            resume: Any = coroutine.send
            given = None
            while True:
                try:
                    with self:
                        awaited = resume(given)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, given = coroutine.send, (yield awaited)
                except BaseException as error:
                    resume, given = coroutine.throw, error

        return await stretches()

    def _switch(self, entered: list["BotImports"]) -> None:
        before, after = self._entered[-1:], entered[-1:]
        self._entered[:] = entered
        if before != after:
            for bot in before:
                bot._take_out()
            for bot in after:
                bot._put_in()

    def _put_in(self) -> None:
        self._find_shadowed()
        self._host_path, modules = sys.path[:], sys.modules
        sys.path[:] = self._path = self._front + sys.path + self._back
        names = (*self._shadowed, *self._modules)
        self._hidden = {name: modules.pop(name) for name in names if name in modules}
        modules.update(self._modules)
        self._count, self._newest = len(modules), next(reversed(modules))

    def _take_out(self) -> None:
        if sys.path != self._path:
            self._claim_folders()
        modules = sys.modules
        if len(modules) != self._count or next(reversed(modules)) != self._newest:
            self._claim_modules()  # first, since a namespace package's folders follow the path
        sys.path[:] = self._host_path
        self._modules = {name: modules.pop(name) for name in self._modules if name in modules}
        modules.update(self._hidden)

    def _claim_folders(self) -> None:
        """Keep what the bot has added to the path. What a library has added stays for everybody."""
        rest = sys.path[:]
        for entry in reversed(self._host_path):
            if entry in rest:
                rest.pop(len(rest) - 1 - rest[::-1].index(entry))
        shared = [i for i, entry in enumerate(sys.path) if _is_library(entry)]
        before_libraries = sys.path[: min(shared, default=len(sys.path))]
        own = [entry for entry in dict.fromkeys(rest) if not _is_library(entry)]
        self._front = [entry for entry in own if entry in before_libraries]
        self._back = [entry for entry in own if entry not in before_libraries]
        self._host_path += [entry for entry in rest if _is_library(entry)]

    def _claim_modules(self) -> None:
        """Keep the new modules that came from the bot's folders, with their submodules."""
        names = list(sys.modules)
        newer = names[names.index(self._newest) + 1 :] if self._newest in names else []
        own = [Path(entry).resolve() for entry in self._front + self._back]
        hosts = {Path(entry).resolve() for entry in self._host_path}.difference(own)
        for name in sorted(newer):
            if "." in name:
                is_own = name.partition(".")[0] in self._modules
            else:
                root = _root_of(sys.modules[name])
                inside = root is not None and any(map(root.is_relative_to, own))
                is_own = inside and root not in hosts and not _is_library(root)
            if is_own:
                self._modules[name] = sys.modules[name]

    def _find_shadowed(self) -> None:
        if self._checked == (state := (len(sys.modules), *self._front, *self._back)):
            return
        self._checked, folders, shadowed = state, self._front + self._back, set()
        for name in [name for name in list(sys.modules) if "." not in name]:
            if (root := _root_of(sys.modules.get(name))) and not _is_library(root):
                found = PathFinder.find_spec(name, folders)
                if found and found.origin and _root_of(found) != root:
                    shadowed.add(name)
        shadowed -= {"__main__", "escoba_env", "escoba_agents"}
        self._shadowed = [name for name in list(sys.modules) if name.partition(".")[0] in shadowed]


def _root_of(module: Any) -> Path | None:
    """Return the folder in which a top-level module, or its spec, was found."""
    spec = module if isinstance(module, ModuleSpec) else getattr(module, "__spec__", None)
    if not isinstance(spec, ModuleSpec):
        return None
    file = spec.origin if spec.has_location else None
    place = next(iter(spec.submodule_search_locations or ()), file)
    return _folder_of(place) if place else None


@functools.cache
def _folder_of(place: str) -> Path:
    return Path(place).parent.resolve()


@functools.cache
def _is_library(folder: Any) -> bool:
    """Tell whether a folder is of this Python's own libraries, which everybody shares."""
    return any(map(Path(folder).resolve().is_relative_to, _LIBRARIES))
