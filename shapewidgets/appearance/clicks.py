"""Clicks as observations of a map's error, which carry beyond their own pixel."""

import numpy as np
from scipy import ndimage

from ..geometry.marks import Marks
from ..geometry.masks import signed_distance
from ..geometry.resizing import resize

_MOST_UPDATES = 40
_SURE = 0.6  # The least margin that a marked pixel is left with.
# People click in the middle of a mistake, so the correction is larger than their pixel needs.
_OVERSHOOT = 1.7
# A click reaches this many roots of the object's area, and further the deeper the mistake.
_REACH, _REACH_BY_DEPTH = 0.2, 1.2
_CERTAIN = 0.12  # The bounds close within about this many roots of the area of a mark.
# Pixels of another colour are reached this much less. Colours differ in standard deviations.
_UNLIKE, _COLOUR_WIDTH = 0.9, 0.7


def condition(margin: np.ndarray, marks: Marks, image: np.ndarray, size: float) -> np.ndarray:
    """A margin changed so that every mark is firmly on its side.

    Each step is a Gaussian-process update at the mark that is most wrong, with a kernel of
    distance and likeness of colour. ``size`` is the root of the object's area.
    """
    points, signs = marks.points, marks.signs
    planes = resize(np.moveaxis(np.nan_to_num(np.atleast_3d(image)), 2, 0), margin.shape)
    planes = ndimage.gaussian_filter(planes, max(size / 60, 0.7), axes=(1, 2))
    planes = planes / max(float(planes.std(axis=(1, 2)).max()), 1e-30)
    depth = np.abs(signed_distance(margin > 0)).clip(0, size / 2)
    rows, columns = np.arange(len(margin))[:, None], np.arange(margin.shape[1])
    # A mark does not reach past one of the other kind.
    gaps = {sign: _distance_to(points[signs != sign], margin.shape) for sign in (1, -1)}
    margin = margin.copy()
    for _ in range(_MOST_UPDATES):
        held = signs * margin[tuple(points.T)]
        worst = int(held.argmin())
        if held[worst] >= _SURE / 2:
            break
        (row, column), sign, wrong = points[worst], signs[worst], max(-held[worst], 0)
        reach = _REACH * size + _REACH_BY_DEPTH * depth[row, column] * (wrong > 0)
        squares = (rows - row) ** 2 + (columns - column) ** 2
        colours = ((planes - planes[:, row, column, None, None]) ** 2).mean(axis=0)
        kernel = np.exp(-squares / (2 * reach**2))
        kernel *= 1 - _UNLIKE + _UNLIKE * np.exp(-colours / (2 * _COLOUR_WIDTH**2))
        kernel *= gaps[sign] ** 2 / (gaps[sign] ** 2 + squares + 1e-9)
        margin += sign * (_SURE - held[worst] + (_OVERSHOOT - 1) * wrong) * kernel
    margin[tuple(points.T)] = signs * np.maximum(signs * margin[tuple(points.T)], _SURE / 2)
    return margin


def freedom(marks: Marks, shape: tuple[int, ...], size: float) -> np.ndarray:
    """The share of the error's spread that is left at each pixel: none at a mark."""
    reach = _distance_to(marks.points, shape) / (_CERTAIN * size)
    return np.sqrt(-np.expm1(-(reach**2))).astype(np.float32)


def _distance_to(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if not len(points):
        return np.full(shape, 1e6)
    away = np.ones(shape, bool)
    away[tuple(points.T)] = False
    return ndimage.distance_transform_edt(away)
