"""The decorators for compiled code, and a disk cache that is neither stale nor required.

numba's own cache looks only at the file that defines a function, so it misses a change in code
inlined from another file, and it raises when it finds no writable folder.
"""

import functools
import hashlib
import multiprocessing
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.extending import register_jitable

from .._support.console import notify
from .._support.files import write_atomically

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they do without numba's reference counting (`_nrt`).
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# A kernel may use constants only from files that match this, or a change in them would be missed.
_COMPILED = re.compile(r"^(@|def )(kernel|inline|always_inline|intrinsic)\b", re.MULTILINE)
_OUR_IMPORT = re.compile(r"^from ((?:\.|escoba_)\S*) import (.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, for Python and other kernels to call. Releases the GIL."""
    if sys.byteorder != "little" or numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return _refuse  # type: ignore[return-value]
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _DiskCache(function)
    return dispatcher


def _refuse(*_: Any) -> None:
    if sys.byteorder != "little":  # observations are expanded from the bytes of a set of cards
        raise ImportError("escoba-env needs a little-endian processor")
    raise ImportError("escoba-env's engine runs only compiled: unset NUMBA_DISABLE_JIT")


def inline(function: Function) -> Function:
    """Mark `function` as a part of kernels: it is compiled into them, and isn't for Python."""
    return register_jitable(pipeline_class=_PartCompiler, **_OPTIONS)(function)


def always_inline(function: Function) -> Function:
    """Do as `inline`, and paste the code at every call, where LLVM might have kept a call."""
    return register_jitable(forceinline=True, pipeline_class=_PartCompiler, **_OPTIONS)(function)


class _PartLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):
    """Leaves optimising a part, and making machine code of it, to the kernel that it ends up in.

    numba does both for every function with all that it calls, which slows the first start a lot.
    """

    def compile_extra(self, function: Any) -> Any:
        state: Any = self.state
        state.library = _PartLibrary(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        compiled = super().compile_extra(function)
        handle = [function].copy  # numba files a function under a built-in, which is never called
        state.targetctx.insert_user_function(handle, compiled.fndesc, [compiled.library])
        return compiled._replace(entry_point=handle)


@functools.cache
def _fingerprint(module_name: str) -> bytes:
    """Hash a module of compiled code with all the others that it imports, however indirectly."""
    module = sys.modules[module_name]
    source = Path(module.__file__).read_text(encoding="utf-8") if module.__file__ else ""
    if not _COMPILED.search(source):
        return b""
    digest = hashlib.sha256(source.encode())
    for imported, names in _OUR_IMPORT.findall(source):
        home = resolve_name(imported, module.__package__)
        for name in (home, *(f"{home}.{name}" for name in names.split(", "))):
            digest.update(_fingerprint(name) if name in sys.modules else b"")
    return digest.digest()


def _cache_folders(source: Path) -> list[Path]:
    """List the places for compiled code, best first. None is shared with other users."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    folders = [source.parent / "__pycache__"]
    with suppress(RuntimeError):  # there is no home
        user = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        folders.append(Path(user or Path.home() / ".cache") / "escoba-env")
    return folders


@functools.cache
def _say_compiling() -> None:
    if multiprocessing.parent_process() is None:
        notify("compiling for this machine; later runs start faster")


class _DiskCache(NullCache):
    """One file a kernel and signature, replaced atomically, so that processes can race."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._source = Path(function.__code__.co_filename).resolve()
        # Taken on import, so that it describes the code in memory even if the files then change.
        self._fingerprint = _fingerprint(function.__module__)

    def _files(self, signature: object, codegen: Any) -> list[Path]:
        checked = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        build = (sys.version, numba.__version__, checked, codegen.magic_tuple())
        key = hashlib.sha256(repr((self._source, str(signature), build)).encode()).hexdigest()
        name = f"{self._name}-{key[:20]}.kernel"
        return [folder / name for folder in _cache_folders(self._source)]

    def _seal(self, body: bytes) -> bytes:
        """Tie a file to today's sources and to its own bytes: an old or damaged one is a miss."""
        return hashlib.sha256(self._fingerprint + body).digest()

    def load_overload(self, sig: object, target_context: Any) -> Any:
        for file in self._files(sig, target_context.codegen()):
            with suppress(OSError):
                stored = file.read_bytes()
                seal, body = stored[:32], stored[32:]
                if seal == self._seal(body):
                    return CompileResult._rebuild(target_context, *pickle.loads(body))
        _say_compiling()
        return None

    def save_overload(self, sig: object, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses that only this process has
            return
        body = serialize.dumps(cres._reduce())
        for file in self._files(sig, cres.codegen):
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, self._seal(body) + body)
                return
