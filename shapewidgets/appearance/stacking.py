"""Weighing several maps of one image into one, on examples that the maps have not seen."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..geometry.masks import signed_distance

_PIXELS = 3000
_RIDGE = 1e-3


def fit_stack(maps: Sequence[np.ndarray], masks: Sequence[np.ndarray]) -> np.ndarray:
    """A weight of 0 or more for each map, and an offset, by logistic regression.

    Each example has (maps, H, W) scores. Pixels near its boundary count most.
    """
    rng, inputs, labels = np.random.default_rng(0), [], []
    for scores, mask in zip(maps, masks, strict=True):
        chance = np.exp(-4 * np.abs(signed_distance(mask)) / np.sqrt(mask.sum())).ravel() + 0.05
        drawn = rng.choice(mask.size, _PIXELS, p=chance / chance.sum(dtype=float))
        inputs.append(scores.reshape(len(scores), -1)[:, drawn])
        labels.append(mask.ravel()[drawn])
    x, y = np.hstack(inputs).astype(float), np.concatenate(labels)
    spread = np.append(x.std(axis=1) + 1e-6, 1)
    x = np.vstack([x, np.ones(len(y))]) / spread[:, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = weights @ x
        value = np.mean(np.logaddexp(0, odds) - y * odds) + _RIDGE * weights @ weights
        return value, x @ (expit(odds) - y) / len(y) + 2 * _RIDGE * weights

    bounds = [(0, None)] * (len(x) - 1) + [(None, None)]
    return (minimize(loss, np.zeros(len(x)), jac=True, bounds=bounds).x / spread).astype(np.float32)


def stacked(weights: np.ndarray, maps: Sequence[np.ndarray]) -> np.ndarray:
    """The log-odds that `fit_stack`'s weights make of some maps."""
    return np.tensordot(weights[:-1], np.array(maps, np.float32), 1) + weights[-1]
