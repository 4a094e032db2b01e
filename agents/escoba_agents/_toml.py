"""The TOML files that people write: configs and positions."""

import os
import tomllib
from collections.abc import Collection
from typing import Any

from escoba_env._checks import check_int, suggest

from ._files import read_text

_WORDS = ("prime", "device", "precision")  # keys whose values may be in any case too


def read_toml(path: str | os.PathLike[str], known: Collection[str], version: int) -> dict[str, Any]:
    """Return a file's keys and values. Keys may be in any case, with dashes for underscores.

    `teams = true` means four players, unless the file says otherwise.
    """
    text, given = read_text(path), {}
    try:
        for key, value in tomllib.loads(text).items():
            name = key.lower().replace("-", "_")
            if name in given:
                raise ValueError(f"{name} is given twice")
            given[name] = value.lower() if name in _WORDS and isinstance(value, str) else value
        if check_int("version", given.pop("version", version), 1) > version:
            raise ValueError(f"this release reads up to version {version}: upgrade escoba-env")
        for name in given:
            if name not in known:
                raise ValueError(f"unknown key {name!r:.60}{suggest(name, known)}")
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from None
    return {"players": 4} | given if given.get("teams") is True else given
