"""The forward pass of DINOv2, a vision transformer, in NumPy.

Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision", 2023.
"""

import functools
from collections.abc import Mapping

import numpy as np

from ...core.jit import kernel

PATCH = 14
LAYERS = (3, 6, 9)  # The last three layers add a third to the time, and nothing to the overlap.
WIDTH = 384
_HEADS = 6
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)


class Network:
    """DINOv2-small, from its weights under the names that ``transformers`` gives them."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        self._positions = functools.lru_cache(32)(self._interpolate_positions)

    def features(self, picture: np.ndarray) -> np.ndarray:
        """The normalised outputs of `LAYERS`, as (rows, columns, features), one for each patch.

        ``picture`` is (H, W, 3) float32 from 0 to 1, and H and W are multiples of `PATCH`.
        """
        rows, columns = picture.shape[0] // PATCH, picture.shape[1] // PATCH
        pixels = (picture - _IMAGENET_MEAN) / _IMAGENET_SD
        patches = pixels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
        tokens = self._linear(
            "embeddings.patch_embeddings.projection", patches.reshape(rows * columns, -1)
        )
        tokens = np.vstack([self._weights["embeddings.cls_token"][0], tokens])
        tokens += self._positions(rows, columns)
        outputs = []
        for layer in range(LAYERS[-1]):
            self._block(f"encoder.layer.{layer}", tokens)
            if layer + 1 in LAYERS:
                outputs.append(self._norm("layernorm", tokens[1:]))
        return np.hstack(outputs).reshape(rows, columns, -1)

    def _block(self, name: str, tokens: np.ndarray) -> None:
        """Add one block's attention and perceptron to the tokens."""
        normal = self._norm(f"{name}.norm1", tokens)
        query, key, value = (
            self._linear(f"{name}.attention.attention.{part}", normal)
            .reshape(len(tokens), _HEADS, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = (query * np.float32(query.shape[2] ** -0.5)) @ key.swapaxes(1, 2)
        attention -= attention.max(axis=2, keepdims=True)
        np.exp(attention, out=attention)
        mixed = (attention @ value / attention.sum(axis=2, keepdims=True)).swapaxes(0, 1)
        mixed = self._linear(f"{name}.attention.output.dense", mixed.reshape(len(tokens), -1))
        tokens += mixed * self._weights[f"{name}.layer_scale1.lambda1"]
        inner = self._linear(f"{name}.mlp.fc1", self._norm(f"{name}.norm2", tokens))
        _gelu(inner.reshape(-1))
        change = self._linear(f"{name}.mlp.fc2", inner)
        tokens += change * self._weights[f"{name}.layer_scale2.lambda1"]

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        weight = self._weights[f"{name}.weight"]
        outputs = inputs @ weight.reshape(len(weight), -1).T
        outputs += self._weights[f"{name}.bias"]
        return outputs

    def _norm(self, name: str, tokens: np.ndarray) -> np.ndarray:
        centred = tokens - tokens.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / WIDTH + 1e-6)[:, None]
        return centred * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _interpolate_positions(self, rows: int, columns: int) -> np.ndarray:
        """The position embeddings of the class token and of a grid of patches."""
        table = self._weights["embeddings.position_embeddings"][0]
        side = round((len(table) - 1) ** 0.5)
        grid = table[1:].reshape(side, side, WIDTH)
        resized = _bicubic(columns, side) @ np.tensordot(_bicubic(rows, side), grid, 1)
        return np.vstack([table[:1], resized.reshape(-1, WIDTH)])


def _bicubic(new: int, old: int) -> np.ndarray:
    """The matrix of PyTorch's bicubic interpolation, whose kernel is not Pillow's or SciPy's."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres)[:, None] + np.arange(-1, 3)
    x = np.abs(taps - centres[:, None])
    weights = np.where(x <= 1, (1.25 * x - 2.25) * x**2 + 1, -0.75 * (((x - 5) * x + 8) * x - 4))
    matrix = np.zeros((new, old), np.float32)
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1).astype(int)), weights)
    return matrix


@kernel
def _gelu(values: np.ndarray) -> None:
    """x Φ(x) in place, with Φ to within 3e-7 by formula 7.1.28 of Abramowitz and Stegun.

    It has no exponential, so it vectorises, and is many times quicker than SciPy's ``erf``.
    """
    f = np.float32
    for i in range(len(values)):
        x = min(abs(values[i]) * f(0.70710678), f(6))
        p = f(0.0001520143) + x * (f(0.0002765672) + x * f(0.0000430638))
        p = f(1) + x * (f(0.0705230784) + x * (f(0.0422820123) + x * (f(0.0092705272) + x * p)))
        p *= p
        p *= p
        p *= p
        values[i] = max(values[i], f(0)) - abs(values[i]) * f(0.5) / (p * p)
