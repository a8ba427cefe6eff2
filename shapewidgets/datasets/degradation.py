"""From a clean mask to a noisy, partly covered image."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..core.checks import Seed, as_array, as_count, as_generator, as_weight
from ..geometry.masks import as_mask


def degrade(
    mask: ArrayLike,
    noise: float = 25.0,
    occlusion: ArrayLike = 0,
    background: float = 100.0,
    foreground: float = 160.0,
    occluder: float | None = None,
    rng: Seed = 0,
) -> np.ndarray:
    """Turn a mask into a noisy image, optionally with part of the object covered.

    Parameters
    ----------
    mask : (H, W) array
        The object.
    noise : float
        Standard deviation of the independent Gaussian noise, in grey levels.
    occlusion : int or (H, W) array
        What to cover: the side in pixels of a square centred on a random pixel of the object,
        or a mask of the covered pixels.
    background, foreground : float
        Grey levels outside and inside the object.
    occluder : float, optional
        Grey level of the covered pixels. By default they look like background.
    rng : int or numpy.random.Generator
        Seed of the noise and of the square's place.

    Returns
    -------
    (H, W) float32 array
        The image. Its values are not clipped to any range.
    """
    mask = as_mask(mask, allow_blank=True)
    generator = as_generator(rng)
    occlusion = as_array(occlusion, "occlusion")
    if occlusion.ndim == 0:
        side = as_count(occlusion.item(), "occlusion", max(mask.shape), least=0)
        covered = _random_square(mask, side, generator)
    else:
        covered = occlusion != 0
    if covered.shape != mask.shape:
        raise ValueError(
            f"occlusion has size {covered.shape} but the mask has size {mask.shape}; "
            "give a mask of the same size, or the side of a square in pixels."
        )
    image = np.where(mask, float(foreground), float(background))
    image[covered] = background if occluder is None else occluder
    image += generator.normal(0, as_weight(noise, "noise"), mask.shape)
    return image.astype(np.float32)


def _random_square(mask: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    square = np.zeros_like(mask)
    if side and mask.any():
        top, left = rng.choice(np.argwhere(mask)) - side // 2
        square[max(top, 0) : top + side, max(left, 0) : left + side] = True
    return square
