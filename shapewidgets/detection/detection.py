"""One detected object."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..geometry.masks import bounding_box
from ..geometry.poses import POSE, SCALE
from ..priors.exemplars import Exemplars
from .missing import missing_probability
from .regions import Regions


class Placement(NamedTuple):
    """A prior's examples, each at its best pose, with the log posterior and the fit there."""

    exemplars: Exemplars
    poses: np.ndarray
    scores: np.ndarray
    fits: np.ndarray


@dataclass(frozen=True, eq=False)
class Detection:
    """An object, and the prior's examples placed on it.

    Attributes
    ----------
    log_odds : float
        That this is an object, and not clutter.
    window : pair of slices
        The part of the image that the object may cover.
    region : (H, W) bool array
        The connected positive evidence that it was found by.
    regions : Regions
        All the regions of the map.
    field : (H, W) float32 array
        The map from -1 on background to 1 on the object; see `Regions.likeness`.
    placement : Placement or None
        None with no prior.
    """

    log_odds: float
    window: tuple[slice, slice]
    region: np.ndarray
    regions: Regions
    field: np.ndarray
    placement: Placement | None

    @property
    def poses(self) -> np.ndarray:
        """(n, 6): the pose of each example, in the image's pixels."""
        return self.placement.poses if self.placement else np.zeros((0, POSE))

    @property
    def fits(self) -> np.ndarray:
        """For each example, 1 if it covers the object exactly, and 0 or less if it misses it."""
        return self.placement.fits if self.placement else np.zeros(0)

    @property
    def log_fit(self) -> float:
        """The log of the examples' summed posterior, up to a constant."""
        return float(np.logaddexp.reduce(self.placement.scores)) if self.placement else 0.0

    @property
    def weights(self) -> np.ndarray:
        """The posterior probability of each placed example."""
        return np.exp(self.placement.scores - self.log_fit) if self.placement else np.zeros(0)

    def outlines(self, index: int) -> list[np.ndarray]:
        """The (K, 2) outlines of an example, as placed."""
        assert self.placement is not None
        return self.placement.exemplars.placed(index, self.poses[index])

    @property
    def inside(self) -> np.ndarray:
        """The probability that each pixel is part of the object, by the placed examples."""
        return self._completion[0]

    @property
    def missing(self) -> np.ndarray:
        """The probability that each pixel is under something that looks like background."""
        return self._completion[1]

    @cached_property
    def _completion(self) -> np.ndarray:
        maps = np.zeros((2, *self.field.shape), np.float32)
        if self.placement is None:
            return maps
        exemplars, best = self.placement.exemplars, self.weights.argmax()
        covered = exemplars.coverage(self.poses, self.weights, self.field.shape)
        side = np.sqrt(covered.sum())
        box = bounding_box((covered > 0) | self.region, int(side / 4) + 2)
        blur = np.hypot(exemplars.error * side, 0.7)  # Pixels add an error of their own.
        inside = ndimage.gaussian_filter(covered[box], blur, mode="nearest")
        radius = np.exp(self.poses[best, SCALE]) * np.sqrt(exemplars.moments.spread[best])
        maps[:, *box] = inside, missing_probability(self.field[box], inside, radius)
        return maps
