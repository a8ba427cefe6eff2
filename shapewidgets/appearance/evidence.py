"""What an image says about where the object is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .estimate import estimate_log_ratio
from .images import as_image, hidden_pixels
from .model import Appearance


@dataclass(frozen=True, eq=False)
class Evidence:
    """An image with its log-ratio map. Solvers accept one in place of an image.

    Attributes
    ----------
    image : (H, W) or (H, W, 3) float32 array
    log_ratio : (H, W) float32 array
        log f/g: positive where a pixel looks like the object, and 0 where it is hidden.
    hidden : (H, W) bool array
    """

    image: np.ndarray
    log_ratio: np.ndarray
    hidden: np.ndarray


def gather_evidence(
    image: ArrayLike | Evidence,
    appearance: Appearance | None = None,
    hidden: ArrayLike | None = None,
    prior: Any = None,
) -> Evidence:
    """Check an image and compute its log-ratio map.

    Without an appearance the map is estimated from the image, and the prior's ``templates``
    help to tell the object from its background.
    """
    if isinstance(image, Evidence):
        return image
    if appearance is not None and not isinstance(appearance, Appearance):
        raise ValueError(
            f"appearance is a {type(appearance).__name__}; give the result of Appearance.fit, "
            "or None."
        )
    pixels = as_image(image)
    unknown = hidden_pixels(pixels, hidden)
    visible = pixels[~unknown] if unknown.any() else pixels.reshape(-1, *pixels.shape[2:])
    if len(visible) == 0 or (visible == visible[0]).all():
        log_ratio = np.zeros(unknown.shape)
    elif appearance is None:
        log_ratio = estimate_log_ratio(pixels, unknown, () if prior is None else prior.templates)
    else:
        log_ratio = appearance.log_ratio(pixels, unknown)
    log_ratio = np.ascontiguousarray(log_ratio, np.float32)
    log_ratio[unknown] = 0
    return Evidence(pixels, log_ratio, unknown)
