"""Whether a model's bounds and confidence held on held-out examples."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from . import palette
from .figures import axes_or_new, chart, set_title

if TYPE_CHECKING:
    from ..pipeline.model import Model
    from ..pipeline.reliability import Reliability


def reliability(model: Model | Reliability, ax: Axes | None = None) -> Axes:
    """Three checks on the examples that `Model.fit` held out.

    The first two should lie near the diagonal: how often a pixel of probability H was inside,
    and each example's IoU against its confidence. In the third, nine of ten area intervals
    should cross the line.
    """
    report: Any = getattr(model, "reliability", model)
    if not hasattr(report, "area_coverage"):
        raise ValueError(
            "the model has no record of its reliability; fit one to three or more examples of "
            "one object each."
        )
    ax = axes_or_new(ax, 8.4, 2.9)
    ax.set_axis_off()
    pixels, overlaps, areas = (ax.inset_axes((0.06 + k / 3, 0.16, 0.25, 0.74)) for k in range(3))

    chart(pixels, "probability H", "share inside")
    pixels.plot(report.predicted, report.observed, "o-", color=palette.BLUE, markersize=4)
    pixels.plot([0, 1], [0, 1], color=palette.INK, linewidth=0.8, linestyle=":")
    set_title(pixels, "pixels in doubt")

    chart(overlaps, "confidence", "actual IoU")
    overlaps.plot(report.confidences, report.overlaps, "o", color=palette.BLUE, markersize=4)
    low = max(min(report.confidences.min(), report.overlaps.min()) - 0.05, 0)
    overlaps.plot([low, 1], [low, 1], color=palette.INK, linewidth=0.8, linestyle=":")
    set_title(overlaps, f"{len(report.overlaps)} held-out examples")

    chart(areas, "example", "interval / true area")
    first, last = report.areas[:, 1:].T / report.areas[:, 0]
    colours = [palette.BLUE if held else palette.ORANGE for held in (first <= 1) & (last >= 1)]
    areas.vlines(np.arange(len(first)), first, last, colours, linewidth=3)
    areas.axhline(1, color=palette.INK, linewidth=0.8, linestyle=":")
    areas.set_xticks([])
    set_title(areas, f"90% intervals held {report.area_coverage:.0%}")
    return ax
