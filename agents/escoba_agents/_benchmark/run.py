"""A benchmark from its entries to its files."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from escoba_env._support.checks import check_choice
from escoba_env._support.console import notify
from escoba_env._support.files import locked, write_atomically
from escoba_env._support.reading import read_lines

from .._arena.match import PathLike, enter_all
from .._arena.playing.scheduler import Workers
from .._core.entrants import Entrant
from .._exploitability.oracle import Oracle
from .bench import MOVES_A_DEAL, Bench
from .result import FORMAT, BenchmarkResult, BenchmarkRow, reference_rows
from .seeds import Measured, over_seeds
from .suite import EXACT, PARTS, RULES, SEARCH, SHORT, SUITE, Part, check_parts

MAX_ENTRIES = 200
MINUTES = 30  # that a part may take an agent, unless it is asked for by name
RESULTS, MARKDOWN, LATEX, PNG, PDF = "results.json", "table.md", "table.tex", "plot.png", "plot.pdf"
# About how often a part asks an agent, and how many turns one with a memory replays each time.
_QUESTIONS = {EXACT: (2e6, 14), SEARCH: (5e6, 9)}


@dataclass
class _Method:
    label: str
    entries: list[Entrant]
    measured: dict[str, list[Measured]] = field(default_factory=dict)  # by part
    left_out: dict[str, str] = field(default_factory=dict)


def benchmark(
    agents: Iterable[Any],
    *,
    suite: str = SUITE,
    parts: Iterable[str] | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    concurrency: int | None = None,
    fresh: bool = False,
    progress: bool = False,
) -> BenchmarkResult:
    """Measure agents on a fixed suite, and set them beside its reference results.

    Specs with one label are seeds of one method, and so is a list under one key of a dict. `parts`
    names the parts to take. By default an agent takes those that it can finish in half an hour
    each, and at least the short match. `out` is a folder for the tables and plots, and for finished
    work, which a later call uses again as `match` does. The other arguments are those of `match`.
    """
    check_choice("suite", suite, [SUITE])
    named, methods = None if parts is None else check_parts(parts), _methods(agents)
    if out is not None:
        _check_folder(Path(out))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        cores = stack.enter_context(Workers(workers, concurrency))
        bench = Bench((folder := folder.absolute()) / "progress", cores, progress)
        for method in methods:
            _admit(bench, method)
        bench.folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(locked(folder))
        for method in methods if fresh else ():
            for entry in method.entries:
                bench.forget(entry)
        for part in PARTS.values():
            for method in methods:
                if reason := _reason_to_leave(bench, method, part, named):
                    method.left_out[part.name] = reason
            _take(bench, [it for it in methods if part.name not in it.left_out], part)
        result = BenchmarkResult(SUITE, tuple(map(_row, methods)), reference_rows())
        if not any(row.scores for row in result.methods):
            raise ValueError(f"nothing could be measured: {methods[0].left_out[EXACT.name]}")
        if out is not None:
            write_reports(result, folder)
    return result


def write_reports(result: BenchmarkResult, folder: Path) -> None:
    from .plot import draw_plot  # matplotlib is slow to import

    write_atomically(folder / RESULTS, result.to_json() + "\n")
    write_atomically(folder / MARKDOWN, result.to_markdown())
    write_atomically(folder / LATEX, result.to_latex())
    for name in (PNG, PDF):
        write_atomically(folder / name, draw_plot(result, name[-3:]))


def _check_folder(folder: Path) -> None:
    """Refuse a folder in which the reports would replace files that aren't a benchmark's."""
    results = folder / RESULTS
    if results.exists() and any(
        FORMAT.name in it for it in read_lines(results, 1 << 26, "replace")
    ):
        return
    for file in (folder / name for name in (RESULTS, MARKDOWN, LATEX, PNG, PDF)):
        if file.exists():
            raise FileExistsError(f"{file} isn't a benchmark's: move it, or choose another folder")


def _methods(agents: Iterable[Any]) -> list[_Method]:
    """Group the entries by label."""
    if isinstance(agents, Mapping):
        lists = {label: _seeds(it) for label, it in agents.items()}
        if empty := [label for label, seeds in lists.items() if not seeds]:
            raise ValueError(f"{empty[0]} has no agents")
        labelled = [(str(label), it) for label, seeds in lists.items() for it in enter_all(seeds)]
    else:
        labelled = [(entry.name, entry) for entry in enter_all(agents)]
    if not 1 <= len(labelled) <= MAX_ENTRIES:
        raise ValueError(f"a benchmark takes from 1 to {MAX_ENTRIES} agents, not {len(labelled)}")
    methods: dict[str, _Method] = {}
    for label, entry in labelled:
        methods.setdefault(label, _Method(label, [])).entries.append(entry)
    return list(methods.values())


def _seeds(given: Any) -> list[Any]:
    if isinstance(given, Set):
        return sorted(given, key=str)
    return list(given) if isinstance(given, list | tuple | Iterator | ValuesView) else [given]


def _admit(bench: Bench, method: _Method) -> None:
    method.entries = [bench.admit(entry) for entry in method.entries]
    firsts: dict[tuple[str, str], str] = {}
    for entry in method.entries:
        # Copies of one source file may each read other files beside them.
        place = entry.options if entry.is_program else entry.source
        same = bench.prints[entry.name], str(place) if isinstance(entry.source, str) else ""
        if (first := firsts.setdefault(same, entry.name)) != entry.name:
            raise ValueError(f"{first} and {entry.name} are one agent, so they aren't two seeds")


def _reason_to_leave(bench: Bench, method: _Method, part: Part, named: list[Part] | None) -> str:
    if named is not None:
        return "" if part in named else "not asked for"
    if all(bench.has_finished(entry, part) for entry in method.entries):
        return ""
    if part == SHORT:
        return "the long match was played" if SHORT.rival in method.measured else ""
    entry = method.entries[0]
    if entry.name not in bench.timed:
        _tell(bench, f"timing {entry.name}")
        bench.time(entry)
        if entry.name not in bench.waiting and _minutes(bench, entry, part) > MINUTES:
            bench.time(entry)  # the first deal may have had to compile
    if _minutes(bench, entry, part) <= MINUTES:
        return ""
    return f"too slow: over {MINUTES} minutes a part"


def _minutes(bench: Bench, entry: Entrant, part: Part) -> float:
    """Estimate the agent's own time for a part."""
    a_move = bench.seconds_per_move[entry.name] / 60
    if part.rival:
        lanes = bench.workers.lanes if entry.name in bench.waiting else None
        return a_move * MOVES_A_DEAL * part.deals / (lanes or 1)
    if part == EXACT and entry.built_in:  # a searcher solves the deal instead, or is refused
        return 0
    questions, turns = _QUESTIONS[part]
    if a_move * questions <= MINUTES and Oracle(entry, RULES, part.seed).remembers:
        questions *= turns
    return a_move * questions


def _tell(bench: Bench, line: str) -> None:
    if bench.progress:
        notify(line)


def _take(bench: Bench, methods: list[_Method], part: Part) -> None:
    if part == EXACT and methods:
        _tell(bench, f"{part.heading}: asking at every decision of {part.deals} endgames")
        found = bench.measure_exactly([entry for method in methods for entry in method.entries])
    for method in methods:
        if part == EXACT and any(entry.name not in found for entry in method.entries):
            method.left_out[part.name] = "it plays by chance, and doesn't tell its probabilities"
            continue
        for entry in method.entries:
            if part == SHORT and entry.name in bench.timed:
                minutes = _minutes(bench, entry, part)
                _tell(bench, f"{part.heading}: about {minutes:,.0f} min in all for {entry.name}")
            measured = found[entry.name] if part == EXACT else bench.play(entry, part)
            method.measured.setdefault(part.name, []).append(measured)
            bench.finish(entry, part)
            figure = f"{measured.figure:{'+' if part.rival else ''}.3f}"
            _tell(bench, f"{part.heading}: {figure} for {entry.name}")


def _row(method: _Method) -> BenchmarkRow:
    return BenchmarkRow(
        method.label,
        tuple(entry.name for entry in method.entries),
        {part: over_seeds(seeds) for part, seeds in method.measured.items()},
        method.left_out,
        sum(seed.fallbacks for seeds in method.measured.values() for seed in seeds),
        tuple(name for name, it in method.measured.items() if any(seed.unverified for seed in it)),
    )
