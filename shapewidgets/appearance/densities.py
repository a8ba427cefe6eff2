"""The appearance of Bryner and Srivastava: the densities f and g of single pixel values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .images import Example

_BINS = {1: 128, 2: 64, 3: 28, 4: 16}
_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Densities:
    """Smoothed histograms of normalised pixel values, with one axis for each channel.

    Attributes
    ----------
    inside, outside : arrays
        f and g, each summing to 1.
    limits : (2, channels) array
        The values at the first and the last bin.
    """

    inside: np.ndarray
    outside: np.ndarray
    limits: np.ndarray

    @classmethod
    def fit(cls, examples: Sequence[Example], groups: Sequence[np.ndarray]) -> list["Densities"]:
        """The densities of each group of the examples."""
        if len(examples[0][0]) not in _BINS:
            raise ValueError(
                f'"intensity" takes up to {max(_BINS)} channels; choose other features.'
            )
        return [cls._count([examples[index] for index in group]) for group in groups]

    @classmethod
    def _count(cls, examples: Sequence[Example]) -> "Densities":
        regions = [
            np.hstack(
                [_thinned(image[:, (mask == side) & ~hidden]) for image, mask, hidden in examples]
            )
            for side in (True, False)
        ]
        ends = np.concatenate([np.quantile(values, [0.002, 0.998], axis=1) for values in regions])
        limits = np.array([ends.min(axis=0) - 0.5, ends.max(axis=0) + 0.5])
        shape = (_BINS[len(regions[0])],) * len(regions[0])
        densities = []
        for values in regions:
            bins = np.rint(_in_bins(values, limits, shape[0])).astype(int)
            counts = np.bincount(np.ravel_multi_index(tuple(bins), shape), minlength=np.prod(shape))
            scott = bins.std(axis=1) * values.shape[1] ** (-1 / (4 + len(shape)))
            smooth = ndimage.gaussian_filter(counts.reshape(shape) / counts.sum(), scott.clip(1.0))
            densities.append((1 - _FLOOR) * smooth + _FLOOR / smooth.size)
        return cls(densities[0], densities[1], limits)

    def fits(self, channels: int) -> bool:
        """Whether the tables fit each other, and images of so many channels."""
        shapes = [np.shape(table) for table in (self.inside, self.outside) if np.all(table > 0)]
        return shapes == [(_BINS.get(channels),) * channels] * 2 and (
            np.shape(self.limits) == (2, channels) and bool(np.isfinite(self.limits).all())
        )

    def score(self, image: np.ndarray) -> np.ndarray:
        """log f/g at each pixel of a normalised (channels, H, W) image."""
        table = np.log(self.inside / self.outside).astype(np.float32)
        bins = _in_bins(image.reshape(len(image), -1), self.limits, len(table))
        return ndimage.map_coordinates(table, bins, order=1, mode="nearest").reshape(
            image.shape[1:]
        )


def _in_bins(values: np.ndarray, limits: np.ndarray, bins: int) -> np.ndarray:
    low, high = limits[:, :, None]
    return ((values - low) / (high - low)).clip(0, 1) * (bins - 1)


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:, :: 1 + values.shape[1] // 50_000]
