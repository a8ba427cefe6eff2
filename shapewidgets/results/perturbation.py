"""Plausible objects round an answer, given how wrong its map may be."""

from collections.abc import Iterator

import numpy as np

from ..appearance.clicks import freedom
from ..appearance.error import margin, softness_of
from ..appearance.evidence import Evidence
from ..geometry.masks import bounding_box

_REACH = 0.75  # Samples stay within this many roots of the area of the answer's box.
_BATCH_PIXELS = 2**21


class Perturbation:
    """The margin of an answer that is not empty, in a ``box`` of the working pixels.

    The box holds the pixels of ``others`` too.

    Attributes
    ----------
    box : pair of slices
    corner : (row, column)
        Of the box's first pixel.
    answer, margin : arrays
        Within the box.
    """

    def __init__(
        self, evidence: Evidence, answer: np.ndarray, others: np.ndarray | None = None
    ) -> None:
        self._error, self.size = evidence.error, float(np.sqrt(answer.sum()))
        self.box = bounding_box(
            answer if others is None else answer | others, int(_REACH * self.size) + 2
        )
        self.corner = tuple(int(side.start) for side in self.box)
        self.answer = answer[self.box]
        self.log_odds = self._error.log_odds(evidence.log_ratio[self.box], self.answer)
        self.margin = margin(self.log_odds, self.answer)
        self._softness = softness_of(self.log_odds, self.answer)
        self._freedom = None
        if evidence.marks:
            self._freedom = freedom(evidence.working_marks, answer.shape, self.size)[self.box]

    def errors(self, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Draws of the error in batches. A draw is inside where it and the margin sum above 0."""
        batch = int(np.clip(_BATCH_PIXELS // self.answer.size, 1, 50))
        for first in range(0, count, batch):
            # Whole batches are drawn, so that the first draws do not depend on the count.
            fields = self._error.draw(self.answer.shape, self.size, self._softness, batch, rng)
            fields = fields[: count - first]
            yield fields if self._freedom is None else fields * self._freedom

    def masks(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, h, w) plausible objects, within the box."""
        return np.concatenate([fields > -self.margin for fields in self.errors(count, rng)])
