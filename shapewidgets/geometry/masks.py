"""Binary masks, and the passage between masks and outlines.

Pixel centres have whole coordinates. Pixels that touch at a corner belong to one piece.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..core.checks import as_array, check_pixels
from .distances import fill_distances
from .outlines import as_outline, signed_area

TOUCHING = np.ones((3, 3), bool)
MARGIN = 0.02  # A contour stays this far inside the centres of its image's outermost pixels.


def is_outline(shape: ArrayLike, name: str = "the shape") -> bool:
    """Whether a shape is given as (K, 2) points, and not as a mask."""
    array = as_array(shape, name)
    return array.ndim == 2 and array.shape[1] == 2 and array.dtype != bool


def as_mask(mask: ArrayLike, name: str = "the mask", *, allow_blank: bool = False) -> np.ndarray:
    """A checked boolean copy of a mask, in which the object is whatever is above zero.

    An empty or a full mask is refused, unless ``allow_blank`` is set.
    """
    array = as_array(mask, name)
    if array.ndim != 2 or array.size == 0 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} has shape {array.shape} and type {array.dtype}; give one 2-D array of "
            "numbers or booleans (one slice of a stack, or one channel)."
        )
    check_pixels(array.shape, name)
    inside = np.ascontiguousarray(array > 0)
    if not allow_blank and not inside.any():
        raise ValueError(f"{name} is empty; mark the object with True or values above 0.")
    if not allow_blank and inside.all():
        raise ValueError(f"{name} is full; mark the background with False or 0.")
    return inside


def as_region(
    shape: ArrayLike,
    size: tuple[int, ...] | None = None,
    name: str = "the shape",
    *,
    allow_blank: bool = False,
) -> np.ndarray:
    """A mask from a mask or an outline.

    With a ``size``, the result has that many rows and columns. Without one, an outline is
    moved onto a canvas that just holds it, with a margin.
    """
    if is_outline(shape, name):
        outline = as_outline(shape, name)
        if size is None:
            outline -= np.floor(outline.min(axis=0)) - 2
            size = tuple(int(extent) + 3 for extent in outline.max(axis=0))
            check_pixels(size, name)
        shape = rasterize([outline], size)
    mask = as_mask(shape, name, allow_blank=allow_blank)
    if size is not None and mask.shape != tuple(size[:2]):
        raise ValueError(
            f"{name} is {mask.shape[0]} × {mask.shape[1]} pixels but its image is "
            f"{size[0]} × {size[1]}; give them the same size."
        )
    return mask


def bounding_box(mask: np.ndarray, margin: int = 0) -> tuple[slice, slice]:
    """The slices that hold a mask's pixels and a margin round them. The mask is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return (
        slice(max(rows[0] - margin, 0), min(rows[-1] + 1 + margin, mask.shape[0])),
        slice(max(columns[0] - margin, 0), min(columns[-1] + 1 + margin, mask.shape[1])),
    )


def largest_component(mask: np.ndarray) -> np.ndarray:
    """A mask's largest piece, with its holes filled."""
    largest = np.zeros(mask.shape, bool)
    if mask.any():
        box = bounding_box(mask)
        pieces, _ = ndimage.label(mask[box], TOUCHING)
        winner = np.bincount(pieces.ravel())[1:].argmax() + 1
        largest[box] = ndimage.binary_fill_holes(pieces == winner)
    return largest


def outlines_of(field: np.ndarray, level: float = 0.5) -> list[np.ndarray]:
    """The closed outlines of the region where a mask or a field exceeds a level, largest first.

    Outer boundaries have a positive signed area, and holes a negative one. A region that
    reaches the border is closed along it.
    """
    from skimage.measure import find_contours

    inside = field > level
    if not inside.any():
        return []
    box = bounding_box(inside, 1)
    heights = np.pad(field[box].astype(np.float64) - level, 1, mode="edge")
    for border in (heights[0], heights[-1], heights[:, 0], heights[:, -1]):
        border[:] = -np.abs(border)
    corner = np.array([box[0].start - 1, box[1].start - 1])
    found = find_contours(heights, 0, fully_connected="high", positive_orientation="high")
    outlines = [points[:-1] + corner for points in found if len(points) > 3]
    return sorted(outlines, key=lambda outline: -abs(signed_area(outline)))


def outline_of(shape: ArrayLike, name: str = "the shape") -> np.ndarray:
    """One checked outline: the points as given, or the boundary of a mask's largest piece."""
    if is_outline(shape, name):
        return as_outline(shape, name)
    return as_outline(outlines_of(largest_component(as_mask(shape, name)))[0], name)


def boundaries(shape: ArrayLike, name: str = "the shape") -> list[np.ndarray]:
    """Every outline of a mask, or an outline as it is."""
    if is_outline(shape, name):
        return [np.asarray(shape, float)]
    return outlines_of(as_mask(shape, name, allow_blank=True))


def rasterize(outlines: Iterable[np.ndarray], size: tuple[int, ...]) -> np.ndarray:
    """The mask of pixels whose centres lie inside an odd number of the outlines."""
    flips = np.zeros((size[0], size[1] + 1), np.uint8)
    np.bitwise_xor.at(flips, crossings(outlines, size), 1)
    return np.bitwise_xor.accumulate(flips[:, : size[1]], axis=1).view(bool)


def crossings(outlines: Iterable[np.ndarray], size: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """Wherever an outline crosses a row of pixels: the row, and the first column past it."""
    height, width = size[:2]
    loops = [np.zeros((0, 2)), *(np.asarray(outline, np.float64) for outline in outlines)]
    start = np.concatenate(loops)
    end = np.concatenate([part for loop in loops for part in (loop[1:], loop[:1])])
    first, last = np.ceil(np.sort([start[:, 0], end[:, 0]], axis=0)).clip(0, height).astype(int)
    spans = last - first
    edge = np.repeat(np.arange(len(start)), spans)
    rows = first[edge] + np.arange(len(edge)) - np.repeat(spans.cumsum() - spans, spans)
    a, b = start[edge], end[edge]
    columns = a[:, 1] + (rows - a[:, 0]) / (b[:, 0] - a[:, 0]) * (b[:, 1] - a[:, 1])
    return rows, np.ceil(columns).clip(0, width).astype(int)


def over_border(contours: Iterable[np.ndarray], size: tuple[int, ...]) -> list[np.ndarray]:
    """Contours moved beyond the image's border where they rest on it, to hold the pixels there."""
    last = np.subtract(size[:2], 1 + 2 * MARGIN)
    return [points - (points < 2 * MARGIN) + (points > last) for points in contours]


def mask_within(contours: Iterable[np.ndarray], size: tuple[int, ...]) -> np.ndarray:
    """The pixels inside a solver's contours."""
    return rasterize(over_border(contours, size), size)


def signed_distance(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to a mask's boundary, negative inside, as float32."""
    if not mask.any() or mask.all():
        return np.full(mask.shape, np.hypot(*mask.shape) * (-1 if mask.any() else 1), np.float32)
    distances, mask = np.empty(mask.shape, np.float32), np.ascontiguousarray(mask, bool)
    for side in (False, True):
        fill_distances(mask if mask.flags.writeable else mask.copy(), side, distances)
    return distances


def main_pieces(field: np.ndarray, count: int) -> np.ndarray:
    """Where a field is positive: its ``count`` heaviest pieces, less any that are mere specks."""
    positive = field > 0
    pieces, _ = ndimage.label(positive, TOUCHING)
    masses = np.bincount(pieces[positive], field[positive], 1)
    heaviest = np.argsort(-masses)[:count]
    kept = np.zeros(len(masses), bool)
    kept[heaviest] = masses[heaviest] > masses.max() / 10
    return kept[pieces]
