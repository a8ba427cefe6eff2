"""Every region that might be one object, each described by a row of numbers.

Basins of the core map suit objects that stand alone or merely touch, whatever their shape.
Fitted templates suit those that cross, or touch with no visible seam.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.special import expit

from ..core.jit import kernel
from . import regions as sets
from .regions import Regions
from .templates import Templates

# The log-odds of the object map, and of the core map, at which basins are marked out.
_LEVELS = [(edge, -np.inf) for edge in (0, -1.5, 1.5)]
_LEVELS += [(0, -1), (0, 0.5), (0, 2), (0, 3.5), (0, 5), (-1.5, 1)]
_SEEDS_ACROSS = 2.5  # The seeds of templates, in the root of an object's area.
_SAME = 0.9  # Candidates with more than this IoU count as one.
_FEWEST_PIXELS = 4


@dataclass(frozen=True, eq=False)
class Candidates:
    """Regions, and a row of descriptors for each."""

    regions: Regions
    descriptors: np.ndarray


def propose(
    maps: np.ndarray, planes: np.ndarray, templates: Templates, marks: Sequence[np.ndarray] = ()
) -> Candidates:
    """The candidates of an image, from its planes and its log-odds of object and of core.

    Templates are also fitted from each mark, a set of flat pixel indices.
    """
    size = maps.shape[1:]
    inside, core = expit(maps)
    marked = np.array([divmod(pixels[len(pixels) // 2], size[1]) for pixels in marks], int)
    seeds = np.vstack([_seeds(maps, templates.area), marked.reshape(-1, 2)])
    curves, scores = templates.place(np.array([-core, inside + core - 1]), seeds)
    placed = sets.from_curves(curves, size)
    kept, _ = _distinct(placed, np.argsort(-scores[:, 1] + 0.01 * scores[:, 2]))
    scores, placed = np.vstack([scores[kept], np.zeros(3)]), placed[kept]
    maps = np.nan_to_num(maps, nan=-2)
    basins = _basins(maps)
    snapped = [_snap(sets.pixels_of(placed, k).astype(int), maps) for k in range(len(kept))]
    regions = sparse.vstack([basins, sets.from_pixels(snapped, inside.size)], "csr")
    kept, repeats = _distinct(regions, np.arange(regions.shape[0]))
    # The marks themselves come last, so that each lies in some candidate.
    regions = sparse.vstack([regions[kept], sets.from_pixels(marks, inside.size)], "csr")
    kept, repeats = np.append(kept, [0] * len(marks)), np.append(repeats, [1] * len(marks))
    nearest, likeness = sets.best_matches(regions, placed)
    fit, cost = scores[np.where(likeness > 0, nearest, -1), 1:].T
    origin = kept < basins.shape[0], np.log(repeats), likeness, fit, np.log1p(cost)
    descriptors = np.column_stack([describe(regions, maps, planes), *origin])
    return Candidates(regions, descriptors.astype(np.float32))


def shape_descriptors(regions: Regions, size: tuple[int, ...]) -> np.ndarray:
    """Logarithms of each region's area, two second moments, raggedness and solidity."""
    blank = np.zeros((3, *size), np.float32)
    return describe(regions, blank[:2], blank[2:])[:, :5]


def describe(regions: Regions, maps: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Each region's shape, and the maps' and the image's means in it, on its rim and round it."""
    layers = np.dstack([np.ones_like(maps[0]), *expit(maps), *np.arcsinh(planes)])
    sums = np.zeros((regions.shape[0], 3, layers.shape[2]))
    moments = np.zeros((regions.shape[0], 4))
    _gather(regions.indptr.astype(int), regions.indices.astype(int), layers, sums, moments)
    counts, area = sums[..., 0], sets.areas(regions)
    within, rim, beyond = np.moveaxis(sums[..., 1:] / counts[..., None].clip(1), 1, 0)
    within = np.where(counts[:, :1] > 0, within, rim)
    rim[:, 2:] -= within[:, 2:]
    beyond[:, 2:] -= within[:, 2:]
    down, across, skew, on_border = moments.T
    gap = np.hypot((down - across) / 2, skew)
    perimeter = counts[:, 2] + on_border
    sizes = np.log([area, (down + across) / 2 + gap + 0.1, (down + across) / 2 - gap + 0.1])
    shape = *sizes, np.log(perimeter**2 / area), sizes[0] - (sizes[1] + sizes[2]) / 2
    seams, spill = np.log1p(counts[:, 0] * (1 - within[:, 1])), np.log1p(sums[:, 2, 2])
    return np.column_stack(
        [*shape, on_border / perimeter, on_border > 0, seams, spill, within, rim, beyond]
    )


def _seeds(maps: np.ndarray, area: float) -> np.ndarray:
    """In each square of a grid, the pixel that looks most like a core, if it is in an object."""
    side = max(round(np.sqrt(area) / _SEEDS_ACROSS), 2)
    pixels = np.argwhere((maps[0] > 0) & (maps[1] > -2))
    pixels = pixels[np.argsort(-maps[1][tuple(pixels.T)], kind="stable")]
    return pixels[np.unique(pixels // side @ [maps.shape[2], 1], return_index=True)[1]]


def _basins(maps: np.ndarray) -> Regions:
    from skimage.segmentation import watershed

    found = []
    for edge, level in _LEVELS:
        inside = maps[0] > edge
        labels = ndimage.label(inside & (maps[1] > level))[0]
        if level > -np.inf:
            labels = watershed(-maps[1], labels, mask=inside)
        found.append(sets.from_labels(labels))
    return sparse.vstack(found, "csr")


def _distinct(regions: Regions, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each group of nearly equal regions, and the size of its group."""
    alike = sets.overlaps(regions, regions) > _SAME
    spent, kept = sets.areas(regions) < _FEWEST_PIXELS, []
    for index in order:
        if not spent[index]:
            spent[sets.pixels_of(alike, index)] = True
            kept.append(index)
    return np.array(kept, int), sets.areas(alike)[kept]


@kernel
def _snap(pixels: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """A template's pixels, with its edge moved by up to a pixel to where the maps have it."""
    height, width = maps.shape[1:]
    top, left = pixels[0] // width - 2, (pixels % width).min() - 2
    mask = np.zeros((pixels[-1] // width - top + 3, (pixels % width).max() - left + 3), np.uint8)
    for pixel in pixels:
        mask[pixel // width - top, pixel % width - left] = 1
    found, count = np.empty(mask.size, np.int64), 0
    for i in range(max(1, -top), min(mask.shape[0] - 1, height - top)):
        for j in range(max(1, -left), min(mask.shape[1] - 1, width - left)):
            near = mask[i - 1, j] + mask[i + 1, j] + mask[i, j - 1] + mask[i, j + 1]
            inside, core = maps[0, top + i, left + j] > 0, maps[1, top + i, left + j] > 0
            if (inside or near == 4) if mask[i, j] else (near > 0 and inside and not core):
                found[count], count = (top + i) * width + left + j, count + 1
    return found[:count].copy()


@kernel
def _gather(
    starts: np.ndarray,
    pixels: np.ndarray,
    planes: np.ndarray,
    sums: np.ndarray,
    moments: np.ndarray,
) -> None:
    height, width = planes.shape[:2]
    owner = np.full(height * width, -1, np.int32)
    for k in range(len(sums)):
        own = pixels[starts[k] : starts[k + 1]]
        row, column = 0.0, 0.0
        for pixel in own:
            owner[pixel] = k
            row, column = row + pixel // width / len(own), column + pixel % width / len(own)
        for pixel in own:
            i, j, on_rim = pixel // width, pixel % width, 0
            moments[k, 0] += (i - row) ** 2 / len(own)
            moments[k, 1] += (j - column) ** 2 / len(own)
            moments[k, 2] += (i - row) * (j - column) / len(own)
            for y, x in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
                if not (0 <= y < height and 0 <= x < width):
                    moments[k, 3] += 1
                elif owner[y * width + x] != k:
                    on_rim = 1
                    for p in range(planes.shape[2]):
                        sums[k, 2, p] += planes[y, x, p]
            for p in range(planes.shape[2]):
                sums[k, on_rim, p] += planes[i, j, p]
