"""Completing an object where others cover it or the image ends, and drawing its outline."""

import numpy as np
from scipy import ndimage

from ..geometry.masks import TOUCHING, rasterize
from ..geometry.outlines import to_outline
from .templates import Templates

_LEAST_MATCH = 0.75  # The IoU, on what is in view, of a template that may complete an object.
_LEAST_HIDDEN = 0.08  # Less than this share is the overlap of any two outlines that touch.
_SEEDS = 6
_SUREST = 4.0


def complete_object(own: np.ndarray, hidden: np.ndarray, templates: Templates) -> np.ndarray:
    """A mask with its hidden part added, from the template that best fits the rest of it."""
    hidden = hidden & ~own
    rim = ndimage.binary_dilation(own) & ~own
    if np.count_nonzero(rim & hidden) < _LEAST_HIDDEN * np.count_nonzero(rim):
        return own
    gain = np.where(hidden, np.nan, 2 * ndimage.gaussian_filter(own * 1.0, 0.7) - 1)
    points = np.argwhere(ndimage.binary_erosion(own | hidden) & own)
    points = points if len(points) else np.argwhere(own)
    seeds = points[np.linspace(0, len(points) - 1, _SEEDS + 2).astype(int)[1:-1]]
    curves, scores = templates.place(np.array([0 * gain, gain], np.float32), seeds)
    shape = rasterize([to_outline(curves[scores[:, 0].argmax()])], own.shape)
    match = np.count_nonzero(shape & own) / np.count_nonzero((shape & ~hidden) | own)
    if match < _LEAST_MATCH or np.count_nonzero(shape & hidden) < _LEAST_HIDDEN * own.sum():
        return own
    pieces = ndimage.label(own | (shape & hidden), TOUCHING)[0]
    return np.isin(pieces, pieces[own])


def edge_field(mask: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """A field that is positive just on a mask, and crosses 0 where the map does, if it is near."""
    agrees = np.where(mask, odds > 0, odds < 0)
    return np.where(mask, 1, -1) * np.where(agrees, np.abs(odds).clip(0.1, _SUREST), 1)
