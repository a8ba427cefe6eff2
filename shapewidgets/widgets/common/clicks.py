"""The inside and outside marks: what a click makes of them, and how they are drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...geometry.marks import Marks
from ...plots import palette
from ..display import scene

SIDES = ("inside", "outside")
# More marked pixels than this came from a mask, and are shown as one.
MOST_POINTS = 60

_STYLES = {"inside": (palette.INSIDE, "plus"), "outside": (palette.OUTSIDE, "minus")}


def clicked(marks: Marks, side: str, point: np.ndarray, size: Sequence[int]) -> dict[str, Any]:
    """The traits that a click changes. It takes its pixel from the other side, if need be."""
    pixel = tuple(np.rint(point).astype(int).tolist())
    if not all(0 <= along < length for along, length in zip(pixel, size, strict=True)):
        return {}
    changes = {}
    for name in SIDES:
        points = as_points(getattr(marks, name))
        if (pixel in points) != (name == side):
            changes[name] = [each for each in points if each != pixel] + [pixel] * (name == side)
    return {name: points or None for name, points in changes.items()}


def as_points(pixels: np.ndarray) -> list[tuple[int, ...]]:
    """(k, 2) pixels as a person would type them."""
    return [tuple(pixel) for pixel in pixels.tolist()]


def layers(marks: Marks, size: Sequence[int]) -> list[scene.Layer]:
    """A ring with a sign at each click, or a wash over a mask."""
    drawn = []
    for side, (color, sign) in _STYLES.items():
        points = getattr(marks, side)
        if len(points) > MOST_POINTS:
            drawn.append(scene.wash(Marks(points).enforce(np.zeros(size, bool)), color))
        elif len(points):
            drawn.append(scene.dots(points, color, sign))
    return drawn
