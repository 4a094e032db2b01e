"""A benchmark's picture: a panel for each part, and a line for each method."""

import io
import warnings

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from escoba_env._support.console import notify, printable

from .result import BenchmarkResult
from .tables import shown

_OWN, _REFERENCE = "#d55e00", "#0072b2"
_KEPT = 22  # characters at each end of a long label


def draw_plot(result: BenchmarkResult, kind: str) -> bytes:
    """Return the picture as a "png" or a "pdf"."""
    parts, reference = shown(result)
    rows = [*result.methods, *reference]
    size = max(2.4 + 1.9 * len(parts), 6.4), 1.5 + 0.28 * len(rows)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(parts), sharey=True, squeeze=False)[0]
    for part, axes in zip(parts, panels, strict=True):
        for line, row in enumerate(rows):
            if score := row.scores.get(part.name):
                colour = _OWN if reference and line < len(result.methods) else _REFERENCE
                axes.plot(score.by_seed, [line] * len(score.by_seed), "|", color="0.6", ms=9)
                reach = score.ci[1] - score.mean
                axes.errorbar(score.mean, line, xerr=reach, fmt="o", color=colour, ms=4)
        axes.axvline(0, color="0.3", linewidth=0.8)
        axes.set_title(part.heading, fontsize=10)
        axes.set_xlabel(f"{'higher' if part.rival else 'lower'} is better", color="0.4")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        axes.grid(alpha=0.25)
    labels = [_shortened(printable(row.label)) for row in rows]
    panels[0].set_yticks(range(len(rows)), labels, parse_math=False)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    for label in panels[0].get_yticklabels()[: len(result.methods) if reference else 0]:
        label.set(color=_OWN, weight="bold")
    title = f"Escoba suite {result.suite}: points, 95% intervals, and a grey mark for each seed"
    figure.suptitle(title, fontsize=11)
    picture = io.BytesIO()
    with warnings.catch_warnings(action="always", record=True) as raised:
        figure.savefig(picture, format=kind, dpi=130)
    if any("Glyph" in str(it.message) for it in raised):
        notify(f"the font lacks some letters of a label, which the {kind.upper()} shows as boxes")
    return picture.getvalue()


def _shortened(label: str) -> str:
    return label if len(label) <= 2 * _KEPT + 1 else f"{label[:_KEPT]}…{label[-_KEPT:]}"
