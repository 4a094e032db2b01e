"""Build the wheel, install it outside the checkout, and use it from a cold compile cache.

With --git, install from the checkout's git URL instead. The new environment borrows this one's
dependencies, unless --fresh.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def install(home, from_git, fresh):
    venv.create(home, with_pip=True)
    scripts = home / ("Scripts" if os.name == "nt" else "bin")
    pip = (scripts / "python", "-m", "pip", "--quiet")
    source = "git+" + ROOT.as_uri().replace("//", "//localhost", 1)  # older pips need a host
    if not from_git:
        output(*pip, "wheel", "--no-deps", "--wheel-dir", home, ROOT)
        source = next(home.glob("*.whl")).as_uri()
    how = ("--constraint", ROOT / "constraints.txt") if fresh else ("--no-deps",)
    output(*pip, "install", *how, f"escoba-env[web] @ {source}")
    ask = "import escoba_agents; print(escoba_agents.__path__[0])"
    if not fresh:  # a .pth file's folder brings its packages, but not its editable installs
        (next(home.glob("**/site-packages")) / "borrowed.pth").write_text(
            sysconfig.get_path("purelib")
        )
    assert Path(output(scripts / "python", "-c", ask).strip()).is_relative_to(home)
    return scripts / "escoba"


def use(escoba):
    match = [escoba, "match", "champion", "expert", "--deals", "1", "--json"]
    at_once = [subprocess.Popen(match, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(process.communicate()[0])["agents"][0] for process in at_once)
    assert first["margin"] == second["margin"]

    short = "--steps=20000", "--evaluations=1", "--curve-deals=50", "--final-deals=200"
    trained = json.loads(output(escoba, "train", "--json", *short))
    assert trained["final"][0]["margin"] > 2

    table = output(escoba, "benchmark", f"mine={trained['folder']}", "--parts", "greedy")
    assert "mine" in table and "ppo-v1" in table and Path("runs/benchmark/plot.png").is_file()

    with subprocess.Popen(
        [escoba, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(
                w for w in server.stdout.readline().split() if w.startswith("http://127.")
            )
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<title>" in direct.open(address, timeout=60).read()
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(suffix=" año") as folder:
        os.chdir(folder)
        use(install(Path(folder).resolve() / "env", arguments.git, arguments.fresh))
        os.chdir(ROOT)
    print("the installed package trains, plays, benchmarks and serves", file=sys.stderr)
