"""The outlines that Inside and Outside clicks give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...appearance.clicks import condition
from ...appearance.evidence import Evidence
from ...geometry.boxes import Box, corner_of, grown
from ...geometry.marks import Marks
from ...geometry.masks import TOUCHING, bounding_box, signed_distance
from ...objects.finder import ObjectFinder
from ...pipeline.model import Model
from .annotations import Click

# A drawn outline is taken to be sure at this depth, in roots of its area.
_DOUBT = 0.1
# One of many objects is sought this far from its click, in lengths of the others.
_REACH = 1.5


def marks_of(clicks: Sequence[Click]) -> Marks:
    """The clicks of each kind."""
    table = np.array(clicks, int).reshape(-1, 3)
    return Marks(table[table[:, 2] == 1, :2], table[table[:, 2] == 0, :2])


def solve(evidence: Evidence, model: Model, marks: Marks) -> np.ndarray:
    """A model's mask, given some clicks."""
    return model.apply(evidence, inside=marks.inside, outside=marks.outside).mask


def nudge(image: np.ndarray, mask: np.ndarray, marks: Marks) -> np.ndarray:
    """A drawn mask, changed only round the clicks that it gets wrong."""
    size = float(np.sqrt(mask.sum()))
    box = bounding_box(Marks(marks.points).enforce(mask), int(size / 2) + 2)
    margin = (-signed_distance(mask[box]) / (_DOUBT * size)).clip(-2, 2)
    near = Marks(marks.inside - corner_of(box), marks.outside - corner_of(box))
    mask = mask.copy()
    mask[box] = condition(margin, near, image[box], size) > 0
    return mask


def object_at(
    image: np.ndarray, labels: np.ndarray, point: tuple[int, int], finder: ObjectFinder | None
) -> np.ndarray:
    """The mask of a new object at a point of a label image's background."""
    box = _window(labels, point, finder)
    near = tuple(np.subtract(point, corner_of(box)))
    if finder is None:
        found = Model().apply(image[box], inside=[near]).mask
    else:
        # The window is at the examples' resolution, whatever its size suggests.
        side = np.sqrt(labels[box].size) * finder.appearance.scale
        numbers = replace(finder, side=side).find(image[box], [near]).label_image
        found = (numbers > 0) & (numbers == numbers[near])
    pieces, _ = ndimage.label(found & (labels[box] == 0), TOUCHING)
    mask = np.zeros(labels.shape, bool)
    mask[box] = (pieces > 0) & (pieces == pieces[near])
    return mask


def _window(labels: np.ndarray, point: tuple[int, int], finder: ObjectFinder | None) -> Box:
    boxes = filter(None, ndimage.find_objects(labels))
    lengths = [max(side.stop - side.start for side in box) for box in boxes]
    if finder is not None:
        lengths = [finder.templates.length / finder.appearance.scale]
    reach = max(int(_REACH * np.median(lengths)), 24) if lengths else max(labels.shape)
    return grown([slice(along, along + 1) for along in point], reach, labels.shape)
