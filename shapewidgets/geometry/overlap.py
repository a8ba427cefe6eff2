"""How well two regions overlap."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .masks import as_region, is_outline, rasterize
from .outlines import as_outline
from .stack import MaskStack

# Two outlines have no pixel grid of their own, so they are compared on one of this size.
_GRID = 1024


class Scores(NamedTuple):
    """Precision, recall and their harmonic mean, each in [0, 1]."""

    precision: float
    recall: float
    f: float


def region_distance(a: ArrayLike, b: ArrayLike) -> float:
    """d_bin: the area in just one of two regions, over the area in either.

    Parameters
    ----------
    a, b : masks or (K, 2) outlines
        In the same pixel coordinates.

    Returns
    -------
    float
        0 for equal regions (two empty ones too), and 1 for regions that do not meet.
    """
    first, second = _on_one_grid(a, b)
    return int(np.count_nonzero(first ^ second)) / max(int(np.count_nonzero(first | second)), 1)


def overlap_scores(found: ArrayLike, truth: ArrayLike) -> Scores:
    """Precision, recall and F of a mask or an outline against the true one."""
    first, second = _on_one_grid(found, truth)
    both, claimed, true = (int(np.count_nonzero(m)) for m in (first & second, first, second))
    if claimed + true == 0:
        return Scores(1.0, 1.0, 1.0)
    return Scores(both / max(claimed, 1), both / max(true, 1), 2 * both / (claimed + true))


def _on_one_grid(a: ArrayLike, b: ArrayLike) -> list[np.ndarray]:
    named = [(a, "the first shape"), (b, "the second shape")]
    sizes = [np.shape(shape) for shape, name in named if not is_outline(shape, name)]
    if len(sizes) == 2 and sizes[0] != sizes[1]:
        raise ValueError(f"the masks have shapes {sizes[0]} and {sizes[1]}; give them one size.")
    if sizes:
        size = sizes[0] if len(sizes[0]) == 2 else None
        return [as_region(shape, size, name, allow_blank=True) for shape, name in named]
    outlines = [as_outline(shape, name) for shape, name in named]
    points = np.concatenate(outlines)
    low, scale = points.min(axis=0), _GRID / np.ptp(points, axis=0)
    return [rasterize([(outline - low) * scale - 0.5], (_GRID, _GRID)) for outline in outlines]


def expected_overlap(samples: MaskStack, mask: np.ndarray) -> float:
    """The mean intersection over union of a mask with plausible truths."""
    shared = samples.sums(mask)
    return float(np.mean(shared / np.maximum(samples.sums() + mask.sum() - shared, 1)))
