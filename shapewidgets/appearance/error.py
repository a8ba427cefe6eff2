"""The error of a log-ratio map, which goes together along whole stretches of boundary.

A plausible object is {x : m(x) + Z(x) > 0}. The margin m says how firmly the answer and the map
agree that a pixel is inside, and Z is a random field whose size is learnt from held-out examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit, stdtrit

from ..geometry.masks import signed_distance

# The margin is this much of the map's log-odds, plus this much of the distance to the answer's
# boundary in roots of its area. The second lets an edge move although the map is sure of it.
_MAP_SHARE, DISTANCE_SHARE = 0.3, 12.0
_LENGTH = 0.2  # The correlation length of Z, in roots of the area.
_TAILS = 5  # Z is Student's t with so many degrees of freedom, since a few images go badly wrong.
# The bounds at 10% and 90% are made to hold this share of the held-out examples' boundaries.
_BAND = 0.87
_LEAST = 0.1


class Residuals(NamedTuple):
    """What Z would have had to be to turn one answer into the truth.

    ``boundary`` has percentiles of its size along the true boundary, and ``area`` is the constant
    that gives the true area. ``softness`` is that of the map.
    """

    boundary: np.ndarray
    area: float
    softness: float


@dataclass(frozen=True)
class MapError:
    """How large Z is. The defaults are for a map whose error could not be learnt.

    Attributes
    ----------
    unit : float or None
        The nats in one unit of a pixel's log-odds. With None it is judged from each map.
    local, common : float
        The scales of the part of Z that varies over the image, and of the part that does not.
    softness : float
        The usual share of an answer that its map is unsure of. Z grows with an image's own.
    """

    unit: float | None = None
    local: float = 0.6
    common: float = 0.5
    softness: float = 0.22

    def __post_init__(self) -> None:
        if not all(
            0 < x < np.inf for x in (self.unit or 1, self.local, self.common, self.softness)
        ):
            raise ValueError("the appearance's error model is damaged; fit it again.")

    def fitted(self, residuals: Sequence[Residuals]) -> "MapError":
        """The error that would have covered some held-out examples. It takes three."""
        if len(residuals) < 3:
            return self
        softness = float(np.median([each.softness for each in residuals]))
        scales = np.array([each.softness for each in residuals]) / softness
        boundaries = np.array([each.boundary for each in residuals]) / scales[:, None]
        total = max(np.quantile(boundaries, _BAND) / stdtrit(_TAILS, 0.9), _LEAST)
        # The mean size of a Gaussian is 0.8 of its standard deviation, and is steadier than that.
        spread = np.mean(np.abs([each.area for each in residuals]) / scales) / 0.8
        common = max(spread * stdtrit(len(residuals), 0.95) / stdtrit(_TAILS, 0.95), total / 2)
        local = np.sqrt(max(total**2 - common**2, total**2 / 4))
        return MapError(self.unit, float(local), float(common), softness)

    def residuals(self, log_ratio: np.ndarray, answer: np.ndarray, truth: np.ndarray) -> Residuals:
        """The residuals of an answer that is not empty."""
        log_odds = self.log_odds(log_ratio, answer)
        field = margin(log_odds, answer)
        edge = truth & ~ndimage.binary_erosion(truth, border_value=1)
        # A boundary is met if the margin changes sign within a pixel of it.
        needed = np.maximum(ndimage.minimum_filter(field, 3), -ndimage.maximum_filter(field, 3))
        boundary = np.quantile(needed[edge].clip(0) if edge.any() else 0, np.linspace(0, 1, 100))
        level = np.partition(field.ravel(), -truth.sum())[-truth.sum()]
        return Residuals(boundary, float(level), softness_of(log_odds, answer))

    def log_odds(self, log_ratio: np.ndarray, answer: np.ndarray) -> np.ndarray:
        """A map as each pixel's log-odds of lying inside."""
        if self.unit is not None:
            return log_ratio / np.float32(self.unit)
        smooth = ndimage.gaussian_filter(log_ratio, 1.0)
        usual = float(np.median(np.abs(smooth[answer]))) if answer.any() else 0.0
        return smooth * np.float32(4 / usual) if usual > 0 else np.zeros_like(smooth)

    def draw(
        self,
        shape: Sequence[int],
        size: float,
        softness: float,
        count: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """(count, *shape) draws of Z, for an answer with this root area and softness."""
        rows, columns = (_basis(extent, max(_LENGTH * size, 1)) for extent in shape)
        noise = rng.standard_normal((count, rows.shape[1], columns.shape[1]), np.float32)
        scale = softness / self.softness / np.sqrt(rng.chisquare(_TAILS, (count, 1, 1)) / _TAILS)
        fields = rows @ (noise * (self.local * scale).astype(np.float32)) @ columns.T
        fields += (self.common * scale * rng.standard_normal((count, 1, 1))).astype(np.float32)
        return fields


def margin(log_odds: np.ndarray, answer: np.ndarray) -> np.ndarray:
    """m: positive just on an answer, and small where the map is unsure or a prior overruled it."""
    agreed = np.where((log_odds > 0) == answer, log_odds, 0)
    slope = np.float32(DISTANCE_SHARE / np.sqrt(max(answer.sum(), 1)))
    return np.float32(_MAP_SHARE) * agreed - slope * signed_distance(answer)


def softness_of(log_odds: np.ndarray, answer: np.ndarray) -> float:
    """1 - IoU of an answer, as the map's own probabilities near it would have it."""
    near = ndimage.maximum_filter(answer, 2 * int(0.3 * np.sqrt(answer.sum())) + 3)
    chance = expit(log_odds)
    shared = chance[answer].sum() / (answer.sum() + chance[near & ~answer].sum())
    return max(1 - float(shared), 0.02)


def _basis(extent: int, length: float) -> np.ndarray:
    """Gaussian bumps along one axis. With unit Gaussian weights they sum to a unit field."""
    centres = np.arange(-length, extent + length, 0.8 * length)
    bumps = np.exp(-(((np.arange(extent)[:, None] - centres) / length) ** 2))
    return (bumps / np.linalg.norm(bumps, axis=1, keepdims=True)).astype(np.float32)
