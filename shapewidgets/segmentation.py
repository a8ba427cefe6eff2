"""``segment``: one boundary from an image, with or without a shape prior."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from .appearance.evidence import Evidence, gather_evidence, refocus
from .appearance.model import Appearance
from .core.checks import as_count, as_weight
from .core.display import Displayable
from .core.steps import Step, last
from .elastic.evolution import evolve
from .elastic.prior import ElasticPrior
from .elastic.repair import MARGIN
from .elastic.start import set_up
from .geometry.masks import bounding_box, rasterize
from .geometry.starts import as_start

if TYPE_CHECKING:
    from .levelset.prior import KernelPrior

MAX_STEPS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(Displayable):
    """A boundary, and how it was reached.

    Attributes
    ----------
    image : (H, W) or (H, W, 3) array
    log_ratio : (H, W) array
        The evidence that the contour followed.
    history : tuple of Step
        The ``contours`` and ``energies`` at the start and after each step.
    """

    image: np.ndarray
    log_ratio: np.ndarray
    history: tuple[Step, ...]

    @property
    def contours(self) -> list[np.ndarray]:
        """The final (K, 2) outlines: one at most, unless the prior is a ``KernelPrior``."""
        return list(self.history[-1].contours)

    @property
    def stop_reason(self) -> str | None:
        """Why it ended: "converged", "step limit" or "collapsed"; None while it is running."""
        return self.history[-1].stop_reason

    @property
    def found(self) -> bool:
        """False if there was no object to find, or the contour shrank to nothing."""
        return bool(self.contours)

    @property
    def energies(self) -> np.ndarray:
        """The weighted image, smoothing and prior energies at each step, as (steps, 3)."""
        return np.array([astuple(step.energies) for step in self.history])

    @cached_property
    def mask(self) -> np.ndarray:
        """The pixels inside the final contours."""
        size = self.log_ratio.shape
        # A contour that rests on the border holds the pixels there.
        outward = [
            points - (points < 2 * MARGIN) + (points > np.subtract(size, 1 + 2 * MARGIN))
            for points in self.contours
        ]
        return rasterize(outward, size)

    @cached_property
    def confidence(self) -> float:
        """From 0 to 1, how well the mask and the evidence in and round it agree.

        It ranks results for review, and is not a probability.
        """
        if not self.mask.any():
            return 0.0
        box = bounding_box(self.mask, round(np.sqrt(self.mask.sum()) / 4) + 2)
        mask, evidence = self.mask[box], ndimage.gaussian_filter(self.log_ratio[box], 1.5)
        strength = max(float(np.abs(evidence[mask]).mean()), 1e-30)
        belief = 0.5 + 0.5 * np.tanh(evidence / strength * 2)
        return float(belief[mask].sum() / (mask.sum() + belief[~mask].sum()))

    def __repr__(self) -> str:
        if not self.found:
            return "<Segmentation: no object found>"
        state = f"{self.stop_reason or 'running'} at step {len(self.history) - 1}"
        return f"<Segmentation: {self.mask.sum()} pixels, {state}>"


def segment(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    appearance: Appearance | None = None,
    init: ArrayLike | None = None,
    hidden: ArrayLike | None = None,
    image_weight: float = 1.0,
    smooth_weight: float = 1.0,
    prior_weight: float = 1.0,
    max_steps: int = 400,
) -> Segmentation:
    """Find one object's boundary, by descent of λ₁ E_image + λ₂ E_smooth + λ₃ E_prior.

    The terms are scaled to the object, so weights of 1 suit any image size and bit depth, and
    only their ratios matter. Any of them may be 0.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
    prior : ElasticPrior, KernelPrior or None
        An elastic prior gives the active contour of Bryner and Srivastava, and a kernel prior the
        point estimate of Kim et al.
    appearance : Appearance, optional
        Without one, object and background are estimated from this image.
    init : (row, column) point, (K, 2) outline or mask, optional
        Where to start. By default, wherever the evidence and the prior agree best.
    hidden : mask, optional
        Pixels that say nothing about the object. NaN pixels always count as hidden.
    image_weight : float
        λ₁. Raise it to follow the evidence more closely.
    smooth_weight : float
        λ₂. Raise it for a shorter, rounder boundary.
    prior_weight : float
        λ₃. Raise it for a boundary more like the examples.
    max_steps : int

    Returns
    -------
    Segmentation
        Its mask is empty, and ``found`` is False, if the image shows no object.
    """
    steps = iter_segment(
        image, prior, appearance, init, hidden, image_weight, smooth_weight, prior_weight, max_steps
    )
    return last(steps)


def iter_segment(
    image: ArrayLike | Evidence,
    prior: ElasticPrior | KernelPrior | None = None,
    appearance: Appearance | None = None,
    init: ArrayLike | None = None,
    hidden: ArrayLike | None = None,
    image_weight: float = 1.0,
    smooth_weight: float = 1.0,
    prior_weight: float = 1.0,
    max_steps: int = 400,
) -> Iterator[Segmentation]:
    """Run `segment` a step at a time, and yield the result so far after each."""
    settings = (
        as_weight(image_weight, "image_weight"),
        as_weight(smooth_weight, "smooth_weight"),
        as_weight(prior_weight, "prior_weight"),
        as_count(max_steps, "max_steps", MAX_STEPS, least=0),
    )
    evidence = gather_evidence(image, appearance, hidden, prior)
    start = None if init is None else as_start(init, evidence.log_ratio.shape)
    if start is not None:
        evidence = refocus(evidence, start.mask, prior)
    if prior is None or isinstance(prior, ElasticPrior):
        steps = evolve(set_up(evidence, prior if prior_weight else None, start), *settings)
    else:
        from .levelset.published.descent import descend

        steps = descend(evidence, prior, None if start is None else start.mask, *settings)
    history: tuple[Step, ...] = ()
    for step in steps:
        history += (step,)
        yield Segmentation(evidence.image, evidence.log_ratio, history)
