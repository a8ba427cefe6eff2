"""The background work of `ContourExplorer`, and the words for its outcome."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...geometry.masks import as_region
from ...geometry.overlap import overlap_scores, region_distance
from ...priors.elastic.distance import elastic_distance
from ...priors.elastic.prior import ElasticPrior
from ...results.segmentation import Segmentation
from ...solvers.segmentation import iter_segment
from ..common.subject import Subject
from ..display.scene import BLANK

# A run that takes longer than this many seconds is shown as it goes.
_SLOW = 0.15


@dataclass(frozen=True)
class Outcome:
    """The segmentations so far, and their scores, by invariance."""

    subject: Subject
    results: dict[str | None, Segmentation]
    scores: dict[str | None, str]
    seconds: float


def as_used(prior: Any, invariance: str | None) -> Any:
    """The prior to segment with under an invariance."""
    if invariance is None:
        return None
    return prior.with_invariance(invariance) if isinstance(prior, ElasticPrior) else prior


def segment_each(
    subject: Subject,
    prior: Any,
    invariances: list[str | None],
    settings: dict[str, Any],
    truth: Any,
) -> Iterator[Any]:
    """The job: segment under each invariance in turn."""
    results: dict[str | None, Segmentation] = {}
    began = shown = time.perf_counter()
    for invariance in invariances:
        used = as_used(prior, invariance)
        for result in iter_segment(subject.evidence(used), used, **settings):
            results[invariance] = result
            now = time.perf_counter()
            if len(invariances) == 1 and now - shown > _SLOW:
                shown = now
                yield Outcome(subject, dict(results), {invariance: BLANK * (truth is not None)}, 0)
            yield None
    seconds = time.perf_counter() - began
    scores = {key: _scores(result, truth) for key, result in results.items()}
    yield Outcome(subject, results, scores, seconds)


def _scores(result: Segmentation, truth: Any) -> str:
    if truth is None:
        return ""
    true = as_region(truth, result.mask.shape, "truth", allow_blank=True)
    scores = {"d_bin": region_distance(result.mask, true)}
    if result.found and true.any() and not true.all():
        scores["d_geod"] = elastic_distance(result.contours[0], true)
    scores["F"] = overlap_scores(result.mask, true).f
    return " · ".join(f"{name} {value:.2f}" for name, value in scores.items())


def summary(result: Segmentation, seconds: float) -> str:
    """How a run ended, in a line."""
    if not result.found:
        return "No object found. Click where it is, or lower λ₂."
    steps = len(result.history) - 1
    ending = "Converged" if result.stop_reason == "converged" else "Reached the step limit"
    took = f"{seconds:.1f} s" if seconds > 1 else f"{1000 * seconds:.0f} ms"
    return f"{ending} after {steps} step{'s' * (steps != 1)}, in {took}"
