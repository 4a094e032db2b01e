"""Writing a match's games to a file as they finish."""

import itertools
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
    sides, end, games, last, deals = fixture.rules.sides, 0, 0, [], 0
    if deals_kept and path.is_file():
        with path.open("rb") as file:
            lines = iter(lambda: file.readline(MAX_LINE), b"")
            for _, of_deal in itertools.islice(itertools.groupby(lines, _first_deck), deals_kept):
                last = list(itertools.islice(of_deal, sides))
                end, games, deals = end + sum(map(len, last)), games + len(last), deals + 1
    whole = deals == deals_kept and (fixture.distinct or games == deals * sides)
    if deals_kept and not (whole and _is_of_deal(path, games, last, fixture, deals - 1)):
        held = "distinct games" if fixture.distinct else f"{deals_kept * sides:,} games"
        raise ValueError(
            f"{path} doesn't hold the {held} that the match resumes after; "
            "leave out the record, or use --fresh"
        )
    return end


def _first_deck(line: bytes) -> bytes:
    return line.partition(b'"decks":["')[2].partition(b'"')[0]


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


def _is_of_deal(path: Path, games: int, lines: list[bytes], fixture: Fixture, deal: int) -> bool:
    if not lines[-1].endswith(b"\n"):
        return False
    record = read_line(path, games - len(lines) + 1, lines[0].decode(errors="replace"))
    dealt = Game(fixture.rules, seed=int(fixture.game_seeds(range(deal, deal + 1))[0]))
    names = tuple(fixture.entrants[index].name for index in fixture.holders(1)[0])
    return record.agents == names and record._start().view() == dealt.view()
