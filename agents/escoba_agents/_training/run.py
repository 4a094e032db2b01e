"""A training run from its settings to its results: the loop, its checkpoints and its files."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import torch

from escoba_env._internal import GameRows
from escoba_env._support.files import locked, write_atomically

from .._core.entrants import enter
from .._core.progress_bar import progress_bar
from .._core.seating import seat
from .._core.wording import describe_rules
from .._network import weights_file
from .._network.weights_file import Weights, load_weights, save_weights, shipped_path
from .all_actions.learner import Learner
from .all_actions.model import new_weights
from .checkpoint import load_checkpoint, save_checkpoint
from .curve import draw_curve
from .folder import CONFIG, CURVE, RESULTS, claim_folder
from .monitor import Monitor
from .ranks import Ranks, join_ranks
from .results import Measurement, TrainingResult, measure
from .settings import Settings, to_toml
from .stopping import Stopped, StopRequests


def train(
    settings: Settings | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: bool = False,
    progress: bool = False,
) -> TrainingResult | None:
    """Train a network as `settings` say, into `out`: by default a new folder under "runs".

    With `resume`, go on from the checkpoint in `out`, by default with its settings. `progress`
    reports on stderr. Ctrl-C and SIGTERM save, and then raise KeyboardInterrupt. Under torchrun,
    ranks but the first get None.
    """
    return run(settings, out, "ppo", resume, progress)


def run(
    settings: Settings | None,
    out: str | os.PathLike[str] | None,
    name: str,
    resume: bool,
    progress: bool,
) -> TrainingResult | None:
    """Do as `train`, with `name` for a folder that `out` doesn't give."""
    if not isinstance(settings, Settings | None):
        raise TypeError(f"settings must be a Settings object, not {type(settings).__name__}")
    folder = None if out is None else Path(out)
    with join_ranks() as ranks, _one_thread(), ExitStack() as stack:
        curve: list[Measurement] = []
        if not resume:
            settings = settings or Settings()
            learner = Learner(settings, _first_weights(settings), ranks)
        elif folder is None:
            raise ValueError("say which run to resume, by giving its folder as out")
        else:
            if not ranks.rank and folder.is_dir():
                stack.enter_context(locked(folder))
            learner, curve = _resume(folder, settings, ranks)
        for rival in learner.settings.rivals:  # a bad spec is refused before anything is written
            seat(enter(rival), GameRows(1, learner.settings.rules))
        if ranks.rank:
            folder = Path()  # it writes nothing
        elif folder is None or not resume:
            folder = stack.enter_context(claim_folder(folder, name))
        return _Run(learner, folder, curve).finish(progress)


@contextmanager
def _one_thread() -> Iterator[None]:
    """The sums of several threads would depend on their number. More cores take more ranks."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _first_weights(settings: Settings) -> Weights:
    if not settings.init:
        return new_weights(settings.rules, settings.width, settings.seed)
    shipped = settings.init.lower() == "ppo"
    path = shipped_path(settings.rules) if shipped else Path(settings.init).expanduser()
    weights = load_weights(path)
    weights.check_rules(settings.init, settings.rules)
    return weights


def _resume(
    folder: Path, settings: Settings | None, ranks: Ranks
) -> tuple[Learner, list[Measurement]]:
    checkpoint = load_checkpoint(folder)
    settings = settings or checkpoint.settings
    checkpoint.check_fit(settings, ranks.size)
    learner = Learner(settings, checkpoint.weights, ranks)
    checkpoint.restore(learner)
    return learner, checkpoint.curve


class _Run:
    """Every rank trains. Rank 0 alone has a monitor, and measures, logs and writes."""

    def __init__(self, learner: Learner, folder: Path, curve: list[Measurement]) -> None:
        self._learner, self._folder, self._curve = learner, folder, curve
        self._settings, self._stop = learner.settings, StopRequests()
        self._monitor: Monitor | None = None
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
            if not self._monitor:
                return None
            self._monitor.say(f"measuring on {settings.final_deals:,} fresh deals")
            if not (final := tuple(self._measure(settings.final_deals, self._final_seed))):
                raise Stopped(folder, learner.steps)
        result = TrainingResult(folder, settings, learner.ranks.size, tuple(self._curve), final)
        write_atomically(folder / RESULTS, result.to_json() + "\n")
        return result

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
        if points := self._measure(settings.curve_deals, self._curve_seed):
            curve.extend(points)
            self._monitor.report(points)

    def _measure(self, deals: int, seed: int) -> list[Measurement]:
        """Return nothing if asked to stop: the resumed run then makes this measurement."""
        learner, rivals = self._learner, self._settings.rivals
        with self._stop.abandonable():
            if not self._stop.asked:
                weights = learner.model.weights()
                return measure(weights, rivals, deals, seed, learner.steps, learner.seconds)
        return []

    def _save(self) -> None:
        save_checkpoint(self._folder, self._learner, self._curve)
        if not self._learner.ranks.rank:
            save_weights(self._folder / weights_file.FILE_NAME, self._learner.model.weights())
            if self._curve:
                picture = draw_curve(self._curve, describe_rules(self._settings.rules))
                write_atomically(self._folder / CURVE, picture)
