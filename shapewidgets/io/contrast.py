"""Images of any bit depth, made fit to look at."""

import numpy as np


def stretch(pixels: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """Levels from 0 to 1, with the darkest and brightest 0.5% clipped. Unknown pixels are 0.

    The two ends are those of ``reference``, if one is given.
    """
    reference = pixels if reference is None else reference
    stride = max(max(reference.shape[:2]) // 256, 1)
    sample = reference[::stride, ::stride]
    known = sample[np.isfinite(sample)]
    low, high = np.percentile(known, (0.5, 99.5)) if known.size else (0, 1)
    if low == high:
        low, high = known.min(), known.max()
    return np.nan_to_num((pixels - low) / ((high - low) or 1)).clip(0, 1)
