"""A training run from its settings to its results: the loop, its checkpoints and its files."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from escoba_env._internal import GameRows
from escoba_env._support.files import locked, write_atomically

from .._core.entrants import enter
from .._core.global_rng import global_seed
from .._core.progress_bar import progress_bar
from .._core.seating import seat
from .._core.wording import describe_rules
from .._network import weights_file
from .all_actions.learner import AllActionsLearner
from .any_model.building import loading
from .any_model.learner import ModelLearner
from .checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from .curve import draw_curve
from .folder import CONFIG, CURVE, RESULTS, claim_folder, has_checkpoint
from .learner import Learner
from .monitor import Monitor
from .ranks import Ranks, join_ranks
from .results import EndgameWatch, Measurement, TrainingResult, measure
from .settings import OBJECT, Settings, to_toml
from .stopping import Stopped, StopRequests
from .threads import Threads


def train(
    settings: Settings | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool | str = False,
    progress: bool = False,
    threads: int | None = None,
) -> TrainingResult | None:
    """Train a network as `settings` say, into `out`: by default a new folder under "runs".

    With `resume`, go on from the checkpoint in `out`, by default with its settings; with "auto",
    do so if there is one, and else start. `progress` reports on stderr. `threads` defaults to this
    rank's share of the cores, and changes no weight. Ctrl-C and SIGTERM save, and then raise
    KeyboardInterrupt. Under torchrun, ranks but the first get None.
    """
    return run(settings, out, "ppo", resume, progress, threads)


def run(
    settings: Settings | None,
    out: str | os.PathLike[str] | None,
    name: str,
    resume: bool | str,
    progress: bool,
    threads: int | None = None,
) -> TrainingResult | None:
    """Do as `train`, with `name` for a folder that `out` doesn't give."""
    if not isinstance(settings, Settings | None):
        raise TypeError(f"settings must be a Settings object, not {type(settings).__name__}")
    if resume and out is None:
        raise ValueError("say which run to resume, by giving its folder as out")
    if hasattr(loading, "model"):
        raise ValueError('its file starts a training: put that under if __name__ == "__main__"')
    ranks, folder = join_ranks(), Path() if out is None else Path(out)
    with Threads(threads) as cores, global_seed(0), ExitStack() as stack:

        def open_checkpoint() -> Checkpoint | None:
            if not resume or (resume == "auto" and not has_checkpoint(folder)):
                return None
            if folder.is_dir():
                stack.enter_context(locked(folder))
            return load_checkpoint(folder)

        checkpoint = ranks.from_first(open_checkpoint)
        learner = _learner(settings, checkpoint, ranks, cores)
        if checkpoint is None:
            claim = claim_folder(None if out is None else folder, name)
            folder = ranks.from_first(lambda: stack.enter_context(claim))
        return _Run(learner, folder, checkpoint).finish(progress)


def _learner(
    settings: Settings | None, checkpoint: Checkpoint | None, ranks: Ranks, threads: Threads
) -> Learner:
    """Build the learner, and refuse whatever can't work, before anything is written."""
    settings = settings or (checkpoint.settings if checkpoint else Settings())
    for given in (settings.model, *settings.opponents, *settings.rivals):
        if isinstance(given, str) and given.startswith(OBJECT):
            raise ValueError(
                f"this run was given {given.removeprefix(OBJECT)} in Python, so it needs that "
                "again: call train with the same settings"
            )
    if checkpoint:
        checkpoint.check_fit(settings, ranks.size)
    kind = ModelLearner if settings.model else AllActionsLearner
    learner = kind(settings, checkpoint.weights if checkpoint else None, ranks, threads)
    if checkpoint:
        checkpoint.restore(learner)
    for rival in settings.rivals:
        seat(enter(rival), GameRows(1, settings.rules))
    return learner


class _Run:
    """Every rank trains. Rank 0 alone has a monitor, and measures, logs and writes."""

    def __init__(self, learner: Learner, folder: Path, checkpoint: Checkpoint | None) -> None:
        self._learner, self._folder, self._watch = learner, folder, EndgameWatch(learner)
        self._curve, self._exact = (checkpoint.curve, checkpoint.exact) if checkpoint else ([], [])
        self._settings, self._stop = learner.settings, StopRequests()
        self._monitor: Monitor | None = None
        self._result: TrainingResult | None = None
        seeds = np.random.SeedSequence(self._settings.seed, spawn_key=(1,)).generate_state(2)
        self._curve_seed, self._final_seed = seeds.tolist()

    def finish(self, progress: bool) -> TrainingResult | None:
        learner, settings, folder = self._learner, self._settings, self._folder
        with self._stop.listening(), ExitStack() as stack:
            self._save()
            if not learner.ranks.rank:
                write_atomically(folder / CONFIG, to_toml(settings))
                (folder / RESULTS).unlink(missing_ok=True)  # of a run that is being extended
                monitor = Monitor(folder, learner.steps, progress)
                self._monitor = stack.enter_context(closing(monitor))
                monitor.say(f"training into {folder}")
            shown = progress and not learner.ranks.rank
            self._loop(stack.enter_context(progress_bar(shown, settings.steps, "steps")))
            learner.ranks.from_first(self._conclude)
        return self._result

    def _conclude(self) -> None:
        learner, settings, folder = self._learner, self._settings, self._folder
        assert self._monitor
        self._monitor.say(f"measuring on {settings.final_deals:,} fresh deals")
        if not (final := tuple(self._measure(settings.final_deals, self._final_seed))):
            raise Stopped(folder, learner.steps)
        curve, exact = tuple(self._curve), tuple(self._exact)
        self._result = TrainingResult(folder, settings, learner.ranks.size, curve, final, exact)
        write_atomically(folder / RESULTS, self._result.to_json() + "\n")

    def _loop(self, show: Callable[[int], None]) -> None:
        learner, settings, saved = self._learner, self._settings, time.monotonic()
        while True:
            show(learner.steps)
            self._extend_curve()
            overdue = time.monotonic() - saved >= settings.checkpoint_seconds
            stopping, saving = learner.ranks.add_up(self._stop.asked, overdue)
            finished = learner.steps >= settings.steps
            if stopping or saving or finished:
                self._save()
                saved = time.monotonic()
            if stopping:
                raise Stopped(self._folder, learner.steps)
            if finished:
                return
            self._update()

    def _update(self) -> None:
        """Playing may take long with a slow opponent, and changes nothing that is saved."""
        learner = self._learner
        with self._stop.abandonable():
            if not self._stop.asked:
                experience = learner.play()
        if not learner.ranks.add_up(self._stop.asked)[0]:
            log = learner.update(experience)
            if self._monitor:
                self._monitor.log(learner.steps, log)

    def _extend_curve(self) -> None:
        def stage(step: int) -> int:
            return min(step, settings.steps) * settings.evaluations // settings.steps

        settings, curve = self._settings, self._curve
        due = not curve or stage(self._learner.steps) > stage(curve[-1].step)
        if not (self._monitor and settings.evaluations and due):
            return
        exact = None
        with self._stop.abandonable():
            if settings.endgames and not self._stop.asked:
                exact = self._watch.measure()
        if points := self._measure(settings.curve_deals, self._curve_seed):
            curve.extend(points)
            self._monitor.report(points, exact)
            self._exact += [exact] if exact else []

    def _measure(self, deals: int, seed: int) -> list[Measurement]:
        """Return nothing if asked to stop: the resumed run then makes this measurement."""
        with self._stop.abandonable():
            if not self._stop.asked:
                return measure(self._learner, deals, seed)
        return []

    def _save(self) -> None:
        save_checkpoint(self._folder, self._learner, self._curve, self._exact)
        if not self._learner.ranks.rank:
            self._learner.save_weights(self._folder / weights_file.FILE_NAME)
            if self._curve:
                picture = draw_curve(self._curve, self._exact, describe_rules(self._settings.rules))
                write_atomically(self._folder / CURVE, picture)
