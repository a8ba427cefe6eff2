"""The connected regions in which a map favours the object."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..geometry.masks import TOUCHING, bounding_box

# Widths of blur, and the noise that each may leave. The least is for maps that are already smooth.
_BLURS = [(0.5, 0.05), *((0.8 * 1.3**k, 0.2) for k in range(7))]
_MOST_BLUR = 5.0
_SAMPLE = 192  # The side of the square on which the map's noise is measured.


@dataclass(frozen=True, eq=False)
class Regions:
    """A log-ratio map with its noise smoothed away, and its positive regions.

    Attributes
    ----------
    smooth : (H, W) float32 array
    labels : (H, W) int array
        The region of each pixel, or 0.
    nats, areas : arrays
        The evidence and the number of pixels under each label; 0 for label 0.
    """

    smooth: np.ndarray
    labels: np.ndarray
    nats: np.ndarray
    areas: np.ndarray

    @classmethod
    def of(cls, log_ratio: np.ndarray) -> "Regions":
        """The regions of a map."""
        return cls.above_zero(
            ndimage.gaussian_filter(log_ratio, _blur_width(log_ratio), truncate=3)
        )

    @classmethod
    def above_zero(cls, smooth: np.ndarray) -> "Regions":
        """The regions of a map that needs no smoothing."""
        positive = smooth > 0
        labels, count = ndimage.label(positive, TOUCHING)
        nats = np.bincount(labels[positive], smooth[positive], count + 1)
        return cls(smooth, labels, nats, np.bincount(labels[positive], minlength=count + 1))

    def level(self, label: int) -> float:
        """The mean evidence of a region; for label 0, the mean strength of the whole map."""
        level = self.nats[label] / self.areas[label] if label else np.abs(self.smooth).mean()
        return max(float(level), 1e-30)

    def likeness(self, label: int) -> np.ndarray:
        """The map from -1 on the background round a region to 1 at its mean evidence.

        A faint part of an object may be below 0 in the map, but it is above the background.
        """
        level, margin = self.level(label), int(np.sqrt(self.areas[label]) / 2) + 2
        around = self.smooth[bounding_box(self.labels == label, margin)]
        ground = min(np.median(around[around < 0]), -level) if around.min() < 0 else -level
        field = (2 * self.smooth - np.float32(level + ground)) / np.float32(level - ground)
        return field.clip(-1, 1)


def _blur_width(log_ratio: np.ndarray) -> float:
    """The least smoothing that brings the map's noise well below its typical value."""
    top, left = (max((extent - _SAMPLE) // 2, 0) for extent in log_ratio.shape)
    sample = log_ratio[top : top + _SAMPLE, left : left + _SAMPLE]
    seen = sample != 0
    for width, tolerance in _BLURS if seen.any() else ():
        fine, coarse = (
            ndimage.gaussian_filter(sample, w, truncate=3)[seen] for w in (width, 2 * width)
        )
        if np.median(np.abs(fine - coarse)) < tolerance * np.median(np.abs(coarse)):
            return width
    return _MOST_BLUR
