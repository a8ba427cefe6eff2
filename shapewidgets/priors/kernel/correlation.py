"""Moving a shape to where it correlates best with a mean shape, which aligns the examples."""

import math

import numpy as np

from ...core.jit import kernel
from ...geometry.poses import ANGLE, COLUMN, ROW, SCALE, inlined_linear_part

# The first step in row, column, angle and log scale, and how many times each is tried.
_STEPS, _ROUNDS = (1.0, 1.0, 0.1, 0.05), 14


@kernel
def climb(mean: np.ndarray, points: np.ndarray, pose: np.ndarray, turn_cost: float) -> float:
    """Improve a pose in place by compass search, and return its score.

    The score is the correlation of ``mean`` with the shape that ``points`` are spread over, less
    a quadratic cost for changing its scale and, times ``turn_cost``, its angle.
    """
    steps, best = np.array(_STEPS), -np.inf
    for trial in range(-1, _ROUNDS * len(steps)):
        part = trial % len(steps)
        step = steps[part] if trial >= 0 else 0.0
        pose[part] += step
        score = _mean_under(mean, points, pose) * math.exp(pose[SCALE])
        score -= (turn_cost * pose[ANGLE] ** 2 + pose[SCALE] ** 2) / 2
        if score > best:
            best = score
        else:
            pose[part] -= step
            steps[part] *= -0.75
    return best


@kernel
def _mean_under(field: np.ndarray, points: np.ndarray, pose: np.ndarray) -> float:
    """The mean of a field, interpolated bilinearly, at posed points. It is 0 beyond its border."""
    a, b, c, d = inlined_linear_part(pose)
    total = 0.0
    for p in range(len(points)):
        y = pose[ROW] + a * points[p, 0] + b * points[p, 1]
        x = pose[COLUMN] + c * points[p, 0] + d * points[p, 1]
        if 0 <= y < field.shape[0] - 1 and 0 <= x < field.shape[1] - 1:
            i, j = np.uint32(y), np.uint32(x)
            below, right = np.uint32(y + 1), np.uint32(x + 1)
            top = field[i, j] + (x - j) * (field[i, right] - field[i, j])
            bottom = field[below, j] + (x - j) * (field[below, right] - field[below, j])
            total += top + (y - i) * (bottom - top)
    return total / len(points)
