"""From states to masks: each gets an ε drawn from its posterior, and is traced in the image."""

import math

import numpy as np

from ..core.jit import kernel
from .cells import OUTLINE, TICKS, Cells, look_up
from .likelihood import (
    Scene,
    Scratch,
    advance,
    columns_reached,
    log_likelihood,
    place,
    place_occluder,
    row_path,
    rows_reached,
    swell_ticks,
)
from .offsets import draw_offsets
from .stack import MaskStack


def draw_shapes(
    cells: Cells,
    scene: Scene,
    states: np.ndarray,
    size: tuple[int, int],
    block: int,
    rng: np.random.Generator,
) -> tuple[MaskStack, np.ndarray]:
    """A mask for each state in an image of some size, and the log prior of each one's ε."""
    scratch = Scratch.for_cells(cells)
    uniforms = rng.random((len(states), len(scratch.linked)))
    log_priors, offsets = np.empty(len(states)), np.zeros(len(states) + 1, np.int64)
    ends = _draw(cells, scene, states, uniforms, size, block, scratch, log_priors, offsets)
    return MaskStack(size, ends[: 2 * offsets[-1]].reshape(-1, 2).copy(), offsets), log_priors


def trace_occluders(states: np.ndarray, size: tuple[int, int], block: int) -> MaskStack:
    """The occluder of each state, in an image of some size."""
    offsets = np.zeros(len(states) + 1, np.int64)
    ends = _occluders(states, size, block, offsets)
    return MaskStack(size, ends[: 2 * offsets[-1]].reshape(-1, 2).copy(), offsets)


@kernel
def _with_room(ends: np.ndarray, needed: int) -> np.ndarray:
    """The array itself, or a longer copy."""
    if needed <= len(ends):
        return ends
    longer = np.empty(2 * needed, np.int32)
    for i in range(len(ends)):
        longer[i] = ends[i]
    return longer


@kernel
def _draw(
    cells: Cells,
    scene: Scene,
    states: np.ndarray,
    uniforms: np.ndarray,
    size: tuple[int, int],
    block: int,
    scratch: Scratch,
    log_priors: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """The ends of all the shapes' runs, with some spare room after them."""
    ends, used = np.empty(0, np.int32), 0
    levels = np.empty(len(scratch.linked), np.int64)
    height, width = scene.evidence.shape
    for n in range(len(states)):
        state = states[n]
        log_likelihood(cells, scene, state, scratch)
        count = np.int64(scratch.first_cell[-1])
        log_priors[n] = draw_offsets(
            scratch.beliefs, scratch.linked, count, scene.moves, uniforms[n], levels
        )
        mapping, box = place(cells, scene, state)
        a, b, u, c, d, v = mapping
        top, bottom = rows_reached(mapping, box, height)
        left, right = rows_reached((b, a, u, d, c, v), box, width)
        # How far inside the shape each pixel is, with a border of one pixel.
        depth = np.empty((bottom - top + 2, right - left + 2), np.float32)
        for row in range(depth.shape[0]):
            y = min(max(top + row - 1, 0), height - 1)
            first, last = columns_reached(mapping, box, y, width)
            path = row_path(cells, state, mapping, y, left - 1)
            for column in range(depth.shape[1]):
                i, j, path = advance(path)
                depth[row, column] = -1
                reached = first <= min(max(left + column - 1, 0), width - 1) < last
                if reached and i < cells.distance.shape[1] and j < cells.distance.shape[2]:
                    patch, cell, ticks = look_up(cells, scratch.picks, i, j)
                    offset = scene.offsets[levels[np.int64(scratch.first_cell[patch]) + cell]]
                    depth[row, column] = offset - (ticks - swell_ticks(state) - OUTLINE) / TICKS
        ends = _with_room(ends, used + depth.size * block)
        used = _trace(depth, top, left, size, block, ends, used)
        offsets[n + 1] = used // 2
    return ends


@kernel
def _trace(
    depth: np.ndarray,
    top: int,
    left: int,
    size: tuple[int, int],
    block: int,
    ends: np.ndarray,
    used: int,
) -> int:
    """Add the runs of image pixels where a depth, given for each block, interpolates above 0."""
    middle = (block - 1) / 2
    for row in range(top * block, min((top + depth.shape[0] - 2) * block, size[0])):
        y = (row - middle) / block - top + 1
        i, before = int(y), -1.0
        for j in range(depth.shape[1] + 1):
            here = -1.0
            if j < depth.shape[1]:
                here = depth[i, j] + (y - i) * (depth[i + 1, j] - depth[i, j])
            if (here > 0) != (before > 0):
                crossing = (left + j - 2 + before / (before - here)) * block + middle
                ends[used] = row * size[1] + min(max(math.ceil(crossing), 0), size[1])
                used += 1
            before = here
    return used


@kernel
def _occluders(
    states: np.ndarray, size: tuple[int, int], block: int, offsets: np.ndarray
) -> np.ndarray:
    """The ends of the rectangles' runs, with some spare room after them."""
    ends, used, shift = np.empty(0, np.int32), 0, (1 / block - 1) / 2
    for n in range(len(states)):
        (a, b, u, c, d, v), box = place_occluder(states[n])
        mapping = (
            a / block,
            b / block,
            u + (a + b) * shift,
            c / block,
            d / block,
            v + (c + d) * shift,
        )
        top, bottom = rows_reached(mapping, box, size[0])
        ends = _with_room(ends, used + 2 * (bottom - top))
        for row in range(top, bottom):
            first, last = columns_reached(mapping, box, row, size[1])
            ends[used], ends[used + 1] = row * size[1] + first, row * size[1] + last
            used += 2
        offsets[n + 1] = used // 2
    return ends
