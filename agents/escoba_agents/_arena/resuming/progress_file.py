"""The file from which a match resumes: a heading, then a line for each finished block."""

import json
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from escoba_env._internal import stored_rules
from escoba_env._support.files import move_aside, naming, write_atomically
from escoba_env._support.formats import Format

from ..block import Block, Incident
from ..fixture import Fixture

FORMAT = Format("escoba-match-progress", 1)
_MAX_LINE = 1 << 24


def kept_seed(path: Path) -> int | None:
    """Return the seed of the match in a file, if there is one."""
    heading = _read_heading(path)
    return heading.get("seed") if heading else None


def _read_heading(path: Path) -> dict[str, Any] | None:
    try:
        with path.open("rb") as file:
            line = file.readline(_MAX_LINE)
    except FileNotFoundError:
        return None
    if not line:
        return None
    try:
        heading = json.loads(line)
        name, version = heading["format"], heading["version"]
    except (KeyError, RecursionError, TypeError, ValueError):
        name = version = None
    if name != FORMAT.name:
        raise ValueError(f"{path} isn't the progress of a match; name a new file to resume from")
    FORMAT.check_version(path, version)
    return heading


class ProgressFile:
    """Read `blocks` as far as they are wanted, and `add` goes on from the last that was kept.

    Nothing is written before the first `add`. With `fresh`, what the file holds counts for nothing.
    """

    def __init__(
        self, path: Path, fixture: Fixture, fingerprints: Sequence[str], fresh: bool = False
    ) -> None:
        self.name, self.path, self._forfeits = path, path.absolute(), fixture.forfeits
        self._heading = FORMAT.heading | {
            "agents": [entrant.name for entrant in fixture.entrants],
            "rules": stored_rules(fixture.rules),
            "seed": fixture.seed,
            "move_time": fixture.move_time if fixture.timed else None,
            "fingerprints": list(fingerprints),
        }
        self._end = 0  # of what is kept
        self.frozen = False  # set when the file holds more deals than the match, to keep them
        if (kept := _read_heading(path)) and not fresh:
            if difference := _difference(kept, self._heading):
                raise self.refusal(difference)
            with path.open("rb") as file:
                self._end = len(file.readline(_MAX_LINE))
        self._first_block = self._end

    def refusal(self, reason: str) -> ValueError:
        return ValueError(f"can't resume from {self.name}: {reason}. Use --fresh to start anew")

    def blocks(self) -> Iterator[Block]:
        """Yield the finished blocks. Each is kept once the next is asked for.

        A line that was cut off or damaged ends them, so its deals are played again.
        """
        start, self._end = 0, self._first_block
        if not self._end:
            return
        with self.path.open("rb") as file:
            file.seek(self._end)
            while (block := _read_block(file.readline(_MAX_LINE))) and block.start == start:
                if block.incidents and not self._forfeits:
                    raise self.refusal("it holds forfeited games, so it needs --on-error forfeit")
                yield block
                start, self._end = block.stop, file.tell()

    def forget(self) -> None:
        self._end = self._first_block = 0

    def add(self, block: Block) -> None:
        if self.frozen:
            return
        if not self._end:
            move_aside(self.path, "the deals")
            write_atomically(self.path, heading := json.dumps(self._heading) + "\n")
            self._end = len(heading)
        fields = {
            "start": block.start,
            "rounds": block.rounds.tolist(),
            "counts": block.counts.tolist(),
            "seconds": block.seconds,
            "moves": block.moves,
            "incidents": [vars(incident) for incident in block.incidents],
        }
        line = json.dumps({"check": _checksum(fields)} | fields, separators=(",", ":"))
        with naming(self.name), self.path.open("r+b") as file:
            file.seek(self._end)
            file.truncate()
            file.write(line.encode() + b"\n")
            self._end = file.tell()


def _checksum(fields: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(fields).encode())


def _read_block(line: bytes) -> Block | None:
    try:
        fields = json.loads(line)
        if not line.endswith(b"\n") or fields.pop("check") != _checksum(fields):
            return None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return None
    return Block(
        fields["start"],
        np.array(fields["rounds"], np.int64),
        np.array(fields["counts"], np.int64),
        fields["seconds"],
        fields["moves"],
        [Incident(**incident) for incident in fields["incidents"]],
    )


def _difference(kept: dict[str, Any], heading: dict[str, Any]) -> str | None:
    for key in ("agents", "rules", "seed", "move_time"):
        if kept.get(key) != heading[key]:
            return f"it has {key} {json.dumps(kept.get(key))}, not {json.dumps(heading[key])}"
    before = str(kept.get("fingerprints"))
    for name, now in zip(heading["agents"], heading["fingerprints"], strict=True):
        if now not in before:
            return f"the code, options or weights of {name} have changed"
    return None if kept["fingerprints"] == heading["fingerprints"] else "the agents have changed"
