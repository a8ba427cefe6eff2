"""A small neural network that answers several yes-or-no questions at once."""

from dataclasses import dataclass

import numpy as np

from ..core.threads import serial_blas

_BATCH = 250


@dataclass(frozen=True, eq=False)
class Network:
    """The layers of a perceptron, as plain arrays."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    @classmethod
    def fit(
        cls,
        features: np.ndarray,
        answers: np.ndarray,
        layers: tuple[int, ...],
        *,
        rounds: int,
        steps: int,
        decay: float,
        noise: float,
    ) -> "Network":
        """Train on (n, f) features and (n, q) Boolean answers, and average the later rounds.

        Each round has so many ``steps`` of Adam. ``decay`` is the L2 penalty, and ``noise`` is
        added to the standardised features.
        """
        from sklearn.neural_network import MLPClassifier

        rng = np.random.default_rng(0)
        centre, spread = features.mean(axis=0), features.std(axis=0)
        spread[spread < 1e-4] = np.inf  # A feature that never varied can teach nothing.
        network = MLPClassifier(
            layers, alpha=decay, batch_size=_BATCH, learning_rate_init=4e-3, shuffle=False
        )
        network.set_params(random_state=0)
        shaken = noise * rng.standard_normal((steps * _BATCH, len(centre)), np.float32)
        history = []
        with serial_blas:
            for _ in range(rounds):
                rows = rng.integers(len(answers), size=len(shaken))
                batch = (features[rows] - centre) / spread + shaken
                network.partial_fit(batch, answers[rows], classes=np.arange(answers.shape[1]))
                history.append([part.copy() for part in network.coefs_ + network.intercepts_])
        parts = [np.mean(kept, axis=0) for kept in zip(*history[rounds // 3 :], strict=True)]
        weights, biases = parts[: len(layers) + 1], parts[len(layers) + 1 :]
        weights[0] = weights[0] / spread[:, None]
        biases[0] = biases[0] - centre @ weights[0]
        return cls(tuple(weights), tuple(biases))

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        """The (n, q) log-odds of "yes"."""
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            features = features @ weight
            features += bias
            np.maximum(features, 0, out=features)
        return features @ self.weights[-1] + self.biases[-1]
