"""A round robin in which every pairing plays the same deals."""

import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from escoba_env import Rules
from escoba_env._internal import check_record_file, check_rules
from escoba_env._support.arrays import Array
from escoba_env._support.checks import check_int, check_seed
from escoba_env._support.files import locked

from .._core.entrants import Entrant, enter
from .._core.progress_bar import progress_bar
from .block import SOURCES
from .fixture import Fixture
from .host import Host
from .match import DEALS, PathLike, check_conduct, enter_all
from .playing.scheduler import Scheduler, Workers
from .reports.match_result import MatchResult
from .reports.tournament_files import check_folder, write_reports
from .reports.tournament_result import Pairing, Standing, TournamentResult
from .resuming.fingerprint import fingerprint
from .resuming.record_file import RecordWriter, claim_records
from .roster import read_roster
from .run import Run
from .statistics.intervals import share_interval, t_half_width
from .statistics.ratings import Ratings

MAX_AGENTS = 200
MAX_TOTAL_DEALS = 100_000_000


def tournament(
    agents: Iterable[Any] = (),
    rules: Rules | None = None,
    *,
    deals: int = DEALS,
    seed: int = 0,
    workers: int | None = None,
    roster: PathLike | None = None,
    on_error: str = "stop",
    move_time: float | None = None,
    record: PathLike | None = None,
    out: PathLike | None = None,
    fresh: bool = False,
    recheck: bool = True,
    progress: bool = False,
    concurrency: int | None = None,
) -> TournamentResult:
    """Play a match between every two agents, and rate them.

    `roster` is a file of more agents, a spec a line. `out` is a folder for the reports, and for
    finished deals, which a later call uses again unless an agent has changed. The other arguments
    are those of `match`.
    """
    rules = check_rules(rules)
    entrants = _check_field([*enter_all(agents), *(read_roster(roster) if roster else ())])
    pairs = list(itertools.combinations(range(len(entrants)), 2))
    legs = 1 if rules.sides == 2 else 2  # each of a pair plays alone against copies of the other
    deals = check_int("deals", deals, 1, MAX_TOTAL_DEALS // (len(pairs) * legs))
    seed = check_seed(check_int("seed", seed, 0))
    terms = Fixture((), rules, seed, *check_conduct(move_time, on_error), record is not None)
    ratings, pairings, matches = Ratings(len(entrants), deals), [], []
    with ExitStack() as stack:
        record = None if record is None else Path(record)
        if record:
            check_record_file(record)
        if out is not None:
            check_folder(Path(out), record)
        cores = stack.enter_context(Workers(workers, concurrency))
        prints = {}
        for entrant in entrants:  # so that a mistake shows now, not hours later
            scheduler = Scheduler(replace(terms, entrants=(entrant, enter("random"))), cores)
            scheduler.check_entrants()
            prints[entrant.name] = fingerprint(entrant, rules, scheduler.usable[0])
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        folder = folder.absolute()
        folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(locked(folder))
        stack.enter_context(claim_records(record))
        (folder / "progress").mkdir(exist_ok=True)
        show = stack.enter_context(progress_bar(progress, len(pairs) * legs * deals, "deals"))
        records = stack.enter_context(closing(RecordWriter(record))) if record else None
        host = Host(folder / "progress", deals, prints, cores, records, show, fresh, recheck)
        for first, second in pairs:  # a match that can't resume is refused before any is played
            for two in _legs(entrants[first], entrants[second], legs):
                host.open(replace(terms, entrants=two))
        for first, second in pairs:
            pair = (entrants[first], entrants[second])
            runs = [host.play(replace(terms, entrants=two)) for two in _legs(*pair, legs)]
            scores, pairing = _pairing(runs, pair)
            ratings.add(first, second, scores)
            pairings += [pairing, _mirrored(pairing)]
            matches += [run.result() for run in runs]
        standings = [
            _standing(entrant.name, float(rating), float(half_width), pairings, matches)
            for entrant, rating, half_width in zip(entrants, *ratings.fit(), strict=True)
        ]
        standings.sort(key=lambda standing: -round(standing.rating, 6))
        rank = {standing.name: place for place, standing in enumerate(standings)}
        pairings.sort(key=lambda pairing: (rank[pairing.agent], rank[pairing.opponent]))
        games = sum(played.games for played in matches)
        result = TournamentResult(
            tuple(standings), tuple(pairings), tuple(matches), rules, seed, deals, games
        )
        if out is not None:
            write_reports(result, folder)
    return result


def _legs(first: Entrant, second: Entrant, legs: int) -> list[tuple[Entrant, Entrant]]:
    return [(first, second), (second, first)][:legs]


def _check_field(entrants: list[Entrant]) -> list[Entrant]:
    """Return the entrants by name, so that the order of entry changes nothing."""
    if not 2 <= len(entrants) <= MAX_AGENTS:
        raise ValueError(f"a tournament takes from 2 to {MAX_AGENTS} agents, not {len(entrants)}")
    name, times = Counter(entrant.name for entrant in entrants).most_common(1)[0]
    if times > 1:
        raise ValueError(f"{times} agents are called {name!r}; label them, as in other=SPEC")
    return sorted(entrants, key=lambda entrant: entrant.name)


def _pairing(runs: list[Run], pair: tuple[Entrant, Entrant]) -> tuple[Array, Pairing]:
    """Return the first agent's score in each deal, and its entry in the cross table."""
    signs = (1, -1)[: len(runs)]
    legs = list(zip(signs, (run.totals for run in runs), strict=True))
    scores = 0.5 + np.mean([sign * (totals.win_shares() - 0.5) for sign, totals in legs], axis=0)
    margin = fmean(sign * totals.margin(0)[0] for sign, totals in legs)
    luck = np.mean([sign * totals.residuals() for sign, totals in legs], axis=0)
    deals = len(scores)
    half_width = t_half_width(float(luck @ luck) / max(deals - 1, 1) / deals, deals)
    return scores, Pairing(
        pair[0].name,
        pair[1].name,
        float(scores.mean()),
        share_interval(float(scores.sum()), float(scores @ scores), deals),
        margin,
        (margin - half_width, margin + half_width),
    )


def _mirrored(pairing: Pairing) -> Pairing:
    return Pairing(
        pairing.opponent,
        pairing.agent,
        1 - pairing.score,
        (1 - pairing.score_ci[1], 1 - pairing.score_ci[0]),
        -pairing.margin,
        (-pairing.margin_ci[1], -pairing.margin_ci[0]),
    )


def _standing(
    name: str, rating: float, half_width: float, pairings: list[Pairing], matches: list[MatchResult]
) -> Standing:
    row = [pairing for pairing in pairings if pairing.agent == name]
    results = [agent for played in matches for agent in played.agents if agent.name == name]
    return Standing(
        name,
        rating,
        (rating - half_width, rating + half_width),
        fmean(pairing.score for pairing in row),
        fmean(pairing.margin for pairing in row),
        {source: fmean(result.points[source] for result in results) for source in SOURCES},
        sum(result.faults for result in results),
        fmean(result.seconds_per_move for result in results),
    )
