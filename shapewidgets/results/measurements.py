"""Measurements of a region, and their intervals."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import ndimage
from scipy.special import stdtrit

from ..geometry.masks import bounding_box, outlines_of
from ..geometry.outlines import perimeter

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
    length, width = _axes(pixels, np.ones(2))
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


def columns_of(measurements: np.ndarray | None, unit: str = "") -> dict[str, float | None]:
    """(3, 6) values and intervals as a table's cells: area, area_low, area_high and so on.

    With a ``unit`` they are area_mm2, area_mm2_low and so on. What is unknown is None.
    """
    cells = {}
    for k, name in enumerate(MEASUREMENTS):
        name += unit and f"_{unit}{'2' * (name == 'area')}"
        for j, column in enumerate((name, f"{name}_low", f"{name}_high")):
            value = np.nan if measurements is None else measurements[j, k]
            cells[column] = None if np.isnan(value) else float(value)
    return cells


def physical_columns(
    measurements: np.ndarray | None, mask: Callable[[], np.ndarray], size: tuple[float, float, str]
) -> dict[str, float | None]:
    """`columns_of` in the unit of a pixel's (height, width, unit).

    If pixels are not square, lengths depend on direction, and ``mask`` is called for the region.
    """
    height, width, unit = size
    if measurements is None:
        return columns_of(None, unit)
    factors = np.array([height * width, width, width, width, width, height])
    if height != width and measurements[0, 0] > 0:
        region, sides = mask(), np.array([height, width])
        region = region[bounding_box(region)]
        # Smoothing takes away the pixels' steps, so that the outline has its true directions.
        outlines = [
            ndimage.gaussian_filter1d(o, 2, axis=0, mode="wrap") for o in outlines_of(region)
        ]
        factors[1] = sum(perimeter(o * sides) for o in outlines) / sum(map(perimeter, outlines))
        factors[2:4] = _axes(np.array(np.nonzero(region)), sides) / measurements[0, 2:4]
    return columns_of(measurements * factors, unit)


def _axes(pixels: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The long and the short axis of the ellipse with the moments of (2, n) pixels."""
    moments = (np.cov(pixels, bias=True) + np.eye(2) / 12) * np.outer(sides, sides)
    return 4 * np.sqrt(np.linalg.eigvalsh(moments))[::-1]


def _additive(values: np.ndarray) -> np.ndarray:
    return np.where(_IS_SIZE, np.log(np.maximum(values, 1e-9)), values)
