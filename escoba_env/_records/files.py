"""Files of records, one game a line."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._drafts import replacing
from .record import MAX_LINE, Record


def read_lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines that aren't blank, with their numbers, from UTF-8 or marked UTF-16."""
    with Path(path).open("rb") as raw:
        wide = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        # A byte that isn't text can only spoil a name: anywhere else the checks refuse it.
        with io.TextIOWrapper(raw, "utf-16" if wide else "utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise ValueError(
                        f"{path}, line {number}: a record is at most {MAX_LINE:,} characters long"
                    )
                if line.strip():
                    yield number, line


def read_line(path: str | os.PathLike[str], number: int, line: str) -> Record:
    try:
        return Record.from_json(line)
    except ValueError as error:
        raise ValueError(f"{path}, line {number}: {error}") from None


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Yield a file's games one by one. A bad one raises ValueError, naming its line and move."""
    for number, line in read_lines(path):
        yield read_line(path, number, line)


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write games to a file. It is replaced only once all are written."""
    target = Path(path)
    with replacing(target.resolve() if target.is_symlink() else target) as file:
        for record in records:
            if not isinstance(record, Record):
                raise TypeError(f"records must be Record objects, not {type(record).__name__}")
            file.write(record.to_json().encode() + b"\n")
