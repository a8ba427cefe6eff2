"""The likelihood of a state, with the outline's offsets summed out.

A state is a row of numbers: a pose; a swelling that moves the whole outline outward; six
quadratic bends; an occluding rectangle; and for each patch, the index of the example it follows.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import inline, kernel
from ...geometry.poses import COLUMN, POSE, ROW, inlined_linear_part
from .cells import TICKS, Cells, look_up
from .offsets import LEVELS, sum_over_offsets

SWELL = POSE
BEND = SWELL + 1
# The occluder's centre, its angle, the logarithms of its half sides, and whether it is there.
BOX_ROW, BOX_COLUMN, BOX_ANGLE, BOX_LENGTH, BOX_WIDTH, BOX_PRESENT = range(BEND + 6, BEND + 12)
PICKS = BOX_PRESENT + 1


class Scene(NamedTuple):
    """What the likelihood needs to know. States are in the pixels of ``evidence``.

    Attributes
    ----------
    evidence : (H, W) float32 array
        What each pixel adds to the log-likelihood if it is visibly part of the shape.
    zoom : float
        Fine frame pixels for each pixel of the evidence.
    offsets, moves : arrays
        The prior of ε; see ``Chain``.
    level_of : (768,) uint8 array
        For a distance in ticks, plus 256, the lowest level at which the shape reaches it.
    """

    evidence: np.ndarray
    zoom: float
    offsets: np.ndarray
    moves: np.ndarray
    level_of: np.ndarray


class Scratch(NamedTuple):
    """Working memory for one thread; ``log_likelihood`` leaves its last state's tables here."""

    picks: np.ndarray
    first_cell: np.ndarray
    linked: np.ndarray
    gains: np.ndarray
    beliefs: np.ndarray

    @classmethod
    def for_cells(cls, cells: Cells) -> "Scratch":
        """Enough for any state."""
        patches, most = cells.counts.shape[1], cells.counts.max(axis=0).sum()
        return cls(
            np.zeros(patches, np.uint32),
            np.zeros(patches + 1, np.uint32),
            np.zeros(most, bool),
            np.zeros(most * LEVELS, np.float32),
            np.zeros((most + 1, LEVELS), np.float32),
        )


@inline
def swell_ticks(state: np.ndarray) -> int:
    """A state's swelling, in ticks."""
    return round(min(max(state[SWELL] * TICKS, -100.0), 100.0))


@inline
def _bent(cells: Cells, state: np.ndarray, y: float, x: float) -> tuple[float, float]:
    """Where a state's quadratic bend sends a point of the fine frame."""
    u, v = y - cells.origin[0], x - cells.origin[1]
    y += u * (state[BEND] * u + state[BEND + 1] * v) + state[BEND + 2] * v * v
    x += u * (state[BEND + 3] * u + state[BEND + 4] * v) + state[BEND + 5] * v * v
    return y, x


@inline
def row_path(cells: Cells, state: np.ndarray, mapping: tuple, row: int, column: int) -> tuple:
    """The parabola that a row of the evidence draws on the fine frame, from a column on.

    It is given as forward differences in fixed point: (y, x, dy, dx, ddy, ddx) · 2³².
    """
    a, b, u, c, d, v = mapping
    y, x = a * row + b * column + u, c * row + d * column + v
    y0, x0 = _bent(cells, state, y, x)
    y1, x1 = _bent(cells, state, y + b, x + d)
    y2, x2 = _bent(cells, state, y + 2 * b, x + 2 * d)
    one = 2.0**32
    return (
        int(y0 * one), int(x0 * one),
        int((y1 - y0) * one), int((x1 - x0) * one),
        int((y2 - 2 * y1 + y0) * one), int((x2 - 2 * x1 + x0) * one),
    )  # fmt: skip


@inline
def advance(path: tuple) -> tuple:
    """The fine pixel at which a path stands, and the path one column on.

    The indices are unsigned, so one comparison tells whether each is on the frame.
    """
    y, x, dy, dx, ddy, ddx = path
    return np.uint32(y >> 32), np.uint32(x >> 32), (y + dy, x + dx, dy + ddy, dx + ddx, ddy, ddx)


@inline
def _between(start: float, slope: float, low: float, high: float) -> tuple[float, float]:
    """The range of x for which start + slope · x is between low and high."""
    slope = slope if abs(slope) > 1e-12 else 1e-12
    one, other = (low - start) / slope, (high - start) / slope
    return min(one, other), max(one, other)


@inline
def _whole_span(first: float, last: float, size: int) -> tuple[int, int]:
    """The pixels of a row that lie in a range, as the start and stop of a slice."""
    start = math.ceil(min(max(first, 0.0), size))
    return start, max(start, math.ceil(min(max(last, 0.0), size)))


@inline
def place(cells: Cells, scene: Scene, state: np.ndarray) -> tuple:
    """The map from the evidence to the fine frame, and the box there that the shape can reach."""
    a, b, c, d = inlined_linear_part(state)
    zoom = scene.zoom / (a * d - b * c)
    a, b, c, d = d * zoom, -b * zoom, -c * zoom, a * zoom
    u = cells.origin[0] - a * state[ROW] - b * state[COLUMN]
    v = cells.origin[1] - c * state[ROW] - d * state[COLUMN]
    reach = 2 * max(scene.offsets[-1] + state[SWELL], 0.0) + 1
    top, bottom, left, right = np.inf, 0.0, np.inf, 0.0
    for patch in range(PICKS, len(state)):
        k = int(state[patch])
        top, bottom = min(top, cells.boxes[k, 0] - reach), max(bottom, cells.boxes[k, 1] + reach)
        left, right = min(left, cells.boxes[k, 2] - reach), max(right, cells.boxes[k, 3] + reach)
    return (a, b, u, c, d, v), (top, bottom, left, right)


@inline
def rows_reached(mapping: tuple, box: tuple, height: int) -> tuple[int, int]:
    """The rows of the evidence that meet a box of the frame."""
    (a, b, u, c, d, v), (top, bottom, left, right) = mapping, box
    middle = (d * ((top + bottom) / 2 - u) - b * ((left + right) / 2 - v)) / (a * d - b * c)
    half = (abs(d) * (bottom - top) + abs(b) * (right - left)) / abs(a * d - b * c) / 2
    return _whole_span(middle - half, middle + half, height)


@inline
def columns_reached(mapping: tuple, box: tuple, row: int, width: int) -> tuple[int, int]:
    """The pixels in a row of the evidence that lie in a box of the frame."""
    (a, b, u, c, d, v), (top, bottom, left, right) = mapping, box
    first, last = _between(a * row + u, b, top, bottom)
    other_first, other_last = _between(c * row + v, d, left, right)
    return _whole_span(max(first, other_first), min(last, other_last), width)


@inline
def place_occluder(state: np.ndarray) -> tuple:
    """The occluder as a map and a box, like those of ``place``. An absent one has no size."""
    cos, sin = math.cos(state[BOX_ANGLE]), math.sin(state[BOX_ANGLE])
    row, column = state[BOX_ROW], state[BOX_COLUMN]
    u, v = -cos * row - sin * column, sin * row - cos * column
    length = math.exp(state[BOX_LENGTH]) * state[BOX_PRESENT]
    width = math.exp(state[BOX_WIDTH]) * state[BOX_PRESENT]
    return (cos, sin, u, -sin, cos, v), (-length, length, -width, width)


@kernel
def log_likelihood(cells: Cells, scene: Scene, state: np.ndarray, scratch: Scratch) -> float:
    """log p(image | state), relative to an image with no object."""
    picks, first_cell, gains = scratch.picks, scratch.first_cell, scratch.gains
    count = 0
    for patch in range(len(picks)):
        picks[patch], first_cell[patch] = int(state[PICKS + patch]), count
        for own in range(cells.counts[picks[patch], patch]):
            scratch.linked[count] = cells.linked[picks[patch], patch, own]
            count += 1
    first_cell[len(picks)] = count
    for at in range(count * LEVELS):
        gains[at] = 0

    evidence, level_of = scene.evidence, scene.level_of[256 - swell_ticks(state) :]
    distance, cell_of = cells.distance[picks[0]], cells.cell[picks[0]]
    mapping, box = place(cells, scene, state)
    cover_mapping, cover = place_occluder(state)
    height, width = distance.shape
    top, bottom = rows_reached(mapping, box, evidence.shape[0])
    for row in range(top, bottom):
        left, right = columns_reached(mapping, box, row, evidence.shape[1])
        gap_left, gap_right = columns_reached(cover_mapping, cover, row, evidence.shape[1])
        values = evidence[row]
        if gap_left == gap_right:
            gap_left = gap_right = right
        for start, stop in ((left, min(right, gap_left)), (max(left, gap_right), right)):
            path = row_path(cells, state, mapping, row, start)
            for column in range(start, stop):
                i, j, path = advance(path)
                if i >= height or j >= width:
                    continue
                if len(picks) == 1:  # A global prior needs no blending, and is much faster.
                    cell, ticks = np.int64(cell_of[i >> 1, j >> 1]), np.int64(distance[i, j])
                else:
                    patch, cell, ticks = look_up(cells, picks, i, j)
                    cell += np.int64(first_cell[patch])
                level = level_of[np.uint32(ticks)]
                if level < LEVELS:
                    gains[np.uint32(cell * LEVELS + level)] += values[np.uint32(column)]
    return sum_over_offsets(gains, scratch.linked, count, scene.moves, scratch.beliefs)


@kernel
def log_likelihoods(cells: Cells, scene: Scene, states: np.ndarray, scratch: Scratch) -> np.ndarray:
    """The log-likelihood of each state."""
    logs = np.empty(len(states))
    for n in range(len(states)):
        logs[n] = log_likelihood(cells, scene, states[n], scratch)
    return logs
