"""Choosing the objects among the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from . import regions as sets
from .network import Network
from .regions import Regions

# The rater gives the probability that a candidate's IoU with a true object exceeds each of these.
_LEVELS = np.array([0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95])
_MATCH = 2
# The descriptors of log area, length and raggedness, and the excess in each that costs a nat.
_EXTENTS, _LEEWAY = [0, 1, 3], np.array([0.7, 0.7, 0.3])
MOST_SHARED = 0.3  # A candidate is dropped if better ones hold more of it than this.


@dataclass(frozen=True, eq=False)
class Rater:
    """Judges candidates by their descriptors.

    A network can say anything of a candidate unlike all that it learnt from. So the odds fall
    for one that is larger, longer or more ragged than the ``largest`` of those that were right.
    """

    network: Network
    largest: np.ndarray

    @classmethod
    def fit(cls, descriptors: np.ndarray, overlaps: np.ndarray) -> "Rater":
        """Learn from candidates, and the IoU of each with the nearest true object."""
        if not (overlaps > 0.5).any():
            raise ValueError(
                "the outlined objects do not stand out from their images; check that each mask "
                "belongs to its image, or outline more objects."
            )
        network = fit_on_descriptors(descriptors, overlaps[:, None] > _LEVELS)
        return cls(network, descriptors[overlaps > 0.5][:, _EXTENTS].max(axis=0))

    def rate(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's expected IoU, and the probability that its IoU is above 0.5."""
        excess = (descriptors[:, _EXTENTS] - self.largest).clip(0) / _LEEWAY
        odds = self.network.log_odds(descriptors) - (excess**2).sum(axis=1, keepdims=True)
        above = np.minimum.accumulate(expit(odds), axis=1)
        curve = np.column_stack([above[:, 0], above, np.zeros(len(above))])
        return np.trapezoid(curve, [0, *_LEVELS, 1]), above[:, _MATCH]


def fit_on_descriptors(descriptors: np.ndarray, answers: np.ndarray) -> Network:
    """A network small and damped enough for a few hundred candidates."""
    return Network.fit(descriptors, answers, (32,), rounds=15, steps=40, decay=0.3, noise=0.2)


def choose(
    regions: Regions,
    confidences: np.ndarray,
    presences: np.ndarray,
    inside: Sequence[np.ndarray] = (),
    outside: Sequence[int] = (),
) -> np.ndarray:
    """The indices of the objects: one for each mark, and then the others, best first.

    Each of ``inside`` is a mark, as flat pixel indices, and gets the best candidate that holds
    it and, if possible, no other mark. An unmarked object with a pixel among ``outside`` is left
    out, and nothing takes its place.
    """
    size, order = regions.shape[1], np.argsort(-confidences, kind="stable")
    marks = sets.from_pixels(inside, size)
    held = (regions @ marks.T).tocsc()
    touched = np.diff(held.tocsr().indptr)
    barred = sets.from_pixels([np.array(outside, int)], size)
    refused = (regions @ barred.T).toarray()[:, 0] > 0
    taken, chosen = np.zeros(size, bool), []
    for mark in range(len(inside)):
        holders = sets.pixels_of(held, mark)
        shared = regions[holders] @ taken.astype(np.float32) / sets.areas(regions)[holders]
        faults = (touched[holders] > 1).astype(int) + refused[holders] + (shared > MOST_SHARED)
        chosen.append(holders[np.argmax(confidences[holders] - faults)])
        taken[sets.pixels_of(regions, chosen[-1])] = True
    for index in order[(presences[order] > 0.5) & (touched[order] == 0)]:
        pixels = sets.pixels_of(regions, index)
        if taken[pixels].mean() < MOST_SHARED:
            taken[pixels] = True
            chosen += [] if refused[index] else [index]
    return np.array(chosen, int)
