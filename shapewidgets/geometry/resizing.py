"""Maps, masks and points on a grid of another size that covers the same ground."""

from collections.abc import Sequence

import numpy as np
from PIL import Image


def zoomed(shape: Sequence[int], zoom: float) -> tuple[int, int]:
    """The rows and columns of an image after a zoom. There are at least 4 of each."""
    return max(round(shape[0] * zoom), 4), max(round(shape[1] * zoom), 4)


def resize(
    field: np.ndarray, shape: Sequence[int], box: Sequence[float] | None = None
) -> np.ndarray:
    """A (..., H, W) array as float32 with other rows and columns, free of aliasing.

    ``box`` is the (left, top, right, bottom) of the part to take.
    """
    if box is None and field.shape[-2:] == tuple(shape[:2]):
        return field.astype(np.float32, copy=False)
    if field.ndim > 2:
        return np.array([resize(plane, shape, box) for plane in field])
    picture = Image.fromarray(np.ascontiguousarray(field, np.float32))
    part = None if box is None else (box[0], box[1], box[2], box[3])
    return np.array(picture.resize((shape[1], shape[0]), Image.Resampling.BICUBIC, part, 3.0))


def resize_mask(mask: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A mask with other rows and columns: the pixels that it mostly covers."""
    if mask.shape == tuple(shape[:2]):
        return mask
    return resize(mask, shape) > 0.5 if mask.any() else np.zeros(shape[:2], bool)


def move_points(points: np.ndarray, old: Sequence[int], new: Sequence[int]) -> np.ndarray:
    """(row, column) points of an image of one shape, in an image of another."""
    if tuple(old[:2]) == tuple(new[:2]):
        return points
    return (points + 0.5) * np.divide(new[:2], old[:2]) - 0.5


def resize_labels(labels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A label image with other rows and columns, from its nearest pixels."""
    sides = zip(shape, labels.shape, strict=True)
    return labels[np.ix_(*(((np.arange(new) + 0.5) * old / new).astype(int) for new, old in sides))]
