"""A tournament as one HTML page, with no script and nothing to fetch."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from escoba_env._support.console import printable

from ..._core.wording import span
from ..block import SOURCES
from .tournament_result import TournamentResult, cross_table, first_faults, ranking, title

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_SOURCE_COLOURS = (_BLUE, "#56b4e9", "#e69f00", _ORANGE, "#009e73")
_LONGEST_LABEL = 32


def write_page(result: TournamentResult) -> str:
    pages = jinja2.Environment(autoescape=True, finalize=lambda value: printable(str(value)))
    return pages.from_string(Path(__file__).with_name("report.html").read_text("utf-8")).render(
        title=title(result),
        ranking=ranking(result),
        cross=cross_table(result),
        faults=first_faults(result).values(),
        ratings_plot=_plot(result, _draw_ratings),
        points_plot=_plot(result, _draw_points),
        shade=_shade,
        span=span,
    )


def _shade(score: float) -> str:
    return f"{_BLUE if score > 0.5 else _ORANGE}{round(abs(score - 0.5) * 280):02x}"


def _plot(result: TournamentResult, draw: Any) -> str:
    """Draw a row for each agent, and return the picture as a data URL."""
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
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"


def _draw_ratings(axes: Any, result: TournamentResult) -> None:
    ratings = [agent.rating for agent in result.agents]
    half_widths = [agent.rating_ci[1] - agent.rating for agent in result.agents]
    axes.grid(color="#e2e6ea")
    axes.errorbar(ratings, range(len(ratings)), xerr=half_widths, fmt="o", color=_BLUE, capsize=3)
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
