"""Drawing on an image, and erasing, in the image's own tones and noise."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...appearance.images import as_image


@dataclass(frozen=True, eq=False)
class Retouch:
    """An image, and what has been painted over it.

    ``ink`` and ``paper`` are the mean and the standard deviation of the object's pixels and of
    the background's. Paint is noise like theirs, so a solver cannot tell it from the real thing.
    """

    original: Any
    drawn: np.ndarray
    erased: np.ndarray
    ink: tuple[Any, Any]
    paper: tuple[Any, Any]

    @classmethod
    def of(cls, image: Any, region: np.ndarray | None) -> "Retouch":
        """Start on an image whose object fills a region; failing that, it is the brightest part."""
        pixels = as_image(image)
        grey = np.atleast_3d(pixels).mean(axis=2)
        known = np.isfinite(grey)
        if not known.any():
            raise ValueError("the image has no known pixels to take its tones from.")
        if region is None or not (region & known).any() or not (~region & known).any():
            region = grey >= np.percentile(grey[known], 95)
        ink = _tone(pixels[region & known])
        paper = _tone(pixels[~region & known]) if (~region & known).any() else ink
        return cls(image, np.zeros_like(known), np.zeros_like(known), ink, paper)

    def painted(self, stroke: np.ndarray, draw: bool) -> "Retouch":
        """With one more stroke, drawn or erased."""
        if draw:
            return dataclasses.replace(self, drawn=self.drawn | stroke)
        return dataclasses.replace(self, drawn=self.drawn & ~stroke, erased=self.erased | stroke)

    @cached_property
    def image(self) -> np.ndarray:
        """The image with its paint."""
        image = as_image(self.original)
        noise = np.random.default_rng(0).standard_normal(image.shape)
        for mask, (level, spread) in ((self.erased, self.paper), (self.drawn, self.ink)):
            image[mask] = level + spread * noise[mask]
        return image


def _tone(pixels: np.ndarray) -> tuple[Any, Any]:
    """The median and a robust standard deviation, by channel."""
    level = np.median(pixels, axis=0)
    spread = 1.48 * np.median(np.abs(pixels - level), axis=0)
    return level, spread
