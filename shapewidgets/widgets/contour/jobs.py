"""The background work of `ContourExplorer`, and the words for its outcome."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...geometry.masks import as_region, outlines_of
from ...geometry.overlap import overlap_scores, region_distance
from ...priors.elastic.distance import elastic_distance
from ...results.segmentation import Segmentation
from ...solvers.segmentation import iter_segment
from ...solvers.working import in_image
from ..common import verdict
from ..common.subject import Subject
from ..display.scene import BLANK, Outlines

LEVELS = (0.1, 0.9)
# A run that takes longer than this many seconds is shown as it goes.
_SLOW = 0.15


@dataclass(frozen=True)
class Outcome:
    """The segmentations so far, their scores and the outlines of their bounds, by invariance."""

    subject: Subject
    results: dict[str | None, Segmentation]
    scores: dict[str | None, str]
    seconds: float
    truth: Any = None
    bounds: dict[str | None, Outlines] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        """The number of steps in the longest run, which the header, chart and player all count."""
        return max(len(result.history) for result in self.results.values()) - 1

    def until(self, invariance: str | None, step: int) -> Segmentation:
        """A run as far as a step. One that has ended by then stays as it ended."""
        result = self.results[invariance]
        history = result.history + result.history[-1:] * (step * result.found)
        return replace(result, history=history[: step + 1])

    def scores_at(self, step: int) -> list[str]:
        """The scores of each run at a step."""
        return [_scores(self.until(key, step), self.truth) for key in self.results]


def as_used(prior: Any, invariance: str | None) -> Any:
    """The prior to segment with under an invariance."""
    if invariance is None:
        return None
    return prior.with_invariance(invariance) if hasattr(prior, "with_invariance") else prior


def segment_each(
    subject: Subject,
    prior: Any,
    invariances: list[str | None],
    settings: dict[str, Any],
    truth: Any,
) -> Iterator[Any]:
    """The job: segment under each invariance in turn. The bounds follow the contours."""
    yield from subject.prepare()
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
    outcome = Outcome(subject, results, scores, seconds, truth)
    yield outcome
    yield replace(outcome, bounds={key: _bounds(result) for key, result in results.items()})


def _bounds(result: Segmentation) -> Outlines:
    """The outlines of both confidence bounds, in one list.

    The inner ones run backwards, so that Matplotlib too fills only the band between the two.
    """
    marginal = result.draws.coverage()
    outer, inner = (outlines_of(marginal, level) for level in LEVELS)
    return in_image([*outer, *(outline[::-1] for outline in inner)], result.evidence)


def _scores(result: Segmentation, truth: Any) -> str:
    if truth is None:
        return ""
    true = as_region(truth, result.mask.shape, "truth", allow_blank=True)
    scores = {"d_bin": region_distance(result.mask, true)}
    if result.found and true.any() and not true.all():
        scores["d_geod"] = elastic_distance(result.contours[0], true)
    scores["F"] = overlap_scores(result.mask, true).f
    return " · ".join(f"{name} {value:.2f}" for name, value in scores.items())


def summary(outcome: Outcome, invariance: str | None) -> str:
    """How the runs ended, in a line."""
    chosen = outcome.results[invariance]
    warning = verdict.unfamiliar(chosen)
    if not chosen.found:
        return verdict.sentence(warning, "No object found. Click inside it, or lower λ₂.")
    reasons = {result.stop_reason for result in outcome.results.values()}
    ending = "Reached the step limit after" if "step limit" in reasons else "Converged after"
    if len(outcome.results) > 1 and "step limit" not in reasons:
        ending = "All converged within" if reasons == {"converged"} else "All ended within"
    steps, seconds = outcome.steps, outcome.seconds
    took = f"{seconds:.1f} s" if seconds > 1 else f"{1000 * seconds:.0f} ms"
    ended = f"{ending} {steps} step{'s' * (steps != 1)}, in {took}"
    return verdict.sentence(warning, ended, f"confidence {chosen.confidence:.2f}")
