"""Images as the engine takes them."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import as_array, check_pixels
from ..geometry.masks import as_region

MAX_CHANNELS = 16

_PROBED = 20_000

# A (channels, H, W) image, its mask, and its hidden pixels.
Example = tuple[np.ndarray, np.ndarray, np.ndarray]


def as_image(image: ArrayLike, name: str = "the image") -> np.ndarray:
    """A checked float32 copy of an image: (H, W) for grey, or (H, W, channels).

    Complex values become magnitudes, an alpha channel is dropped, and an image whose channels
    are all equal becomes grey.
    """
    if np.ma.isMA(image):
        image = np.ma.asarray(image, float).filled(np.nan)
    array = as_array(image, name)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{name} is not an array of numbers; open files with read_image first.")
    if array.ndim not in (2, 3) or (array.ndim == 3 and not 0 < array.shape[2] <= MAX_CHANNELS):
        raise ValueError(
            f"{name} has shape {array.shape}; give one (rows, columns) image, or "
            f"(rows, columns, channels) with up to {MAX_CHANNELS} channels. Take a stack one "
            "slice at a time."
        )
    if min(array.shape[:2]) < 4:
        raise ValueError(f"{name} has shape {array.shape}; give at least 4 × 4 pixels.")
    check_pixels(array.shape, name)
    if array.dtype.kind == "c":
        array = np.abs(array)
    if array.ndim == 3:
        array = array[..., :3] if _has_alpha(array) else array
        others = array.transpose(2, 0, 1)[1:]
        if all(np.array_equal(array[..., 0], other, equal_nan=True) for other in others):
            array = array[..., 0]
    with np.errstate(over="ignore"):
        return np.array(_within_float32(array), dtype=np.float32, order="C")


def _has_alpha(array: np.ndarray) -> bool:
    """Whether the last of four channels is opacity: mostly at its maximum, as no signal is."""
    return array.shape[2] == 4 and bool(np.mean(array[..., 3] == array[..., 3].max()) > 0.25)


def _within_float32(array: np.ndarray) -> np.ndarray:
    """The same image with another offset and gain, if float32 would lose its contrast."""
    if array.dtype.itemsize < 4 or array.dtype == np.float32:
        return array
    values = array.ravel()[:: 1 + array.size // _PROBED].astype(float)
    values = values[np.isfinite(values)]
    level = np.median(values) if len(values) else 0.0
    gaps = np.abs(values[values != level] - level)
    contrast = np.quantile(gaps, 0.9) if len(gaps) else 1.0
    if 1e-30 < contrast < 1e30 and abs(level) < 1e5 * contrast:
        return array
    return (array - level) / contrast


def hidden_pixels(image: np.ndarray, hidden: ArrayLike | None = None) -> np.ndarray:
    """The pixels that say nothing: those marked in ``hidden``, and NaN or infinite ones."""
    unknown = ~np.isfinite(np.atleast_3d(image)).all(axis=2)
    if hidden is not None:
        unknown |= as_region(hidden, image.shape, "hidden", allow_blank=True)
    return unknown


def is_blank(image: np.ndarray, hidden: np.ndarray) -> bool:
    """Whether all the visible pixels of an image are the same."""
    visible = image[~hidden] if hidden.any() else image.reshape(-1, *image.shape[2:])
    return all((some == visible[:1]).all() for some in (visible[::97], visible))
