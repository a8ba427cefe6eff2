"""What every decoder gives: pictures that are read one at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core.checks import MAX_PIXELS, check_pixels
from ..units import PixelSize

# The values that are read at once: as many as the largest RGBA image has.
MAX_VALUES = 4 * MAX_PIXELS
MAX_FRAMES = 100_000


@dataclass(frozen=True)
class Picture:
    """One picture as its file holds it.

    Attributes
    ----------
    colours : (H, W) or (H, W, C) array
        As the picture is shown, in the stored type.
    alpha : (H, W) array or None
    indices : (H, W) array or None
        The stored numbers, where a palette or an inverted scale lies between them and the colours.
    inverted : bool
        Whether larger stored numbers are shown darker.
    is_rgb : bool
        Whether the channels are the colours of one photograph, and not separate measurements.
    orientation : int
        The EXIF or TIFF tag, which is 1 for an upright picture.
    """

    colours: np.ndarray
    alpha: np.ndarray | None = None
    indices: np.ndarray | None = None
    inverted: bool = False
    is_rgb: bool = False
    orientation: int = 1


@dataclass(frozen=True)
class Frames:
    """The pictures of an open file. ``read`` takes a number below ``count``."""

    count: int
    read: Callable[[int], Picture]
    pixel_size: Callable[[], PixelSize | None] = lambda: None


def from_palette(indices: np.ndarray, palette: np.ndarray, orientation: int) -> Picture:
    """The picture that a table of RGB or RGBA colours gives to stored numbers."""
    colours = palette[indices]
    # ImageJ shows masks through an "inverting LUT": all 256 greys, from white down to black.
    inverted = len(palette) == 256 and (np.diff(palette[:, :3].astype(int), axis=0) < 0).all()
    alpha = colours[..., 3] if palette.shape[1] == 4 else None
    return Picture(colours[..., :3], alpha, indices, bool(inverted), True, orientation)


def check_size(shape: tuple[int, ...], name: str) -> None:
    """Refuse an array that is too large to read at once."""
    check_pixels(sorted(shape, reverse=True), name)
    if math.prod(shape) > MAX_VALUES:
        raise ValueError(
            f"{name} holds {math.prod(shape):,} values, past the limit of {MAX_VALUES:,}; "
            "save it in parts, or as a TIFF stack."
        )
