"""Closed outlines.

An outline is a (K, 2) array of (row, column) points. Compiled code sees the same memory as a
*curve*: K complex numbers, row + i·column, so that turning and scaling are multiplications.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core.jit import inline, kernel


def to_curve(outline: ArrayLike) -> np.ndarray:
    """A copy of (..., K, 2) points as (..., K) complex numbers."""
    return np.array(outline, dtype=np.float64, order="C").view(np.complex128)[..., 0]


def to_outline(curve: np.ndarray) -> np.ndarray:
    """A copy of (..., K) complex numbers as (..., K, 2) points."""
    return np.stack([curve.real, curve.imag], axis=-1)


def as_outline(points: ArrayLike, name: str = "the outline") -> np.ndarray:
    """A checked copy of an outline, with no repeated neighbours and a positive signed area."""
    try:
        outline = np.array(points, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is not numeric; give (row, column) points.") from None
    if outline.ndim != 2 or outline.shape[1] != 2:
        raise ValueError(
            f"{name} has shape {outline.shape}; give a (K, 2) array of (row, column) points."
        )
    if not np.isfinite(outline).all():
        raise ValueError(f"{name} has NaN or infinite points; remove them.")
    outline = outline[(outline != np.roll(outline, -1, axis=0)).any(axis=1)]
    if len(outline) < 3:
        raise ValueError(f"{name} has fewer than 3 distinct points; draw round the object.")
    # Points in raster or random order give a line many times as long as the box round them.
    if perimeter(outline) > 5 * np.ptp(outline, axis=0).sum() and not is_simple(outline):
        raise ValueError(
            f"{name} zigzags and crosses itself; give its points in their order round the object."
        )
    area = signed_area(outline)
    if not abs(area) > 1e-7 * perimeter(outline) ** 2:
        raise ValueError(
            f"{name} encloses no area; draw once round the object, without crossing the line."
        )
    return outline if area > 0 else outline[::-1].copy()


def signed_area(outline: ArrayLike) -> float:
    """The area inside an outline, positive when it runs anticlockwise on screen."""
    return curve_area(to_curve(outline))


def perimeter(outline: ArrayLike) -> float:
    """The length of an outline, with the edge that closes it."""
    return curve_length(to_curve(outline))


def resample(outline: ArrayLike, count: int) -> np.ndarray:
    """``count`` points evenly spaced along an outline, from its first point."""
    return to_outline(resample_curve(to_curve(outline), count))


def is_simple(outline: ArrayLike) -> bool:
    """Whether an outline never crosses itself."""
    return first_crossing(to_curve(outline))[0] < 0


@inline
def cross(a: complex, b: complex) -> float:
    """The cross product of two plane vectors."""
    return a.real * b.imag - a.imag * b.real


@inline
def dot(a: complex, b: complex) -> float:
    """The dot product of two plane vectors."""
    return a.real * b.real + a.imag * b.imag


@inline
def norm(a: complex) -> float:
    """The length of a plane vector; several times faster than ``abs``."""
    return np.sqrt(a.real * a.real + a.imag * a.imag)


@kernel
def curve_area(curve: np.ndarray) -> float:
    """The signed area inside a curve."""
    total = 0.0
    for i in range(2, len(curve)):
        total += cross(curve[i - 1] - curve[0], curve[i] - curve[0])
    return total / 2


@kernel
def curve_length(curve: np.ndarray) -> float:
    """The length of a closed curve."""
    total = 0.0
    for i in range(len(curve)):
        total += norm(curve[i] - curve[i - 1])
    return total


@kernel
def resample_curve(curve: np.ndarray, count: int) -> np.ndarray:
    """``count`` points evenly spaced along a closed curve, from its first point."""
    size = len(curve)
    spacing = curve_length(curve) / count
    points = np.empty(count, np.complex128)
    corner, behind = 0, 0.0
    edge = curve[1 % size] - curve[0]
    length = norm(edge)
    for k in range(count):
        while behind + length < k * spacing and corner < size - 1:
            behind += length
            corner += 1
            edge = curve[(corner + 1) % size] - curve[corner]
            length = norm(edge)
        points[k] = curve[corner] + edge * ((k * spacing - behind) / max(length, 1e-300))
    return points


@kernel
def first_crossing(curve: np.ndarray) -> tuple[int, int]:
    """The first pair i < j whose edges, from i - 1 to i and j - 1 to j, cross; or (-1, -1)."""
    size = len(curve)
    for i in range(size):
        a, b = curve[i - 1], curve[i]
        for j in range(i + 2, size if i else size - 1):
            c, d = curve[j - 1], curve[j]
            if cross(b - a, c - a) * cross(b - a, d - a) < -1e-20 and (
                cross(d - c, a - c) * cross(d - c, b - c) < -1e-20
            ):
                return i, j
    return -1, -1
