"""Planes and label images at another size."""

from collections.abc import Sequence

import numpy as np
from PIL import Image


def resized(plane: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """A plane at another size, as float32."""
    picture = Image.fromarray(np.asarray(plane, np.float32))
    return np.array(picture.resize((size[1], size[0]), Image.Resampling.BILINEAR))


def resampled(labels: np.ndarray, size: Sequence[int]) -> np.ndarray:
    """A label image at another size."""
    sides = zip(size, labels.shape, strict=True)
    return labels[np.ix_(*(((np.arange(new) + 0.5) * old / new).astype(int) for new, old in sides))]
