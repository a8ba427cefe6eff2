"""The tools that a canvas offers, and the strokes that are made with them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...geometry.masks import rasterize
from ...plots import palette


@dataclass(frozen=True)
class Tool:
    """A button on a canvas's toolbar.

    Attributes
    ----------
    name : str
        The value of the canvas's ``tool`` while this one is in hand.
    kind : {"pan", "point", "polygon", "freehand", "brush"}
        How the pointer behaves. An eraser is a brush by another name.
    label, tooltip : str
    color : str
        Of the stroke while it is being made.
    icon : str, optional
        One of the names in ``static/dom.js``. By default, the kind's.
    """

    name: str
    kind: Literal["pan", "point", "polygon", "freehand", "brush"]
    label: str
    tooltip: str
    color: str = palette.CONTOUR
    icon: str | None = None


PAN = Tool("pan", "pan", "Pan", "Drag to move the view, and scroll to zoom")
POLYGON = Tool("polygon", "polygon", "Polygon", "Click each corner, then the first one again")
FREEHAND = Tool("freehand", "freehand", "Freehand", "Drag once round the object")
BRUSH = Tool("brush", "brush", "Brush", "Paint to add")
ERASER = Tool("eraser", "brush", "Eraser", "Paint to remove", palette.START, "eraser")
INSIDE = Tool("inside", "point", "Inside", "Click a point of the object", palette.INSIDE, "inside")
OUTSIDE = Tool(
    "outside", "point", "Outside", "Click a point of the background", palette.OUTSIDE, "outside"
)


@dataclass(frozen=True, eq=False)
class Stroke:
    """Something drawn on a canvas. A brush stroke arrives in pieces while it is being made.

    Attributes
    ----------
    tool : str
        The tool's name.
    points : (K, 2) array
        In the image's (row, column) pixels. A click with a point tool or the freehand tool gives
        one point.
    radius : float
        Of a brush, in the image's pixels; 0 for other tools.
    first, last : bool
        Whether this piece begins the stroke, and whether it ends it.
    subject : str
        The canvas's ``subject`` when it was drawn, which may have changed since.
    """

    tool: str
    points: np.ndarray
    radius: float = 0.0
    first: bool = True
    last: bool = True
    subject: str = ""

    def mask(self, size: Sequence[int]) -> np.ndarray:
        """The pixels that a brush passed over, or that an outline encloses."""
        if not self.radius:
            return rasterize([self.points], tuple(size))
        covered = np.zeros(size[:2], bool)
        reach = max(self.radius, 0.5**0.5)  # The finest brush still covers the nearest pixel.
        for start, end in itertools.pairwise([self.points[0], *self.points]):
            low = np.floor(np.minimum(start, end) - reach).clip(0, covered.shape).astype(int)
            high = np.ceil(np.maximum(start, end) + reach + 1).clip(0, covered.shape).astype(int)
            window = slice(low[0], high[0]), slice(low[1], high[1])
            offsets, edge = np.moveaxis(np.mgrid[window], 0, -1) - start, end - start
            along = (offsets @ edge / (edge @ edge or 1)).clip(0, 1)
            covered[window] |= np.linalg.norm(offsets - along[..., None] * edge, axis=-1) <= reach
        return covered
