"""Values of a map along curves, and its integral inside them by Green's theorem."""

import numpy as np

from ..core.jit import inline, kernel


def running_sums(field: np.ndarray) -> np.ndarray:
    """The integral of a field along each row, from its left edge up to each pixel's edge."""
    sums = np.zeros((field.shape[0], field.shape[1] + 1), np.float32)
    np.cumsum(field, axis=1, out=sums[:, 1:])
    return sums


@inline
def _interpolate(field: np.ndarray, row: float, column: float) -> float:
    row = min(max(row, 0.0), field.shape[0] - 1.000001)
    column = min(max(column, 0.0), field.shape[1] - 1.000001)
    i, j, below, right = (
        np.uint32(row),
        np.uint32(column),
        np.uint32(row + 1),
        np.uint32(column + 1),
    )
    top = field[i, j] + (column - j) * (field[i, right] - field[i, j])
    bottom = field[below, j] + (column - j) * (field[below, right] - field[below, j])
    return top + (row - i) * (bottom - top)


@kernel
def values_at(field: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A field at finite complex points, interpolated linearly."""
    values = np.empty(len(points))
    for i in range(len(points)):
        values[i] = _interpolate(field, points[i].real, points[i].imag)
    return values


@inline
def edge_integral(sums: np.ndarray, start: complex, end: complex) -> float:
    """One edge's term in the integral inside an outline. The field is 0 beyond the image."""
    bottom = sums.shape[0] - 0.5
    low, high = min(max(start.real, -0.5), bottom), min(max(end.real, -0.5), bottom)
    return (low - high) * _interpolate(sums, (low + high) / 2, (start.imag + end.imag) / 2 + 0.5)


@kernel
def enclosed(sums: np.ndarray, curve: np.ndarray) -> float:
    """The integral of a field inside a curve, from the field's ``running_sums``."""
    total = 0.0
    for i in range(len(curve)):
        total += edge_integral(sums, curve[i - 1], curve[i])
    return total
