"""From an image, an appearance and what the user has marked, to `Evidence`."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..geometry.marks import Marks
from ..geometry.masks import as_region
from ..geometry.resizing import resize_mask
from .estimate import estimate_log_ratio
from .evidence import Evidence
from .images import as_image, hidden_pixels, is_blank
from .model import Appearance
from .seeds import SEEDED_ERROR, is_photograph, seeded_log_ratio

_MOST_GUESSES = 3


class Scorer(Protocol):
    """Anything that can serve as an appearance."""

    def log_ratio(self, image: Any) -> Any:
        """An (H, W) map that is positive where a pixel looks like the object."""


def gather_evidence(
    image: ArrayLike | Evidence,
    appearance: Scorer | None = None,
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
        if hidden is None:
            return image
        more = as_region(hidden, image.size, "hidden", allow_blank=True)
        unknown = image.hidden | resize_mask(more, image.hidden.shape)
        return replace(image, log_ratio=_without(image.log_ratio, unknown), hidden=unknown)
    if appearance is not None and not callable(getattr(appearance, "log_ratio", None)):
        raise ValueError(
            f"appearance is a {type(appearance).__name__}; give the result of Appearance.fit, "
            "an object with a log_ratio(image) method, or None."
        )
    pixels = as_image(image)
    unknown = hidden_pixels(pixels, hidden)
    if isinstance(appearance, Appearance):
        return appearance.evidence(pixels, unknown)
    if appearance is None:
        return Evidence(pixels, _estimate(pixels, unknown, prior), unknown, estimated=True)
    log_ratio = np.asarray(appearance.log_ratio(image), np.float32)
    if log_ratio.shape != unknown.shape or not np.isfinite(log_ratio[~unknown]).all():
        raise ValueError(
            f"the appearance's log_ratio gave an array of shape {log_ratio.shape}; it must give "
            f"one finite number for each of the image's {unknown.shape} pixels."
        )
    return Evidence(pixels, _without(log_ratio, unknown), unknown)


def refocus(evidence: Evidence, chosen: np.ndarray, prior: Any) -> Evidence:
    """Estimate a map again from the image alone, now that a mask says which object is meant.

    In a photograph the object grows from there. Elsewhere, whatever was taken for the object
    and lies elsewhere is set aside, so a click on a shadow finds it even beside a highlight.
    """
    if not evidence.estimated or not chosen.any():
        return evidence
    image, hidden = evidence.image, evidence.hidden
    if is_photograph(image, hidden):
        seeded = seeded_log_ratio(image, hidden, Marks(np.argwhere(chosen), evidence.marks.outside))
        unknown = resize_mask(hidden, seeded.shape)
        return replace(
            evidence,
            log_ratio=_without(seeded, unknown),
            hidden=unknown,
            estimated=False,
            error=SEEDED_ERROR,
        )
    log_ratio, taken = evidence.log_ratio, np.zeros_like(chosen)
    for _ in range(_MOST_GUESSES):
        guess = ndimage.uniform_filter(log_ratio, 3) > 0
        if (guess & chosen).sum() > min(0.3 * chosen.sum(), 0.15 * guess.sum()):
            log_ratio = np.where(taken & ~hidden, log_ratio.min(), log_ratio)
            return replace(evidence, log_ratio=log_ratio) if taken.any() else evidence
        taken |= ndimage.binary_dilation(guess)
        log_ratio = _estimate(image, hidden | taken, prior)
    return evidence


def _estimate(pixels: np.ndarray, hidden: np.ndarray, prior: Any) -> np.ndarray:
    if is_blank(pixels, hidden):
        return np.zeros(hidden.shape, np.float32)
    return _without(estimate_log_ratio(pixels, hidden, prior.templates if prior else ()), hidden)


def _without(log_ratio: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.where(hidden, 0, log_ratio), np.float32)
