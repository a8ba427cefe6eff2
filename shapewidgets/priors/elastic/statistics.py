"""The Karcher mean of shapes, and their covariance in its tangent space."""

from collections.abc import Sequence

import numpy as np

from ...core.threads import parallel_map
from ...geometry.outlines import curve_area
from . import space
from .curves import POINTS, from_srvf, standard_form, to_srvf
from .distance import matched_srvf
from .registration import Match, follow, register

DIMENSION = 2 * POINTS
_MOST_MODES = 12
_MOST_FOR_MEAN = 100
# How far a new shape is taken to lie from the modes: at least, and when one example is all.
_LEAST_RESIDUAL, _LONE_RESIDUAL = 0.08, 0.2


def karcher_mean(curves: Sequence[np.ndarray], affine: bool) -> np.ndarray:
    """The SRVF that minimises the summed squared distance to some standard curves.

    Each round registers the curves to the mean, and shoots along their mean shooting vector.
    The order of the curves does not matter, and the mean is turned as they are on average.
    """
    curves = sorted(curves, key=curve_area)[:: 1 + (len(curves) - 1) // _MOST_FOR_MEAN]
    srvfs = np.array([to_srvf(curve) for curve in curves])
    mean = _most_central(srvfs)
    matches = register_all(mean, curves)
    for turn in range(12):
        step = shooting_vectors(mean, curves, matches, affine).mean(axis=0)
        mean = space.exp(mean, step, affine)
        if np.linalg.norm(step) < 0.005:
            break
        if turn == 1:  # The mean is no longer one of the curves, so other matches may win.
            matches = register_all(mean, curves)
        else:
            matches = [follow(mean, q, old.warp) for q, old in zip(srvfs, matches, strict=True)]
    upright = np.exp(-1j * np.angle(sum(match.rotation for match in matches)))
    return to_srvf(standard_form(from_srvf(mean * upright), affine))


def register_all(mean: np.ndarray, curves: Sequence[np.ndarray]) -> list[Match]:
    """The match of each standard curve to a mean."""
    return parallel_map(lambda curve: register(mean, to_srvf(curve)), curves)


def shooting_vectors(
    mean: np.ndarray, curves: Sequence[np.ndarray], matches: Sequence[Match], affine: bool
) -> np.ndarray:
    """v = exp⁻¹(q) at the mean, for each registered curve."""
    points = np.array([matched_srvf(c, m, affine) for c, m in zip(curves, matches, strict=True)])
    products = points.conj() @ mean
    return space.log(mean, points * np.exp(1j * np.angle(products))[:, None], affine)


def principal_modes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The leading modes U of the Karcher covariance, their standard deviations, and δ.

    δ² is the variance in each direction that the modes leave out, measured on shapes that took
    no part in finding them. The modes kept are those under which such shapes are likeliest.
    """
    count = len(vectors)
    if count == 1:
        return vectors[:0], np.zeros(0), _LONE_RESIDUAL / np.sqrt(DIMENSION)
    points = vectors[np.linalg.norm(vectors, axis=1).argsort()].view(np.float64)
    most, folds = min(count - 2, _MOST_MODES), min(count, 10)
    totals, scores = np.zeros(count), np.zeros((count, most))
    for fold in range(folds):
        out = np.arange(count) % folds == fold
        unseen = points[out] - points[~out].mean(axis=0)
        totals[out] = (unseen**2).sum(axis=1)
        scores[out] = (unseen @ _decompose(points[~out])[0][:most].T) ** 2
    kept = np.arange(most + 1)
    explained = scores.mean(axis=0).clip(_LEAST_RESIDUAL**2 / DIMENSION)
    left = (totals.mean() - np.append(0, explained.cumsum())).clip(_LEAST_RESIDUAL**2)
    variances = left / (DIMENSION - kept)
    cost = np.append(0, np.log(explained).cumsum()) + (DIMENSION - kept) * np.log(variances)
    best = int(cost.argmin())
    modes, deviations = _decompose(points)
    delta = float(np.sqrt(variances[best]))
    size = min(max(best, 1), np.count_nonzero(deviations > 1.1 * delta))
    return modes[:size].copy().view(np.complex128), deviations[:size], delta


def _decompose(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The principal directions of some points, with a fixed sign, and the spread along each."""
    _, singular, directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    largest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    return directions * np.sign(largest)[:, None], singular / np.sqrt(max(len(points) - 1, 1))


def _most_central(srvfs: np.ndarray) -> np.ndarray:
    """The SRVF that the others match best by rotation and start point alone."""
    spectra = np.fft.fft(srvfs)
    fit = [np.abs(np.fft.ifft(spectra * own.conj())).max(axis=1).sum() for own in spectra]
    return srvfs[np.round(fit, 9).argmax()]
