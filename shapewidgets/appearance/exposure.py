"""Undoing each image's own gain, offset and bit depth.

Three gauges tell an image's gain: the level of its background, the background's spread, and
the strongest contrast in it. An offset misleads only the first, a change of noise only the
second, and clutter only the third, so the gain is taken from the median of the three.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

_GAUGE_PIXELS = 256


def complete(image: np.ndarray, hidden: np.ndarray, channels: int) -> np.ndarray:
    """An image as (channels, H, W), with each hidden pixel mirrored in from the visible ones.

    Mirroring keeps the texture, which a flat fill would turn into something like a shadow.
    """
    planes = np.atleast_3d(image).transpose(2, 0, 1)
    if hidden.all():
        return np.zeros((channels, *hidden.shape), np.float32)
    if hidden.any():
        nearest = ndimage.distance_transform_edt(
            hidden, return_distances=False, return_indices=True
        )[:, hidden]
        mirror = (2 * nearest - np.nonzero(hidden)).clip(0, np.array(hidden.shape)[:, None] - 1)
        rows, columns = np.where(hidden[tuple(mirror)], nearest, mirror)
        planes = planes.copy()
        planes[:, hidden] = planes[:, rows, columns]
    if len(planes) != channels:
        if {len(planes), channels} - {1, 3}:
            raise ValueError(
                f"the image has {len(planes)} channels, and the examples have {channels}; give "
                "every image the same channels."
            )
        planes = np.repeat(planes.mean(axis=0, keepdims=True), channels, axis=0)
    return planes


def read_gauges(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The background's colour, and the three gauges: level, spread and contrast."""
    height, width = planes.shape[1:]
    thinned = planes[:, :: -(-height // _GAUGE_PIXELS), :: -(-width // _GAUGE_PIXELS)]
    # The object may fill most of a tight crop, but seldom most of the frame round it.
    frame = np.ones(thinned.shape[1:], bool)
    rows, columns = np.maximum(np.array(frame.shape) // 5, 1)
    frame[rows:-rows, columns:-columns] = False
    values = thinned[:, frame].astype(np.float64)
    background = np.median(values, axis=1)
    spread = 1.48 * np.median(np.abs(values - background[:, None]))
    smooth = ndimage.uniform_filter(planes, (1, 5, 5))
    extremes = np.array([smooth.min(axis=(1, 2)), smooth.max(axis=(1, 2))])
    return background, np.array([background.mean(), spread, np.abs(extremes - background).max()])


def typical_gauges(images: Sequence[np.ndarray]) -> np.ndarray:
    """The examples' usual gauges, in the units that ``normalise`` returns; 0 if one is useless."""
    gauges = np.array([read_gauges(planes)[1] for planes in images])
    level, spread, contrast = gauges.T
    typical = np.median(gauges / np.maximum(spread, contrast / 20).clip(1e-38)[:, None], axis=0)
    return typical * [(level > np.maximum(spread, contrast / 100) / 2).all(), spread.all(), True]


def normalise(
    planes: np.ndarray, typical: np.ndarray, part: np.ndarray | None = None
) -> np.ndarray:
    """An image with its background at 0 and the examples' gain, judged by it or a part of it."""
    background, gauges = read_gauges(planes if part is None else part)
    gains = (gauges / np.where(typical > 0, typical, np.inf)).clip(0)
    usable = gains[gains > 0]
    gain = np.median(gains) if typical.all() and len(usable) > 1 else np.append(usable, 1.0)[0]
    return (planes - background[:, None, None].astype(np.float32)) / np.float32(gain)
