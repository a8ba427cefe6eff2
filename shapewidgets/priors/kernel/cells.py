"""Each example cut into cells along its outline, as tables for the compiled sampler.

A cell holds the pixels that are nearest to one short stretch of outline. With a local prior,
a cell also stops at the edge of its patch.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...core.jit import inline
from ...geometry.masks import bounding_box, outlines_of
from .alignment import Frame

CELL_LENGTH = 2.5  # In frame pixels.
MAX_CELLS = 255
_CORE = 5.0  # How much steeper distances are on the medial axis than at the outline, less 1.
# Distances are bytes: so many to a frame pixel, with the outline halfway up their range.
TICKS, OUTLINE = 8, 127.5


class Cells(NamedTuple):
    """Tables on the frame. The fine ones have two rows and columns for each of the frame's.

    Attributes
    ----------
    distance : (n, 2h, 2w) uint8 array
        Each example's signed distance, in ticks.
    cell : (n, h, w) uint8 array
        The cell of each pixel, numbered within its patch in order along the outline.
    counts : (n, patches) int array
    linked : (n, patches, most cells) bool array
        Whether a cell touches the one before it.
    boxes : (n, 4) array
        The top, bottom, left and right of each example, on the fine grid.
    patch, neighbour : (h, w) uint8 arrays
        The two patches with most weight at each pixel.
    blend : (h, w) uint8 array
        The neighbour's share, out of 256.
    origin : (2,) array
        The frame's origin on the fine grid, where pixel i runs from i to i + 1.
    """

    distance: np.ndarray
    cell: np.ndarray
    counts: np.ndarray
    linked: np.ndarray
    boxes: np.ndarray
    patch: np.ndarray
    neighbour: np.ndarray
    blend: np.ndarray
    origin: np.ndarray


def cut_into_cells(frame: Frame, weights: np.ndarray) -> Cells:
    """The tables of a frame's examples, given the (patches, h, w) weights of its patches."""
    count, (height, width) = len(frame.distances), frame.shape
    weights = np.concatenate([weights, np.zeros((1, height, width), np.float32)])
    order = np.argsort(-weights, axis=0, kind="stable")[:2]
    first, second = np.take_along_axis(weights, order, axis=0)
    patch, neighbour = np.where(second > 0, order, order[0]).astype(np.uint8)
    cells = Cells(
        np.empty((count, 2 * height, 2 * width), np.uint8),
        np.empty((count, height, width), np.uint8),
        np.empty((count, len(weights) - 1), np.int64),
        np.zeros((count, len(weights) - 1, MAX_CELLS), bool),
        np.empty((count, 4)),
        patch,
        neighbour,
        np.rint(256 * second / (first + second)).astype(np.uint8),
        2 * frame.origin + 1,
    )
    for k, distance in enumerate(frame.distances):
        fine = _doubled(_doubled(distance * _stiffness(distance)).T).T
        cells.distance[k] = np.rint(fine * TICKS + OUTLINE).clip(0, 255)
        level = max(float(distance.min()) + 0.1, 0)  # A very thin example may have no inside.
        nearest, outline_of = _nearest_stretch(distance, level)
        for p in range(cells.counts.shape[1]):
            present = np.bincount(nearest[patch == p], minlength=MAX_CELLS) > 0
            cells.cell[k][patch == p] = (present.cumsum() - 1)[nearest[patch == p]]
            kept = np.flatnonzero(present)
            cells.counts[k, p] = len(kept)
            touching = (np.diff(kept) <= 2) & (np.diff(outline_of[kept]) == 0)
            cells.linked[k, p, 1 : len(kept)] = touching
        rows, columns = bounding_box(distance < level)
        cells.boxes[k] = 2 * rows.start, 2 * rows.stop, 2 * columns.start, 2 * columns.stop
    return cells


@inline
def look_up(cells: Cells, picks: np.ndarray, i: int, j: int) -> tuple:
    """A fine pixel's patch, cell and distance, when each patch follows its example in ``picks``."""
    row, column = np.uint32(i >> 1), np.uint32(j >> 1)
    patch, blend = cells.patch[row, column], np.int64(cells.blend[row, column])
    ticks = np.int64(cells.distance[picks[patch], i, j])
    if blend > 0:
        other = np.int64(cells.distance[picks[cells.neighbour[row, column]], i, j])
        ticks += (blend * (other - ticks) + 128) >> 8
    return patch, np.int64(cells.cell[picks[patch], row, column]), ticks


def _stiffness(distance: np.ndarray) -> np.ndarray:
    """A factor on distances that rises towards the medial axis, so that offsets seldom cut a shape.

    A missing part is then put down to the occluder, which completes it.
    """
    depth = -distance.clip(max=0)
    return 1 + _CORE * (depth / (ndimage.maximum_filter(depth, 5) + 1e-6)) ** 4


def _doubled(field: np.ndarray) -> np.ndarray:
    """Twice as many rows, by linear interpolation."""
    padded = np.concatenate([field[:1], field, field[-1:]])
    halves = 0.75 * field + 0.25 * padded[:-2], 0.75 * field + 0.25 * padded[2:]
    return np.stack(halves, axis=1).reshape(-1, field.shape[1])


def _nearest_stretch(distance: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the nearest stretch of outline; and for each stretch, its outline."""
    outlines = outlines_of(-distance, -level)
    points = np.concatenate(outlines)
    lengths = np.concatenate([np.hypot(*(o - np.roll(o, 1, axis=0)).T) for o in outlines])
    along = lengths.cumsum() - lengths
    stretch = (along / max(CELL_LENGTH, lengths.sum() / MAX_CELLS)).astype(int)
    outline_of = np.zeros(MAX_CELLS, int)
    outline_of[stretch] = np.repeat(np.arange(len(outlines)), [len(o) for o in outlines])
    seeds = np.full(distance.shape, -1)
    seeds[tuple(np.rint(points).astype(int).clip(0, np.array(distance.shape) - 1).T)] = stretch
    nearest = ndimage.distance_transform_edt(seeds < 0, return_distances=False, return_indices=True)
    return seeds[tuple(nearest)], outline_of
