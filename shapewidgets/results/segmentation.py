"""One boundary, and how it was reached."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from ..appearance.evidence import Evidence
from ..core.display import Displayable
from ..core.steps import Step
from ..geometry.masks import mask_within
from ..geometry.overlap import expected_overlap
from ..geometry.resizing import move_points, resize
from ..geometry.stack import MaskStack
from .perturbation import Perturbation

_DRAWS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation(Displayable):
    """A boundary, and how it was reached.

    Attributes
    ----------
    evidence : Evidence
        What the contour followed.
    history : tuple of Step
        The ``contours`` and ``energies`` at the start and after each step.
    """

    evidence: Evidence
    history: tuple[Step, ...]

    @property
    def image(self) -> np.ndarray:
        """The (H, W) or (H, W, channels) image."""
        return self.evidence.image

    @cached_property
    def log_ratio(self) -> np.ndarray:
        """The (H, W) map that the contour followed."""
        return resize(self.evidence.log_ratio, self.evidence.size)

    @property
    def familiarity(self) -> float:
        """The probability that the image is of the same kind as the appearance's examples."""
        return self.evidence.familiarity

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
        return mask_within(self.contours, self.evidence.size)

    @cached_property
    def working_mask(self) -> np.ndarray:
        """The same, in the evidence's working pixels."""
        size, shape = self.evidence.size, self.evidence.hidden.shape
        return mask_within([move_points(points, size, shape) for points in self.contours], shape)

    @cached_property
    def draws(self) -> MaskStack:
        """Plausible masks in working pixels: `sample`'s first, before a prior smooths them."""
        shape = self.evidence.hidden.shape
        if not self.working_mask.any():
            return MaskStack.pack(self.working_mask[None], shape)
        around = Perturbation(self.evidence, self.working_mask)
        return MaskStack.pack(around.masks(_DRAWS, np.random.default_rng(0)), shape, around.corner)

    @cached_property
    def confidence(self) -> float:
        """The expected intersection over union of the mask with the truth, from 0 to 1."""
        return self.familiarity * expected_overlap(self.draws, self.working_mask)

    def __repr__(self) -> str:
        if not self.found:
            return "<Segmentation: no object found>"
        state = f"{self.stop_reason or 'running'} at step {len(self.history) - 1}"
        return f"<Segmentation: {self.mask.sum()} pixels, {state}>"
