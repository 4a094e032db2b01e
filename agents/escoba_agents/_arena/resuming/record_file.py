"""Writing a match's games to a file as they finish."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from escoba_env import Game
from escoba_env._internal import MAX_LINE, check_record_file, read_line
from escoba_env._support.files import locked, move_aside, naming

from ..fixture import Fixture


@contextmanager
def claim_records(path: Path | None) -> Iterator[None]:
    """Hold a file of games for writing, having checked it. A pipe or a device needs no lock."""
    with locked(path) if path and (path.is_file() or not path.exists()) else nullcontext():
        if path:
            check_record_file(path)
        yield


def kept_size(path: Path, fixture: Fixture, deals_kept: int) -> int:
    """Return where the games of `deals_kept` deals end, in a file that must hold them."""
    games, line, end = deals_kept * fixture.rules.sides, b"", 0
    if games and path.is_file():
        with path.open("rb") as file:
            for _ in range(games):
                line = file.readline(MAX_LINE)
            end = file.tell()
    if games and not (line.endswith(b"\n") and _ends_deal(path, games, line, fixture)):
        raise ValueError(
            f"{path} doesn't hold the {games:,} games that the match resumes after; "
            "leave out the record, or use --fresh"
        )
    return end


class RecordWriter:
    """Adds games after a file's first `start` bytes. Its first write moves any others aside."""

    def __init__(self, path: Path, start: int = 0) -> None:
        self._name, self._path, self._start = path, path.absolute(), start
        self._file: BinaryIO | None = None

    def write(self, lines: Iterable[bytes]) -> None:
        with naming(self._name):
            if self._file is None:
                move_aside(self._path, "games", self._start)
                self._file = self._path.open("ab")
            self._file.writelines(lines)
            self._file.flush()

    def close(self) -> None:
        if self._file:
            with naming(self._name):
                self._file.close()


def _ends_deal(path: Path, games: int, line: bytes, fixture: Fixture) -> bool:
    record = read_line(path, games, line.decode(errors="replace"))
    deal = games // fixture.rules.sides - 1
    dealt = Game(fixture.rules, seed=int(fixture.game_seeds(range(deal, deal + 1))[0]))
    names = tuple(fixture.entrants[index].name for index in fixture.holders(1)[-1])
    return record.agents == names and record._start().view() == dealt.view()
