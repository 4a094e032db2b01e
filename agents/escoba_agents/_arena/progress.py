"""A progress bar on stderr, drawn only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(wanted: bool, deals: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of deals finished so far."""
    if not wanted:
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(file=sys.stderr)
    with progress.Progress(
        progress.BarColumn(),
        progress.TextColumn(
            "{task.completed:,.0f}" + (f" of {deals:,} deals" if deals else " deals")
        ),
        progress.TimeRemainingColumn() if deals else progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
    ) as bar:
        task = bar.add_task("", total=deals)
        yield lambda done: bar.update(task, completed=done)
