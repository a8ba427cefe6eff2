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

_BLUR = 1.25
_ROUNDS = 1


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
        The map, smoothed and bounded to ±1.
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
        """``inside`` and ``missing``, by expectation–maximisation over the poses."""
        maps = np.zeros((2, *self.field.shape), np.float32)
        if self.placement is None:
            return maps
        exemplars, poses, scores, _ = self.placement
        best = scores.argmax()
        covered = exemplars.coverage(poses, self.weights, self.field.shape)
        window = bounding_box((covered > 0) | self.region, int(np.sqrt(covered.sum()) / 4) + 2)
        corner = np.array([window[0].start, window[1].start, 0, 0, 0, 0])
        zoom = np.exp(poses[best, SCALE])
        blur = _BLUR * exemplars.error * zoom * np.sqrt(exemplars.moments.area[best])
        radius = zoom * np.sqrt(exemplars.moments.spread[best])
        field, visible = self.field[window], np.minimum(self.field, 0)
        for turn in range(_ROUNDS + 1):
            covered = exemplars.coverage(poses - corner, np.exp(scores - scores.max()), field.shape)
            inside = ndimage.gaussian_filter(covered, blur, mode="nearest")
            missing = missing_probability(field, inside, radius)
            if turn < _ROUNDS:
                visible[window] = field - missing * np.minimum(field, 0)
                poses, scores, _ = exemplars.fit(visible, field.clip(0).sum(), poses[:, None])
        maps[:, *window] = inside, missing
        return maps
