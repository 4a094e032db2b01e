"""Files of records, one game a line."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._support.files import replacing
from .._support.reading import read_lines
from .record import MAX_LINE, Record


def record_lines(path: str | os.PathLike[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines that aren't blank, with their numbers."""
    # A byte that isn't text can only spoil a name: anywhere else the checks refuse it.
    lines = enumerate(read_lines(path, MAX_LINE, errors="replace"), 1)
    return ((number, line) for number, line in lines if line.strip())


def read_line(path: str | os.PathLike[str], number: int, line: str) -> Record:
    try:
        return Record.from_json(line)
    except ValueError as error:
        raise ValueError(f"{path}, line {number}: {error}") from None


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Yield a file's games one by one. A bad one raises ValueError, naming its line and move."""
    for number, line in record_lines(path):
        yield read_line(path, number, line)


def write_records(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    """Write games to a file. It is replaced only once all are written."""
    target = Path(path)
    with replacing(target.resolve() if target.is_symlink() else target) as file:
        for record in records:
            if not isinstance(record, Record):
                raise TypeError(f"records must be Record objects, not {type(record).__name__}")
            file.write(record.to_json().encode() + b"\n")
