"""Elastic distances and geodesics between two shapes."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import as_count
from ..geometry.outlines import curve_area, to_outline
from . import space
from .curves import curve_of, from_srvf, is_affine, standard_form, standardise, to_srvf
from .registration import Match, register, soften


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
    # Registration is a search, so a fixed order of the pair keeps the distance symmetric.
    first, second = sorted(_standard_pair(a, b, is_affine(invariance)), key=curve_area)
    return float(np.arccos(min(register(to_srvf(first), to_srvf(second)).cosine, 1)))


def elastic_geodesic(
    a: ArrayLike, b: ArrayLike, steps: int = 7, invariance: str = "similarity"
) -> np.ndarray:
    """The shapes along the shortest deformation of ``a`` into ``b``.

    Returns
    -------
    (steps, 100, 2) array
        Closed outlines of length 1, centred on 0 and turned as ``a`` is, both ends included.
    """
    affine, steps = is_affine(invariance), as_count(steps, "steps", 1000, least=2)
    first, second = _standard_pair(a, b, affine)
    start = to_srvf(first)
    end = matched_srvf(second, register(start, to_srvf(second)), affine)
    return to_outline(np.array([from_srvf(q) for q in space.geodesic(start, end, steps, affine)]))


def matched_srvf(curve: np.ndarray, match: Match, affine: bool) -> np.ndarray:
    """The SRVF of a curve, reparameterised and turned by a match, and still in the space."""
    size = len(curve)
    points = np.interp(
        soften(match.warp)[:-1] % size, np.arange(size + 1), np.append(curve, curve[0])
    )
    return to_srvf(standardise(points * match.rotation, affine)[0])


def _standard_pair(a: ArrayLike, b: ArrayLike, affine: bool) -> list[np.ndarray]:
    named = (a, "the first shape"), (b, "the second shape")
    return [standard_form(curve_of(shape, name), affine) for shape, name in named]
