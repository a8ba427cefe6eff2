"""How a side-looking sonar or radar images a scene given as a map of heights.

The sensor is below the image and looks up it, so shadows point to the top. Lengths are in
pixels.
"""

import numpy as np
from scipy import ndimage

from ..geometry.masks import largest_component

SIZE = 128
ROWS, COLUMNS = np.indices((SIZE, SIZE), dtype=float)


def echo_power(height: np.ndarray, reflectivity: np.ndarray | float, slope: float) -> np.ndarray:
    """Mean echo power in each pixel: 1 for level ground of reflectivity 1, and 0 in shadow.

    Parallel rays fall by ``slope`` for each pixel that they travel. A cell catches the rays
    that pass over all nearer cells and not over itself. A raised cell is nearer to the sensor
    than its foot, so its echo is laid over towards the bottom of the image.
    """
    highest_ray = np.maximum.accumulate((height - slope * ROWS)[::-1])[::-1]
    caught = -np.diff(highest_ray, axis=0, append=highest_ray[-1:] - slope) / slope
    rows = np.clip(np.rint(ROWS + slope * height), 0, SIZE - 1)
    pixels = (rows * SIZE + COLUMNS).astype(int)
    return np.bincount(pixels.ravel(), (caught * reflectivity).ravel(), SIZE**2).reshape(SIZE, SIZE)


def cast_shadow(height: np.ndarray, slope: float) -> np.ndarray:
    """The shadow of an object alone on level ground: the dark region beyond its last echo."""
    highlight = echo_power(height, height > 0, slope) > 0.05
    dark = (echo_power(height, 1.0, slope) < 0.05) & ~np.logical_or.accumulate(highlight)
    return largest_component(ndimage.gaussian_filter(dark.astype(float), 1.4) > 0.52)


def speckle(power: np.ndarray, resolution: float, rng: np.random.Generator) -> np.ndarray:
    """Amplitude of a coherent image: scatterers of random phase, summed over a resolution cell.

    The mean square of the result is ``power``.
    """
    scatterers = np.sqrt(power / 2) * rng.standard_normal((2, SIZE, SIZE))
    field = ndimage.gaussian_filter(scatterers, (0, resolution, resolution))
    return np.hypot(*field) * 2 * np.sqrt(np.pi) * resolution


def smooth_noise(scale: float, rng: np.random.Generator) -> np.ndarray:
    """A Gaussian random field with mean 0, variance 1 and features about ``scale`` across."""
    field = ndimage.gaussian_filter(rng.standard_normal((SIZE, SIZE)), scale, mode="wrap")
    return (field - field.mean()) / field.std()


def body_axes(row: float, column: float, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place along and across a body; at aspect 0 it lies broadside to the sensor."""
    down, right = ROWS - row, COLUMNS - column
    cos, sin = np.cos(aspect), np.sin(aspect)
    return right * cos + down * sin, down * cos - right * sin
