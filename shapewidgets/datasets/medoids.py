"""Choosing a few examples that stand for many."""

import numpy as np
from scipy import ndimage

from .dataset import Dataset

_BLUR = 2  # In pixels. Blurred masks are also read at this spacing.


def medoids(data: Dataset, count: int) -> Dataset:
    """So many cases of each class, such that all its masks lie near one of them.

    This is the greedy start of k-medoids, on the cosine distance between blurred masks. The
    masks must be of one size, and centred alike.
    """
    blurred = ndimage.gaussian_filter(np.asarray(data.masks, np.float32), (0, _BLUR, _BLUR))
    vectors = blurred[:, ::_BLUR, ::_BLUR].reshape(len(data), -1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    labels, chosen = np.asarray(data.labels), []
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        distances = 1 - vectors[members] @ vectors[members].T
        nearest, left = np.ones(len(members)), list(range(len(members)))
        for _ in range(min(count, len(members))):
            best = left.pop(np.minimum(distances[left], nearest).sum(axis=1).argmin())
            nearest = np.minimum(nearest, distances[best])
            chosen.append(members[best])
    return data[np.sort(chosen)]
