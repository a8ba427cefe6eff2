"""Telling images like the examples from images of another kind."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..geometry.masks import bounding_box
from .features import smooth_tile

# An image is as likely foreign as not at this many times the usual distance between examples.
# Frames of one video are nearly alike, so there is a least such distance too. The pretrained
# network's signatures part kinds of image much more sharply than the built-in ones do.
_PRETRAINED, _TEXTURE = (1.35, 0.49), (2.5, 0.4)
_STEEPNESS = 20


@dataclass(frozen=True, eq=False)
class Familiarity:
    """The examples' signatures, and the distance from the nearest at which an image is foreign.

    A signature is the mean of a scorer's features in and round the object.
    """

    signatures: np.ndarray
    limit: float

    def __post_init__(self) -> None:
        if not (np.ndim(self.signatures) == 2 and self.limit > 0):
            raise ValueError("the appearance's signatures are damaged; fit it again.")

    @classmethod
    def fit(cls, signatures: Sequence[np.ndarray], pretrained: bool) -> "Familiarity | None":
        """From how far each example is from the nearest other. It takes three examples."""
        if len(signatures) < 3:
            return None
        points = np.array(signatures, np.float32)
        nearest = np.sort(_distances(points, points), axis=1)[:, 1]
        factor, least = _PRETRAINED if pretrained else _TEXTURE
        return cls(points, max(factor * float(np.quantile(nearest, 0.75)), least))

    def of(self, signature: np.ndarray) -> float:
        """The probability that an image with this signature is of the examples' kind."""
        ratio = _distances(signature[None], self.signatures).min() / self.limit
        return float(1 / (1 + ratio**_STEEPNESS))


def texture_signature(image: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """The mean and spread of the built-in features in a map's object, and beside it."""
    inside = log_odds >= min(log_odds.max(), 0)
    peak = np.unravel_index(log_odds.argmax(), log_odds.shape)
    rows, columns = (
        slice(max(side.start, at - 128), min(side.stop, at + 128))
        for side, at in zip(bounding_box(inside, 16), peak, strict=True)
    )
    planes = smooth_tile(image, (rows, columns)).within()[:, ::2, ::2]
    inside = inside[rows, columns][::2, ::2].ravel()
    values, parts = planes.reshape(len(planes), -1), []
    for weights in (inside + 1e-6, ~inside + 1e-6):
        mean = values @ weights / weights.sum()
        parts += [mean, np.sqrt((values**2 @ weights / weights.sum() - mean**2).clip(0))]
    return np.concatenate(parts)


def _distances(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Euclidean distances over the mean length of the two signatures."""
    lengths = np.add.outer(np.linalg.norm(some, axis=1), np.linalg.norm(others, axis=1)) / 2
    return cdist(some, others) / lengths.clip(1e-30)
