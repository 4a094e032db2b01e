"""The public surface as plain data: names, parameters, defaults, flags, routes and JSON keys.

`python tests/release/surface.py FILE` pins the surface of a release that is about to be made.
"""

import argparse
import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

import gymnasium

from escoba_agents._cli import main
from escoba_env import escoba_v0

MODULES = ["escoba_env", "escoba_env.escoba_v0", "escoba_env.records", "escoba_agents"]
EXTRA_MODULES = {  # with the library that each needs
    "escoba_env.openspiel": "pyspiel",
    "escoba_agents.openspiel": "pyspiel",
    "escoba_agents.sb3": "sb3_contrib",
}
SHORT_RUN = "--steps 200 --evaluations 1 --games 8 --curve-deals 2 --final-deals 2"
JSON_COMMANDS = [
    "agents",
    "advise --hand 7o --table 4c Ae 3b 5e --worlds 2",
    "match greedy random --rounds 1 --deals 2 --until-decided --record games.jsonl",
    "replay games.jsonl --game 1 --review --worlds 2",
    "tournament greedy random --rounds 1 --deals 2",
    f"train {SHORT_RUN} --rivals random",
    "exploit random --steps 1 --deals 2",
    "benchmark random --parts greedy",
]


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("escoba_")


def parameters(function):
    """Map each parameter to its place if it has one, and to its default."""
    found = {}
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        facts = found[parameter.name] = {}
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            facts["place"] = place
        if parameter.default is not parameter.empty:
            facts["default"] = repr(parameter.default)
    needed = [
        parameter.name
        for parameter in inspect.signature(function).parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    ]
    return {"parameters": found, "required": " ".join(needed)}


def describe(thing):
    if not inspect.isclass(thing):
        return parameters(thing) if inspect.isroutine(thing) else {}
    names = {name for base in thing.__mro__ if is_ours(base) for name in vars(base)}
    if dataclasses.is_dataclass(thing):
        names |= {field.name for field in dataclasses.fields(thing)}
    members = {name: getattr(thing, name, None) for name in sorted(names) if name[0] != "_"}
    found = {name: parameters(m) if inspect.isroutine(m) else {} for name, m in members.items()}
    if is_ours(thing.__init__) and not issubclass(thing, BaseException):
        found["()"] = parameters(thing.__init__)
    bases = [base for base in thing.__mro__ if not is_ours(base)]
    return found | {"is a": {base.__name__: {} for base in bases}}


def module_names(name):
    module = importlib.import_module(name)
    return {name: describe(getattr(module, name)) for name in module.__all__}


def environments():
    """Describe the environments as built, and the class to which Gymnasium's pass their options."""
    single = gymnasium.make("Escoba-v0").unwrapped
    built = {
        "aec": escoba_v0.env(),
        "parallel": escoba_v0.parallel_env(),
        "single": single,
        "vector": gymnasium.make_vec("Escoba-v0", 2).unwrapped,
    }
    found = {
        name: describe(type(env)) | {key: {} for key in vars(env) if key[0] != "_"}
        for name, env in built.items()
    }
    (games,) = (part for part in vars(single).values() if hasattr(part, "opponents"))
    spec = gymnasium.spec("Escoba-v0")
    return found | {
        "gymnasium options": {
            name: facts
            for name, facts in parameters(type(games).__init__)["parameters"].items()
            if "place" not in facts
        },
        "entry points": f"{spec.entry_point} {spec.vector_entry_point}",
    }


def parser_of(*words):
    """Return the parser that `escoba` builds for a command line, without running the command."""
    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True) as parse:
        parse.side_effect = SystemExit
        with contextlib.suppress(SystemExit):
            main(words)
    return parse.call_args.args[0]


def subparsers(parser):
    return next(a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction))


def flags():
    found = {"": {flag: {} for flag in parser_of("agents")._option_string_actions}}
    for command in subparsers(parser_of("agents")):
        found[command] = {
            flag: {
                "values": str(action.nargs),
                "default": repr(action.default),
                "required": action.required,
                "choices": {choice: {} for choice in action.choices or ()},
            }
            for action in subparsers(parser_of(command))[command]._actions
            for flag in action.option_strings or [action.dest]
        }
    return found


def routes():
    with mock.patch("uvicorn.Server") as server, contextlib.redirect_stdout(io.StringIO()):
        main(["serve", "--port", "0"])
    app = server.call_args.args[0].app
    return {route.path: {method: {} for method in sorted(route.methods)} for route in app.routes}


def keys(value):
    """Keep the keys of a JSON value. A list has those of all its items."""
    found, waiting = {}, [value]
    for item in waiting:
        if isinstance(item, list):
            waiting += item
        elif isinstance(item, dict):
            for key, inner in item.items():
                found.setdefault(key, []).append(inner)
    return {key: keys(inner) for key, inner in found.items()}


def printed_json(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main([*command.split(), "--json"]) == 0
    return json.loads(printed.getvalue())


def json_keys():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return {command.split()[0]: keys(printed_json(command)) for command in JSON_COMMANDS}


def agent_options():
    return {agent["name"]: agent["options"] for agent in printed_json("agents")["agents"]}


PARTS = {
    **{name: lambda name=name: module_names(name) for name in [*MODULES, *EXTRA_MODULES]},
    "environments": environments,
    "flags": flags,
    "routes": routes,
    "json keys": json_keys,
    "agent options": agent_options,
}


def breaks(pinned, today, path=""):
    """List what has gone or changed. What has been added is no break."""
    if not isinstance(pinned, dict):
        return [] if pinned == today else [f"{path} was {pinned!r} and is {today!r}"]
    return [
        found
        for key, inner in pinned.items()
        for found in (
            breaks(inner, today[key], f"{path}/{key}")
            if key in today
            else [f"{path}/{key} is gone"]
        )
    ]


if __name__ == "__main__":
    surface = {name: part() for name, part in PARTS.items()}
    Path(sys.argv[1]).write_text(json.dumps(surface, indent=1) + "\n")
