"""What surrounds each pixel, whatever the direction and the contrast of the nearest edge.

Objects in a crowd lie at every angle, and some are far fainter than others. So rings of points
round a pixel are turned to follow the local edge, and divided by the local contrast.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter as blur

from ..core.jit import kernel

# Each ring's radius, the blur of the plane that it reads, and its number of points.
_RINGS = ((1, 0, 4), (2, 0.6, 8), (3.5, 1, 12), (6, 1.5, 12), (10, 2.5, 12), (16, 4, 8))
_OFFSETS = np.concatenate([r * np.exp(2j * np.pi * np.arange(n) / n) for r, _, n in _RINGS])
_PLANES = np.repeat(np.arange(len(_RINGS)), [n for _, _, n in _RINGS])
_REACH = 18
_LEVELS = (1, 4, 12)  # The blurs at which a pixel's own value is read.
_FAINTEST = 0.03  # Added to the contrast, so that a flat region is not magnified without bound.
# For training: the spread of the log gain, and of the offset as a share of the image's own.
_GAIN_SPREAD, _OFFSET_SPREAD = 0.3, 0.3
HALO = 48


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The smoothed planes of an image, from which features are looked up."""

    planes: np.ndarray
    directions: np.ndarray
    contrast: np.ndarray
    levels: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, tint: np.ndarray) -> "Surroundings":
        """Smooth a normalised (channels, H, W) image. Rings read the mixture ``tint`` of them."""
        grey = np.tensordot(tint, image, 1).astype(np.float32)
        planes = np.array([blur(grey, width) for _, width, _ in _RINGS])
        fine, coarse = planes[2], planes[-1]
        down, across = np.gradient(fine)
        slope = down + 1j * across
        axis = np.exp(0.5j * np.angle(blur(slope**2, 2)))
        return cls(
            np.pad(planes, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)), "symmetric"),
            np.where((blur(slope, 1) * axis.conj()).real < 0, -axis, axis).ravel(),
            np.sqrt(blur((fine - coarse) ** 2, 4)).ravel() + np.float32(_FAINTEST),
            np.column_stack([blur(plane, width).ravel() for plane in image for width in _LEVELS]),
        )

    def features(self, pixels: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
        """A row for each flat pixel index. With ``rng``, each is mirrored and lit at random."""
        mirrored, gain = np.zeros(len(pixels), bool), np.ones(len(pixels), np.float32)
        offset = np.zeros(len(pixels), np.float32)
        if rng is not None:
            offset = (
                _OFFSET_SPREAD * self.levels.std() * rng.standard_normal(len(pixels), np.float32)
            )
            mirrored = rng.random(len(pixels)) < 0.5
            gain = np.exp(_GAIN_SPREAD * rng.standard_normal(len(pixels), np.float32))
        count, contrast = len(_OFFSETS) + 1, self.contrast[pixels]
        found = np.empty((len(pixels), count + 1 + self.levels.shape[1]), np.float32)
        _read_rings(self.planes, pixels, self.directions[pixels], mirrored, contrast, found)
        found[:, count] = np.log(contrast * gain)
        found[:, count + 1 :] = np.arcsinh((self.levels[pixels] + offset[:, None]) * gain[:, None])
        return found


@kernel
def _read_rings(
    planes: np.ndarray,
    pixels: np.ndarray,
    directions: np.ndarray,
    mirrored: np.ndarray,
    contrast: np.ndarray,
    found: np.ndarray,
) -> None:
    width = planes.shape[2] - 2 * _REACH
    for n in range(len(pixels)):
        row, column = pixels[n] // width + _REACH, pixels[n] % width + _REACH
        centre = planes[2, row, column]
        for k in range(len(_OFFSETS)):
            step = directions[n] * (_OFFSETS[k].conjugate() if mirrored[n] else _OFFSETS[k])
            y, x, p = row + step.real, column + step.imag, np.uint32(_PLANES[k])
            i, j, below, right = np.uint32(y), np.uint32(x), np.uint32(y + 1), np.uint32(x + 1)
            top = planes[p, i, j] + (x - j) * (planes[p, i, right] - planes[p, i, j])
            bottom = planes[p, below, j] + (x - j) * (planes[p, below, right] - planes[p, below, j])
            found[n, k] = top + (y - i) * (bottom - top)
        found[n, len(_OFFSETS)] = planes[0, row, column]
        for k in range(len(_OFFSETS) + 1):
            value = (found[n, k] - centre) / contrast[n]
            found[n, k] = value / np.sqrt(1 + abs(value))
