"""Choosing the objects among the candidates."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from . import regions as sets
from .network import Network
from .regions import Regions

# The rater gives the probability that a candidate's IoU with a true object exceeds each of these.
LEVELS = np.array([0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95])
_MATCH = 2
MOST_SHARED = 0.3  # A candidate is dropped if better ones hold more of it than this.


def rate(rater: Network, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's expected IoU, and the probability that its IoU is above 0.5."""
    above = np.minimum.accumulate(expit(rater.log_odds(descriptors)), axis=1)
    curve = np.column_stack([above[:, 0], above, np.zeros(len(above))])
    return np.trapezoid(curve, [0, *LEVELS, 1]), above[:, _MATCH]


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
