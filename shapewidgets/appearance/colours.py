"""Sharpening a blurred answer with the colours of the image itself."""

import numpy as np
from scipy import ndimage
from scipy.special import expit, softmax

from ..geometry.resizing import resize, zoomed

_COLOURS = 12
_RARE = 2e-3  # Every colour has at least this share on both sides of the boundary.


def local_colour_ratio(planes: np.ndarray, log_odds: np.ndarray, reach: float) -> np.ndarray:
    """log f/g of each pixel's colour, where f and g are the colours found near that pixel.

    ``log_odds`` says which of the pixels within about ``reach`` count as object. A horse's leg
    that a coarse map blurs has the colour of the nearby parts that the map is sure of.
    """
    shares = colour_shares(planes)
    inside = expit(2 * log_odds)
    block = max(reach / 2, 1)
    coarse = zoomed(log_odds.shape, 1 / block)
    densities = []
    for side in (inside, 1 - inside):
        near = ndimage.gaussian_filter(resize(shares * side, coarse), reach / block, axes=(1, 2))
        near = near.clip(0) + _RARE
        densities.append(near / near.sum(axis=0))
    return (shares * resize(np.log(densities[0] / densities[1]), log_odds.shape)).sum(axis=0)


def colour_shares(planes: np.ndarray, count: int = _COLOURS) -> np.ndarray:
    """(count, H, W): how far each pixel belongs to each of an image's main colours, by k-means."""
    pixels = planes.reshape(len(planes), -1)
    pixels = (pixels - pixels.mean(axis=1, keepdims=True)) / max(pixels.std(), np.float32(1e-30))
    some = pixels[:, :: 1 + pixels.shape[1] // 2000]
    ranks = ((np.arange(count) + 0.5) * some.shape[1] / count).astype(int)
    centres = some[:, np.argsort(some.sum(axis=0), kind="stable")[ranks]].T

    def gaps(values: np.ndarray) -> np.ndarray:
        return (centres**2).sum(axis=1)[:, None] - 2 * centres @ values + (values**2).sum(axis=0)

    for _ in range(10):
        members = (gaps(some).argmin(axis=0) == np.arange(count)[:, None]).astype(np.float32)
        centres = (members @ some.T + centres) / (members.sum(axis=1, keepdims=True) + 1)
    squares = gaps(pixels)
    spread = max(squares.min(axis=0).mean(), np.float32(1e-4))
    return softmax(-squares / (2 * spread), axis=0).reshape(count, *planes.shape[1:])
