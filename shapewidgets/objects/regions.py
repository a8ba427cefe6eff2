"""Sets of regions that may overlap, as the rows of a sparse matrix with a column for each pixel."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ..core.jit import kernel
from ..geometry.boxes import Box

Regions: TypeAlias = sparse.csr_array


def from_pixels(pixels: Sequence[np.ndarray], size: int) -> Regions:
    """Regions from each one's sorted flat pixel indices, in an image of so many pixels."""
    starts = np.cumsum([0, *map(len, pixels)])
    flat = np.concatenate([np.zeros(0, int), *pixels])
    return Regions((np.ones(len(flat), np.float32), flat, starts), (len(pixels), size))


def from_labels(labels: np.ndarray) -> Regions:
    """A region for each label from 1 to the highest."""
    pixels = np.flatnonzero(labels)
    entries = np.ones(len(pixels), np.float32), (labels.ravel()[pixels] - 1, pixels)
    return Regions(entries, (labels.max(), labels.size))


def from_curves(curves: np.ndarray, size: tuple[int, ...]) -> Regions:
    """The pixels of an image that lie inside each of (n, K) closed curves."""
    return from_pixels([_pixels_inside(curve, *size) for curve in curves], size[0] * size[1])


def pixels_of(regions: Regions, index: int) -> np.ndarray:
    """One region's flat pixel indices."""
    return regions.indices[regions.indptr[index] : regions.indptr[index + 1]]


def mask_in(box: Box, pixels: np.ndarray, width: int) -> np.ndarray:
    """Flat pixel indices of an image so wide, as a mask of a box that holds them."""
    mask = np.zeros([side.stop - side.start for side in box], bool)
    mask[pixels // width - box[0].start, pixels % width - box[1].start] = True
    return mask


def areas(regions: Regions) -> np.ndarray:
    """Each region's number of pixels."""
    return np.diff(regions.indptr)


def overlaps(first: Regions, second: Regions) -> sparse.csr_array:
    """The IoU of each region of one set with each of another."""
    shared = (first @ second.T).tocoo()
    shared.data /= areas(first)[shared.row] + areas(second)[shared.col] - shared.data
    return shared.tocsr()


def best_matches(first: Regions, second: Regions) -> tuple[np.ndarray, np.ndarray]:
    """For each region of one set, the index of the most alike in another, and their IoU."""
    if not first.shape[0] or not second.shape[0]:
        return np.zeros(first.shape[0], int), np.zeros(first.shape[0])
    table = overlaps(first, second)
    return table.argmax(axis=1).ravel(), table.max(axis=1).toarray().ravel()


@kernel
def _pixels_inside(curve: np.ndarray, height: int, width: int) -> np.ndarray:
    top, bottom = max(int(curve.real.min()), 0), min(int(curve.real.max()) + 1, height)
    left, right = max(int(curve.imag.min()), 0), min(int(curve.imag.max()) + 1, width)
    flips = np.zeros((max(bottom - top, 0), max(right - left, 0) + 1), np.bool_)
    for k in range(len(curve)):
        a, b = curve[k - 1], curve[k]
        low, high = int(np.ceil(min(a.real, b.real))), int(np.ceil(max(a.real, b.real)))
        for row in range(max(low, top), min(high, bottom)):
            column = np.ceil(a.imag + (row - a.real) / (b.real - a.real) * (b.imag - a.imag))
            flips[row - top, min(max(int(column) - left, 0), flips.shape[1] - 1)] ^= True
    found, count = np.empty(flips.size, np.int64), 0
    for row in range(top, bottom):
        inside = False
        for column in range(left, right):
            inside ^= flips[row - top, column - left]
            if inside:
                found[count], count = row * width + column, count + 1
    return found[:count].copy()
