"""Completing an object where others cover it or the image ends, and drawing its outline."""

import numpy as np
from scipy import ndimage

from ..geometry.masks import TOUCHING, rasterize
from ..geometry.outlines import to_outline
from .templates import Templates

_HIDDEN_RIM = 0.08, 0.65  # An object is completed only if this share of its rim is hidden.
_MOST_MISFIT = 0.25  # Of a template that may complete an object, as a share of what is in view.
# A pixel that is added under another object counts as this much of one that does not fit, since
# the two may merely touch. Where nothing is seen it is free.
_COVERED = 0.1
_ODDNESS = 0.02  # The misfit that a nat of the prior is worth.
_SEEDS = 5
_SUREST, _SMOOTHING = 2.0, 0.7


def complete_object(
    own: np.ndarray, occupied: np.ndarray, unseen: np.ndarray, templates: Templates
) -> np.ndarray:
    """A mask with its hidden part added, if a template explains it better as cut than as whole.

    It may grow over the pixels that other objects occupy, and those that are unseen.
    """
    hidden = (occupied | unseen) & ~own
    if not _HIDDEN_RIM[0] < hidden[ndimage.binary_dilation(own) & ~own].mean() < _HIDDEN_RIM[1]:
        return own
    gain = 2 * ndimage.gaussian_filter(own.astype(np.float32), 1) - 1
    points = np.argwhere(gain >= np.median(gain[own]))
    seeds = points[np.linspace(0, len(points) - 1, _SEEDS + 2).astype(int)[1:-1]]

    def best_fit(unknown: np.ndarray) -> tuple[float, np.ndarray]:
        curves, scores = templates.place(np.where(unknown, np.nan, [-np.abs(gain), gain]), seeds)
        shapes = np.array([rasterize([outline], own.shape) for outline in to_outline(curves)])
        weights = np.where(unknown, _COVERED * ~unseen, 1) / own.sum()
        misfits = ((shapes != own) * weights).sum(axis=(1, 2)) + _ODDNESS * scores[:, 2]
        return misfits.min(), shapes[misfits.argmin()]

    misfit, shape = best_fit(hidden)
    if misfit > _MOST_MISFIT or misfit > best_fit(np.zeros_like(own))[0]:
        return own
    pieces = ndimage.label(own | (shape & hidden), TOUCHING)[0]
    return np.isin(pieces, pieces[own])


def edge_field(mask: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """A smooth field that is positive on a mask, and crosses 0 where the map does, if it is near.

    Smoothing takes away pinholes and single pixels, but never the whole of a tiny object.
    """
    agrees = np.where(mask, odds > 0, odds < 0)
    field = np.where(mask, 1, -1) * np.where(agrees, np.abs(odds).clip(0.1, _SUREST), _SUREST / 2)
    smooth = ndimage.gaussian_filter(field, _SMOOTHING)
    return smooth if 2 * np.count_nonzero(smooth > 0) > mask.sum() else field
