"""Telling one object in pieces from many objects, and numbering the objects of example masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..geometry.masks import TOUCHING, as_mask, bounding_box
from ..geometry.resizing import resize_labels

_STRAY = 0.15  # A piece with less than this share of its mask's large pieces is a stray bit.
# One object has no more pieces than this, nor numbered parts, and a mask no more classes.
_MOST_PIECES, _MOST_PARTS, _MOST_CLASSES = 8, 16, 8
_MOST_BITS = 4  # Nor is it broken into more sizeable bits than this.
_GRID = 32


@dataclass(frozen=True, eq=False)
class Instances:
    """The objects of one mask.

    Attributes
    ----------
    labels : (H, W) int array
        Numbered from 1, with no gaps.
    classes : tuple
        The class of each, or None.
    by_piece : bool
        Whether they are the mask's connected pieces, so that objects which touch are one.
    """

    labels: np.ndarray
    classes: tuple[Any, ...]
    by_piece: bool

    @property
    def areas(self) -> np.ndarray:
        """Each object's number of pixels."""
        return np.bincount(self.labels.ravel())[1:]


def read_instances(
    masks: Sequence[ArrayLike], classes: Sequence[Any] | None = None
) -> list[Instances]:
    """Number the objects of a set of masks, which may each have a class.

    In a label image each value is an object, even if another cuts it in two. Where values
    usually cover several pieces, each piece is an object and the values are their classes.
    """
    from skimage.measure import label

    values = [_values(mask) for mask in masks]
    pieces = [_compact(label(value, connectivity=2)) for value in values]
    kinds = [np.unique(value[value > 0]) for value in values]
    counts = [_substantial(np.bincount(piece.ravel())[1:]).sum() for piece in pieces]
    by_piece = max(map(len, kinds)) <= 1 or sum(counts) >= 2 * sum(map(len, kinds))
    named = by_piece and 1 < len(np.unique(np.concatenate(kinds))) <= _MOST_CLASSES
    found = []
    for k, (value, piece, kind) in enumerate(zip(values, pieces, kinds, strict=True)):
        labels = piece if by_piece else _compact(np.searchsorted(kind, value, "right"))
        own: list[Any] = [None if classes is None else classes[k]] * int(labels.max())
        if named and classes is None:
            table = np.zeros(len(own) + 1, int)
            table[labels] = value
            own = table[1:].tolist()
        found.append(Instances(labels, tuple(own), by_piece))
    return found


def are_many(examples: Sequence[Instances]) -> bool:
    """Whether masks hold many objects each, and not one object that may be in pieces.

    The pieces of one object are few, and either keep their layout from image to image, as lungs
    do, or lie close together, as the bits of a broken shadow are.
    """
    counts = np.array([_substantial(example.areas).sum() for example in examples])
    if np.mean(counts > 1) < 0.5:
        return bool(counts.max() > _MOST_PIECES)
    if np.median(counts) > (_MOST_PIECES if examples[0].by_piece else _MOST_PARTS):
        return True
    several = [example for example, count in zip(examples, counts, strict=True) if count > 1]
    layouts = [_layout(example) for example in several]
    same = [np.mean((a == b)[(a > 0) | (b > 0)]) for a, b in combinations(layouts, 2)]
    steady = len(same) and np.mean(counts == np.median(counts)) > 0.7 and np.median(same) > 0.5
    if steady and np.median(counts) <= _MOST_PIECES:
        return False
    return bool(np.mean([not _is_broken(example) for example in several]) >= 0.5)


def _values(mask: ArrayLike) -> np.ndarray:
    """A label image as it is, and any other mask, such as one with soft edges, as 0 and 1."""
    inside, values = as_mask(mask, allow_blank=True), np.asarray(mask)
    if values.dtype != bool and (values[inside] % 1 == 0).all():
        values = _compact(np.where(inside, values, 0))
        corner = values[1:, 1:]
        flat = (corner == values[1:, :-1]) & (corner == values[:-1, 1:])
        if 2 * len(np.unique(corner[flat & (corner > 0)])) > len(np.unique(values[inside])):
            return values
    return inside.astype(np.uint8)


def _compact(numbers: np.ndarray) -> np.ndarray:
    return numbers.astype(np.min_scalar_type(int(numbers.max())))


def _substantial(areas: np.ndarray) -> np.ndarray:
    """Which pieces are more than stray bits. In a crowd, one clump does not set the standard."""
    ranked = np.sort(areas)[::-1]
    crowd = len(ranked) > 4 and ranked[4] > max(_STRAY**2 * ranked[0], ranked[2] / 2)
    return areas > _STRAY * (ranked[4] if crowd else ranked[:1].sum())


def _layout(example: Instances) -> np.ndarray:
    """A mask stretched over a small square, with its numbers if the user gave them."""
    labels = np.append(0, _substantial(example.areas))[example.labels] * example.labels
    grid = resize_labels(labels[bounding_box(labels > 0)], (_GRID, _GRID))
    return grid > 0 if example.by_piece else grid


def _is_broken(example: Instances) -> bool:
    """Whether a mask's pieces lie so close that they might be one object."""
    areas = example.areas
    kept = _substantial(areas)
    mask = np.append(False, kept)[example.labels]
    if not example.by_piece:
        return (
            ndimage.label(example.labels, TOUCHING)[1] == 1 and areas[kept].min() < areas.max() / 2
        )
    mask = mask[bounding_box(mask)]
    reach = ndimage.distance_transform_edt(~mask) < np.sqrt(areas[kept].sum()) / 4
    return ndimage.label(reach, TOUCHING)[1] == 1 and kept.sum() <= _MOST_BITS
