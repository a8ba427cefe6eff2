"""Measurements of a region, and their intervals."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.special import stdtrit

from ..geometry.boxes import corner_of
from ..geometry.masks import bounding_box, outlines_of
from ..geometry.outlines import perimeter
from ..geometry.stack import MaskStack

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
    if not mask.any():
        return np.array([0.0] + [np.nan] * (len(MEASUREMENTS) - 1))
    box = bounding_box(mask)
    return measure_all(MaskStack.pack(mask[box][None], mask.shape, corner_of(box)))[0]


def measure_all(masks: MaskStack, sides: tuple[float, float] = (1, 1)) -> np.ndarray:
    """The (n, 6) measurements of masks that are not empty, from their runs of pixels.

    Length and width are in the units of a pixel's ``sides``.
    """
    height, width = masks.image_shape
    owners = np.repeat(np.arange(len(masks)), np.diff(masks.offsets))
    rows, firsts = np.divmod(masks.runs[:, 0].astype(np.int64), width)
    counts = np.diff(masks.runs)[:, 0].astype(float)
    areas = np.bincount(owners, counts)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(owners, counts * values) / areas

    middles = firsts + (counts - 1) / 2
    y, x = mean(rows), mean(middles)
    down, across = (rows - y[owners]) * sides[0], (middles - x[owners]) * sides[1]
    a, b = mean(down**2) + sides[0] ** 2 / 12, mean(across**2 + (counts * sides[1]) ** 2 / 12)
    gap = np.hypot((a - b) / 2, mean(down * across))
    axes = [4 * np.sqrt((a + b) / 2 + sign * gap) for sign in (1, -1)]
    # Crofton's formula counts the pixels with no neighbour in each of four directions. The runs
    # of all the masks are laid along one line, with a gap after each row and each mask.
    starts = (owners * (height + 1) + rows) * (width + 2) + firsts
    ends, before = np.c_[starts, starts + counts], np.c_[counts.cumsum() - counts, counts.cumsum()]
    crossings = np.zeros(len(counts))
    for step, share in ((1, 1), (width + 2, 1), (width + 1, 0.5**0.5), (width + 3, 0.5**0.5)):
        neighbours = np.diff(np.interp(ends + step, ends.ravel(), before.ravel()))[:, 0]
        crossings += share * (counts - neighbours)
    return np.column_stack([areas, np.bincount(owners, crossings) * np.pi / 4, *axes, x, y])


def measurement_errors(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """How far off each measurement of a result is: a log ratio for sizes, or else a difference."""
    return _additive(measure(truth)) - _additive(measure(found))


def sampled_intervals(values: np.ndarray, samples: MaskStack, answer: np.ndarray) -> np.ndarray:
    """(2, measurements) lower and upper ends that should hold the truth nine times in ten.

    They are the central quantiles of samples round an ``answer`` whose measurements in the
    image's pixels are ``values``. The samples and the answer may be at a working scale.
    """
    samples = samples.select(samples.sums() > 0)
    if not len(samples) or not answer.any():
        return np.full((2, len(values)), np.nan)
    own = measure(answer)
    measured = measure_all(samples)
    # Samples are rougher than any real outline, so their perimeters are centred on the answer's.
    measured[:, 1] *= own[1] / np.median(measured[:, 1])
    ends = np.quantile(measured, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    ends = np.array([np.minimum(ends[0], own), np.maximum(ends[1], own)])
    shifts = (ends - own) * np.sqrt(values[0] / own[0])
    return np.where(_IS_SIZE, values * ends / np.where(_IS_SIZE, own, 1), values + shifts)


def intervals(values: np.ndarray, errors: np.ndarray | None) -> np.ndarray:
    """The same ends by Student's prediction interval, from errors made on held-out objects."""
    if values[0] == 0 or errors is None or len(errors) < _FEWEST_ERRORS:
        return np.full((2, len(values)), np.nan)
    reach = stdtrit(len(errors), (1 + LEVEL) / 2) * np.sqrt(np.mean(errors**2, axis=0))
    shifts = np.array([-reach, reach])
    return np.where(_IS_SIZE, values * np.exp(shifts * _IS_SIZE), values + shifts)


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
        factors[2:4] = (
            measure_all(MaskStack.pack(region[None], region.shape), (height, width))[0, 2:4]
            / measurements[0, 2:4]
        )
    return columns_of(measurements * factors, unit)


def _additive(values: np.ndarray) -> np.ndarray:
    return np.where(_IS_SIZE, np.log(np.maximum(values, 1e-9)), values)
