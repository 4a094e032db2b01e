"""The result of a benchmark, as data and JSON, and the reference results that ship with it."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from escoba_env._support.formats import Format

from .._arena.statistics.intervals import Interval
from . import tables

FORMAT = Format("escoba-benchmark", 1)
REFERENCE = Path(__file__).with_name("reference_v1.json")


@dataclass(frozen=True)
class BenchmarkScore:
    """A method's figure in one part of the suite, in points."""

    mean: float
    ci: Interval
    """The 95% interval, over the deals and, if there are several, the seeds."""
    by_seed: tuple[float, ...]


@dataclass(frozen=True)
class BenchmarkRow:
    """One method: all the entries that share a label."""

    label: str
    agents: tuple[str, ...]
    """One for each seed."""
    scores: dict[str, BenchmarkScore]
    """By the part's name."""
    left_out: dict[str, str]
    """Why each other part is missing."""
    fallbacks: int
    """How many moves a `TextAgent`'s fallback made for it."""
    unverified: tuple[str, ...] = ()
    """The parts whose kept deals were used with no check that the agent still plays so."""


@dataclass(frozen=True)
class BenchmarkResult:
    """What `benchmark` found, and the reference rows to set beside it."""

    suite: str
    methods: tuple[BenchmarkRow, ...]
    reference: tuple[BenchmarkRow, ...] = field(repr=False)

    def to_json(self) -> str:
        return FORMAT.to_json(vars(self))

    def to_markdown(self) -> str:
        return tables.as_markdown(self)

    def to_latex(self) -> str:
        return tables.as_latex(self)

    def __str__(self) -> str:
        return tables.as_text(self)


def reference_rows() -> tuple[BenchmarkRow, ...]:
    rows = json.loads(REFERENCE.read_bytes())["methods"]
    for row in rows:
        row["agents"], row["unverified"] = tuple(row["agents"]), ()
        for name, it in row["scores"].items():
            row["scores"][name] = BenchmarkScore(it["mean"], tuple(it["ci"]), tuple(it["by_seed"]))
    return tuple(BenchmarkRow(**row) for row in rows)
