"""Images of any bit depth, made fit to look at."""

import colorsys

import numpy as np


def stretch(pixels: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """Levels from 0 to 1, with the darkest and brightest 0.5% clipped. Unknown pixels are 0.

    The two ends are those of ``reference``, if one is given. An image of 2 channels, or of more
    than 3, becomes RGB: each channel is stretched by itself and has a hue, the first green.
    """
    reference = pixels if reference is None else reference
    if pixels.ndim == 3 and (count := pixels.shape[2]) != 3:
        levels = [stretch(pixels[..., k], reference[..., k]) for k in range(count)]
        hues = np.array([colorsys.hsv_to_rgb((1 / 3 + k / count) % 1, 1, 1) for k in range(count)])
        mixed = np.stack(levels, axis=-1) @ hues
        return (mixed / np.sqrt(hues.sum(axis=0))).clip(0, 1)
    stride = max(max(reference.shape[:2]) // 256, 1)
    sample = reference[::stride, ::stride]
    known = sample[np.isfinite(sample)]
    low, high = np.percentile(known, (0.5, 99.5)) if known.size else (0, 1)
    if low == high:
        low, high = known.min(), known.max()
    return np.nan_to_num((pixels - low) / ((high - low) or 1)).clip(0, 1)
