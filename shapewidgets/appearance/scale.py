"""The working scale: images without any flat frame, at a size set by the object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.boxes import Box
from ..geometry.masks import TOUCHING, bounding_box
from ..geometry.resizing import resize, resize_mask, zoomed

# An object is shrunk until the root of its area is at most this many pixels.
LARGEST = 120
# It is shrunk further, down to this size, while that loses less than these shares of the image's
# variance and of the mask.
_SMALLEST, _LOST_VARIANCE, _LOST_MASK = 30, 0.01, 0.02
# A frame is flat if it varies by less than this share of the image's range, as JPEG leaves it.
_FLAT = 0.01
# Sizes within this factor of each other count as one scale.
_SAME_SCALE = 1.4
_MOST_PIECES = 4  # Of one object.


@dataclass(frozen=True, eq=False)
class Working:
    """An image at the working scale. ``planes`` is its part within ``box``; the rest is frame."""

    planes: np.ndarray
    box: Box
    shape: tuple[int, int]

    @classmethod
    def of(cls, planes: np.ndarray, content: Box, zoom: float) -> "Working":
        """Zoom a (channels, H, W) image, whose frame lies outside the ``content``."""
        size, shape = planes.shape[1:], zoomed(planes.shape[1:], zoom)
        if shape == size:
            return cls(planes[:, *content], content, shape)
        step = np.divide(size, shape)
        first, last = np.array([(side.start, side.stop) for side in content]).T
        low, high = np.ceil(first / step - 1e-6), np.floor(last / step + 1e-6)
        if (high - low).min() < 4:
            return cls(resize(planes, shape), (slice(0, shape[0]), slice(0, shape[1])), shape)
        (top, left), (bottom, right) = (np.array([low, high]) * step - first).clip(0, last - first)
        inner = resize(planes[:, *content], (high - low).astype(int), (left, top, right, bottom))
        rows, columns = (slice(int(a), int(b)) for a, b in zip(low, high, strict=True))
        return cls(inner, (rows, columns), shape)

    def cut(self, mask: np.ndarray) -> np.ndarray:
        """A mask of the whole image, on the pixels of ``planes``."""
        return resize_mask(mask, self.shape)[self.box]


@dataclass(frozen=True)
class Scale:
    """How large the examples' objects and images are at the working scale.

    Attributes
    ----------
    zoom : float
        Working pixels to each of the examples' own.
    size : float
        The usual `object_size`.
    area : float
        The usual area of a mask.
    extent : float
        The root of the usual area of an image, without its frame.
    pieces : int
        The most pieces that an example's mask has.
    trims : bool
        Whether flat frames are cut off. They are not where the background itself is flat.
    """

    zoom: float
    size: float
    area: float
    extent: float
    pieces: int
    trims: bool

    def __post_init__(self) -> None:
        lengths = np.array([self.size, self.area**0.5, self.extent, self.pieces])
        if not (1e-4 < self.zoom <= 1 and ((lengths > 0) & (lengths < 1e7)).all()):
            raise ValueError("the appearance's scale is damaged; fit it again.")

    @property
    def expected_area(self) -> float | None:
        """The area of one object, or None if the masks may hold many."""
        return self.area if self.pieces <= _MOST_PIECES else None

    def zooms(self, content: Box) -> Iterator[float]:
        """The zooms at which an image may match the examples, the smallest first.

        It may have the examples' pixel size, or show their field of view at another resolution.
        """
        same_view = self.extent / extent_of(content)
        if is_same_scale(same_view, self.zoom):
            yield self.zoom
        else:
            yield from sorted([self.zoom, min(same_view, 4.0)])


def is_same_scale(one: float, other: float) -> bool:
    """Whether two lengths are near enough to need no resampling."""
    return one < _SAME_SCALE * other and other < _SAME_SCALE * one


def extent_of(box: Box) -> float:
    """The root of a box's area."""
    return float(np.sqrt(np.prod([side.stop - side.start for side in box])))


def object_size(mask: np.ndarray) -> float:
    """The root of the area of the piece that a typical pixel of a mask belongs to."""
    stride = 1 + int(np.sqrt(np.count_nonzero(mask))) // (4 * LARGEST)
    areas = np.bincount(ndimage.label(mask[::stride, ::stride], TOUCHING)[0].ravel())[1:]
    return stride * float(np.sqrt(np.average(areas, weights=areas))) if len(areas) else 0.0


def content_box(planes: np.ndarray, trims: bool = True) -> Box:
    """The part of a (channels, H, W) image within any flat rows and columns along its border."""
    whole = slice(0, planes.shape[1]), slice(0, planes.shape[2])
    stride = 1 + max(planes.shape) // 256
    tolerance = _FLAT * np.ptp(planes[:, ::stride, ::stride])
    (top, bottom), (left, right) = ((side.start, side.stop) for side in whole)

    def is_flat(line: np.ndarray) -> bool:
        return bool(np.ptp(line, axis=1).max() <= tolerance)

    while trims and min(bottom - top, right - left) >= 16:
        if is_flat(planes[:, top, left:right]):
            top += 1
        elif is_flat(planes[:, bottom - 1, left:right]):
            bottom -= 1
        elif is_flat(planes[:, top:bottom, left]):
            left += 1
        elif is_flat(planes[:, top:bottom, right - 1]):
            right -= 1
        else:
            return slice(top, bottom), slice(left, right)
    return whole


def is_frame(content: Box, mask: np.ndarray) -> bool:
    """Whether what lies outside a box is a frame, and not the plain background of an object."""
    near = bounding_box(mask, 2 + min(mask.shape) // 100)
    reached = sum(
        (0 < side.start >= own.start) + (size > side.stop <= own.stop)
        for side, own, size in zip(content, near, mask.shape, strict=True)
    )
    return reached < 3 and mask[content].sum() > 0.98 * mask.sum() and not mask[content].all()


def needless_detail(planes: np.ndarray, mask: np.ndarray) -> float:
    """The factor by which an example could shrink and lose next to nothing."""
    box = bounding_box(mask, LARGEST // 4)
    grey, mask, size, factor = planes[:, *box].mean(axis=0), mask[box], object_size(mask), 1.0
    while (trial := factor / 2**0.25) * size >= _SMALLEST:
        both = np.array([grey, mask])
        image, outline = resize(resize(both, zoomed(mask.shape, trial)), mask.shape)
        if (image - grey).var() > _LOST_VARIANCE * grey.var():
            break
        if ((outline > 0.5) != mask).sum() > _LOST_MASK * mask.sum():
            break
        factor = trial
    return factor


def example_zooms(sizes: Sequence[float], common: float) -> np.ndarray:
    """Each example's zoom: the common one, unless its object would be far larger than the rest."""
    return np.minimum(common, 2.5 * common * np.median(sizes) / np.array(sizes))
