"""`escoba advise`."""

import argparse
from typing import Any

from escoba_env._internal import RULE_NAMES, one_round_by_default, with_players
from escoba_env._support.formats import Format
from escoba_env._support.toml import read_toml

from .._analysis.advice import WORLDS, advise
from .._analysis.partial_position import POSITION_PARTS
from .rule_options import add_rule_options, overridden

FORMAT = Format("position", 1)
_PARTS = [key for key in POSITION_PARTS if key != "rules"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="POSITION.toml", help="flags override it")
    add = parser.add_argument_group(
        "position (you are seat 0; lists go by side, yours first)"
    ).add_argument
    add("--hand", nargs="+", metavar="CARDS", help='your cards, as in "7o 5c Kb"')
    add("--table", nargs="*", metavar="CARDS", help="the cards on the table")
    add("--piles", nargs="+", metavar="CARDS", help='those you remember, as in "7c Jo" "5e Kb"')
    add("--escobas", nargs="+", type=int, metavar="N", help="made this round")
    add("--scores", nargs="+", type=int, metavar="N", help="before this round: advise on a match")
    add("--cards-left", type=int, metavar="N", help="still to be dealt")
    add("--dealer", type=int, metavar="SEAT", help="0 if you dealt; default: the seat before you")
    add("--last-capturer", type=int, metavar="SIDE", help="0 if your side captured last")
    parser.add_argument("--worlds", type=int, metavar="N", help=f"deals to try (default {WORLDS})")
    parser.add_argument(
        "--equilibrium", action="store_true", help="solve two players' last two deals exactly"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default 0")
    parser.add_argument("--json", action="store_true", help="print the advice as JSON")
    add_rule_options(parser)


def _as_text(cards: Any) -> Any:
    """A file may list cards one by one. They are text there, never the engine's numbers."""
    return ", ".join(map(str, cards)) if isinstance(cards, list) else cards


def run(arguments: argparse.Namespace) -> None:
    given = read_toml(arguments.file, _PARTS + RULE_NAMES, FORMAT) if arguments.file else {}
    for part in _PARTS:
        if (typed := getattr(arguments, part)) is not None:
            given[part] = " ".join(typed) if part in ("hand", "table") else typed
    given |= {part: _as_text(given[part]) for part in ("hand", "table") if part in given}
    if isinstance(given.get("piles"), list):
        given["piles"] = list(map(_as_text, given["piles"]))
    in_file = with_players({name: given.pop(name) for name in RULE_NAMES if name in given})
    rules = one_round_by_default(overridden(in_file, arguments), "scores" in given)
    advice = advise(
        rules=rules,
        seed=arguments.seed,
        worlds=arguments.worlds,
        equilibrium=arguments.equilibrium,
        **given,
    )
    print(advice.to_json() if arguments.json else advice)
