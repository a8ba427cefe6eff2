"""The parts of fitting and applying a `Model` that are particular to many objects in an image."""

from collections.abc import Iterator

import numpy as np

from ..core.checks import check_choice
from ..core.labels import as_labels
from ..core.steps import evenly
from ..datasets.dataset import Dataset
from ..geometry.masks import as_mask, bounding_box
from ..objects.finder import ObjectFinder
from ..objects.instances import Instances, are_many, read_instances
from ..objects.training import Training, iter_train, whole_objects
from ..results.objects import Objects

OBJECTS = ("auto", "one", "many")

_JUDGED, _MOST_IMAGES, _MOST_SHAPES = 8, 10, 20
_JUDGED_SIDE = 700


def holds_many(examples: Dataset, objects: str = "auto") -> bool:
    """Whether to take each object of the examples' masks, none of them empty, as an example."""
    check_choice(objects, "objects", OBJECTS)
    if objects != "auto":
        return objects == "many"
    masks = examples[evenly(len(examples), _JUDGED)].masks
    return are_many(read_instances([_reduced(np.asarray(mask)) for mask in masks]))


def iter_fit_many(examples: Dataset) -> Iterator[tuple[Dataset, Training]]:
    """The steps of the fit, each with a few of the objects as masks of their own."""
    order = np.arange(len(examples))
    if examples.labels is not None:  # So that an even choice has every class.
        order = np.argsort([str(label) for label in examples.labels], kind="stable")
    examples = examples[order[evenly(len(examples), _MOST_IMAGES)]]
    instances = _instances(examples)
    shapes = whole_objects([each.labels for each in instances], _MOST_SHAPES)
    singly = Dataset(shapes, shapes)
    for training in iter_train(examples.images, instances):
        yield singly, training


def drawn_objects(examples: Dataset, finder: ObjectFinder) -> Iterator[Objects]:
    """Each example's own objects, with those that were skipped."""
    for image, own in zip(examples.images, _instances(examples), strict=True):
        yield finder.fill_in(image, Objects.drawn(own.labels, own.classes))


def _instances(examples: Dataset) -> list[Instances]:
    classes = None if examples.labels is None else as_labels(examples.labels, len(examples))
    return read_instances(list(examples.masks), classes)


def _reduced(mask: np.ndarray) -> np.ndarray:
    """The part of a mask that is marked, at a size that is quick to judge. No piece is broken."""
    mask = mask[bounding_box(as_mask(mask, allow_blank=True))]
    step = max(round(np.sqrt(mask.size) / _JUDGED_SIDE), 1)
    for axis in (0, 1):
        mask = np.fmax.reduceat(mask, np.arange(0, mask.shape[axis], step), axis)
    return mask
