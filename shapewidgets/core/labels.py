"""Class labels, which may be numbers, strings or tuples, mixed in any way."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np


def as_labels(labels: Iterable[Hashable] | None, count: int) -> tuple[Any, ...]:
    """One plain Python label for each of ``count`` examples; all 0 if there are none."""
    if labels is None:
        return (0,) * count
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise ValueError(f"labels is {labels!r}; give a sequence with one label for each mask.")
    plain = tuple(label.item() if isinstance(label, np.generic) else label for label in labels)
    if len(plain) != count:
        raise ValueError(f"there are {len(plain)} labels for {count} masks; give one for each.")
    for number, label in enumerate(plain):
        if label is None or not isinstance(label, Hashable) or label != label:
            raise ValueError(f"label {number} is {label!r}; give a number, a string or a tuple.")
    return plain


def classes_of(labels: Sequence[Any]) -> tuple[tuple[Any, ...], np.ndarray]:
    """The distinct labels, sorted if they can be, and the place of each label among them."""
    classes = list(dict.fromkeys(labels))
    try:
        classes = sorted(classes)
    except TypeError:
        classes = list(dict.fromkeys(labels))
    places = {label: place for place, label in enumerate(classes)}
    return tuple(classes), np.array([places[label] for label in labels])


def class_index(classes: Sequence[Any], label: Hashable) -> int:
    """The place of a label among the classes."""
    if label not in classes:
        raise ValueError(f"there is no class {label!r}; choose from {list(classes)}.")
    return classes.index(label)


def label_array(classes: Sequence[Any]) -> np.ndarray:
    """The labels as a 1-D array, of objects only where another type would change them."""
    if len({type(label) for label in classes}) == 1 and isinstance(classes[0], int | float | str):
        return np.array(classes)
    return np.fromiter(classes, object, len(classes))
