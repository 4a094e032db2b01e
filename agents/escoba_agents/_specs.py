"""The text that names an agent: `[label=]source[:option=value,...]`."""

import ast
import re
import reprlib
from dataclasses import dataclass
from os.path import exists
from typing import Any

MAX_SPEC = 4096

_LABEL = re.compile(r"([^=:/\\]+)=(.*)", re.DOTALL)
_OPTIONS_START = re.compile(r":\s*(?=[^\W\d]\w*\s*=)")
_OPTIONS_GAP = re.compile(r"[,:]\s*(?=[^\W\d]\w*\s*=)")
_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Spec:
    name: str  # the label, or else the whole text
    source: str
    options: dict[str, Any]


def parse_spec(text: str) -> Spec:
    if len(text) > MAX_SPEC or "\0" in text:
        raise ValueError(f"an agent's spec is at most {MAX_SPEC} characters of text")
    name = rest = text.strip()
    labelled = _LABEL.fullmatch(rest)
    if labelled and not exists(_OPTIONS_START.split(rest)[0]):  # noqa: PTH110 (it never raises)
        name, rest = labelled[1].strip(), labelled[2].strip()
    source, *listed = _OPTIONS_START.split(rest, maxsplit=1)
    if not source.strip():
        raise ValueError(f"the spec {reprlib.repr(text)} names no agent")
    options: dict[str, Any] = {}
    for option in _OPTIONS_GAP.split(listed[0]) if listed else ():
        key, _, value = (part.strip() for part in option.partition("="))
        if key in options:
            raise ValueError(f"the option {key!r} is given twice in {text!r}")
        options[key] = _read_value(value)
    return Spec(name, source.strip(), options)


def _read_value(text: str) -> Any:
    """Read a number, truth value or quoted text. Anything else is text as it stands."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[-+.\d][-+.\d_eE]{0,40}|'[^'\\]*'|\"[^\"\\]*\"", text):
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError):
            pass
    return text
