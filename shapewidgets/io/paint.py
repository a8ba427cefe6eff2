"""What a picture marks: the paint on its background, or the labels of a label map."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from ..geometry.conventions import BACKGROUND_BORDER, border_of
from ..geometry.masks import TOUCHING, bounding_box
from .drawings import Drawing
from .formats.frames import Picture
from .pictures import LOSSY_SUFFIXES, open_pictures, suffix_of
from .regions import Label, wanted_labels

# As a share of the strongest contrast: uneven marks below this are compression noise.
_RINGING = 0.08
# JPEG smears hue but keeps brightness sharp, so channels count as they do in brightness.
_LUMA = (0.3, 0.59, 0.11)
# Pascal VOC's palette index for pixels that are neither object nor background, and its colour.
_VOID, _VOID_COLOUR = 255, (224, 224, 192)


def painted(picture: Picture, path: Path, label: Label = None) -> Drawing:
    """What a picture from this file marks: everything, or one label."""
    numbers = None if suffix_of(path) in LOSSY_SUFFIXES else _numbers(picture)
    pattern = "#{:06x}" if picture.indices is None and _is_coloured(picture.colours) else "{}"
    if (wanted := wanted_labels(label)) is not None:
        if numbers is None:
            raise ValueError(
                f"{path.name} does not hold exact labels; save the label map as PNG or TIFF, with "
                "whole numbers in one channel."
            )
        values = {pattern.format(value): value for value in np.unique(numbers).tolist()}
        mask = np.isin(numbers, [values[name] for name in wanted if name in values])
        return Drawing(mask, choices=tuple(values), source="label map")
    colours = _paint(picture)
    background = _background(colours)
    mask = (colours != background).any(axis=2)
    if not mask.any():
        return Drawing(mask)
    box, void = bounding_box(mask, 3), _void(picture)
    if numbers is not None and is_label_map(numbers[box]):
        # Among crowded objects, the commonest colour on the border may be an object's.
        is_white = (background == colours.max()).all() and colours.max() % 256 == 255
        marked = mask if is_white or numbers.all() else numbers != 0
        return _label_map(numbers, marked & ~void, pattern)
    contrast = _contrast(colours[box], background) * ~void[box]
    level = _threshold(contrast, mask.size, path) if contrast.any() else 0
    mask[box] = without_specks(contrast > level)
    if background.any() and mask.any() and colours[mask].mean(dtype=float) < background.mean():
        return Drawing(mask, source="dark on light")
    return Drawing(mask)


def is_label_map(numbers: np.ndarray) -> bool:
    """Whether whole numbers take three values or more, most of which cover patches evenly."""
    if ((numbers == numbers.min()) | (numbers == numbers.max())).all():
        return False
    values = np.unique(numbers)
    flat = ndimage.minimum_filter(numbers, 3) == ndimage.maximum_filter(numbers, 3)
    solid = len(np.unique(numbers[flat]))
    return solid > 2 and 2 * solid > len(values)


def looks_like_mask(path: Path) -> bool:
    """Whether a file's middle picture is nearly all flat colour."""
    try:
        with open_pictures(path) as file:
            colours = file.read(len(file) // 2).colours
    except (OSError, ValueError):
        return False
    return np.mean((colours[1:, 1:] == colours[:-1, :-1]).all(axis=2)) > 0.8


def _is_coloured(colours: np.ndarray) -> bool:
    return bool((colours[..., 1:] != colours[..., :1]).any())


def _numbers(picture: Picture) -> np.ndarray | None:
    """A whole number for each pixel: its palette index, its grey level or its packed colour."""
    colours = picture.colours
    if picture.indices is None and _is_coloured(colours):
        is_rgb = colours.shape[2] == 3 and colours.dtype == np.uint8
        numbers = colours @ np.array([2**16, 2**8, 1], np.int32) if is_rgb else None
    else:
        numbers = colours[..., 0] if picture.indices is None else picture.indices
    if numbers is None or numbers.dtype.kind in "iu":
        return numbers
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int32)
    return whole if np.array_equal(whole, numbers) else None


def _paint(picture: Picture) -> np.ndarray:
    """The (H, W, C) values in which the marks differ from the background."""
    colours, alpha = picture.colours, picture.alpha
    if alpha is not None and alpha.min() < alpha.max() / 2:
        return alpha[..., None]
    if picture.inverted and picture.indices is not None:
        colours = picture.indices[..., None]
    return np.nan_to_num(colours, posinf=0, neginf=0) if colours.dtype.kind == "f" else colours


def _void(picture: Picture) -> np.ndarray:
    if picture.indices is None or picture.colours.shape[2] != 3:
        return np.zeros(picture.colours.shape[:2], bool)
    return (picture.indices == _VOID) & (picture.colours == _VOID_COLOUR).all(axis=2)


def _label_map(numbers: np.ndarray, marked: np.ndarray, pattern: str) -> Drawing:
    values, ranks = np.unique(numbers[marked], return_inverse=True)
    objects = np.zeros(numbers.shape, np.uint16 if len(values) < 2**16 else np.int32)
    fits = len(values) and values[0] > 0 and values[-1] < 2**16 and pattern == "{}"
    objects[marked] = numbers[marked] if fits else ranks + 1
    names = tuple(map(pattern.format, values.tolist()))
    several = objects if len(values) > 1 else None
    return Drawing(without_specks(marked), several, names, names, "label map")


def _background(colours: np.ndarray) -> np.ndarray:
    """Black, unless other colours run round the border: then the commonest of those."""
    border = border_of(colours)
    on_black = np.count_nonzero(border.any(axis=1)) <= BACKGROUND_BORDER * len(border)
    if on_black or (colours == border[0]).all():
        return np.zeros_like(border[0])
    shades, counts = np.unique(border, axis=0, return_counts=True)
    return shades[counts.argmax()]


def _contrast(colours: np.ndarray, background: np.ndarray) -> np.ndarray:
    """How far each pixel is from the background's colour."""
    contrast = np.zeros(colours.shape[:2], np.float32)
    with np.errstate(over="ignore"):
        for k, shade in enumerate(background):
            contrast += _LUMA[k % 3] * np.abs(colours[..., k].astype(np.float32) - float(shade))
    return contrast


def _threshold(contrast: np.ndarray, pixels: int, path: Path) -> float:
    """Half the contrast of the faintest paint that covers an area."""
    marks = contrast[contrast > 0]
    if marks.min() == marks.max():
        return 0.0
    low, high = ndimage.minimum_filter(contrast, 3), ndimage.maximum_filter(contrast, 3)
    faint = (contrast > 0) & (contrast < _RINGING * marks.max())
    lossless = suffix_of(path) not in LOSSY_SUFFIXES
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
