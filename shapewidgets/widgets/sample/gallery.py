"""The classes of a `Samples` in order, each with its best samples."""

import itertools
from typing import Any

from ...geometry.masks import bounding_box
from ...plots import palette
from ...results.samples import Samples
from ..display import scene
from ..display.canvas import Canvas
from ..display.scene import Panel
from .views import percent

_COLUMNS = 3
# With no more classes than this, the gallery has room for larger samples, and more of them.
_FEW_CLASSES = 4
_THUMBNAIL = 96
_PICTURED_CLASSES = 5


class Gallery(Canvas):
    """The canvas for the panels of `ranking`."""

    def __init__(self) -> None:
        columns = f"minmax(0, 1fr) repeat({_COLUMNS}, 38px)"
        super().__init__(columns=columns, row_height=38, label="Classes and their best samples")
        self.add_class("sw-ranking").add_class("sw-shapes")

    def rank(self, panels: list[Panel], classes: int) -> None:
        """Show the panels of so many classes."""
        with self.hold_sync():
            self.variant = "roomy" if classes <= _FEW_CLASSES else ""
            self.hint = "Nothing here looks like an object. Click inside one, or draw one."
            self.show(panels)

    def clear(self) -> None:
        """Show nothing at all."""
        with self.hold_sync():
            self.hint = ""
            self.show([])

    def sheet(self) -> scene.Sheet:
        """The likeliest classes, each on one row with its best samples."""
        panels: list[Any] = [panel for panel in self._shown.panels if panel.key]
        rows = [list(row) for _, row in itertools.groupby(panels, lambda panel: panel.key[0])]
        cells = [(row + [Panel()] * _COLUMNS)[: _COLUMNS + 1] for row in rows[:_PICTURED_CLASSES]]
        return scene.Sheet("", [*itertools.chain(*cells)] if len(rows) > 1 else [], _COLUMNS + 1)


def ranking(samples: Samples, rank_by: str) -> list[Panel]:
    """For each class its probability, then its best samples. Keys are (label, rank)."""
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
