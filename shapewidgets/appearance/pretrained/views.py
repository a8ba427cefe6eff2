"""Views of an image: a box of it, resized, as the network sees it."""

import collections
import hashlib
import threading
from dataclasses import dataclass

import numpy as np

from ...core.threads import serial_blas
from ...geometry.masks import bounding_box
from ...geometry.resizing import resize
from ..scale import Box
from .network import PATCH
from .weights import load_network

WHOLE_PATCHES, CLOSE_PATCHES = 256, 440
# A close view has a margin of this share of the object's size, on each side.
_MARGIN = 0.3
_CACHE_BYTES = 120 * 2**20

# Recent features by picture, so that fitting again with one more example is quick.
_recent: collections.OrderedDict[bytes, np.ndarray] = collections.OrderedDict()
_recent_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class View:
    """The (rows, columns, features) of a box's patches, which may be mirrored left to right."""

    features: np.ndarray
    box: Box
    mirrored: bool = False


def as_picture(planes: np.ndarray) -> np.ndarray:
    """A (channels, H, W) image as the three channels from 0 to 1 that the network takes.

    The channels of a photograph keep their balance. Others are each stretched by themselves,
    and more than three are averaged in three groups.
    """
    some = planes[:, :: 1 + planes.shape[1] // 256, :: 1 + planes.shape[2] // 256]
    axes = None if len(planes) == 3 else (1, 2)
    low, high = np.quantile(some, [0.002, 0.998], axis=axes, keepdims=True).astype(np.float32)
    planes = ((planes - low) / np.maximum(high - low, np.float32(1e-30))).clip(0, 1)
    if len(planes) < 3:
        return np.array([planes[0], planes[-1], planes.mean(axis=0)])
    return np.array([group.mean(axis=0) for group in np.array_split(planes, 3)])


def whole_view(picture: np.ndarray, size: float, mirrored: bool = False) -> View:
    """The whole picture, with more patches if objects of this size would be lost among few."""
    height, width = picture.shape[1:]
    patches = np.clip(4 * height * width / size**2, WHOLE_PATCHES, 4 * WHOLE_PATCHES)
    return _view(picture, (slice(0, height), slice(0, width)), patches, mirrored)


def close_view(picture: np.ndarray, box: Box, mirrored: bool = False) -> View:
    """One box of the picture."""
    return _view(picture, box, CLOSE_PATCHES, mirrored)


def box_round(mask: np.ndarray, rng: np.random.Generator | None = None, least: float = 8) -> Box:
    """The box of a close view of a region. The root of its area is at least ``least``.

    With ``rng`` it is as far off as a first guess may be.
    """
    first, last = np.array([(side.start, side.stop) for side in bounding_box(mask)], float).T
    centre, sides = (first + last) / 2, last - first
    sides += 2 * _MARGIN * np.sqrt(sides.prod())
    sides += max(least - np.sqrt(sides.prod()), 0)
    if rng is not None:
        centre += sides * rng.normal(0, 0.05, 2)
        sides *= np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.05, 2))
    low, high = (centre - sides / 2).clip(0, last - 1), (centre + sides / 2 + 1).clip(first + 1)
    rows, columns = (
        slice(int(a), int(min(b, size))) for a, b, size in zip(low, high, mask.shape, strict=True)
    )
    return rows, columns


def forget() -> None:
    """Drop the features that are kept."""
    with _recent_lock:
        _recent.clear()


def _view(picture: np.ndarray, box: Box, patches: float, mirrored: bool) -> View:
    part = picture[:, *box]
    aspect = np.clip(part.shape[1] / part.shape[2], 16 / patches, patches / 16)
    rows = round(np.sqrt(patches * aspect))
    part = resize(part, (rows * PATCH, round(patches / rows) * PATCH)).clip(0, 1)
    part = np.ascontiguousarray(np.moveaxis(part[..., ::-1] if mirrored else part, 0, 2))
    return View(_features(part), box, mirrored)


def _features(picture: np.ndarray) -> np.ndarray:
    key = hashlib.sha256(picture.data).digest() + bytes(str(picture.shape), "ascii")
    with _recent_lock:
        features = _recent.pop(key, None)
    if features is None:
        with serial_blas:
            features = load_network().features(picture).astype(np.float16)
    with _recent_lock:
        _recent[key] = features
        while sum(kept.nbytes for kept in _recent.values()) > _CACHE_BYTES:
            _recent.popitem(last=False)
    return features
