"""From states to masks: each gets an ε drawn from its posterior, and is traced in the image."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import kernel
from ...geometry.stack import MaskStack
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
from .offsets import draw_offsets, sum_over_offsets

# An occluder that hides less of the shape than this could be anywhere, and is not reported.
_LEAST_HIDDEN = 0.03


class Drawn(NamedTuple):
    """Shapes, their occluders, and the log-likelihood of the state of each."""

    shapes: MaskStack
    occluders: MaskStack
    log_likelihoods: np.ndarray


def draw_shapes(
    cells: Cells,
    scene: Scene,
    states: np.ndarray,
    size: tuple[int, int],
    block: int,
    rng: np.random.Generator,
    follows: np.ndarray | None = None,
) -> Drawn:
    """A shape for each state, in an image of some size whose blocks are the scene's pixels.

    Where ``follows`` is False, the offsets are drawn from their prior and ignore the evidence.
    """
    scratch = Scratch.for_cells(cells)
    uniforms = rng.random((len(states), len(scratch.linked)))
    shapes, occluders, logs = [], [], np.empty(len(states))
    for n, state in enumerate(np.array(states, order="C")):
        follow = follows is None or bool(follows[n])
        depth, top, left, hidden, logs[n] = _draw(cells, scene, state, follow, uniforms[n], scratch)
        shapes.append(_trace(depth, top, left, size, block))
        occluders.append(
            _trace_box(state, size, block) if hidden > _LEAST_HIDDEN else shapes[-1][:0]
        )
    return Drawn(MaskStack.of_runs(shapes, size), MaskStack.of_runs(occluders, size), logs)


@kernel
def _draw(
    cells: Cells,
    scene: Scene,
    state: np.ndarray,
    follow: bool,
    uniforms: np.ndarray,
    scratch: Scratch,
) -> tuple[np.ndarray, int, int, float, float]:
    """Draw ε, and give how far inside the shape each pixel near it is.

    That map comes with its top and left, which it overshoots by a border of one pixel; with the
    share of the shape that is occluded; and with the state's log-likelihood.
    """
    log = log_likelihood(cells, scene, state, scratch)
    levels = np.empty(np.int64(scratch.first_cell[-1]), np.int64)
    if not follow:
        no_gains = np.zeros_like(scratch.gains)
        sum_over_offsets(no_gains, scratch.linked, len(levels), scene.moves, scratch.beliefs)
    draw_offsets(scratch.beliefs, scratch.linked, scene.moves, uniforms, levels)

    height, width = scene.evidence.shape
    mapping, box = place(cells, scene, state)
    cover_mapping, cover = place_occluder(state)
    a, b, u, c, d, v = mapping
    top, bottom = rows_reached(mapping, box, height)
    left, right = rows_reached((b, a, u, d, c, v), box, width)
    depth = np.empty((bottom - top + 2, right - left + 2), np.float32)
    area = hidden = 0
    for row in range(depth.shape[0]):
        y = min(max(top + row - 1, 0), height - 1)
        first, last = columns_reached(mapping, box, y, width)
        gap_left, gap_right = columns_reached(cover_mapping, cover, y, width)
        path = row_path(cells, state, mapping, y, left - 1)
        for column in range(depth.shape[1]):
            i, j, path = advance(path)
            x, inside = min(max(left + column - 1, 0), width - 1), -1.0
            if first <= x < last and i < cells.distance.shape[1] and j < cells.distance.shape[2]:
                patch, cell, ticks = look_up(cells, scratch.picks, i, j)
                offset = scene.offsets[levels[np.int64(scratch.first_cell[patch]) + cell]]
                inside = offset - (ticks - swell_ticks(state) - OUTLINE) / TICKS
            depth[row, column] = min(inside, 2.0)
            area += inside > 0
            hidden += inside > 0 and gap_left <= x < gap_right
    return depth, top, left, hidden / max(area, 1), log


@kernel
def _trace(depth: np.ndarray, top: int, left: int, size: tuple[int, int], block: int) -> np.ndarray:
    """The ends of the runs of pixels where a depth, given for each block, interpolates above 0."""
    ends, used = np.empty(2 * depth.size * block, np.int32), 0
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
    return ends[:used].copy()


@kernel
def _trace_box(state: np.ndarray, size: tuple[int, int], block: int) -> np.ndarray:
    """The ends of the occluder's runs."""
    (a, b, u, c, d, v), box = place_occluder(state)
    shift = (1 / block - 1) / 2
    mapping = a / block, b / block, u + (a + b) * shift, c / block, d / block, v + (c + d) * shift
    top, bottom = rows_reached(mapping, box, size[0])
    ends = np.empty(2 * (bottom - top), np.int32)
    for row in range(top, bottom):
        first, last = columns_reached(mapping, box, row, size[1])
        ends[2 * (row - top)], ends[2 * (row - top) + 1] = (
            row * size[1] + first,
            row * size[1] + last,
        )
    return ends
