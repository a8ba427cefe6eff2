"""The size and make-up of the kernel, from how each example differs from the nearest other.

A difference is split by least squares into a stretch, a swelling, a quadratic bend and a
remainder. Each gets the spread that the left-out examples show, so aircraft stay symmetric
while handwriting slants and bends.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .alignment import Frame

# The spreads to assume where there are too few examples, as shares of the kernel size. They
# are those of the two stretches, the swelling and the six bends, in pixels at one radius.
_USUAL_WARP, _USUAL_OFFSET = np.array([0.5, 0.5, 0.3, *[0.2] * 6]), 0.7
_USUAL_SIZE = 0.08  # In radii.
_MOST_FITS = 100
# A shape is compared with more poses and examples than a left-out one is, which shrinks its
# remainder; but no outline is known to better than about a frame pixel.
_REMAINDER, _ROUGHNESS = 0.5, 0.9


@dataclass(frozen=True, eq=False)
class Kernel:
    """What leave-one-out says of the kernel.

    Attributes
    ----------
    size : float
        The typical rms distance between neighbouring outlines, in image pixels.
    gaps : (n,) array
        That distance for each example; NaN for the only example of a class.
    warp : (9,) array
        The spreads of the stretches, the swelling and the bends, as shares of the size.
    offset : float
        The spread of the remainder, as a share of the size.
    """

    size: float
    gaps: np.ndarray
    warp: np.ndarray
    offset: float


def leave_one_out(frame: Frame, classes: Sequence[np.ndarray], weights: np.ndarray) -> Kernel:
    """Compare each example with the nearest other of its class, patch by patch."""
    nearest = np.full((len(frame.distances), len(weights)), -1)
    for members in classes:
        if len(members) > 1:
            nearest[members] = members[_nearest_others(frame.distances[members], weights)]
    compared = np.flatnonzero(nearest[:, 0] >= 0)
    gaps, fits = np.full(len(nearest), np.nan), []
    for turn, k in enumerate(compared):
        own = frame.distances[k]
        band = np.abs(own) <= max(np.abs(own).min(), 1)
        change = (weights[:, band] * frame.distances[nearest[k]][:, band]).sum(axis=0) - own[band]
        gaps[k] = np.sqrt(np.mean(change**2)) * frame.pixel
        if turn % (len(compared) // _MOST_FITS + 1) == 0:
            fits.append(_split(frame, own, band, change) * frame.pixel)

    size = np.median(gaps[compared]) if len(compared) else _USUAL_SIZE * frame.radius
    size = max(float(size), frame.pixel / 2)
    usual = np.append(_USUAL_WARP, _USUAL_OFFSET)
    # An outlier counts for no more than twice the typical gap, and the usual spreads count once.
    shares = [fit / max(size, np.linalg.norm(fit) / 3) for fit in fits]
    spreads = np.sqrt(np.mean(np.square([*shares, usual]), axis=0))
    offset = np.hypot(_REMAINDER * spreads[-1], _ROUGHNESS * frame.pixel / size)
    return Kernel(size, gaps, spreads[:-1], float(offset))


def _nearest_others(distances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n, patches): the example that differs least from each one, along both their outlines."""
    distances = distances.reshape(len(distances), -1)
    near = np.abs(distances) <= 1
    nearest = []
    for weight in weights.reshape(len(weights), -1):
        used = near.any(axis=0) & (weight > 0)
        phi, band = distances[:, used], near[:, used] * weight[used].astype(np.float32)
        squares = band @ (phi**2).T - 2 * (band * phi) @ phi.T + (band * phi**2).sum(1)[:, None]
        lengths = band.sum(axis=1) + 1e-6
        squares = (squares + squares.T) / (lengths + lengths[:, None])
        np.fill_diagonal(squares, np.inf)
        nearest.append(squares.argmin(axis=1))
    return np.transpose(nearest)


def _split(frame: Frame, own: np.ndarray, band: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The nine warps that best account for a change along an outline, and the rms remainder."""
    y, x = (np.argwhere(band) - frame.origin).T * frame.pixel / frame.radius
    dy, dx = (slope[band] for slope in np.gradient(own))
    similarities = [dy, dx, x * dy - y * dx, y * dy + x * dx]
    stretches = [y * dy - x * dx, x * dy + y * dx]
    bends = [slope * term for slope in (dy, dx) for term in (y * y, y * x, x * x)]
    basis = np.array([*similarities, *stretches, np.ones(len(y)), *bends])
    ridge = 0.01 * len(y) * np.eye(len(basis))
    amounts = np.linalg.solve(basis @ basis.T + ridge, basis @ change)
    return np.append(amounts[len(similarities) :], np.std(change - amounts @ basis))
