"""The learned appearance: a small neural network on each pixel's surroundings."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.threads import parallel_map, serial_blas
from .features import feature_count, smooth_tile, tile_boxes
from .images import Example
from .training import draw_pixels

_LAYERS = (32, 16)
_PIXELS = 60_000
_ROUND, _ROUNDS, _BRIEF_ROUNDS = 12_000, 18, 8
_CHUNK = 4096
_SUREST = 6.0
# The coarsest features hardly vary across small examples. Scaled up to match the others, they
# would overrule them in any larger image.
_LEAST_SPREAD = 0.15


@dataclass(frozen=True, eq=False)
class Texture:
    """The layers of a network that gives the log-odds that a pixel is in the object."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    @classmethod
    def fit(cls, examples: Sequence[Example], groups: Sequence[np.ndarray]) -> list["Texture"]:
        """A network for each group of the examples. All but the last are trained briefly."""
        from sklearn.neural_network import MLPClassifier

        rng = np.random.default_rng(0)
        count, jobs = _PIXELS // len(examples), zip(examples, rng.spawn(len(examples)), strict=True)
        drawn = parallel_map(lambda job: draw_pixels(job[0], count, job[1]), jobs)
        features, labels = (np.concatenate(part) for part in zip(*drawn, strict=True))
        centre, spread = features.mean(axis=0), features.std(axis=0).clip(_LEAST_SPREAD)
        features = np.ascontiguousarray((features - centre) / spread)
        features += 0.15 * rng.standard_normal(features.shape, np.float32)
        owners = np.repeat(np.arange(len(examples)), [len(own) for _, own in drawn])

        def train(k: int) -> Texture:
            """Train on one group's pixels, and average the weights of the later rounds."""
            network = MLPClassifier(
                _LAYERS,
                alpha=0.1,
                batch_size=250,
                learning_rate_init=5e-3,
                shuffle=False,
                random_state=0,
            )
            pixels, history = np.flatnonzero(np.isin(owners, groups[k])), []
            rounds = _ROUNDS if k == len(groups) - 1 else _BRIEF_ROUNDS
            for batch in np.random.default_rng(k).choice(pixels, (rounds, _ROUND)):
                network.partial_fit(features[batch], labels[batch], classes=[False, True])
                history.append([layer.copy() for layer in network.coefs_ + network.intercepts_])
            layers = [np.mean(kept, axis=0) for kept in zip(*history[rounds // 2 :], strict=True)]
            weights, biases = layers[: len(layers) // 2], layers[len(layers) // 2 :]
            weights[0] = weights[0] / spread[:, None]
            biases[0] = biases[0] - centre @ weights[0]
            return cls(tuple(weights), tuple(biases))

        with serial_blas:  # Training holds the GIL, so threads would not help.
            return [train(k) for k in range(len(groups))]

    def fits(self, channels: int) -> bool:
        """Whether the layers fit each other, and images of so many channels."""
        widths = [feature_count(channels), *(len(bias) for bias in self.biases)]
        shapes = [np.shape(weight) for weight in self.weights if np.isfinite(weight).all()]
        return shapes == list(itertools.pairwise(widths)) and widths[-1] == 1

    def score(self, image: np.ndarray) -> np.ndarray:
        """The log-odds of each pixel of a normalised (channels, H, W) image."""
        scores = np.empty(image.shape[1:], np.float32)

        def fill(box: tuple[slice, slice]) -> None:
            tile = smooth_tile(image, box)
            rows, columns = np.mgrid[box].reshape(2, -1)
            chunks = [slice(start, start + _CHUNK) for start in range(0, len(rows), _CHUNK)]
            odds = [self._forward(tile.features(rows[chunk], columns[chunk])) for chunk in chunks]
            scores[box] = np.concatenate(odds).reshape(scores[box].shape)

        parallel_map(fill, tile_boxes(scores.shape))
        # Far from the training pixels a network's certainty grows without bound or reason.
        return _SUREST * np.tanh(scores / _SUREST)

    def _forward(self, values: np.ndarray) -> np.ndarray:
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            values = weight.T @ values
            values += bias[:, None]
            np.maximum(values, 0, out=values)
        return self.weights[-1][:, 0] @ values + self.biases[-1]
