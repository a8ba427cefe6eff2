"""Reading masks as drawing programs save them."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from ..geometry.masks import TOUCHING, bounding_box
from .access import FilePath, as_path
from .pictures import LOSSY_SUFFIXES, read_picture

# As a share of the strongest contrast: uneven marks below this are compression noise.
_RINGING = 0.08
# JPEG smears hue but keeps brightness sharp, so channels count as they do in brightness.
_LUMA = (0.3, 0.59, 0.11)


def read_mask(
    path: FilePath, *, variable: str | None = None, index: int | None = None
) -> np.ndarray:
    """Read a mask from any file that `read_image` opens.

    The object is whatever differs from the background, in any number of colours or grey levels.
    The background is transparent or black, unless another colour runs round three quarters of
    the border, as in a black drawing on white. Soft edges are cut halfway, and JPEG ringing and
    stray specks are dropped.

    Parameters
    ----------
    path : str or path
    variable, index : optional
        Which array and which picture of a stack, as for `read_image`.

    Returns
    -------
    (H, W) bool array
    """
    path = as_path(path)
    picture = read_picture(path, variable, index)
    colours, alpha = picture.colours, picture.alpha
    if alpha is not None and alpha.min() < alpha.max() / 2:
        colours = alpha[..., None]
    if colours.dtype.kind == "f":
        colours = np.nan_to_num(colours, posinf=0, neginf=0)
    contrast = _contrast(colours)
    mask = contrast > 0
    if mask.any():
        box = bounding_box(mask, 1)
        level = _threshold(contrast[box], contrast.size, path)
        mask[box] = without_specks(contrast[box] > level)
    return mask


def _contrast(colours: np.ndarray) -> np.ndarray:
    """How far each pixel is from the background's colour."""
    border = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    shades, counts = np.unique(border, axis=0, return_counts=True)
    on_black = colours.dtype == bool or np.mean(~border.any(axis=1)) >= 0.25
    blank = len(shades) == 1 and (colours == shades[0]).all()
    background = np.zeros_like(shades[0]) if on_black or blank else shades[counts.argmax()]
    contrast = np.zeros(colours.shape[:2], np.float32)
    with np.errstate(over="ignore"):
        for k, shade in enumerate(background):
            contrast += _LUMA[k] * np.abs(colours[..., k].astype(np.float32) - float(shade))
    return contrast


def _threshold(contrast: np.ndarray, pixels: int, path: Path) -> float:
    """Half the contrast of the faintest paint that covers an area."""
    marks = contrast[contrast > 0]
    if marks.min() == marks.max():
        return 0.0
    low, high = ndimage.minimum_filter(contrast, 3), ndimage.maximum_filter(contrast, 3)
    faint = (contrast > 0) & (contrast < _RINGING * marks.max())
    lossless = path.suffix.lower() not in LOSSY_SUFFIXES
    faint_is_paint = lossless and faint.any() and np.mean((low == high)[faint]) > 0.4
    marked = (contrast > 0) & (faint_is_paint | ~faint)
    even = low >= 0.8 * high
    if np.count_nonzero(marked & ~even) > 0.4 * pixels and len(np.unique(marks)) > 32:
        raise ValueError(
            f"{path.name} looks like an image, not a mask; give a file in which the object is "
            "painted in flat colour."
        )
    paint = np.sort(contrast[marked & even])
    if len(paint) < 5:
        return float(marks.max()) / 2
    faintest, usual = float(paint[4]), float(paint[len(paint) // 2])
    return (faintest if faintest < 0.6 * usual else usual) / 2


def without_specks(mask: np.ndarray) -> np.ndarray:
    """Drop pieces of a few pixels that are also tiny beside the largest."""
    pieces, count = ndimage.label(mask, TOUCHING)
    if count < 2:
        return mask
    areas = np.bincount(pieces.ravel())
    areas[0] = 0
    largest = areas.max()
    return (areas > min(max(9, 0.001 * largest), 0.02 * largest))[pieces]
