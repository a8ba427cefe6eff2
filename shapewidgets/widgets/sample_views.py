"""How `SampleExplorer` shows a `Samples`: its gallery, its overlays and its summary."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.masks import bounding_box, outlines_of
from ..levelset.samples import Samples
from ..plots import palette
from . import scene
from .canvas import Canvas
from .scene import Layer, Outlines, Panel

_COLUMNS = 3
# With no more classes than this, the gallery has room for larger samples, and more of them.
_FEW_CLASSES = 4

_REFRESH_SECONDS = 0.1
_MOST_FRAMES = 120
_THUMBNAIL = 96
# Samples never give certainty, so these are the limits of the percentages.
_LEAST, _MOST = 0.01, 0.99


@dataclass(frozen=True)
class Digest:
    """Samples, with whatever about them is too slow to work out on the event loop."""

    samples: Samples
    gallery: list[Panel]
    chain: list[Outlines]


class Gallery(Canvas):
    """The canvas for the panels of `gallery`."""

    def __init__(self) -> None:
        columns = f"minmax(0, 1fr) repeat({_COLUMNS}, 38px)"
        super().__init__(columns=columns, row_height=38, label="Classes and their best samples")
        self.add_class("sw-ranking").add_class("sw-shapes")

    def rank(self, panels: list[Panel], classes: int) -> None:
        """Show the panels of so many classes."""
        with self.hold_sync():
            (self.add_class if classes <= _FEW_CLASSES else self.remove_class)("sw-roomy")
            self.hint = "Nothing here looks like an object. Draw one, or undo."
            self.show(panels)


def digests(stages: Iterator[Samples], rank_by: str) -> Iterator[Digest | None]:
    """The job: digest the first samples, the last, and some of those between."""
    shown = -np.inf
    for samples in stages:
        if time.perf_counter() - shown < _REFRESH_SECONDS:
            yield None
        else:
            yield Digest(samples, gallery(samples, rank_by), [])
            shown = time.perf_counter()
    yield Digest(samples, gallery(samples, rank_by), _chain(samples))


def gallery(samples: Samples, rank_by: str) -> list[Panel]:
    """For each class its probability, then its best samples. Keys are (label, rank)."""
    if not samples.found:
        return []
    count = _COLUMNS * max(_FEW_CLASSES // len(samples.classes), 1)
    panels = []
    for label in samples.ranking(rank_by):
        probability = samples.class_probabilities[label]
        panels.append(
            Panel(
                title=str(label),
                meter=probability,
                caption=percent(probability),
                key=(label, None),
                tooltip=f"Show class {label} alone",
            )
        )
        best = samples.indices(label)[:count]
        opacity = round(0.5 + 0.5 * min(4 * probability, 1), 1)
        for rank, index in enumerate(best):
            mask = samples.shapes[index]
            cropped = mask[bounding_box(mask, 1)] if mask.any() else mask
            shape = scene.wash(cropped, palette.SHAPE, opacity, _THUMBNAIL)
            tooltip = f"Show this sample of {label}: energy {samples.shape_energies[index]:.1f}"
            panels.append(Panel([shape], key=(label, rank), tooltip=tooltip))
        panels += [Panel()] * (-len(best) % _COLUMNS)
    return panels if len(samples.classes) > 1 else panels[1:]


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
    elif len(samples.classes) > 1:
        parts.insert(0, f"Most probably {samples.label} ({percent(samples.probabilities.max())})")
    return " · ".join(parts)


def percent(probability: float) -> str:
    """A probability, between "<1%" and ">99%"."""
    if probability < _LEAST:
        return "<1%"
    return ">99%" if probability > _MOST else f"{probability:.0%}"


def _chain(samples: Samples) -> list[Outlines]:
    stride = max(-(-len(samples.frames) // _MOST_FRAMES), 1)
    return [outlines_of(samples.frames[i]) for i in range(0, len(samples.frames), stride)]
