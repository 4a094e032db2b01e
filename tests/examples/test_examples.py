"""Each library's example, run as a user would, with the real library but for a moment only."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
RUNS = {
    "plain_ppo.py": ("torch", "--steps 300000 --deals 500"),
    "behaviour_cloning.py": ("torch", "--games 3000 --deals 500"),
    "sb3_maskable_ppo.py": ("sb3_contrib", "--steps 16000 --deals 20"),
    "tianshou_ppo.py": ("tianshou", "--steps 4096 --deals 20"),
    "torchrl_ppo.py": ("torchrl", "--steps 17000 --deals 20"),
    "openspiel_ismcts.py": ("pyspiel", "--simulations 5 --deals 3"),
}


@pytest.mark.parametrize("name", RUNS)
def test_the_example_runs_and_ends_in_a_match_against_greedy(name, tmp_path):
    library, arguments = RUNS[name]
    if find_spec(library) is None:
        pytest.skip(f"{library} isn't installed")
    command = [sys.executable, EXAMPLES / name, *arguments.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert "Warning" not in run.stderr
    _, closing = run.stdout.split("s of CPU time")
    greedy_margin = float(re.findall(r"greedy\W+?([-+]\d+\.\d+)", closing)[-1])
    if library == "torch":
        assert greedy_margin < -0.3  # it takes 2.25 from a player that has learnt nothing


def test_the_libraries_page_runs_with_its_outside_libraries(tmp_path):
    if missing := [name for name, _ in RUNS.values() if find_spec(name) is None]:
        pytest.skip(f"not installed: {missing}")
    page = (EXAMPLES.parent / "docs" / "libraries.md").read_text("utf-8")
    blocks = re.findall(r"```py(?:thon)?\n(.*?)```", page, re.DOTALL)
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)
    assert (tmp_path / "model.zip").is_file()


def test_two_settings_are_compared_over_seeds(tmp_path):
    small = ["--steps", "12000", "--seeds", "2", "--deals", "100"]
    command = [sys.executable, EXAMPLES / "compare_settings.py", *small]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert len(re.findall(r"[-+]\d+\.\d+ to [-+]\d+\.\d+", out)) == 3
    assert (tmp_path / "runs" / "compare" / "compare.png").is_file()
