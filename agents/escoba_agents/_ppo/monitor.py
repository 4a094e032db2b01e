"""What a run shows while it goes: TensorBoard events, a progress bar and a line a measurement."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich import progress
from rich.console import Console
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from .._text import printable
from .results import Measurement


class Monitor:
    """Events are written on this thread: SummaryWriter's own can hang a run when the disk fills."""

    def __init__(self, folder: Path, step: int, steps: int, shown: bool) -> None:
        self._file = (folder / f"events.out.tfevents.{time.time_ns()}").open("wb", buffering=0)
        self._write(file_version="brain.Event:2")
        # TensorBoard drops what an earlier attempt logged after its last checkpoint.
        self._write(step=step + 1, session_log=SessionLog(status=SessionLog.START))
        console = Console(file=sys.stderr, quiet=not shown)
        self._bar = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,.0f} of {task.total:,.0f} steps"),
            progress.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (shown and console.is_terminal),
        )
        self._task = self._bar.add_task("", total=steps, completed=step)
        self._bar.start()

    def log(self, step: int, scalars: dict[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(step=step, summary=Summary(value=values))
        self._bar.update(self._task, completed=step)

    def report(self, points: Sequence[Measurement]) -> None:
        step = points[0].step
        self.log(step, {f"margin/{point.rival}": point.margin for point in points})
        self.log(step, {f"win_rate/{point.rival}": point.win_rate for point in points})
        margins = "  ".join(f"{printable(point.rival)} {point.margin:+.2f}" for point in points)
        self.say(f"step {step:>11,} {points[0].seconds:5.0f} s   over {margins}")

    def say(self, line: str) -> None:
        self._bar.console.out(line, highlight=False)

    def close(self) -> None:
        self._bar.stop()
        with suppress(OSError):
            self._file.close()

    def _write(self, **fields: object) -> None:
        RecordWriter(self._file).write(Event(wall_time=time.time(), **fields).SerializeToString())
