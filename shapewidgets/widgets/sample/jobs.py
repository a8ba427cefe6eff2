"""The background work of `SampleExplorer`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...geometry.masks import outlines_of
from ...results.samples import Samples
from ...results.segmentation import Segmentation
from ...solvers.sampling import iter_sample
from ...solvers.segmentation import iter_segment
from ..common.kernel_settings import adjusted
from ..common.subject import Subject
from ..display.scene import Outlines, Panel
from .gallery import ranking

_REFRESH_SECONDS = 0.1
_MOST_FRAMES = 120


@dataclass(frozen=True)
class Digest:
    """Samples, with whatever about them is too slow to work out on the event loop."""

    samples: Samples
    gallery: list[Panel]
    chain: list[Outlines]


def digests(
    subject: Subject, prior: Any, patches: Any, settings: dict[str, Any], rank_by: str
) -> Iterator[Digest | None]:
    """Sample, and digest the first samples, the last, and some of those between."""
    shown, shown_at = None, -float("inf")
    for samples in iter_sample(subject.evidence(prior), adjusted(prior, patches), **settings):
        if samples is shown or time.perf_counter() - shown_at < _REFRESH_SECONDS:
            yield None
        else:
            yield Digest(samples, ranking(samples, rank_by), [])
            shown, shown_at = samples, time.perf_counter()
    yield Digest(samples, ranking(samples, rank_by), _chain(samples))


def point_estimate(
    subject: Subject, prior: Any, patches: Any, kernel_size: float | None
) -> Iterator[Segmentation]:
    """Find the estimate of Kim et al., to set beside the samples."""
    yield from iter_segment(subject.evidence(prior), adjusted(prior, patches, kernel_size))


def _chain(samples: Samples) -> list[Outlines]:
    stride = max(-(-len(samples.frames) // _MOST_FRAMES), 1)
    return [outlines_of(samples.frames[i]) for i in range(0, len(samples.frames), stride)]
