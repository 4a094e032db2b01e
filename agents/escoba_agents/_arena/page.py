"""A tournament as one HTML page, with no script and nothing to fetch."""

import base64
import html
import io
import warnings
from typing import Any

import numpy as np

from .._text import printable
from .block import SOURCES
from .results import span
from .standings import Pairing, TournamentResult, cross_table, first_faults, ranking, title

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_SOURCE_COLOURS = (_BLUE, "#56b4e9", "#e69f00", _ORANGE, "#009e73")
_LONGEST_LABEL = 32
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Escoba tournament</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2126; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.2rem 0 0 }
p { color: #56606a; margin: .3rem 0 .8rem; max-width: 46rem }
img { max-width: 100% }
.wide { overflow-x: auto }
pre { background: #f4f6f8; padding: .8rem; font-size: 13px; white-space: pre-wrap;
      overflow-wrap: anywhere }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1rem }
th, td { padding: .3rem .7rem; text-align: right; white-space: nowrap;
         border-bottom: 1px solid #e2e6ea }
tr > :nth-child(2) { text-align: left }
small { display: block; color: #39424b }
</style>
<h1>Escoba tournament</h1>"""


def write_page(result: TournamentResult) -> str:
    headings, *rows = ranking(result)
    cross = [
        _cells("td", [str(rank), agent.name]) + "".join(map(_pairing_cell, row))
        for rank, (agent, row) in enumerate(zip(result.agents, cross_table(result), strict=True), 1)
    ]
    ranks = [str(rank) for rank in range(1, len(rows) + 1)]
    parts = [
        _HEAD,
        f"<p>{_text(title(result))}</p>",
        "<h2>Ratings</h2>",
        "<p>Bradley-Terry ratings on the Elo scale, with 95% intervals. The field averages zero. "
        "Margin is points a round over the other sides.</p>",
        _table([_cells("th", headings), *(_cells("td", row) for row in rows)]),
        _plot(result, _draw_ratings, "Ratings with their intervals"),
        "<h2>Cross table</h2>",
        "<p>The row's share of the wins against the column, and its margin. Point at a cell for "
        "the intervals.</p>",
        _table([_cells("th", ["", "agent", *ranks]), *cross]),
        "<h2>Where the points came from</h2>",
        "<p>Points a round, averaged over opponents. An opponent's forfeit counts as all four "
        "awards.</p>",
        _plot(result, _draw_points, "Points a round by source"),
    ]
    if faults := first_faults(result):
        parts.append("<h2>Faults</h2><p>The first of each agent. A fault forfeits its game.</p>")
        parts += [f"<pre>{html.escape(report)}</pre>" for report in faults.values()]
    return "\n".join(parts) + "\n</html>\n"


def _text(text: str) -> str:
    return html.escape(printable(text))


def _cells(tag: str, texts: list[str]) -> str:
    return "".join(f"<{tag}>{_text(text)}</{tag}>" for text in texts)


def _table(rows: list[str]) -> str:
    return '<div class="wide"><table>' + "\n".join(f"<tr>{r}</tr>" for r in rows) + "</table></div>"


def _pairing_cell(pairing: Pairing | None) -> str:
    if pairing is None:
        return "<td></td>"
    shade = (
        f"{_BLUE if pairing.score > 0.5 else _ORANGE}{round(abs(pairing.score - 0.5) * 280):02x}"
    )
    note = (
        f"{pairing.agent} against {pairing.opponent}: wins {span(pairing.score_ci, '.1%')}, "
        f"margin {span(pairing.margin_ci, '+.2f')}"
    )
    return (
        f'<td style="background:{shade}" title="{_text(note)}">{pairing.score:.1%}'
        f"<small>{pairing.margin:+z.2f}</small></td>"
    )


def _plot(result: TournamentResult, draw: Any, description: str) -> str:
    """Draw a row for each agent, and return the picture as an element."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    names = [printable(agent.name) for agent in result.agents]
    labels = [n if len(n) <= _LONGEST_LABEL else f"...{n[3 - _LONGEST_LABEL :]}" for n in names]
    style: Any = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}
    picture = io.BytesIO()
    with rc_context(style | {"svg.hashsalt": "escoba"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the names
        figure = Figure(figsize=(8, 1 + 0.3 * len(names)), layout="constrained")
        axes = figure.subplots()
        draw(axes, result)
        axes.set_yticks(range(len(names)), labels)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(left=False)
        axes.spines[["top", "right", "left"]].set_visible(False)
        figure.savefig(picture, format="svg", metadata={"Date": None})
    data = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{data}">'


def _draw_ratings(axes: Any, result: TournamentResult) -> None:
    ratings = [agent.rating for agent in result.agents]
    reaches = [agent.rating_ci[1] - agent.rating for agent in result.agents]
    axes.grid(color="#e2e6ea")
    axes.errorbar(ratings, range(len(ratings)), xerr=reaches, fmt="o", color=_BLUE, capsize=3)
    axes.set_xlabel("rating")


def _draw_points(axes: Any, result: TournamentResult) -> None:
    so_far = np.zeros(len(result.agents))
    for source, colour in zip(SOURCES, _SOURCE_COLOURS, strict=True):
        points = np.array([agent.points[source] for agent in result.agents])
        label = source.replace("_", " ")
        axes.barh(range(len(points)), points, 0.7, left=so_far, color=colour, label=label)
        so_far = so_far + points
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(SOURCES), frameon=False)
    axes.set_xlabel("points a round")
