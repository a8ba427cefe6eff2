"""ε, the offset of a shape's outline from its example's: a Markov chain along the outline.

Each cell takes one of a few levels. The likelihood is a product over cells, so the forward
algorithm sums over every ε exactly, and a backward pass draws one from its posterior.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.jit import inline, kernel
from .cells import CELL_LENGTH

LEVELS = 16  # A multiple of 8.
_CORRELATION_LENGTH = 6.0  # In frame pixels.
_TAIL = 5.0  # The degrees of freedom of a step, which is Student's t.
_REACH = (4.0, 9.0)  # Inward and outward, in standard deviations.
_MOST_REACH = 9.0  # In frame pixels.


class Chain(NamedTuple):
    """The prior of ε.

    Attributes
    ----------
    offsets : (LEVELS,) array
        Outward offsets in frame pixels, in rising order.
    moves : (2, LEVELS * LEVELS) float32 array
        Transition matrices, row by row: into a cell that starts a chain (every row is the
        stationary distribution), and into one that is linked to the cell before.
    """

    offsets: np.ndarray
    moves: np.ndarray


def offset_chain(spread: float, weight: float = 1.0) -> Chain:
    """A chain whose offsets have about this spread, its transitions raised to a weight."""
    # Levels crowd near 0, and the sparse outer ones let an outline follow clear evidence far.
    knee = 1.5 * min(spread, 3)
    inner, outer = (math.asinh(min(reach * spread, _MOST_REACH) / knee) for reach in _REACH)
    offsets = knee * np.sinh(np.linspace(-inner, outer, LEVELS))
    memory = math.exp(-CELL_LENGTH / _CORRELATION_LENGTH)
    steps = (offsets - memory * offsets[:, None]) / spread
    surprise = weight * (_TAIL + 1) / 2 * np.log1p(steps**2 / (1 - memory**2) / (_TAIL - 2))
    moves = np.gradient(offsets) * (np.exp(surprise.min(axis=1, keepdims=True) - surprise) + 1e-8)
    moves /= moves.sum(axis=1, keepdims=True)
    settled = np.linalg.matrix_power(moves, 1024).mean(axis=0)
    both = np.array([np.tile(settled, LEVELS), moves.ravel()], np.float32)
    return Chain(offsets, both)


@inline
def _exp(x: Any) -> Any:
    """exp(x) for x ≤ 0, to four digits and at least exp(−30), in a form that vectorises."""
    x = max(x, np.float32(-30)) * np.float32(1 / 64)
    y = np.float32(1 / 24) + x * np.float32(1 / 120)
    y = np.float32(1) + x * (
        np.float32(1) + x * (np.float32(0.5) + x * (np.float32(1 / 6) + x * y))
    )
    for _ in range(6):
        y *= y
    return y


@inline
def _carry_forward(before: np.ndarray, move: np.ndarray, after: np.ndarray) -> None:
    """``after = before @ move``, written eight rows at a time so that it vectorises."""
    for level in range(LEVELS):
        after[level] = 0
    for first in range(0, LEVELS, 8):
        a, b, c, d = before[first], before[first + 1], before[first + 2], before[first + 3]
        e, f, g, h = before[first + 4], before[first + 5], before[first + 6], before[first + 7]
        for level in range(len(after)):
            at = first * LEVELS + level
            after[level] += (
                a * move[at] + b * move[at + LEVELS]
                + c * move[at + 2 * LEVELS] + d * move[at + 3 * LEVELS]
                + e * move[at + 4 * LEVELS] + f * move[at + 5 * LEVELS]
                + g * move[at + 6 * LEVELS] + h * move[at + 7 * LEVELS]
            )  # fmt: skip


@kernel
def sum_over_offsets(
    gains: np.ndarray, linked: np.ndarray, count: int, moves: np.ndarray, beliefs: np.ndarray
) -> float:
    """The log of the likelihood averaged over ε, for the first ``count`` cells.

    ``gains[cell * LEVELS + level]`` is what a cell adds to the log-likelihood by growing to
    that level from the one below; it is overwritten. ``beliefs[cell + 1]`` receives the cell's
    posterior given the cells up to it, times a constant.
    """
    total, product = 0.0, 1.0
    for cell in range(count):
        running, peak = np.float32(0), np.float32(-1e30)
        for level in range(LEVELS):
            running += gains[cell * LEVELS + level]
            gains[cell * LEVELS + level] = running
            peak = max(peak, running)
        for level in range(LEVELS):
            gains[cell * LEVELS + level] -= peak
        total += float(peak)
    for at in range(count * LEVELS):
        gains[at] = _exp(gains[at])

    mass = np.float32(1)
    for level in range(LEVELS):
        beliefs[0, level] = 1 / LEVELS
    for cell in range(count):
        belief, rescale = beliefs[cell + 1], np.float32(1) / mass
        _carry_forward(beliefs[cell], moves[np.uint8(linked[cell])], belief)
        mass = np.float32(0)
        for level in range(len(belief)):
            belief[level] *= gains[cell * LEVELS + level] * rescale
            mass += belief[level]
        product *= float(mass)
        if product < 1e-200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def draw_offsets(
    beliefs: np.ndarray,
    linked: np.ndarray,
    moves: np.ndarray,
    uniforms: np.ndarray,
    levels: np.ndarray,
) -> float:
    """Fill in each cell's level, from the last back, and return the draw's log probability."""
    log_chance = 0.0
    for cell in range(len(levels) - 1, -1, -1):
        belief, last = beliefs[cell + 1], cell == len(levels) - 1
        move = moves[0 if last else np.uint8(linked[cell + 1])]
        after = 0 if last else levels[cell + 1]
        mass = 0.0
        for level in range(LEVELS):
            mass += belief[level] * move[level * LEVELS + after]
        level, left, weight = -1, uniforms[cell] * mass, 1.0
        while left >= 0 and level < LEVELS - 1:
            level += 1
            weight = belief[level] * move[level * LEVELS + after]
            left -= weight
        levels[cell] = level
        log_chance += math.log(weight / mass + 1e-300)
    return log_chance
