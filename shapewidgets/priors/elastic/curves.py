"""Standard forms of closed curves, and their square-root velocity functions.

A curve β is a polygon of complex points. Its SRVF, q = β′/√|β′|, is constant on each edge, so
it is one complex number for each edge, and the L² inner product is a plain sum.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ...core.checks import check_choice
from ...core.jit import kernel
from ...geometry.masks import is_outline, outline_of
from ...geometry.outlines import curve_length, norm, resample_curve, to_curve

POINTS = 100
INVARIANCES = ("affine", "similarity")
OVERSAMPLING = 8


def is_affine(invariance: str) -> bool:
    """Whether a checked invariance is "affine", and not "similarity"."""
    check_choice(invariance, "invariance", INVARIANCES)
    return invariance == "affine"


def curve_of(shape: ArrayLike, name: str) -> np.ndarray:
    """The curve of an outline, or of a mask with the staircase of its pixels smoothed away."""
    curve = to_curve(outline_of(shape, name))
    if is_outline(shape):
        return curve
    length = curve_length(curve)
    count = max(round(length), 32)
    return blur(resample_curve(curve, count), min(count / length, count / 40))


def blur(curve: np.ndarray, width: float) -> np.ndarray:
    """A closed curve smoothed by a Gaussian whose width is given in points."""
    return ndimage.gaussian_filter1d(curve, width, mode="wrap")


def standard_form(curve: np.ndarray, affine: bool, count: int = POINTS) -> np.ndarray:
    """A curve's standard form: even points, unchanged by its pose and its start.

    Only rotation is left, for registration to remove.
    """
    return thinned(dense_form(curve, affine, count), affine)


def dense_form(curve: np.ndarray, affine: bool, count: int = POINTS) -> np.ndarray:
    """The standard form at ``OVERSAMPLING`` times as many points, smoothed against aliasing."""
    curve = standardise(curve, affine)[0]
    # It starts at its farthest corner. Looking ahead breaks the tie between mirror images.
    radii, lengths = np.abs(curve), np.abs(edges_of(curve))
    along = lengths.cumsum() - lengths
    start = (radii + 0.01 * np.interp(along + 0.07, along, radii, period=1)).argmax()
    return blur(resample_curve(np.roll(curve, -start), count * OVERSAMPLING), 0.4 * OVERSAMPLING)


def thinned(dense: np.ndarray, affine: bool, phase: int = 0) -> np.ndarray:
    """The standard form that takes every ``OVERSAMPLING``-th point of a dense one."""
    return standardise(dense[phase::OVERSAMPLING].copy(), affine)[0]


@kernel
def moments(curve: np.ndarray) -> tuple[complex, float, complex]:
    """The means of z, and of |z|² and z² about that mean, along a curve's arc length.

    The last is 0 exactly when the covariance is a multiple of the identity.
    """
    length, centre, spread, skew = 0.0, 0j, 0.0, 0j
    for i in range(len(curve)):
        edge, middle = curve[i] - curve[i - 1], (curve[i] + curve[i - 1]) / 2 - curve[0]
        size = norm(edge)
        length += size
        centre += size * middle
        spread += size * (norm(middle) ** 2 + size * size / 12)
        skew += size * (middle * middle + edge * edge * (1 / 12))
    centre *= 1 / length
    return (
        curve[0] + centre,
        spread / length - norm(centre) ** 2,
        skew * (1 / length) - centre * centre,
    )


@kernel
def standardise(curve: np.ndarray, affine: bool) -> tuple[np.ndarray, complex, complex]:
    """Move a curve to centroid 0 and length 1 and, if ``affine``, to a round covariance.

    Returns the new curve, and a and b such that its edges are a·e + b·ē of the old edges e.
    """
    curve = curve.copy()
    a, b = 1 + 0j, 0j
    # Whitening changes the arc length that weighs the covariance, so it is repeated.
    for _ in range(100 if affine else 0):
        _, spread, skew = moments(curve)
        if norm(skew) < 1e-9 * spread:
            break
        shear = skew * (-1 / (spread + np.sqrt(max(spread**2 - norm(skew) ** 2, 0.0))))
        for i in range(len(curve)):
            curve[i] += shear * curve[i].conjugate()
        a, b = a + shear * b.conjugate(), b + shear * a.conjugate()
    centre, scale = moments(curve)[0], 1 / curve_length(curve)
    for i in range(len(curve)):
        curve[i] = (curve[i] - centre) * scale
    return curve, a * scale, b * scale


def ahead(values: np.ndarray) -> np.ndarray:
    """The value at each point's successor, along the last axis; quicker than ``np.roll``."""
    return np.concatenate([values[..., 1:], values[..., :1]], axis=-1)


def behind(values: np.ndarray) -> np.ndarray:
    """The value at each point's predecessor."""
    return np.concatenate([values[..., -1:], values[..., :-1]], axis=-1)


def edges_of(curve: np.ndarray) -> np.ndarray:
    """The vectors from each point to the next."""
    return ahead(curve) - curve


def normals_of(curve: np.ndarray) -> np.ndarray:
    """The outward unit normal at each point."""
    chords = ahead(curve) - behind(curve)
    return -1j * chords / np.maximum(np.abs(chords), 1e-300)


def to_srvf(curve: np.ndarray) -> np.ndarray:
    """The SRVF of a closed curve. Its squared norm is the curve's length."""
    edges = edges_of(curve)
    return edges / np.sqrt(np.maximum(np.abs(edges), 1e-300))


def from_srvf(q: np.ndarray) -> np.ndarray:
    """The curve of an SRVF, with its centroid at 0."""
    edges = q * np.abs(q)
    curve = edges.cumsum() - edges
    return curve - moments(curve)[0]
