"""Poses, which carry an aligned shape into an image.

A pose is six numbers: the row and column of the shape's centre, its angle, the logarithm of
its scale, and two components of a stretch that keeps area (along the axes and the diagonals).
"""

import math

import numpy as np

from ..core.jit import inline

ROW, COLUMN, ANGLE, SCALE, STRETCH, SHEAR = range(6)
POSE = 6

_POINTS = 128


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
