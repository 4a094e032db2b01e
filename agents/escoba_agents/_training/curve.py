"""The picture of a learning curve."""

import io
import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from escoba_env._support.console import printable

from .results import Exploitability, Measurement


def draw_curve(curve: Sequence[Measurement], exact: Sequence[Exploitability], title: str) -> bytes:
    """Return a PNG with a panel for each rival: the margin, and its 95% interval as a band."""
    rivals = list(dict.fromkeys(point.rival for point in curve))
    panels = len(rivals) + bool(exact)
    across = min(panels, 3)
    down = math.ceil(panels / across)
    figure = Figure(figsize=(max(3.6 * across, 6.4), 3.4 * down), layout="constrained")
    for index, rival in enumerate(rivals):
        axes = figure.add_subplot(down, across, index + 1)
        points = [point for point in curve if point.rival == rival]
        steps, lows, highs = zip(*((p.step, *p.margin_ci) for p in points), strict=True)
        axes.fill_between(steps, lows, highs, color=f"C{index}", alpha=0.2, linewidth=0)
        axes.plot(steps, [point.margin for point in points], ".-", color=f"C{index}")
        axes.axhline(0, color="0.3", linewidth=0.8)
        # An untrained network is so far behind that it would flatten the rest.
        low, high = min(0, *lows[len(lows) > 2 :]), max(0, *highs)
        axes.set_ylim(low - 0.08 * (high - low) - 0.01, high + 0.08 * (high - low) + 0.01)
        axes.set_title(f"against {printable(rival)[-40:]}", parse_math=False)
        axes.set(xlabel="steps", ylabel="" if index % across else "points a round")
    if exact:
        axes = figure.add_subplot(down, across, panels, title="exploitability, in points")
        for kind in ("unseen", "seen"):
            figures = [vars(point)[kind] for point in exact]
            axes.plot([point.step for point in exact], figures, ".-", label=f"{kind} endgames")
        axes.set(xlabel="steps", ylim=0)
        axes.legend(frameon=False)
    for axes in figure.axes:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.suptitle(title)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
