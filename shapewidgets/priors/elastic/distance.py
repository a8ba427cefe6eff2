"""Elastic distances and geodesics between two shapes."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import as_count
from ...geometry.outlines import curve_area, to_outline
from . import space
from .curves import (
    OVERSAMPLING,
    POINTS,
    curve_of,
    dense_form,
    from_srvf,
    is_affine,
    standard_form,
    standardise,
    thinned,
    to_srvf,
)
from .registration import Match, follow, register, soften

# A limb of one shape may be matched to a short stretch of the other, and needs points there.
_PATH_POINTS = 4 * POINTS


def elastic_distance(a: ArrayLike, b: ArrayLike, invariance: str = "similarity") -> float:
    """d_geod: how much bending and stretching turns one shape into another.

    It is the angle between the two square-root velocity functions after registration.

    Parameters
    ----------
    a, b : masks or (K, 2) outlines
        Of a mask, the largest piece is taken, with its holes filled.
    invariance : {"similarity", "affine"}
        Position, size and rotation never count. "affine" ignores stretch and shear too.

    Returns
    -------
    float
        From 0, for the same shape, to π/2.
    """
    affine = is_affine(invariance)
    # Registration is a search, so a fixed order of the pair keeps the distance symmetric.
    first, second = sorted((dense_form(c, affine) for c in _curves(a, b)), key=curve_area)
    fixed = to_srvf(thinned(first, affine))
    match = register(fixed, to_srvf(thinned(second, affine)))
    # A sharp corner may fall between the points of one curve, and on a point of the other.
    cosine = match.cosine
    for phase in range(2, OVERSAMPLING, 2):
        shifted = to_srvf(thinned(second, affine, phase))
        cosine = max(cosine, follow(fixed, shifted, match.warp - phase / OVERSAMPLING).cosine)
    return float(np.arccos(min(cosine, 1)))


def elastic_geodesic(
    a: ArrayLike, b: ArrayLike, steps: int = 7, invariance: str = "similarity"
) -> np.ndarray:
    """The shapes along the shortest deformation of ``a`` into ``b``.

    Returns
    -------
    (steps, 400, 2) array
        Closed outlines of length 1, centred on 0 and turned as ``a`` is, both ends included.
    """
    affine, steps = is_affine(invariance), as_count(steps, "steps", 1000, least=2)
    pair = _curves(a, b)
    match = register(*(to_srvf(standard_form(curve, affine)) for curve in pair))
    first, second = (standard_form(curve, affine, _PATH_POINTS) for curve in pair)
    path = space.geodesic(to_srvf(first), matched_srvf(second, match, affine), steps, affine)
    return to_outline(np.array([from_srvf(q) for q in path]))


def matched_srvf(curve: np.ndarray, match: Match, affine: bool) -> np.ndarray:
    """The SRVF of a curve, reparameterised and turned by a match, and still in the space."""
    size = len(curve)
    places = soften(match.warp, size)[:-1] * size / POINTS % size
    points = np.interp(places, np.arange(size + 1), np.append(curve, curve[0]))
    return to_srvf(standardise(points * match.rotation, affine)[0])


def _curves(a: ArrayLike, b: ArrayLike) -> list[np.ndarray]:
    return [curve_of(a, "the first shape"), curve_of(b, "the second shape")]
