"""A log-ratio map from the image alone, by a two-region model in the manner of Chan and Vese."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage


def estimate_log_ratio(
    image: np.ndarray, hidden: np.ndarray, templates: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """log f/g for each pixel, where f and g are Gaussians fitted to the image's two regions."""
    grey = np.atleast_3d(image).mean(axis=2)
    grey = np.where(hidden, 0, grey - np.median(grey[~hidden]))
    smooth = ndimage.gaussian_filter(grey, 1.5)
    best, region = 0.0, np.zeros(grey.shape, bool)
    for sign in (1, -1):
        pieces, _ = ndimage.label(sign * smooth > (sign * smooth).max() / 2)
        areas = np.bincount(pieces.ravel())[1:]
        gains = np.bincount(pieces.ravel(), grey.ravel())[1:] ** 2 / areas
        if len(gains) and gains.max() > best:
            best, region = gains.max(), pieces == gains.argmax() + 1
    inside, outside = grey[region & ~hidden].mean(), grey[~region & ~hidden].mean()
    residual = (grey - np.where(region, inside, outside))[~hidden]
    variance = max(residual.var(), (inside - outside) ** 2 / 16)
    return (inside - outside) * (grey - (inside + outside) / 2) / variance
