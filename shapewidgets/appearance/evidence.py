"""What an image says about where the object is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .estimate import estimate_log_ratio
from .images import as_image, hidden_pixels
from .model import Appearance

_MOST_GUESSES = 3
_SMALL_SHARE, _MOST_DOUBT = 0.3, 20


@dataclass(frozen=True, eq=False)
class Evidence:
    """An image with its log-ratio map. Solvers accept one in place of an image.

    Attributes
    ----------
    image : (H, W) or (H, W, 3) float32 array
    log_ratio : (H, W) float32 array
        log f/g: positive where a pixel looks like the object, and 0 where it is hidden.
    hidden : (H, W) bool array
    estimated : bool
        Whether the map was estimated from the image alone.
    """

    image: np.ndarray
    log_ratio: np.ndarray
    hidden: np.ndarray
    estimated: bool = False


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
    if prior is not None and not hasattr(prior, "templates"):
        raise ValueError(
            f"prior is a {type(prior).__name__}; give the result of ElasticPrior.fit or "
            "KernelPrior.fit, or None."
        )
    if isinstance(image, Evidence):
        return image
    if appearance is not None and not isinstance(appearance, Appearance):
        raise ValueError(
            f"appearance is a {type(appearance).__name__}; give the result of Appearance.fit, "
            "or None."
        )
    pixels = as_image(image)
    unknown = hidden_pixels(pixels, hidden)
    log_ratio = _log_ratio(pixels, unknown, appearance, prior)
    return Evidence(pixels, log_ratio, unknown, estimated=appearance is None)


def refocus(evidence: Evidence, start: np.ndarray, prior: Any) -> Evidence:
    """Estimate the map again if it took something for the object that a start passes over.

    So a click on a shadow finds the shadow, even beside a more striking highlight.
    """
    log_ratio, taken = evidence.log_ratio, np.zeros_like(start)
    for _ in range(_MOST_GUESSES if evidence.estimated else 0):
        guess = ndimage.uniform_filter(log_ratio, 3) > 0
        if (guess & start).sum() > min(0.3 * start.sum(), 0.15 * guess.sum()):
            log_ratio = np.where(taken & ~evidence.hidden, log_ratio.min(), log_ratio)
            return replace(evidence, log_ratio=log_ratio) if taken.any() else evidence
        taken |= ndimage.binary_dilation(guess)
        log_ratio = _log_ratio(evidence.image, evidence.hidden | taken, None, prior)
    return evidence


def beyond_chance(nats: float, share: float, pixels: int) -> bool:
    """Whether the best patch of an image is more than its noise would offer somewhere.

    The more pixels there are, the more chances noise has. A patch that is only a small ``share``
    of the area that the examples lead one to expect has more to prove, since speckle has
    bright specks.
    """
    doubt = np.clip((_SMALL_SHARE / max(share, 1e-6)) ** 1.5, 1, _MOST_DOUBT)
    return bool(nats > doubt * np.log(pixels) / 2)


def _log_ratio(
    pixels: np.ndarray, hidden: np.ndarray, appearance: Appearance | None, prior: Any
) -> np.ndarray:
    visible = pixels[~hidden] if hidden.any() else pixels.reshape(-1, *pixels.shape[2:])
    if len(visible) == 0 or (visible == visible[0]).all():
        log_ratio = np.zeros(hidden.shape)
    elif appearance is None:
        log_ratio = estimate_log_ratio(pixels, hidden, () if prior is None else prior.templates)
    else:
        log_ratio = appearance.log_ratio(pixels, hidden)
    log_ratio = np.ascontiguousarray(log_ratio, np.float32)
    log_ratio[hidden] = 0
    return log_ratio
