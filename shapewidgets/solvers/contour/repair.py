"""Keeping a contour simple, evenly spaced and inside its image."""

import numpy as np

from ...geometry.masks import MARGIN
from ...geometry.outlines import curve_area, first_crossing, resample_curve

_LEAST_AREA = 1.0


def repair(curve: np.ndarray, count: int, size: tuple[int, ...]) -> np.ndarray | None:
    """A simple curve of ``count`` even points within an image, or None if nothing is left."""
    curve = _confine(curve.real, size[0] - 1) + 1j * _confine(curve.imag, size[1] - 1)
    # Resampling cuts corners, which can make a new crossing in a narrow neck.
    for _ in range(20):
        curve = _untangle(curve)
        if not curve_area(curve) > _LEAST_AREA:
            return None
        curve = resample_curve(curve, count)
        if first_crossing(curve)[0] < 0:
            return curve
    return None


def _confine(values: np.ndarray, top: float) -> np.ndarray:
    """Squeeze what lies beyond [0, top] into a thin margin inside it.

    Clipping would lay stretches of the curve on top of each other along the border.
    """
    kept = values.clip(MARGIN, top - MARGIN)
    excess = values - kept
    return kept + MARGIN * excess / (MARGIN + np.abs(excess))


def _untangle(curve: np.ndarray) -> np.ndarray:
    """At each crossing, keep the loop that encloses more area the right way round."""
    origin = curve[0]
    while (crossing := first_crossing(curve))[0] >= 0:
        i, j = crossing
        loops = curve[i:j].copy(), np.concatenate([curve[j:], curve[:i]])
        curve = max(loops, key=curve_area)
        curve = np.roll(curve, -np.abs(curve - origin).argmin())
    return curve
