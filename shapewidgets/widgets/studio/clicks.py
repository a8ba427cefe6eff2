"""The outlines that Inside and Outside clicks give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...appearance.clicks import condition
from ...appearance.evidence import Evidence
from ...appearance.gathering import gather_evidence
from ...geometry.boxes import Box, corner_of, grown
from ...geometry.marks import Marks
from ...geometry.masks import TOUCHING, bounding_box, signed_distance
from ...geometry.resizing import resize_mask
from ...objects.finder import ObjectFinder
from ...pipeline.model import Model
from .annotations import Click

# A drawn outline is taken to be sure at this depth, in roots of its area.
_DOUBT = 0.1
# One of many objects is sought this far from its click, in lengths of the others.
_REACH = 1.5
_UNAIDED_SIDE = 400


def marks_of(clicks: Sequence[Click]) -> Marks:
    """The clicks of each kind."""
    table = np.array(clicks, int).reshape(-1, 3)
    return Marks(table[table[:, 2] == 1, :2], table[table[:, 2] == 0, :2])


def evidence_for(image: np.ndarray, model: Model) -> Evidence:
    """What `solve` takes. With no appearance to set a working scale, a large image is thinned."""
    step = 1 if model.appearance else -(-max(image.shape[:2]) // _UNAIDED_SIDE)
    thinned = image[step // 2 :: step, step // 2 :: step]
    return gather_evidence(thinned, model.appearance, prior=model.prior)


def solve(evidence: Evidence, model: Model, marks: Marks, size: tuple[int, ...]) -> np.ndarray:
    """A model's mask of an image of this size, given some clicks."""
    near = marks.moved(size, evidence.size)
    apart = ~(near.outside[:, None] == near.inside).all(axis=2).any(axis=1)
    mask = model.apply(evidence, inside=near.inside, outside=near.outside[apart]).mask
    return marks.enforce(resize_mask(mask, size))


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
        evidence = evidence_for(image[box], Model())
        found = solve(evidence, Model(), Marks(np.array([near])), labels[box].shape)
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
