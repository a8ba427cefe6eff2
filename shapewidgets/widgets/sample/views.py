"""How `SampleExplorer` shows a `Samples`: its bounds, and in words."""

from typing import Any

from ...plots import palette
from ...results.samples import Samples
from ..display import scene
from ..display.scene import Layer

# Samples never give certainty, so these are the limits of the percentages.
_LEAST, _MOST = 0.01, 0.99


def bounds(samples: Samples, label: Any, level: float) -> tuple[list[Layer], dict[str, str]]:
    """The layers of the two confidence bounds and the band between them, and their legend."""
    levels = samples.bounds(label, (level, 1 - level))
    outer, inner = levels[level], levels[1 - level]
    layers = [
        scene.lines([*outer, *inner], palette.OUTER_BOUND, width=0, fill=0.14),
        scene.lines(outer, palette.OUTER_BOUND, width=1.5),
        scene.lines(inner, palette.INNER_BOUND),
    ]
    return layers, {
        f"H = {level:g}": palette.OUTER_BOUND,
        f"H = {1 - level:g}": palette.INNER_BOUND,
    }


def summary(samples: Samples) -> str:
    """The verdict and the sampler's diagnostics, in a line."""
    parts = [
        f"{len(samples):,} sample{'s' * (len(samples) > 1)}",
        f"{samples.diagnostics.acceptance:.0%} of moves accepted",
    ]
    if samples.diagnostics.effective_size is not None:
        parts.insert(1, f"effective size {samples.diagnostics.effective_size:,.0f}")
    if not samples.found:
        parts.insert(0, "No object found")
    elif not samples.fits:
        nearest = f"; the nearest is {samples.label}" * (len(samples.classes) > 1)
        parts.insert(0, f"No example fits{nearest}")
    elif len(samples.classes) > 1:
        parts.insert(0, f"Most probably {samples.label} ({percent(samples.probabilities.max())})")
    return " · ".join(parts)


def percent(probability: float) -> str:
    """A probability, between "<1%" and ">99%"."""
    if probability < _LEAST:
        return "<1%"
    return ">99%" if probability > _MOST else f"{probability:.0%}"
