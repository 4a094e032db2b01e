"""Files of records, one game a line."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .._support.files import locked, naming, replacing
from .._support.reading import encode_as_in, read_lines
from .record import FORMAT, MAX_LINE, Record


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
    """Write games to a file, in place of all that it holds. It changes once all are written."""
    with locked(Path(path), wait=60), replacing(Path(path)) as file:
        for record in records:
            if not isinstance(record, Record):
                raise TypeError(f"records must be Record objects, not {type(record).__name__}")
            file.write(record.to_json().encode() + b"\n")


def check_record_file(path: Path) -> None:
    """Refuse a path at which games can't be written, or would harm a file that isn't of games."""
    if path.is_dir():
        raise ValueError(f"{path} isn't a file")
    for number, line in itertools.islice(record_lines(path) if path.is_file() else (), 1):
        if not re.match(rf'\s*{{.*"{FORMAT.name}"', line):  # the line may have been cut off since
            raise ValueError(
                f"{path}, line {number}: not an Escoba record, so the file is left as it is; "
                "name another for the games"
            )


def append_record(path: Path, record: Record | None) -> None:
    """Add a game, or with None see that one could be added. Earlier games keep every byte."""
    with locked(path, wait=1):  # long enough for another game to be added, and no longer
        check_record_file(path)
        with naming(path), path.open("a+b", buffering=0) as file:
            if record is None:
                return
            newline, end = encode_as_in(file, "\n"), file.seek(0, os.SEEK_END)
            file.seek(max(end - len(newline), 0))
            gap = b"" if file.read() in (b"", newline) else newline
            line = memoryview(gap + encode_as_in(file, record.to_json() + "\n"))
            try:
                while line:
                    line = line[file.write(line) :]
            except OSError:
                file.truncate(end)
                raise
