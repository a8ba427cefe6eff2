"""Changes to a label image of many objects. Each returns a new one, whose numbers may have gaps."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ...geometry.masks import TOUCHING, bounding_box
from ...io.paint import without_specks
from ...objects.instances import read_instances
from .annotations import Annotation

# An object is replaced by a new one that takes more than this share of it.
_REPLACED = 2 / 3


def numbered(pixels: np.ndarray) -> np.ndarray:
    """The objects of a mask or a label image, numbered from 1 with no gaps."""
    return read_instances([pixels])[0].labels.astype(np.int32)


def as_one_set(annotations: Sequence[Annotation]) -> list[np.ndarray]:
    """Masks that are all plain or all label images, since the two are read differently."""
    if not any(each.is_numbered for each in annotations):
        return [each.mask for each in annotations]
    return [each.label_image if each.is_numbered else numbered(each.mask) for each in annotations]


def add(labels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """One more object. It takes its pixels from others, and replaces any it mostly covers."""
    areas = np.bincount(labels.ravel())
    kept = np.bincount(labels[mask], minlength=len(areas)) <= _REPLACED * areas
    return np.where(mask, len(areas), labels * kept[labels])


def remove(labels: np.ndarray, number: int) -> np.ndarray:
    """One object fewer."""
    return labels * (labels != number)


def exchange(labels: np.ndarray, number: int, mask: np.ndarray) -> np.ndarray:
    """A mask in place of one object. It takes no pixels from the others."""
    others = remove(labels, number)
    return np.where(mask & (others == 0), number, others)


def brushed_number(labels: np.ndarray, mask: np.ndarray) -> int:
    """The object that a brush stroke begins on, or else a new one."""
    under = labels[mask & (labels > 0)]
    return int(np.bincount(under).argmax() if under.size else labels.max() + 1)


def split_cut(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """An erased label image, in which each piece of an object that was cut through is an object."""
    labels = after.copy()
    for number in np.unique(before[before != after]):
        box = bounding_box(before == number)
        rest = after[box] == number
        pieces, count = ndimage.label(without_specks(rest), TOUCHING)
        if count > ndimage.label(before[box] == number, TOUCHING)[1]:
            labels[box][rest] = np.where(pieces > 0, pieces + labels.max(), 0)[rest]
    return labels


def split(labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The object that holds some points, divided among them where it is narrowest."""
    from skimage.segmentation import watershed

    own = labels == labels[tuple(points[0])]
    box, markers = bounding_box(own, 1), np.zeros(labels.shape, np.int32)
    markers[tuple(points.T)] = 1 + np.arange(len(points))
    depth = ndimage.distance_transform_edt(own[box])
    parts = watershed(-depth, markers[box], mask=own[box], compactness=0.5)
    labels = labels.copy()
    labels[box] = np.where(parts > 0, parts + labels.max(), labels[box])
    return labels
