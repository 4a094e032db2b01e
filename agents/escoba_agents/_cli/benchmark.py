"""`escoba benchmark`."""

import argparse

from escoba_env._support.console import notify

from .._benchmark.run import MINUTES, benchmark
from .._benchmark.suite import PARTS, SHORT, SUITE
from .arena_options import SPEC_HELP, add_worker_options, prints_to_stderr


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("agents", nargs="+", metavar="AGENT", help=f"{SPEC_HELP}. Seeds of a method share a label")
    add("--suite", type=str.lower, choices=[SUITE], default=SUITE, help=f"default {SUITE}")
    add(
        "--parts",
        type=lambda text: text.lower().replace(",", " ").split(),
        metavar="A,B",
        help=f"of {', '.join(PARTS)}; default: those that an agent can finish in {MINUTES} minutes"
        f", and at least {SHORT.name}",
    )
    add(
        "--out",
        default="runs/benchmark",
        metavar="DIR",
        help="for the tables and plots, and finished work to go on from (default %(default)s)",
    )
    add_worker_options(parser)


def run(arguments: argparse.Namespace) -> None:
    names = ("suite", "parts", "out", "workers", "concurrency", "fresh")
    options = {name: getattr(arguments, name) for name in names}
    with prints_to_stderr():
        result = benchmark(arguments.agents, **options, progress=True)
    print(result.to_json() if arguments.json else result, flush=True)
    if not arguments.parts and any(row.left_out.keys() - {SHORT.name} for row in result.methods):
        notify("--parts takes a part however slow it is, and later runs then keep it in the table")
    notify(f"the JSON, the Markdown and LaTeX tables and the plot are in {arguments.out}")
