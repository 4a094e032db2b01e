"""A roster: a text file with one agent's spec a line."""

import os
import re
from dataclasses import replace
from pathlib import Path

from escoba_env._support.reading import read_text

from .._core.entrants import Entrant
from .._core.program import split_command
from .._core.registry import BUILT_IN
from .._core.specs import parse_spec
from .match import enter_all

_COMMENT = re.compile(r"^#.*|\s#(\s.*)?$")  # a label such as "team #3" is none


def read_roster(path: str | os.PathLike[str]) -> list[Entrant]:
    """Skip blank lines and comments. Look for files beside the roster first."""
    entrants = []
    for number, text in enumerate(read_text(path).split("\n"), 1):
        if line := _COMMENT.sub("", text.strip()).rstrip():
            try:
                entrants.append(_enter_from(Path(path).resolve().parent, line))
            except (OSError, ValueError) as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
    return entrants


def _enter_from(folder: Path, line: str) -> Entrant:
    spec = parse_spec(line)
    if spec.source.lower() == "program" and "run" in spec.options:
        (entrant,) = enter_all([line])
        beside = any(os.path.isfile(folder / word) for word in split_command(spec.options["run"]))  # noqa: PTH113
        home = folder / str(spec.options.get("folder", ""))
        if beside or "folder" in spec.options:
            return replace(entrant, options=entrant.options | {"folder": str(home)})
        return entrant
    source = spec.source.replace("\\", "/")
    places = (folder / source, folder / (source.rpartition(":")[0] or source))
    if source.lower() not in BUILT_IN and any(map(os.path.exists, places)):
        after_label = 0 if spec.name == line else len(spec.name)
        options = line[line.index(spec.source, after_label) + len(spec.source) :]
        line = f"{folder / source}{options}"
    return replace(enter_all([line])[0], name=spec.name)
