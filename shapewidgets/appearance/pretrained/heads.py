"""Linear heads, which turn the features of a view into a map from -1 (outside) to 1 (inside).

A patch's features say where the boundary runs within it. So each patch predicts a small picture
of itself and of half of each neighbour, and these are blended.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg

from ...core.threads import parallel_map
from ...geometry.masks import signed_distance
from ...geometry.resizing import resize
from .network import LAYERS, WIDTH
from .views import View

_CELLS = 4  # Along each side of a patch.
SHAPE = (len(LAYERS) * WIDTH + 1, (2 * _CELLS) ** 2)
_RIDGE = 0.06
_EDGE = 0.15  # The target goes from 0 to ±1 over this share of a patch.
_TAPER = np.sin((np.arange(2 * _CELLS, dtype=np.float32) + 0.5) * np.pi / (2 * _CELLS)) ** 2


def fit_heads(
    views: Sequence[Sequence[View]], masks: Sequence[np.ndarray], folds: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """By ridge regression, a head without each fold's examples, and last one with all of them."""
    some = np.vstack([_rows(own[0])[::4] for own in views])
    centre, spread = some.mean(axis=0), some.std(axis=0) + np.float32(1e-3)

    def moments(fold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gram, products = np.zeros((SHAPE[0],) * 2, np.float32), np.zeros(SHAPE, np.float32)
        for index in fold:
            depth = -signed_distance(masks[index])
            x = (np.vstack([_rows(view) for view in views[index]]) - centre) / spread
            x = np.hstack([x, np.ones((len(x), 1), np.float32)])
            gram += x.T @ x
            products += x.T @ np.vstack([_targets(view, depth) for view in views[index]])
        return gram, products

    parts = parallel_map(moments, folds)

    def solve(left_out: int) -> np.ndarray:
        kept = [part for k, part in enumerate(parts) if k != left_out] or parts
        gram, products = (np.sum(terms, axis=0) for terms in zip(*kept, strict=True))
        penalty = np.append(np.full(len(centre), _RIDGE * gram[-1, -1]), 0)
        gram[np.diag_indices_from(gram)] += penalty
        head = linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), products)
        head[:-1] /= spread[:, None]
        head[-1] -= centre @ head[:-1]
        return np.ascontiguousarray(head)

    return parallel_map(solve, range(len(folds) + 1))


def head_map(head: np.ndarray, view: View, shape: Sequence[int]) -> np.ndarray:
    """A head's map of an image of this shape. It is -1 beyond the view, which is not mirrored."""
    rows, columns = view.features.shape[:2]
    pictures = (_rows(view) @ head[:-1] + head[-1]).reshape(rows, columns, -1)
    weighted = np.array([pictures, np.ones_like(pictures)]) * np.outer(_TAPER, _TAPER).ravel()
    quarters = weighted.reshape(2, rows, columns, 2, _CELLS, 2, _CELLS)
    sums = np.zeros((2, rows + 1, _CELLS, columns + 1, _CELLS), np.float32)
    for i, j in np.ndindex(2, 2):
        sums[:, i : i + rows, :, j : j + columns] += quarters[:, :, :, i, :, j].swapaxes(2, 3)
    half = _CELLS // 2
    blended = (sums[0] / sums[1].clip(1e-9)).reshape((rows + 1) * _CELLS, -1)[
        half:-half, half:-half
    ]
    scores = np.full(shape, -1, np.float32)
    scores[view.box] = resize(blended, scores[view.box].shape)
    return scores


def _rows(view: View) -> np.ndarray:
    return view.features.reshape(-1, view.features.shape[2]).astype(np.float32)


def _targets(view: View, depth: np.ndarray) -> np.ndarray:
    """The picture that each patch of a view should predict."""
    rows, columns = view.features.shape[:2]
    depth = depth[view.box][:, :: -1 if view.mirrored else 1]
    sides = (depth / (_EDGE * len(depth) / rows)).clip(-1, 1)
    cells = np.pad(resize(sides, (rows * _CELLS, columns * _CELLS)), _CELLS // 2, "edge")
    windows = sliding_window_view(cells, (2 * _CELLS, 2 * _CELLS))[::_CELLS, ::_CELLS]
    return windows.reshape(rows * columns, -1)
