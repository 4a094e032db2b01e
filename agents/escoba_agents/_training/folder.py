"""Claiming a run's folder, so that a new run never overwrites an old one."""

import itertools
import shlex
import subprocess
import sys
from pathlib import Path

RUNS = Path("runs")
CONFIG, CURVE, RESULTS = "config.toml", "curve.png", "results.json"


def claim_folder(out: Path | None, name: str) -> Path:
    """Make `out`, which must be new or empty, or else the first free runs/NAME, runs/NAME-2..."""
    if out is not None:
        # A draft is all that a run leaves if it is killed before its first checkpoint.
        if out.is_dir() and any(file.suffix != ".draft" for file in out.iterdir()):
            raise FileExistsError(
                f"{out} isn't empty: resume the run in it, or choose a new folder"
            )
        out.mkdir(parents=True, exist_ok=True)
        return out
    RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = RUNS / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def quoted(path: Path | str) -> str:
    """Write a path as this system's shell reads it."""
    return subprocess.list2cmdline([path]) if sys.platform == "win32" else shlex.quote(str(path))
