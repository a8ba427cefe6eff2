"""The force by which placed examples hold a contour to what they agree on."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ...geometry.masks import rasterize
from ...geometry.outlines import to_outline
from .terrain import Terrain

# The vote for a pixel inside, the same where the object seems hidden, and against one outside.
_FOR, _FOR_HIDDEN, _AGAINST = 0.4, 1.3, 0.25
# When this much more of the object is missing than a poor fit explains, an occluder is certain.
_HIDDEN_SHARE = 0.04


def vote(terrain: Terrain, curves: Sequence[np.ndarray], shares: np.ndarray) -> np.ndarray:
    """An outward force at each pixel, from placed examples and their shares of the vote."""
    trust = min(terrain.doubt, terrain.doubt**2)
    force = np.full(terrain.force.shape, -_AGAINST * trust, np.float32)
    outlines = [to_outline(curve) for curve in curves]
    points, margin = np.concatenate(outlines), terrain.thickness / 2 + 2
    low = (points.min(axis=0) - margin).clip(0, force.shape).astype(int)
    high = (points.max(axis=0) + margin).clip(0, force.shape).astype(int)
    box = np.s_[low[0] : high[0], low[1] : high[1]]
    inside, unweighted = np.zeros((2, *(high - low)), np.float32)
    for outline, share in zip(outlines, shares, strict=True):
        mask = rasterize([outline - low], inside.shape)
        inside[mask] += share
        unweighted[mask] += 1 / len(shares)

    def blurred(field: np.ndarray, thicknesses: float) -> np.ndarray:
        return ndimage.uniform_filter(field, round(thicknesses * terrain.thickness) * 2 + 1)

    # An occluder only takes pixels away, and more of them than the examples disagree on.
    depth, seen = blurred(inside, 0.2), terrain.force[box] > 0
    missing, spilt = ~seen & (depth > 0.75), seen & (depth > 0.01) & (depth < 0.25)
    excess = missing.sum() - 0.7 * spilt.sum() - 0.4 * (unweighted * (1 - unweighted)).sum()
    certainty = np.clip(excess / max(inside.sum(), 1) / _HIDDEN_SHARE, 0, 1)
    hidden = certainty * (6 * blurred(missing.astype(np.float32), 0.5)).clip(0, 1)

    lean = 2 * blurred(inside, 0.08) - 1
    support = np.maximum(_FOR * trust, _FOR_HIDDEN * hidden)
    force[box] = lean * np.where(lean > 0, support, _AGAINST * trust)
    return force
