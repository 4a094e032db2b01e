"""The file from which a match resumes: a heading, then a line for each finished block.

A deal that ends before its turn gets an *early* line at once, which holds its recorded games too.
It gets an ordinary line when its turn comes.
"""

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
_ARRAYS = ("rounds", "counts", "luck", "asked")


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
        raise ValueError(f"{path} isn't the progress of a match: move it, or name a new file")
    FORMAT.check_version(path, version)
    return heading


class ProgressFile:
    """Read `blocks` as far as they are wanted, and `add` goes on from the last that was kept.

    Nothing is written before the first `add`. With `fresh`, what the file holds counts for nothing.
    """

    def __init__(
        self, path: Path, fixture: Fixture, fingerprints: Sequence[str], fresh: bool = False
    ) -> None:
        self.name, self.path = path, path.absolute()
        self._heading = FORMAT.heading | {
            "agents": [entrant.name for entrant in fixture.entrants],
            "rules": stored_rules(fixture.rules),
            "seed": fixture.seed,
            "move_time": fixture.move_time if fixture.timed else None,
            "fingerprints": list(fingerprints),
        }
        self._fixture, self._end = fixture, 0  # of what is kept
        self.early: dict[int, Block] = {}  # by deal: those after the last block that was read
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
            while fields := _read_line(file.readline(_MAX_LINE)):
                block = self._check(_as_block(fields))
                if "early" in fields:
                    self.early[block.start] = block
                elif block.start == start:
                    self.early.pop(start, None)
                    yield block
                    start = block.stop
                else:
                    return
                self._end = file.tell()

    def every_block(self) -> Iterator[Block]:
        yield from self.blocks()
        yield from self.early.values()

    def _check(self, block: Block) -> Block:
        if block.incidents and not self._fixture.forfeits:
            raise self.refusal("it holds forfeited games, so it needs --on-error forfeit")
        if block.luck is None and self._fixture.known is not None:
            raise self.refusal(
                "it holds deals played without --adjust-luck (if they were recorded, "
                "`escoba replay FILE --adjust-luck` adjusts them)"
            )
        return block

    def forget(self) -> None:
        self._end = self._first_block = 0
        self.early.clear()

    def add(self, block: Block, early: bool = False) -> None:
        if self.frozen:
            return
        if not self._end:
            move_aside(self.path, "the deals")
            write_atomically(self.path, heading := json.dumps(self._heading) + "\n")
            self._end = len(heading)
        fields = {
            "start": block.start,
            "seconds": block.seconds,
            "moves": block.moves,
            "incidents": [vars(incident) for incident in block.incidents],
        }
        fields |= {
            name: it.tolist() for name in _ARRAYS if (it := getattr(block, name)) is not None
        }
        fields |= {"singly": True} if block.singly else {}
        if early:
            fields["early"] = [[games.decode() for games in block.records], block.copies]
        line = json.dumps({"check": _checksum(fields)} | fields, separators=(",", ":"))
        with naming(self.name), self.path.open("r+b") as file:
            file.seek(self._end)
            file.truncate()
            file.write(line.encode() + b"\n")
            self._end = file.tell()


def _checksum(fields: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(fields).encode())


def _read_line(line: bytes) -> dict[str, Any] | None:
    try:
        fields = json.loads(line)
        if not line.endswith(b"\n") or fields.pop("check") != _checksum(fields):
            return None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return None
    return fields


def _as_block(fields: dict[str, Any]) -> Block:
    arrays: Any = {name: np.array(fields[name], np.int64) for name in _ARRAYS if name in fields}
    records, copies = fields.get("early", ([], []))
    return Block(
        start=fields["start"],
        seconds=fields["seconds"],
        moves=fields["moves"],
        incidents=[Incident(**incident) for incident in fields["incidents"]],
        records=[games.encode() for games in records],
        copies=copies,
        singly=fields.get("singly", False),
        **arrays,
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
