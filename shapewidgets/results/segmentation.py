"""One boundary, and how it was reached."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..core.display import Displayable
from ..core.steps import Step
from ..geometry.masks import MARGIN, bounding_box, rasterize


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
        """The final (K, 2) outlines: one at most with an ``ElasticPrior``."""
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
        """The weighted image, smoothing and prior energies at each step, as (steps, 3).

        The last is the sum of the two that come from the prior; ``energy_terms`` has them apart.
        """
        return np.add.reduceat(self.energy_terms, [0, 1, 2], axis=1)

    @property
    def energy_terms(self) -> np.ndarray:
        """The weighted image, smoothing, shape and placement energies, as (steps, 4)."""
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
