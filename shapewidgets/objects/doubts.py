"""The parts of example masks that are not taken at their word: skipped objects, and clumps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..results.objects import Objects
from . import regions as sets
from .candidates import shape_descriptors
from .choice import MOST_SHARED
from .scenes import Scene

_MARGIN = 3
_LIKE = 3.0  # A shape within so many standard deviations of the examples' is like them.
_LEAST_SPREAD = np.array([0.25, 0.25, 0.25, 0.1, 0.03])
_PARTLY = 0.2  # An image is partly outlined if it has so many skipped objects to each outlined.
_CLUMP = 1.5


def is_partly_outlined(outlined: int, others: int) -> bool:
    """Whether so many objects that were not outlined are more than slips and false alarms."""
    return others >= max(_PARTLY * outlined, 3)


def with_skipped(drawn: Objects, found: Objects) -> Objects:
    """The objects drawn on an image and, if it is only partly outlined, the others found there."""
    others = found[found.visible.sums(drawn.mask) < MOST_SHARED * found.visible.sums()]
    return drawn.plus(others) if drawn and is_partly_outlined(len(drawn), len(others)) else drawn


def without_skipped(scenes: Sequence[Scene], maps: Sequence[np.ndarray]) -> list[Scene]:
    """Mark as unknown what looks like an object in the maps but was not outlined.

    Such a region is a skipped object if it is shaped like the examples. Where there are several
    of those the image is partly outlined, and the other regions may be clumps of objects.
    Elsewhere they are background: things of another shape, which the user does not want.
    """
    shapes = np.vstack([_shapes(scene.labels) for scene in scenes])
    centre = np.median(shapes, axis=0)
    spread = np.maximum(1.48 * np.median(np.abs(shapes - centre), axis=0), _LEAST_SPREAD)
    marked = []
    for scene, (odds, _) in zip(scenes, maps, strict=True):
        free = ~ndimage.binary_dilation(scene.labels > 0)
        pieces = ndimage.label(ndimage.binary_opening((odds > 0) & free, np.ones((2, 2))))[0]
        like = (np.abs(_shapes(pieces) - centre) < _LIKE * spread).all(axis=1)
        skipped = np.append(False, like)[pieces]
        if is_partly_outlined(scene.count, like.sum()):
            skipped = (odds > -1) & free
        skipped = ndimage.binary_dilation(skipped, iterations=_MARGIN) & (scene.labels == 0)
        marked.append(replace(scene, unknown=scene.unknown | skipped))
    return marked


def without_clumps(scenes: Sequence[Scene]) -> list[Scene]:
    """Mark as unknown the pieces of plain masks that are both large and ragged."""
    shapes = [_shapes(scene.labels) for scene in scenes]
    area, *_, raggedness, _ = np.median(np.vstack(shapes), axis=0)
    marked = []
    for scene, shape in zip(scenes, shapes, strict=True):
        numbers = np.unique(scene.labels[scene.labels > 0])
        clumps = (shape[:, 0] > area + np.log(_CLUMP)) & (shape[:, 3] > raggedness + 0.15)
        mask = np.isin(scene.labels, numbers[clumps])
        labels = np.where(mask, 0, scene.labels)
        unknown = ndimage.binary_dilation(mask, iterations=_MARGIN) & (labels == 0)
        marked.append(replace(scene, labels=labels, unknown=scene.unknown | unknown))
    return marked


def _shapes(labels: np.ndarray) -> np.ndarray:
    regions = sets.from_labels(labels)
    return shape_descriptors(regions[np.flatnonzero(sets.areas(regions))], labels.shape)
