"""The TOML files that people write: configs and positions."""

import os
import tomllib
from collections.abc import Collection
from typing import Any

from .checks import suggest
from .formats import Format
from .reading import read_text

_WORDS = ("prime", "device", "precision")  # keys whose values may be in any case too


def read_toml(path: str | os.PathLike[str], known: Collection[str], kind: Format) -> dict[str, Any]:
    """Return a file's keys and values. Keys may be in any case, with dashes for underscores."""
    text, given = read_text(path), {}
    try:
        for key, value in tomllib.loads(text).items():
            name = key.lower().replace("-", "_")
            if name in given:
                raise ValueError(f"{name} is given twice")
            given[name] = value.lower() if name in _WORDS and isinstance(value, str) else value
        kind.check_version("it", given.pop("version", kind.version))
        for name in given:
            if name not in known:
                raise ValueError(f"unknown key {name!r:.60}{suggest(name, known)}")
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
    return given
