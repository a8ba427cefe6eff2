"""How `SampleExplorer` shows a `Samples`: its bounds, and in words."""

from typing import Any

from ...plots import palette
from ...results.samples import Samples
from ..common import verdict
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


def summary(samples: Samples, chains: bool = True) -> str:
    """The verdict in a line, with the sampler's diagnostics if it ran ``chains``."""
    parts, diagnostics = [verdict.unfamiliar(samples)], samples.diagnostics
    if not samples.found:
        parts.append("No object found")
    elif not samples.fits:
        nearest = f"; the nearest is {samples.label}" * (len(samples.classes) > 1)
        parts.append(f"No example fits{nearest}")
    elif len(samples.classes) > 1:
        parts.append(f"Most probably {samples.label} ({percent(samples.probabilities.max())})")
    if samples.found and samples.method == "posterior":
        parts.append(f"confidence {samples.confidence:.2f}")
    parts.append(f"{len(samples):,} sample{'s' * (len(samples) > 1)}")
    if chains and diagnostics.effective_size is not None:
        parts.append(f"effective size {diagnostics.effective_size:,.0f}")
    if chains:
        parts.append(f"{diagnostics.acceptance:.0%} accepted")
    return verdict.sentence(*parts)


def percent(probability: float) -> str:
    """A probability, between "<1%" and ">99%"."""
    if probability < _LEAST:
        return "<1%"
    return ">99%" if probability > _MOST else f"{probability:.0%}"
