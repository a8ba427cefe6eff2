"""What surrounds each pixel, at five scales.

A pixel is described by the image smoothed at each scale, by how a ring of eight points round
it differs from that, by the local roughness and, in colour, by two colour differences.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

SCALES = 5
RING = 8
_RADIUS = 1.5  # of the ring, in units of 2 ** scale
_REACH = round(_RADIUS * 2**SCALES)
_HALO = _REACH + 2 ** (SCALES + 1)
_TILE = 768


@dataclass(frozen=True, eq=False)
class Tile:
    """The smoothed planes of one part of an image, from which features are looked up."""

    box: tuple[slice, slice]
    planes: np.ndarray
    corner: tuple[int, int]

    def features(self, rows: np.ndarray, columns: np.ndarray, mirror: bool = False) -> np.ndarray:
        """One column of features for each pixel, of the image or of its left-right mirror."""
        count, height, width = self.planes.shape
        centres = (rows - self.corner[0]) * width + columns - self.corner[1]
        flat = self.planes.reshape(count, height * width)
        found = np.empty((SCALES * RING + count, len(centres)), np.float32)
        rings, values = found[:-count].reshape(SCALES, RING, -1), found[-count:]
        flat.take(centres, axis=1, out=values, mode="clip")
        offsets = _rings() @ [width, -1 if mirror else 1]
        for scale in range(SCALES):
            flat[scale + 1].take(centres + offsets[scale, :, None], out=rings[scale], mode="clip")
            rings[scale] -= values[scale + 1]
        return found


def tile_boxes(size: tuple[int, ...]) -> Iterator[tuple[slice, slice]]:
    """The parts into which an image is cut, to bound the memory that features take."""
    for top in range(0, size[0], _TILE):
        for left in range(0, size[1], _TILE):
            yield slice(top, min(top + _TILE, size[0])), slice(left, min(left + _TILE, size[1]))


def smooth_tile(image: np.ndarray, box: tuple[slice, slice]) -> Tile:
    """Smooth one part of a normalised (channels, H, W) image, with enough round it."""
    top, left = (max(side.start - _HALO, 0) for side in box)
    part = image[:, top : box[0].stop + _HALO, left : box[1].stop + _HALO]
    part = 5 * np.arcsinh(part / 5)  # tames highlights
    planes = _pyramid(part.mean(axis=0), SCALES)
    planes += _pyramid(np.abs(planes[0] - planes[1]), SCALES)[2:]
    if len(part) == 3:
        planes += _pyramid(part[0] - part[1], 3) + _pyramid(part[2] - part[:2].mean(axis=0), 3)
    padded = np.pad(planes, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)), mode="edge")
    return Tile(box, padded, (top - _REACH, left - _REACH))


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
