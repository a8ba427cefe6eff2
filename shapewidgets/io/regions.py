"""Objects as annotation programs describe them: outlines, with a class or a name."""

import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ..geometry.masks import rasterize
from .access import listing

# What ``label=`` takes: a number in a label map, a colour such as "#ff0000", a name, or several.
Label: TypeAlias = int | str | Iterable[int | str] | None

MAX_OBJECTS = 65_535


@dataclass(frozen=True)
class Region:
    """One object.

    Attributes
    ----------
    outlines : sequence of (K, 2) arrays
        An outline inside another is a hole, unless ``is_union`` is set.
    label : str or None
        Its class.
    names : tuple of str
        Whatever else ``label=`` may call it.
    frame : int or None
        The picture of a stack that it lies on, from 0.
    decode : callable or None
        Gives its whole mask, where the format defines the pixels itself.
    """

    outlines: Sequence[np.ndarray]
    label: str | None = None
    names: tuple[str, ...] = ()
    frame: int | None = None
    is_union: bool = False
    decode: Callable[[], np.ndarray] | None = None

    def pixels(self, size: tuple[int, ...]) -> np.ndarray:
        """The flat indices of the object's pixels in an image of this size."""
        if self.decode is not None:
            return np.flatnonzero(self.decode())
        points = np.concatenate(self.outlines)
        low = np.floor(points.min(axis=0)).clip(0, size[:2]).astype(int)
        high = np.ceil(points.max(axis=0) + 1).clip(low, size[:2]).astype(int)
        shifted = [outline - low for outline in self.outlines]
        parts = [[outline] for outline in shifted] if self.is_union else [shifted]
        rows, columns = np.any([rasterize(part, tuple(high - low)) for part in parts], 0).nonzero()
        return (rows + low[0]) * size[1] + columns + low[1]


@dataclass(frozen=True)
class Annotation:
    """The objects of one image, and the image's (rows, columns) if the file states them."""

    regions: Sequence[Region]
    size: tuple[int, int] | None = None

    def choose(self, label: Label) -> list[Region]:
        """The regions that have this class or name, or all of them for None."""
        wanted = wanted_labels(label)
        return [r for r in self.regions if wanted is None or wanted & {r.label, *r.names}]

    @property
    def choices(self) -> tuple[str, ...]:
        """Everything that ``label=`` may choose, classes first."""
        names = [r.label for r in self.regions] + [n for r in self.regions for n in r.names]
        return tuple(filter(None, dict.fromkeys(names)))


def from_corners(points: object) -> np.ndarray:
    """Our (row, column) points, from (x, y) ones that have whole numbers at pixel corners."""
    array = np.asarray(points, float)
    if array.ndim != 2 or not np.isfinite(array).all():
        raise ValueError("an outline is not a list of finite points")
    return array[:, [1, 0]] - 0.5


def to_corners(outline: np.ndarray) -> np.ndarray:
    """The reverse of `from_corners`."""
    return outline[:, ::-1] + 0.5


def ellipse(centre: np.ndarray, first_radius: np.ndarray, second_radius: np.ndarray) -> np.ndarray:
    """The outline of an ellipse, given two conjugate radii as vectors."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)[:, None]
    return centre + np.cos(angles) * first_radius + np.sin(angles) * second_radius


def wanted_labels(label: Label) -> set[str] | None:
    """The argument ``label`` as a set of texts, so that 2 and "2" are one label."""
    if label is None:
        return None
    labels = list(label) if isinstance(label, Iterable) and not isinstance(label, str) else [label]
    if not labels or not all(isinstance(one, str | numbers.Integral) for one in labels):
        raise ValueError(f"label is {label!r}; give a whole number, a name, or a list of these.")
    return set(map(str, labels))


def check_label(label: Label, choices: Sequence[str], source: str) -> None:
    """Refuse a label that is not among those found."""
    if missing := sorted((wanted_labels(label) or set()) - set(choices)):
        remedy = f"choose among {listing(choices, 30)}" if choices else "leave label= out"
        raise ValueError(f"{source} has no label {missing[0]!r}; {remedy}.")


def paint(regions: Sequence[Region], size: tuple[int, ...], name: str) -> np.ndarray:
    """A label image that numbers the regions from 1. Where they overlap, the smaller one shows."""
    if len(regions) > MAX_OBJECTS:
        raise ValueError(f"{name} is past the limit of {MAX_OBJECTS:,} objects in an image.")
    labels = np.zeros(size[:2], np.uint16)
    pixels = [region.pixels(size) for region in regions]
    for k in sorted(range(len(pixels)), key=lambda k: -len(pixels[k])):
        labels.flat[pixels[k]] = k + 1
    return labels
