"""Many objects in one image, and each of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import find_objects
from scipy.special import ndtr

from ..core.checks import check_levels
from ..core.display import Displayable
from ..geometry.boxes import Box, corner_of, grown
from ..geometry.masks import outlines_of, signed_distance
from ..geometry.outlines import perimeter, signed_area
from ..geometry.stack import MaskStack
from .measurements import MEASUREMENTS, intervals, measure

_REACH = 3  # No boundary is taken to err by more than so many standard deviations.


@dataclass(frozen=True, eq=False, repr=False)
class Objects(Displayable):
    """All the objects of one image, from top to bottom. ``objects[k]`` is one `Object`.

    A slice, an array of indices or a Boolean array gives another `Objects`, so
    ``objects[objects.confidences > 0.7]`` keeps the surer ones.

    Attributes
    ----------
    image : (H, W) or (H, W, 3) array, or None in a batch's outcome
    masks : MaskStack
        Each object's pixels, with those that another object covers.
    visible : MaskStack
        The same, with each pixel given to one object only.
    outlines : tuple of tuples of (K, 2) arrays
        Each object's outlines. They run beyond the image where the border cuts an object off.
    confidences : (n,) array
        Each object's expected IoU with the truth. It is 1 only for one that was drawn.
    presences : (n,) array
        The probability that each is a real object, with an IoU above 0.5.
    labels : tuple
        Each object's class, or None where the examples had no classes.
    probabilities : (n,) array
        The probability of that class.
    errors : (m, 6) array or None
        How far off the measurements of held-out objects were, each over its 1 − confidence.
    """

    image: np.ndarray | None
    masks: MaskStack
    visible: MaskStack
    outlines: tuple[tuple[np.ndarray, ...], ...]
    confidences: np.ndarray
    presences: np.ndarray
    labels: tuple[Any, ...]
    probabilities: np.ndarray
    errors: np.ndarray | None = None

    def __post_init__(self) -> None:
        columns = self.visible, self.outlines, self.confidences, self.presences, self.labels
        if any(len(column) != len(self.masks) for column in (*columns, self.probabilities)):
            raise ValueError("the objects' masks, outlines and scores do not match; apply again.")

    @classmethod
    def drawn(cls, label_image: np.ndarray, labels: Sequence[Any] | None = None) -> "Objects":
        """The objects of a label image numbered from 1 with no gaps, each taken as certain."""
        boxes = [grown(box, 1, label_image.shape) for box in find_objects(label_image)]
        crops = [(box, label_image[box] == number) for number, box in enumerate(boxes, 1)]
        outlines = [tuple(line + corner_of(box) for line in outlines_of(m)) for box, m in crops]
        masks, sure = pack_crops(crops, label_image.shape), np.ones(len(crops))
        labels = (None,) * len(masks) if labels is None else tuple(labels)
        return cls(None, masks, masks, tuple(outlines), sure, sure, labels, sure)

    @property
    def label_image(self) -> np.ndarray:
        """An (H, W) array with k + 1 on ``objects[k]``, and 0 on the background."""
        labels = np.zeros(self.masks.image_shape, np.int32)
        for k in range(len(self)):
            box, mask = _crop(self.visible, k, 0)
            labels[box][mask] = k + 1
        return labels

    @property
    def mask(self) -> np.ndarray:
        """The pixels of all the objects together."""
        return self.masks.coverage() > 0

    @property
    def contours(self) -> list[np.ndarray]:
        """The outlines of all the objects, in one list."""
        return [outline for outlines in self.outlines for outline in outlines]

    @property
    def found(self) -> bool:
        """Whether there is any object."""
        return len(self) > 0

    @property
    def confidence(self) -> float:
        """The mean of the objects' confidences, or 0 if there are none."""
        return float(self.confidences.mean()) if self.found else 0.0

    def plus(self, others: "Objects") -> "Objects":
        """These objects and then others of the same image, which give way where they overlap."""
        crops = [_crop(others.visible, k, 0) for k in range(len(others))]
        free = ~self.mask
        views = [(box, mask & free[box]) for box, mask in crops]
        return replace(
            others,
            masks=MaskStack.join([self.masks, others.masks]),
            visible=MaskStack.join([self.visible, pack_crops(views, self.masks.image_shape)]),
            outlines=self.outlines + others.outlines,
            confidences=np.append(self.confidences, others.confidences),
            presences=np.append(self.presences, others.presences),
            labels=self.labels + others.labels,
            probabilities=np.append(self.probabilities, others.probabilities),
        )

    def __len__(self) -> int:
        return len(self.masks)

    def __iter__(self) -> Iterator["Object"]:
        return (Object(self, index) for index in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        chosen = np.arange(len(self))[key]
        if not chosen.ndim:
            return Object(self, int(chosen))
        return replace(
            self,
            masks=self.masks.select(chosen),
            visible=self.visible.select(chosen),
            outlines=tuple(self.outlines[k] for k in chosen),
            confidences=self.confidences[chosen],
            presences=self.presences[chosen],
            labels=tuple(self.labels[k] for k in chosen),
            probabilities=self.probabilities[chosen],
        )

    def __repr__(self) -> str:
        found = f"{len(self)} found, mean confidence {self.confidence:.2f}"
        return f"<Objects: {found if self.found else 'none found'}>"


@dataclass(frozen=True, eq=False, repr=False)
class Object(Displayable):
    """One of an image's `Objects`: ``among[index]``."""

    among: Objects
    index: int

    found = True

    @property
    def image(self) -> np.ndarray | None:
        """The whole image."""
        return self.among.image

    @property
    def mask(self) -> np.ndarray:
        """The object's pixels in the whole image, with those that another object covers."""
        return self.among.masks[self.index]

    @property
    def box(self) -> Box:
        """The two slices of the image that just hold the object."""
        return self.crop()[0]

    @property
    def contours(self) -> list[np.ndarray]:
        """The (K, 2) outlines, which run beyond the image if its border cuts the object off."""
        return list(self.among.outlines[self.index])

    @property
    def contours_in_image(self) -> list[np.ndarray]:
        """The outlines of ``mask``, closed along the image's border."""
        if not self.touches_border:
            return self.contours
        box, mask = self.crop(1)
        return [outline + corner_of(box) for outline in outlines_of(mask)]

    @property
    def confidence(self) -> float:
        """The expected IoU with the truth, from 0 to 1."""
        return float(self.among.confidences[self.index])

    @property
    def label(self) -> Any:
        """The most probable class, or None if the examples had no classes."""
        return self.among.labels[self.index]

    @property
    def probability(self) -> float | None:
        """The probability of ``label``."""
        return None if self.label is None else float(self.among.probabilities[self.index])

    @property
    def touches_border(self) -> bool:
        """Whether the object has a pixel in the image's first or last row or column."""
        sides = zip(self.box, self.among.masks.image_shape, strict=True)
        return any(side.start == 0 or side.stop == size for side, size in sides)

    @property
    def share_in_image(self) -> float:
        """The share of the completed outline's area that lies in the image."""
        if not self.touches_border:
            return 1.0
        return min(float(self.crop()[1].sum() / sum(map(signed_area, self.contours))), 1.0)

    @property
    def measurements(self) -> np.ndarray:
        """(3, 6): the area, perimeter, length, width, x and y in the image, and their intervals."""
        box, mask = self.crop(1)
        values, errors = measure(mask), self.among.errors
        values[[MEASUREMENTS.index("y"), MEASUREMENTS.index("x")]] += corner_of(box)
        errors = None if errors is None or self.confidence == 1 else errors * (1 - self.confidence)
        return np.vstack([values, intervals(values, errors)])

    @property
    def boundary_sd(self) -> float:
        """The boundary's error in pixels: that which would lose 1 − confidence of the IoU."""
        area, length = (sum(map(of, self.contours)) for of in (signed_area, perimeter))
        return max((1 - self.confidence) * area / length / np.sqrt(2 / np.pi), 1e-3)

    def depth(self) -> tuple[Box, np.ndarray]:
        """A box, and how far inside the object each of its pixels is, in ``boundary_sd``."""
        box, mask = self.crop(int(_REACH * self.boundary_sd) + 2)
        return box, -signed_distance(mask) / self.boundary_sd

    def bounds(self, levels: Sequence[float] = (0.1, 0.9)) -> dict[float, list[np.ndarray]]:
        """``{level: outlines}`` of the pixels with that probability of lying in the object."""
        box, depth = self.depth()
        return {
            level: [outline + corner_of(box) for outline in outlines_of(ndtr(depth), level)]
            for level in check_levels(levels)
        }

    def crop(self, margin: int = 0) -> tuple[Box, np.ndarray]:
        """The object's box with a margin, and its mask within that box."""
        return _crop(self.among.masks, self.index, margin)

    def __repr__(self) -> str:
        kind = "" if self.label is None else f"{self.label!r}, "
        return f"<Object: {kind}{self.crop()[1].sum()} pixels, confidence {self.confidence:.2f}>"


def pack_crops(crops: Sequence[tuple[Box, np.ndarray]], size: Sequence[int]) -> MaskStack:
    """A stack of masks that are each given within a box."""
    stacks = (MaskStack.pack(mask[None], size, corner_of(box)) for box, mask in crops)
    return MaskStack.join([MaskStack.of_runs([], (size[0], size[1])), *stacks])


def _crop(masks: MaskStack, index: int, margin: int) -> tuple[Box, np.ndarray]:
    """One mask of a stack, unpacked only within its box and a margin."""
    starts, stops = masks.runs[masks.offsets[index] : masks.offsets[index + 1]].T
    rows, firsts = np.divmod(starts, masks.image_shape[1])
    lasts = firsts + stops - starts
    tight = slice(int(rows[0]), int(rows[-1]) + 1), slice(int(firsts.min()), int(lasts.max()))
    box = grown(tight, margin, masks.image_shape)
    top, left = corner_of(box)
    flips = np.zeros((box[0].stop - top, box[1].stop - left + 1), bool)
    flips[rows - top, firsts - left] = flips[rows - top, lasts - left] = True
    return box, np.logical_xor.accumulate(flips, axis=1)[:, :-1]
