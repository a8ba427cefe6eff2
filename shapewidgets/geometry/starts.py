"""A start that the user gives: a point, an outline or a mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import as_array
from .masks import as_region, is_outline, largest_component, outlines_of
from .outlines import as_outline
from .resizing import move_points, resize_mask

_POINT_RADIUS = 2.5


@dataclass(frozen=True, eq=False)
class Start:
    """A start both as (K, 2) points, with K = 1 for a point, and as the pixels that it covers."""

    points: np.ndarray
    mask: np.ndarray

    @property
    def is_point(self) -> bool:
        """Whether only a place was given, and no shape."""
        return len(self.points) == 1

    def moved(self, shape: tuple[int, ...]) -> "Start":
        """The same start on a grid of another shape."""
        if shape == self.mask.shape:
            return self
        points = move_points(self.points, self.mask.shape, shape)
        mask = resize_mask(self.mask, shape)
        if self.is_point or not mask.any():
            return as_start(points.mean(axis=0).clip(0, np.subtract(shape, 1)), shape)
        return Start(points, mask)


def as_start(init: ArrayLike, size: tuple[int, ...]) -> Start:
    """A checked start in an image of this size."""
    init = as_array(init, "init")
    if init.dtype.kind not in "biuf" or (init.ndim != 2 and init.size != 2):
        raise ValueError("init is not a start; give a (row, column) point, an outline or a mask.")
    if init.size == 2:
        row, column = init.ravel().astype(float)
        if not (-0.5 <= row <= size[0] - 0.5 and -0.5 <= column <= size[1] - 0.5):
            raise ValueError(
                f"init ({row:g}, {column:g}) is outside the {size[0]} × {size[1]} image; "
                "give a (row, column) point inside it."
            )
        rows, columns = np.ogrid[: size[0], : size[1]]
        return Start(
            np.array([[row, column]]), np.hypot(rows - row, columns - column) < _POINT_RADIUS
        )
    mask = as_region(init, size, "init", allow_blank=True)
    if not mask.any():
        raise ValueError("init covers no pixel of the image; give a start on the object, or None.")
    outline = init if is_outline(init) else outlines_of(largest_component(mask))[0]
    return Start(as_outline(outline, "init"), mask)
