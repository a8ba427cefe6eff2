"""Measurements of a region, and their intervals."""

from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit

from ..geometry.masks import bounding_box

MEASUREMENTS = ("area", "perimeter", "length", "width", "x", "y")
LEVEL = 0.9

# Sizes err by a factor, and positions by a distance.
_IS_SIZE = np.array([name not in ("x", "y") for name in MEASUREMENTS])
_FEWEST_ERRORS = 3


def measure(mask: np.ndarray) -> np.ndarray:
    """The `MEASUREMENTS` of a mask, in pixels. An empty mask has area 0, and NaN for the rest.

    Length and width are the axes of the ellipse with the same second moments, the perimeter is
    Crofton's estimate, and (x, y) is the centroid.
    """
    from skimage.measure import perimeter_crofton

    if not mask.any():
        return np.array([0.0] + [np.nan] * (len(MEASUREMENTS) - 1))
    box = bounding_box(mask)
    pixels = np.array(np.nonzero(mask[box]))
    width, length = 4 * np.sqrt(np.linalg.eigvalsh(np.cov(pixels, bias=True)) + 1 / 12)
    y, x = pixels.mean(axis=1) + np.array([box[0].start, box[1].start])
    return np.array([pixels.shape[1], perimeter_crofton(mask[box]), length, width, x, y])


def measurement_errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """How far off each measurement of a result is: a log ratio for sizes, or else a difference."""
    return _additive(measure(truth)) - _additive(measure(found))


def intervals(
    values: np.ndarray, errors: np.ndarray | None, samples: Iterable[np.ndarray] = ()
) -> np.ndarray:
    """(2, measurements) lower and upper ends that should hold the truth nine times in ten.

    The errors made on held-out examples give Student's prediction interval, and sampled masks
    give their central quantiles. With both, the interval covers each; with neither it is NaN.
    """
    ends = [np.full(len(values), np.nan)]
    if values[0] == 0:
        return np.array(ends * 2)
    if errors is not None and len(errors) >= _FEWEST_ERRORS:
        reach = stdtrit(len(errors), (1 + LEVEL) / 2) * np.sqrt(np.mean(errors**2, axis=0))
        for shift in (-reach, reach):
            ends.append(np.where(_IS_SIZE, values * np.exp(shift * _IS_SIZE), values + shift))
    if measured := [measure(mask) for mask in samples if mask.any()]:
        ends.extend([values, *np.quantile(measured, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)])
    return np.array([np.fmin.reduce(ends), np.fmax.reduce(ends)])


def _additive(values: np.ndarray) -> np.ndarray:
    return np.where(_IS_SIZE, np.log(np.maximum(values, 1e-9)), values)
