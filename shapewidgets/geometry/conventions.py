"""Masks drawn by another convention: with the background marked, or as a line round the object.

One mask often cannot show which convention it follows, so a set of masks is judged together.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import ndimage

from .masks import TOUCHING, bounding_box

# A background runs round at least this share of the frame's border.
BACKGROUND_BORDER = 0.75


def as_meant(shapes: Sequence[Any], names: Sequence[Any] | np.ndarray | None = None) -> list[Any]:
    """Example shapes, with inverted masks turned over and thin closed lines filled.

    A warning names the masks that were changed. The others are returned themselves, as are
    outlines, label images and whatever is not a mask.
    """
    result = list(shapes)
    given = {k: mask for k, shape in enumerate(result) if (mask := _binary(shape)) is not None}
    turned = dict(zip(given, are_inverted(list(given.values())), strict=True))
    upright = {k: ~mask if turned[k] else mask for k, mask in given.items()}
    filled = dict(zip(given, fill_lines(list(upright.values())), strict=True))
    changes = {
        "mark the background, so they were turned over": [k for k in given if turned[k]],
        "are thin closed lines, so they were filled": [
            k for k in given if filled[k] is not upright[k]
        ],
    }
    for change, indices in changes.items():
        for k in indices:
            result[k] = filled[k]
        if indices:
            shown = ", ".join(str(k if names is None else names[k]) for k in indices[:12])
            more = ", …" if len(indices) > 12 else ""
            warnings.warn(f"These masks {change}: {shown}{more}.", stacklevel=3)
    return result


def are_inverted(masks: Sequence[np.ndarray]) -> list[bool]:
    """Which masks of a set mark the background.

    A mask with one value all round its border, and the other inside, shows this by itself. The
    rest follow the set. A set is inverted if its marks run round the border, unless the unmarked
    pixels gather at the border too, as they do round an object that fills its frame, or cut
    the marks into many pieces, as they do between crowded cells.
    """
    on_border = np.array([border_of(mask).mean() for mask in masks])
    overall = np.array([np.count_nonzero(mask) / mask.size for mask in masks])
    drawn = (overall > 0) & (overall < 1)
    if not drawn.any():
        return [False] * len(masks)
    border, whole = on_border[drawn].mean(), overall[drawn].mean()
    usual = border > BACKGROUND_BORDER and 1 - border < 2 * (1 - whole)
    if usual:
        usual = np.mean([_share_of_largest(masks[k]) for k in np.flatnonzero(drawn).tolist()]) > 0.5
    evident = (overall < 1) & np.isin(on_border, (0, 1))
    return np.where(evident, on_border == 1, usual).tolist()


def fill_lines(masks: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The masks, with lines drawn round objects filled. The others are returned themselves.

    Nothing is filled unless most of the thin masks are closed lines, so a thin 0 among other
    digits keeps its hole. A warning says how many lines have a gap and stay unfilled.
    """
    widths = {k: width for k, mask in enumerate(masks) if (width := _width_if_thin(mask))}
    if 2 * sum(_is_closed_line(masks[k], widths[k]) for k in widths) <= len(widths):
        return list(masks)
    filled = {k: _fill(masks[k], along_border=True) for k in widths}
    result = [filled.get(k, mask) for k, mask in enumerate(masks)]
    if gaps := [k for k in widths if result[k].sum() < 1.25 * masks[k].sum()]:
        warnings.warn(
            f"The masks are lines round their objects, but those at the positions {gaps} (from 0) "
            "enclose almost nothing; close any gaps in them.",
            stacklevel=2,
        )
    return [masks[k] if k in gaps else mask for k, mask in enumerate(result)]


def border_of(pixels: np.ndarray) -> np.ndarray:
    """The pixels round the edge of a picture."""
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _binary(shape: Any) -> np.ndarray | None:
    """An array of zeros and one other value as booleans, or None for anything else."""
    try:
        shape = np.asarray(shape)
    except ValueError:  # The caller's own checks name it.
        return None
    if shape.ndim != 2 or min(shape.shape) < 3:
        return None
    if shape.dtype == bool:
        return shape
    if shape.dtype.kind not in "iuf":
        return None
    inside = shape > 0
    return inside if (shape[inside] == shape.max()).all() else None


def _share_of_largest(mask: np.ndarray) -> float:
    areas = np.bincount(ndimage.label(mask)[0].ravel())[1:]
    return areas.max() / areas.sum()


def _width_if_thin(mask: np.ndarray) -> float:
    """The mean width of a mask's strokes, or 0 if it is over a fifth of their extent."""
    if not mask.any():
        return 0.0
    marks = mask[bounding_box(mask)]
    steps = np.count_nonzero(marks[1:] != marks[:-1]) + np.count_nonzero(
        marks[:, 1:] != marks[:, :-1]
    )
    steps += np.count_nonzero(border_of(marks))
    width = 2 * np.count_nonzero(marks) / (steps * np.pi / 4)  # Twice the area over the perimeter.
    return width if 5 * width < max(marks.shape) + 2 else 0.0


def _is_closed_line(mask: np.ndarray, width: float) -> bool:
    """Whether strokes of this width cover so small a share of what they enclose as to be a line.

    Real rings are stouter: heart walls and handwritten zeros cover 0.28 or more. A line of one
    or two pixels round a small object can cover as much, and is told by its width.
    """
    most = max(0.5 / width, 0.2 if width <= 5 else 0.05)
    area, frame = np.count_nonzero(mask), mask[bounding_box(mask)].size
    return bool(area < most * frame and area < most * np.count_nonzero(_fill(mask)))


def _fill(lines: np.ndarray, along_border: bool = False) -> np.ndarray:
    """Lines with what they enclose. A closed line inside another is the edge of a hole.

    With ``along_border``, the frame closes a line that runs out of it.
    """
    box = bounding_box(lines, 1)
    regions, count = ndimage.label(~lines if along_border else ~lines[box])
    contact = np.bincount(border_of(regions), minlength=count + 1)
    contact[0] = 0
    if not along_border:
        filled = np.zeros_like(lines)
        filled[box] = (contact == 0)[regions]
        return filled
    outside = regions == contact.argmax()
    pieces, _ = ndimage.label(lines, TOUCHING)
    inner = lines & ~np.isin(pieces, pieces[ndimage.binary_dilation(outside)])
    return ~outside & (lines | ~_fill(inner)) if inner.any() else ~outside
