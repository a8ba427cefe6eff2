"""Outlined images to train on, and more crowded ones made from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from ..geometry.boxes import Box, grown
from ..geometry.masks import TOUCHING
from ..geometry.resizing import resize, resize_labels

_COPIED = 0.6  # The share of the objects that get a neighbour.
_MOST_OVERLAP = 0.15
_SIZE_SPREAD = 0.15
_SLIVER = 0.3
_ZOOM = 1.5
_BLOTCHES, _CLUTTER = (
    (0, 1.5, 4),
    0.04,
)  # Their widths, and most strength over the objects' contrast.
_TRIES = 20


@dataclass(frozen=True, eq=False)
class Scene:
    """An outlined image, or a part of one, at the working scale.

    Attributes
    ----------
    planes : (channels, H, W) array
    labels : (H, W) int array
    classes : int array
        The index of the class of each label, from label 0.
    unknown : (H, W) bool array
        Where the labels are not to be trusted.
    folds : (H, W) int array
        Which half of the examples each pixel belongs to.
    """

    planes: np.ndarray
    labels: np.ndarray
    classes: np.ndarray
    unknown: np.ndarray
    folds: np.ndarray

    @property
    def count(self) -> int:
        """The number of objects."""
        return len(np.unique(self.labels[self.labels > 0]))

    def cut(self, box: Box) -> "Scene":
        """The part within a box."""
        parts = self.labels[box], self.classes, self.unknown[box], self.folds[box]
        return Scene(self.planes[:, *box].copy(), *(part.copy() for part in parts))


def objects_of(labels: np.ndarray, whole: bool = False) -> Iterator[tuple[int, Box, np.ndarray]]:
    """Each label, its box and its mask there; with ``whole``, not those cut off or in pieces."""
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if box is not None:
            mask = labels[box] == number
            clear = labels[grown(box, 1, labels.shape)].shape == np.add(mask.shape, 2)
            if not whole or (clear.all() and ndimage.label(mask, TOUCHING)[1] == 1):
                yield number, box, mask


def crowded(scene: Scene, rng: np.random.Generator) -> Scene:
    """A scene with turned copies of its objects laid against them, and a border through some.

    Examples are often chosen for standing clear. These teach what touching and cut ones look like.
    """
    sources = list(objects_of(scene.labels, whole=True))
    made = scene.cut(np.s_[:, :])
    classes = list(scene.classes)
    for number, box, mask in sources:
        if rng.random() < _COPIED and _paste(scene, made, box, mask, len(classes), rng):
            classes.append(scene.classes[number])
    made = replace(made, classes=np.array(classes))
    if not sources:
        return made
    # The cut goes through the outermost object on one side.
    axis, end = rng.integers(2, size=2)
    side = sorted((box[axis] for _, box, _ in sources), key=lambda side: side.start)[-end]
    line = rng.integers(side.start, side.stop)
    kept = slice(0, max(line, 4)) if end else slice(min(line, made.labels.shape[axis] - 4), None)
    part = made.cut((slice(None), kept) if axis else (kept, slice(None)))
    # People seldom outline a sliver, so the cut must not teach that one is an object.
    before, after = (np.bincount(s.labels.ravel(), minlength=len(classes)) for s in (made, part))
    slivers = (after < _SLIVER * before)[part.labels] & (part.labels > 0)
    return replace(part, labels=part.labels * ~slivers, unknown=part.unknown | slivers)


def varied(scene: Scene, spread: float, rng: np.random.Generator) -> Scene:
    """A scene at another size, with faint noise and blotches. ``spread`` is that of log size.

    Examples are often cleaner than other images, and more alike in size.
    """
    zoom = np.exp(rng.uniform(-1, 1) * _ZOOM * spread)
    size = [max(round(side * zoom), 4) for side in scene.labels.shape]
    planes = np.array([resize(plane, size) for plane in scene.planes])
    labels, unknown, folds = (
        resize_labels(a, size) for a in (scene.labels, scene.unknown, scene.folds)
    )
    inside, around = in_and_around(scene)
    if inside.size and around.size:
        contrast = (inside.mean(axis=1) - around.mean(axis=1))[:, None, None]
        for width in _BLOTCHES:
            field = ndimage.gaussian_filter(
                rng.standard_normal(size), width * rng.uniform(0.5, 2, 2)
            )
            planes += contrast * rng.uniform(0, _CLUTTER) * field / field.std()
    return Scene(planes, labels, scene.classes, unknown, folds)


def in_and_around(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """The (channels, n) colours of the objects, and of the pixels just round them."""
    mask = scene.labels > 0
    around = ndimage.binary_dilation(mask, iterations=4) & ~mask
    return scene.planes[:, mask], scene.planes[:, around]


def _paste(
    scene: Scene, made: Scene, box: Box, mask: np.ndarray, number: int, rng: np.random.Generator
) -> bool:
    """Copy an object to beside itself, where the light is the same. False if there is no room."""
    corner, size = np.array([box[0].start, box[1].start]), scene.labels.shape
    points = np.argwhere(mask) + corner
    centre = points.mean(axis=0)
    reach = 2 * np.abs(points - centre).max() + 4
    for _ in range(_TRIES):
        angle, place = rng.uniform(0, 2 * np.pi), centre + rng.uniform(-reach, reach, 2)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn *= np.exp(rng.uniform(-_SIZE_SPREAD, _SIZE_SPREAD)) * np.array(
            [1, rng.choice([-1, 1])]
        )
        moved = np.rint((points - centre) @ turn + place).astype(int)
        if (moved >= 0).all() and (moved < size).all():
            taken = made.labels[*moved.T] > 0
            if 0 < taken.mean() < _MOST_OVERLAP and not made.unknown[*moved.T].any():
                break
    else:
        return False
    window = grown([slice(along.min(), along.max() + 1) for along in moved.T], 3, size)
    origins = (np.moveaxis(np.mgrid[window], 0, -1) - place) @ np.linalg.inv(turn) + centre
    origins = np.moveaxis(origins, -1, 0)
    shape = ndimage.map_coordinates(
        np.pad(mask, 1).astype(float), origins - corner[:, None, None] + 1, order=1
    )
    # Over the background the copy brings its own edge along; over an object it is cut sharply.
    sharp, soft = ndimage.gaussian_filter(shape, 0.6), 2 * ndimage.gaussian_filter(shape, 1)
    opacity = np.where(made.labels[window] > 0, sharp, soft.clip(0, 1))
    for source, plane in zip(scene.planes, made.planes, strict=True):
        copy = ndimage.map_coordinates(source, origins, order=1, mode="nearest")
        plane[window] += opacity * (copy - plane[window])
    made.labels[window][shape > 0.5] = number
    return True
