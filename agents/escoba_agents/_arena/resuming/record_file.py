"""Writing a match's games to a file as they finish."""

from pathlib import Path
from typing import BinaryIO

from escoba_env import Game
from escoba_env._internal import MAX_LINE, read_line

from ..fixture import Fixture


def open_records(path: Path, fixture: Fixture, deals_kept: int, *, more: bool) -> BinaryIO:
    """Open the file for the games after `deals_kept`, which it must hold already.

    What follows them is dropped, if `more` games are to be played.
    """
    if not deals_kept:
        return path.open("wb" if more else "ab")
    games, line = deals_kept * fixture.rules.sides, b""
    if path.is_file():
        with path.open("rb") as file:
            for _ in range(games):
                line = file.readline(MAX_LINE)
            end = file.tell()
    if not line.endswith(b"\n") or not _ends_deal(path, games, line, fixture):
        raise ValueError(
            f"{path} doesn't hold the {games:,} games that the match resumes after; "
            "leave out the record, or start anew"
        )
    records = path.open("ab")
    if more:
        records.truncate(end)
    return records


def _ends_deal(path: Path, games: int, line: bytes, fixture: Fixture) -> bool:
    record = read_line(path, games, line.decode(errors="replace"))
    deal = games // fixture.rules.sides - 1
    dealt = Game(fixture.rules, seed=int(fixture.game_seeds(range(deal, deal + 1))[0]))
    names = tuple(fixture.entrants[index].name for index in fixture.holders(1)[-1])
    return record.agents == names and record._start().view() == dealt.view()
