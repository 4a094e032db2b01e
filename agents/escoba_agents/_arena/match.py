"""A match on duplicate deals, from its arguments to its result."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from escoba_env import Rules
from escoba_env._internal import check_rules, players_name
from escoba_env._support.checks import check_choice, check_int, check_positive, check_seed
from escoba_env._support.console import notify
from escoba_env._support.files import locked

from .._core.entrants import Entrant, enter
from .._core.importing import forget
from .._core.progress_bar import progress_bar
from .._core.wording import counted
from .fixture import Fixture
from .luck.estimator import find_known
from .playing.scheduler import Scheduler, Workers
from .reports.match_result import MatchResult
from .resuming.fingerprint import fingerprint
from .resuming.progress_file import ProgressFile, kept_seed
from .resuming.record_file import claim_records
from .run import Run, describe_check
from .statistics.sequential import SequentialTest

PathLike = str | os.PathLike[str]

ON_ERROR = ("stop", "forfeit")
DEALS, DEALS_UNTIL_DECIDED, MAX_DEALS = 1000, 1_000_000, 100_000_000
_FEW_COPIES = 0.1  # a share that different agents don't reach
_MAX_MOVE_TIME = 86_400


def match(
    agents: Iterable[Any],
    rules: Rules | None = None,
    *,
    deals: int | None = None,
    seed: int | None = 0,
    workers: int | None = None,
    until_decided: SequentialTest | bool = False,
    on_error: str = "stop",
    move_time: float | None = None,
    record: PathLike | None = None,
    resume: PathLike | None = None,
    distinct: bool = False,
    fresh: bool = False,
    recheck: bool = True,
    progress: bool = False,
    concurrency: int | None = None,
    adjust_luck: bool = False,
) -> MatchResult:
    """Play each deal in every rotation of the seats, and compare the agents.

    `agents` holds specs, classes, instances or policies: one for each side, or two, of which the
    second fills the other sides. A dict's keys name them. `deals` is 1,000, or with `until_decided`
    a limit of 1,000,000. `seed=None` takes a fresh seed. `workers` defaults to every core, and
    changes nothing in the result. `progress` draws a bar on stderr.

    `on_error` is "stop", which raises AgentError, or "forfeit". `move_time` is the seconds that a
    user's bot has for a move. `concurrency` keeps that many games in flight, for bots that wait.

    `adjust_luck` also estimates the margin with less of the cards' luck, and a test then goes by
    that. It takes two players, of which one is a built-in agent that doesn't search.

    `record` is a file for the games; with `distinct`, for those that repeat no other of their deal.
    `resume` is a file that keeps finished deals, to go on from. A sample of them is played again,
    to see that no bot has changed, unless `recheck` is false. `fresh` starts anew instead.
    """
    rules, entrants, test = check_rules(rules), enter_all(agents), _check_test(until_decided)
    if len(entrants) not in (2, rules.sides):
        wanted = "two agents" if rules.sides == 2 else f"two agents or {rules.sides}"
        raise ValueError(f"a match for {players_name(rules)} takes {wanted}, not {len(entrants)}")
    if deals is None:
        deals = DEALS_UNTIL_DECIDED if test else DEALS
    deals = check_int("deals", deals, 1, MAX_DEALS)
    record, resume = (None if path is None else Path(path) for path in (record, resume))
    if record and resume and record.resolve() == resume.resolve():
        raise ValueError(f"{record} can't hold both the record and the progress")
    if distinct and not record:
        raise ValueError("distinct says which games to record, so it needs a record")
    conduct = check_conduct(move_time, on_error)
    known = find_known(entrants, rules) if adjust_luck else None
    with ExitStack() as stack:
        stack.enter_context(claim_records(record))
        stack.enter_context(locked(resume) if resume else nullcontext())
        seed = check_seed(kept_seed(resume) if seed is None and resume and not fresh else seed)
        fixture = Fixture(entrants, rules, seed, *conduct, bool(record), bool(distinct), known)
        scheduler = Scheduler(fixture, stack.enter_context(Workers(workers, concurrency)))
        scheduler.check_entrants()
        run, kept = Run(fixture, deals, test), None
        if resume:
            seated = zip(entrants, scheduler.usable, strict=True)
            prints = [fingerprint(entrant, rules, usable) for entrant, usable in seated]
            kept = ProgressFile(resume, fixture, prints, fresh)
            if recheck and not run.recheck(kept, scheduler):
                changed = "a bot has changed, as its deals don't play as they did"
                raise kept.refusal(f"{changed}; use --no-recheck to keep them anyway")
            run.catch_up(kept, scheduler, record)
        if run.reused:
            trust = describe_check(fixture, run.check)
            notify(f"reusing {counted(run.reused, 'deal')} from {resume}; {trust}")
        show = stack.enter_context(progress_bar(progress, None if test else deals, "deals"))
        run.play(scheduler, kept, record, show)
    if run.copies > _FEW_COPIES * (played := (run.totals.deals - run.reused) * rules.sides):
        notify(
            f"{run.copies:,} of the {played:,} games recorded repeat another of their deal, move "
            "for move, as when an agent meets itself; --distinct leaves those out"
        )
    return run.result()


def enter_all(agents: Iterable[Any]) -> tuple[Entrant, ...]:
    if isinstance(agents, Mapping):
        return tuple(replace(_enter(agent), name=str(name)) for name, agent in agents.items())
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise TypeError("agents must be a list, such as ['expert', 'greedy']")
    return tuple(map(_enter, agents))


def _enter(agent: Any) -> Entrant:
    entrant = enter(agent)
    if isinstance(agent, str):
        forget(entrant.source)
    return entrant


def check_conduct(move_time: float | None, on_error: str) -> tuple[float | None, bool]:
    """Return the time limit, and whether a fault forfeits the game."""
    if move_time is not None:
        move_time = check_positive("move_time", move_time, _MAX_MOVE_TIME)
    return move_time, bool(check_choice("on_error", on_error, ON_ERROR))


def _check_test(until_decided: SequentialTest | bool) -> SequentialTest | None:
    if isinstance(until_decided, SequentialTest):
        return until_decided
    if not isinstance(until_decided, bool):
        raise TypeError("until_decided must be True, False or a SequentialTest")
    return SequentialTest() if until_decided else None
