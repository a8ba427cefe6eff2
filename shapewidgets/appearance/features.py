"""What surrounds each pixel, at five scales.

The image is split into channels: which side of the background a pixel is on, whether it is far
out, its value, its roughness and, with several channels, their differences. A pixel is described by
each channel smoothed at each scale, and by how rings of eight points round it differ in the
first two. Those two saturate, so that a highlight does not outshine the shadow beside it.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

SCALES = 5
RING = 8
_RADIUS = 1.5  # of the ring, in units of 2 ** scale
_REACH = round(_RADIUS * 2**SCALES)
HALO = _REACH + 2 ** (SCALES + 1)  # No pixel's features depend on anything further away.
_TILE = 512
# The planes that have rings, each with its scale: five of the first channel, three of the second.
_RINGED = [(scale, scale) for scale in range(1, 6)] + [(6 + scale, scale) for scale in (2, 3, 4)]


@dataclass(frozen=True, eq=False)
class Tile:
    """The smoothed planes of one part of an image, from which features are looked up."""

    box: tuple[slice, slice]
    planes: np.ndarray
    corner: tuple[int, int]

    def within(self) -> np.ndarray:
        """The planes on the tile's own pixels."""
        rows, columns = (
            slice(side.start - at, side.stop - at)
            for side, at in zip(self.box, self.corner, strict=True)
        )
        return self.planes[:, rows, columns]

    def features(self, rows: np.ndarray, columns: np.ndarray, mirror: bool = False) -> np.ndarray:
        """One column of features for each pixel, of the image or of its left-right mirror."""
        count, height, width = self.planes.shape
        centres = (rows - self.corner[0]) * width + columns - self.corner[1]
        flat = self.planes.reshape(count, height * width)
        found = np.empty((len(_RINGED) * RING + count, len(centres)), np.float32)
        rings, values = found[:-count].reshape(len(_RINGED), RING, len(centres)), found[-count:]
        flat.take(centres, axis=1, out=values, mode="clip")
        offsets = _rings() @ [width, -1 if mirror else 1]
        for ring, (plane, scale) in zip(rings, _RINGED, strict=True):
            flat[plane].take(centres + offsets[scale - 1, :, None], out=ring, mode="clip")
            ring -= values[plane]
        return found


def tile_boxes(size: tuple[int, ...]) -> Iterator[tuple[slice, slice]]:
    """The parts into which an image is cut, to bound the memory that features take."""
    for top in range(0, size[0], _TILE):
        for left in range(0, size[1], _TILE):
            yield slice(top, min(top + _TILE, size[0])), slice(left, min(left + _TILE, size[1]))


def smooth_tile(image: np.ndarray, box: tuple[slice, slice]) -> Tile:
    """Smooth one part of a normalised (channels, H, W) image, with enough round it."""
    top, left = (max(side.start - HALO, 0) for side in box)
    part = image[:, top : box[0].stop + HALO, left : box[1].stop + HALO]
    grey, part = part.mean(axis=0).clip(-1e3, 1e3), 5 * np.arcsinh(part / 5)
    values = _pyramid(part.mean(axis=0), 3)
    planes = _pyramid(np.tanh(grey / 1.5), SCALES) + _pyramid(np.tanh((grey / 4) ** 2), SCALES)
    planes += values + _pyramid(np.abs(values[0] - values[1]), SCALES)[2:]
    if len(part) == 3:
        planes += _pyramid(part[0] - part[1], 3) + _pyramid(part[2] - part[:2].mean(axis=0), 3)
    elif len(part) > 1:
        planes += [blur for own in part[1:] for blur in _pyramid(own - part[0], 3)]
    padded = np.pad(planes, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)), mode="edge")
    return Tile(box, padded, (top - _REACH, left - _REACH))


def feature_count(channels: int) -> int:
    """How many features a pixel has, in an image of so many channels."""
    return len(_RINGED) * RING + 3 * SCALES + 5 + 4 * (channels - 1)


def _pyramid(plane: np.ndarray, scales: int) -> list[np.ndarray]:
    """A plane and its blurs of doubling width, by the à trous B-spline filter."""
    planes = [plane]
    for scale in range(scales):
        gap = 2**scale
        plane = np.pad(plane, 2 * gap, mode="reflect")
        for _ in range(2):
            a, b, c, d, e = (plane[k * gap : len(plane) - (4 - k) * gap] for k in range(5))
            plane = ((a + e + 4 * (b + d) + 6 * c) / 16).T
        planes.append(plane)
    return planes


@functools.cache
def _rings() -> np.ndarray:
    """The (row, column) offsets of each scale's ring."""
    angles = np.arange(RING) * 2 * np.pi / RING
    radii = _RADIUS * 2.0 ** np.arange(1, SCALES + 1)
    return np.rint(radii[:, None, None] * np.c_[np.cos(angles), np.sin(angles)]).astype(np.intp)
