"""Setting a model's error on held-out examples, and checking the bounds that it gives there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..appearance.error import MapError
from ..core.display import Displayable
from ..core.threads import parallel_map
from ..geometry.overlap import expected_overlap, region_distance
from ..geometry.stack import MaskStack
from ..results.measurements import LEVEL
from ..results.perturbation import Perturbation
from .cases import Case

_BINS, _DRAWS = 10, 100


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Displayable):
    """What a model promised on held-out examples, beside what was true.

    Each example was solved by an appearance and a prior that had not seen it, and its bounds
    come from the errors on the other examples.

    Attributes
    ----------
    confidences, overlaps : (n,) arrays
        Each example's expected and actual intersection over union.
    areas : (n, 3) array
        The true area, and the ends of its 90% interval, in working pixels.
    predicted, observed : (10,) arrays
        For pixels in doubt, in tenths of H: their mean H, and the share that was inside.
    """

    confidences: np.ndarray
    overlaps: np.ndarray
    areas: np.ndarray
    predicted: np.ndarray
    observed: np.ndarray

    @property
    def area_coverage(self) -> float:
        """The share of the examples whose 90% interval held the true area."""
        true, low, high = self.areas.T
        return float(np.mean((low <= true) & (true <= high)))

    def __repr__(self) -> str:
        return (
            f"<Reliability on {len(self.overlaps)} held-out examples: confidence "
            f"{self.confidences.mean():.2f}, IoU {self.overlaps.mean():.2f}, "
            f"90% area intervals held {self.area_coverage:.0%}>"
        )


def calibrate(
    error: MapError, cases: Sequence[Case], answers: Sequence[np.ndarray]
) -> tuple[MapError, Reliability | None]:
    """The error that covers the answers to some cases, and how well that works on each."""
    solved = [(case, answer) for case, answer in zip(cases, answers, strict=True) if answer.any()]
    if len(solved) < 3:
        return error, None
    residuals = parallel_map(
        lambda pair: error.residuals(pair[0].evidence.log_ratio, pair[1], pair[0].truth), solved
    )

    def check(k: int) -> tuple[list[float], np.ndarray]:
        (case, answer), others = solved[k], error.fitted(residuals[:k] + residuals[k + 1 :])
        around = Perturbation(replace(case.evidence, error=others), answer)
        masks = around.masks(_DRAWS, np.random.default_rng(k))
        draws = MaskStack.pack(masks, around.answer.shape)
        marginal, truth = draws.coverage(), case.truth[around.box]
        unsure = (marginal > 0) & (marginal < 1)
        bins = (marginal[unsure] * _BINS).astype(int)
        sums = [np.bincount(bins, w, _BINS) for w in (None, marginal[unsure], truth[unsure])]
        scores = expected_overlap(draws, around.answer), 1 - region_distance(answer, case.truth)
        ends = np.quantile(draws.sums(), [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
        return [*scores, case.truth.sum(), *ends], np.array(sums, float)

    rows, sums = zip(*parallel_map(check, range(len(solved))), strict=True)
    table, (counts, predicted, observed) = np.array(rows), np.sum(sums, axis=0)
    counts = np.where(counts > 0, counts, np.nan)
    report = Reliability(
        table[:, 0], table[:, 1], table[:, 2:], predicted / counts, observed / counts
    )
    return error.fitted(residuals), report
