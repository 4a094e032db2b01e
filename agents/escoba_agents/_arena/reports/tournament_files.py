"""A tournament's files: JSON, two CSV tables and a page."""

import csv
import io
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from escoba_env._support.console import printable
from escoba_env._support.files import write_atomically
from escoba_env._support.reading import read_lines

from ..block import SOURCES
from .html_report import write_page
from .tournament_result import FORMAT, TournamentResult

_SIGNS = {  # by which each report is known as ours
    "results.json": FORMAT.name,
    "ratings.csv": "rating_low",
    "pairings.csv": "score_low",
    "report.html": "Escoba tournament",
}
_RATINGS = "rank agent rating rating_low rating_high score margin faults seconds_per_move"
_PAIRINGS = "agent opponent score score_low score_high margin margin_low margin_high"


def check_folder(folder: Path, record: Path | None) -> None:
    """Refuse a folder in which the reports would replace files that aren't a tournament's."""
    files = {folder / name: sign for name, sign in _SIGNS.items()}
    if record and record.resolve() in [file.resolve() for file in files]:
        raise ValueError(f"{record} can't hold both the record and a report")
    for file, sign in files.items():
        if file.exists() and not any(sign in line for line in read_lines(file, 1 << 26, "replace")):
            raise FileExistsError(f"{file} isn't a tournament's: move it, or choose another folder")


def write_reports(result: TournamentResult, folder: Path) -> None:
    ratings, pairings = [], []
    for rank, agent in enumerate(result.agents, 1):
        figures = (agent.rating, *agent.rating_ci, agent.score, agent.margin, agent.faults)
        ratings.append([rank, agent.name, *figures, agent.seconds_per_move, *agent.points.values()])
    for it in result.pairings:
        pairings.append([it.agent, it.opponent, it.score, *it.score_ci, it.margin, *it.margin_ci])
    write_atomically(folder / "results.json", result.to_json() + "\n")
    write_atomically(folder / "ratings.csv", _csv([*_RATINGS.split(), *SOURCES], ratings))
    write_atomically(folder / "pairings.csv", _csv(_PAIRINGS.split(), pairings))
    write_atomically(folder / "report.html", write_page(result))


def _csv(headings: list[str], rows: Iterable[list[Any]]) -> bytes:
    """Write UTF-8 with a byte-order mark, without which Excel garbles accents.

    The version is a last column, which any reader of CSV can take, unlike a comment line.
    """
    text = io.StringIO()
    csv.writer(text).writerow([*headings, "version"])
    cells = ([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [*row, FORMAT.version] for row in cells
    )
    return text.getvalue().encode("utf-8-sig")


def _as_text(name: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula, number or date."""
    name = printable(name)
    start = unicodedata.normalize("NFKC", name).lstrip()[:1]
    return f"'{name}" if start in tuple("=+-@") or start.isdigit() else name
