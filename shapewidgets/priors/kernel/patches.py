"""The parts of the aligned frame in which a local prior may follow different examples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ...geometry.masks import bounding_box
from ...geometry.poses import SCALE
from .alignment import Frame, moment_pose

MAX_PATCHES = 64
_SEAM = 1.5  # In frame pixels: the spread of the blend between neighbouring patches.

Patches = tuple[int, int] | np.ndarray | None


def as_patches(patches: ArrayLike | None) -> Patches:
    """None, a checked (rows, columns) pair, or a map of parts numbered from 0."""
    if patches is None:
        return None
    array = np.asarray(patches)
    if array.shape == (2,) and array.dtype.kind in "iu" and (array > 0).all():
        checked: Patches = (int(array[0]), int(array[1]))
        count = int(array[0]) * int(array[1])
    elif array.ndim in (2, 3) and array.size and array.dtype.kind in "biuf":
        colours = array.reshape(array.shape[0] * array.shape[1], -1)
        values, numbered = np.unique(colours, axis=0, return_inverse=True)
        checked, count = numbered.reshape(array.shape[:2]).astype(np.int32), len(values)
    else:
        raise ValueError(
            f"patches is {patches!r}; give (rows, columns) as two whole numbers above 0, or an "
            "image with one value for each part."
        )
    if count > MAX_PATCHES:
        raise ValueError(
            f"patches makes {count} parts, past the limit of {MAX_PATCHES}; use a coarser grid, "
            "or a map with one flat value for each part."
        )
    return checked


def patch_weights(
    patches: Patches, frame: Frame, sizes: Sequence[Sequence[int]], poses: np.ndarray
) -> np.ndarray:
    """(patches, h, w) weights on the frame, which sum to 1 at each pixel.

    ``sizes`` are those of the training masks, and ``poses`` place the frame on each.
    """
    if patches is None:
        return np.ones((1, *frame.shape), np.float32)
    if isinstance(patches, tuple):
        parts = _grid(patches, frame)
    else:
        parts = _aligned_parts(patches, frame, sizes, poses)
    weights = np.array([parts == part for part in np.unique(parts)], np.float32)
    return ndimage.gaussian_filter(weights, (0, _SEAM, _SEAM), mode="nearest", truncate=2)


def as_figure(weights: np.ndarray, frame: Frame) -> np.ndarray:
    """The patches drawn on a typical example, as a map that suits masks of any size."""
    masks = frame.distances < 0.5
    typical = masks[np.argmax((masks * (masks.mean(axis=0) - 0.5)).sum(axis=(1, 2)))]
    parts = np.where(typical, weights.argmax(axis=0) + 1, 0)
    return parts if len(np.unique(parts)) > 2 else np.zeros_like(parts)


def _grid(counts: tuple[int, int], frame: Frame) -> np.ndarray:
    """Equal cells over the box that the examples commonly fill; the outer ones run on."""
    cover = (frame.distances < 0.5).mean(axis=0)
    box = bounding_box(cover >= cover.max() / 5)
    row, column = (
        ((np.arange(size) - span.start) * count // (span.stop - span.start)).clip(0, count - 1)
        for size, span, count in zip(frame.shape, box, counts, strict=True)
    )
    return row[:, None] * counts[1] + column


def _aligned_parts(
    parts: np.ndarray, frame: Frame, sizes: Sequence[Sequence[int]], poses: np.ndarray
) -> np.ndarray:
    """A user's map, which is either a figure on a plain ground or a division of the masks."""
    border = np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])
    ground = parts == np.bincount(border).argmax()
    if ground.all():
        return np.zeros(frame.shape)
    if np.mean(border == np.bincount(border).argmax()) > 0.9 and parts.max() > 1:
        pose = moment_pose(~ground)
        pose[SCALE] -= np.log(frame.radius)
        _, nearest = ndimage.distance_transform_edt(ground, return_indices=True)
        return frame.from_image(parts[tuple(nearest)], pose, order=0)
    alike = [tuple(size) == parts.shape for size in sizes]
    if not any(alike):
        raise ValueError(
            f"patches is {parts.shape[0]} × {parts.shape[1]} pixels, and no training mask has "
            "that size; draw it over one of them, or draw one figure's parts on a plain ground."
        )
    return frame.from_image(parts, np.median(poses[alike], axis=0), order=0)
