"""A benchmark's table, for the terminal, for Markdown and for LaTeX."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from escoba_env._support.console import printable

from .._core.wording import columns, counted
from .suite import EXACT, PARTS, SEARCH, SHORT, Part

if TYPE_CHECKING:
    from .result import BenchmarkResult, BenchmarkRow

_REFERENCE = "reference"
_LAST_LATIN = 0x17F
_IN_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},  # which would join what stands before them
}


def shown(result: "BenchmarkResult") -> tuple[list[Part], list["BenchmarkRow"]]:
    """Return the parts that any of the user's methods took, and the reference rows for those."""
    taken = {name for row in result.methods for name in row.scores}
    rows = [row for row in result.reference if taken & row.scores.keys()]
    return [part for part in PARTS.values() if part.name in taken], rows


def as_text(result: "BenchmarkResult") -> str:
    headings, own, reference = _cells(result, str, "{} ({})")
    rule = [[""] * len(headings), [f"{_REFERENCE}:", *[""] * (len(headings) - 1)]]
    table = columns([*_in_two_rows(headings), *own, *(rule if reference else []), *reference])
    words = [_caption(result, "half of each 95% interval in brackets"), *_notes(result, printable)]
    words += [
        f"NOT VERIFIED: {printable(row.label)} wasn't checked for changes since its deals were "
        f"kept ({', '.join(row.unverified)}). Use --fresh if there has been one."
        for row in result.methods
        if row.unverified
    ]
    return "\n\n".join([table, *(textwrap.fill(paragraph, 100) for paragraph in words)])


def as_markdown(result: "BenchmarkResult") -> str:
    headings, own, reference = _cells(result, _for_markdown, "{} ± {}")
    rule = [[f"*{_REFERENCE}*", *[""] * (len(headings) - 1)]] if own and reference else []
    rows = [headings, ["---", *["---:"] * (len(headings) - 1)], *own, *rule, *reference]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([table, _caption(result), *_notes(result, _for_markdown)]) + "\n"


def as_latex(result: "BenchmarkResult") -> str:
    headings, own, reference = _cells(result, _for_latex, r"${} \pm {}$", "${}$")
    rule = [[f"\\emph{{{_REFERENCE}}}", *[""] * (len(headings) - 1)]] if own and reference else []
    parts = [_in_two_rows(headings), own, rule + reference]
    body = [" \\\\\n".join(" & ".join(row) for row in rows) + " \\\\\n" for rows in parts if rows]
    caption = " ".join([_for_latex(_caption(result)), *_notes(result, _for_latex)])
    needs = "% It needs \\usepackage{booktabs, graphicx}.\n"
    if any(ord(sign) > _LAST_LATIN for row in result.methods for sign in row.label):
        needs += "% Its labels need XeLaTeX or LuaLaTeX, and a font that has their letters.\n"
    return needs + (
        "\\begin{table*}\n\\centering\\footnotesize\n"
        f"\\setlength{{\\tabcolsep}}{{4pt}}\n\\caption{{{caption}}}\n"
        "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
        f"\\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}\n\\toprule\n"
        + "\\midrule\n".join(body)
        + "\\bottomrule\n\\end{tabular}}\n\\end{table*}\n"
    )


def _cells(
    result: "BenchmarkResult", escape: Callable[[str], str], with_error: str, alone: str = "{}"
) -> tuple[list[str], list[list[str]], list[list[str]]]:
    """Return the headings, the user's rows and the reference rows."""

    def cell(row: "BenchmarkRow", part: Part) -> str:
        if not (score := row.scores.get(part.name)):
            return ""
        digits, half_width = 3 if part == EXACT else 2, score.ci[1] - score.mean
        mean = f"{score.mean:{'+' if part.rival else ''}z.{digits}f}"
        return (
            with_error.format(mean, f"{half_width:.{digits}f}")
            if half_width
            else alone.format(mean)
        )

    parts, reference = shown(result)
    own, others = (
        [[escape(it.label), str(len(it.agents)), *(cell(it, p) for p in parts)] for it in rows]
        for rows in (result.methods, reference)
    )
    return ["method", "seeds", *(part.heading for part in parts)], own, others


def _in_two_rows(headings: list[str]) -> list[list[str]]:
    return [[heading.rpartition(" ")[end] for heading in headings] for end in (0, -1)]


def _caption(result: "BenchmarkResult", errors: str = "95% intervals") -> str:
    parts = shown(result)[0]
    text = f"Escoba benchmark, suite {result.suite}, in points, with {errors}."
    if any(part.rival for part in parts):
        text += " A margin over an opponent is for one round, and higher is better."
    if SHORT in parts:
        text += " The short match is adjusted for luck."
    if EXACT in parts:
        text += " Exact exploitability is that of the fifth deal, and lower is better."
    if SEARCH in parts:
        text += " The search gives a lower bound on that of the whole round."
    return text


def _notes(result: "BenchmarkResult", escape: Callable[[str], str]) -> Iterator[str]:
    for row in result.methods:
        missing: dict[str, list[str]] = {}  # by reason
        for name, reason in row.left_out.items():
            missing.setdefault(reason, []).append(name)
        for reason, names in missing.items():
            if names != [SHORT.name]:  # which only stands in for the long match
                yield escape(f"Left out for {row.label}: {', '.join(names)} ({reason}).")
        if row.fallbacks:
            yield escape(f"The fallback of {row.label} made {counted(row.fallbacks, 'move')}.")


def _for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", printable(text))


def _for_latex(text: str) -> str:
    return "".join(_IN_LATEX.get(sign, sign) for sign in printable(text))
