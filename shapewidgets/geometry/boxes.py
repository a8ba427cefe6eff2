"""Boxes: pairs of slices that cut a window from an image."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

Box = tuple[slice, slice]


def grown(box: Sequence[slice], margin: int, size: Sequence[int]) -> Box:
    """A box with a margin round it, within an image."""
    rows, columns = (
        slice(max(side.start - margin, 0), min(side.stop + margin, limit))
        for side, limit in zip(box, size, strict=False)
    )
    return rows, columns


def corner_of(box: Box) -> tuple[int, int]:
    """The row and column of a box's first pixel."""
    return box[0].start, box[1].start


def tiles(size: Sequence[int], side: int) -> list[Box]:
    """Boxes of nearly equal size, at most ``side`` across, that cover an image."""
    rows, columns = (np.linspace(0, n, -(-n // side) + 1).astype(int).tolist() for n in size[:2])
    return [
        (slice(*down), slice(*across)) for down in pairwise(rows) for across in pairwise(columns)
    ]


def box_of(pixels: np.ndarray, width: int) -> Box:
    """The box that just holds some flat pixel indices of an image so wide."""
    rows, columns = np.divmod(pixels, width)
    return slice(rows.min(), rows.max() + 1), slice(columns.min(), columns.max() + 1)
