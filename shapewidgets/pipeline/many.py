"""The part of fitting a `Model` that is particular to many objects in an image."""

from collections.abc import Iterator

import numpy as np

from ..core.checks import check_choice
from ..core.labels import as_labels
from ..datasets.dataset import Dataset
from ..geometry.masks import as_mask, bounding_box
from ..objects.instances import are_many, read_instances
from ..objects.training import Training, iter_train, whole_objects

OBJECTS = ("auto", "one", "many")

_JUDGED, _MOST_IMAGES, _MOST_SHAPES = 8, 10, 20


def holds_many(examples: Dataset, objects: str = "auto") -> bool:
    """Whether to take each object of the examples' masks, none of them empty, as an example."""
    check_choice(objects, "objects", OBJECTS)
    if objects != "auto":
        return objects == "many"
    masks = [np.asarray(mask) for mask in examples[_evenly(len(examples), _JUDGED)].masks]
    return are_many(read_instances([m[bounding_box(as_mask(m, allow_blank=True))] for m in masks]))


def iter_fit_many(examples: Dataset) -> Iterator[tuple[Dataset, Training]]:
    """The steps of the fit, each with a few of the objects as masks of their own."""
    order = np.arange(len(examples))
    if examples.labels is not None:  # So that an even choice has every class.
        order = np.argsort([str(label) for label in examples.labels], kind="stable")
    examples = examples[order[_evenly(len(examples), _MOST_IMAGES)]]
    classes = None if examples.labels is None else as_labels(examples.labels, len(examples))
    instances = read_instances(list(examples.masks), classes)
    shapes = whole_objects([each.labels for each in instances], _MOST_SHAPES)
    singly = Dataset(shapes, shapes)
    for training in iter_train(list(examples.images), instances):
        yield singly, training


def _evenly(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))
