"""Poses, which carry an aligned shape into an image, and fitting them to a map.

A pose is six numbers: the row and column of the shape's centre, its angle, the logarithm of
its scale, and two components of a stretch that keeps area (along the axes and the diagonals).
"""

import math

import numpy as np

from ..core.jit import inline, kernel
from ..core.threads import parallel_map

ROW, COLUMN, ANGLE, SCALE, STRETCH, SHEAR = range(6)
POSE = 6

_POINTS = 128
_JOB = 25  # The shapes that a thread takes at a time.
_KNEE = 0.03  # Past this, the cost of a scale grows slowly, so that a clear fit wins at any size.


def linear_part(pose: np.ndarray) -> tuple[float, float, float, float]:
    """The 2 × 2 matrix of a pose, row by row."""
    scale = math.exp(pose[SCALE])
    cos, sin = scale * math.cos(pose[ANGLE]), scale * math.sin(pose[ANGLE])
    u, v = pose[STRETCH], pose[SHEAR]
    w = math.sqrt(1 + u * u + v * v)
    return (
        cos * (w + u) - sin * v,
        cos * v - sin * (w - u),
        sin * (w + u) + cos * v,
        sin * v + cos * (w - u),
    )


inlined_linear_part = inline(linear_part)


def pose_matrix(pose: np.ndarray) -> np.ndarray:
    """The matrix M for which ``pose[:2] + M @ point`` is an aligned point's place in the image."""
    return np.reshape(linear_part(pose), (2, 2))


def posed(curve: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Complex points of an aligned shape, carried into the image."""
    a, b, c, d = linear_part(pose)
    return (
        complex(pose[ROW], pose[COLUMN]) + curve.real * complex(a, c) + curve.imag * complex(b, d)
    )


def scatter_points(mask: np.ndarray) -> np.ndarray:
    """A fixed number of points spread evenly over a mask, which stand for it in pose fits."""
    inside = np.flatnonzero(mask)
    # Steps of the golden ratio keep the picks from lining up in columns.
    ranks = np.arange(_POINTS)
    picks = (ranks + ranks * 0.618034 % 1) * len(inside) / _POINTS
    return np.column_stack(np.unravel_index(inside[picks.astype(int)], mask.shape)).astype(float)


def fit_poses(
    field: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    steps: np.ndarray,
    stiffness: np.ndarray,
    *,
    normalised: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Move shapes uphill on a field, and return their poses and scores.

    Parameters
    ----------
    field : (H, W) array
        Taken as 0 beyond its border.
    points : (n, P, 2) array
        Each shape's ``scatter_points``, about its centre.
    weights : (n,) array
        A shape's score is its weight times the mean of the field over it, times its change
        in area, less ``sum(stiffness * pose**2) / 2``, of which the scale's term levels off.
    starts : (n, tries, 6) array
    steps : (6,) array
        The first step in each part of the pose; 0 holds that part fixed.
    stiffness : (n, 6) or (6,) array
    normalised : bool
        Use the root of the change in area, as in a normalised correlation. This suits a
        field that is nowhere negative, on which a shape would otherwise grow without end.
    """
    poses = np.array(starts, float, order="C")
    scores = np.empty(poses.shape[:2])
    field = np.pad(np.ascontiguousarray(field, np.float32), (1, 2))
    points, weights = np.array(points, np.float32, order="C"), np.array(weights, float)
    stiffness = np.array(np.broadcast_to(stiffness, (len(poses), POSE)), float, order="C")
    steps, power = np.array(steps, float), 1.0 if normalised else 2.0

    def climb(first: int) -> None:
        job = slice(first, first + _JOB)
        _climb(
            field, points[job], weights[job], poses[job], steps, stiffness[job], power, scores[job]
        )

    parallel_map(climb, range(0, len(poses), _JOB))
    return poses, scores


@kernel
def _mean_under(field: np.ndarray, points: np.ndarray, pose: np.ndarray) -> float:
    """The mean of a padded field, interpolated bilinearly, at posed points."""
    a, b, c, d = inlined_linear_part(pose)
    total = 0.0
    for p in range(len(points)):
        y = pose[ROW] + 1 + a * points[p, 0] + b * points[p, 1]
        x = pose[COLUMN] + 1 + c * points[p, 0] + d * points[p, 1]
        if 0 <= y < field.shape[0] - 2 and 0 <= x < field.shape[1] - 2:
            i, j = np.uint32(y), np.uint32(x)
            below, right = np.uint32(y + 1), np.uint32(x + 1)
            top = field[i, j] + (x - j) * (field[i, right] - field[i, j])
            bottom = field[below, j] + (x - j) * (field[below, right] - field[below, j])
            total += top + (y - i) * (bottom - top)
    return total / len(points)


@kernel
def _climb(
    field: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    poses: np.ndarray,
    first_steps: np.ndarray,
    stiffness: np.ndarray,
    power: float,
    scores: np.ndarray,
) -> None:
    """A compass search: a step that fails is turned round and shortened."""
    steps = np.empty(POSE)
    for shape in range(poses.shape[0]):
        for start in range(poses.shape[1]):
            pose, best = poses[shape, start], -np.inf
            for part in range(POSE):
                steps[part] = first_steps[part]
            for trial in range(-1, 14 * POSE):
                part = trial % POSE
                step = steps[part] if trial >= 0 else 0.0
                if trial >= 0 and step == 0:
                    continue
                pose[part] += step
                score = _mean_under(field, points[shape], pose)
                score *= weights[shape] * math.exp(power * pose[SCALE])
                for other in range(POSE):
                    cost = stiffness[shape, other] * pose[other] ** 2 / 2
                    score -= _KNEE * math.log1p(cost / _KNEE) if other == SCALE else cost
                if score > best:
                    best = score
                else:
                    pose[part] -= step
                    steps[part] *= -0.75
            scores[shape, start] = best
