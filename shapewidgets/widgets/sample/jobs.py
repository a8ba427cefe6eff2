"""The background work of `SampleExplorer`."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...geometry.masks import outlines_of
from ...results.samples import Samples
from ...results.segmentation import Segmentation
from ...solvers.sampling import iter_sample
from ...solvers.segmentation import iter_segment
from ..common.kernel_settings import adjusted
from ..common.subject import Subject
from ..display.scene import Outlines, Panel
from ..frame.runner import Progress
from .gallery import ranking

_REFRESH_SECONDS = 0.1
_MOST_FRAMES = 120
_CLASS_FRAMES = 24


@dataclass(frozen=True)
class Digest:
    """Samples, with whatever about them is too slow to work out on the event loop.

    ``stage`` counts from 0 what `iter_sample` has yielded.
    """

    samples: Samples
    gallery: list[Panel]
    chain: list[Outlines]
    stage: int
    _films: dict[Any, list[Outlines]] = field(default_factory=dict)

    def film(self, label: Any) -> list[Outlines]:
        """The frames for the player: the samples of one class, or for None the chain."""
        if label is None or not self.chain:
            return self.chain
        if label not in self._films:
            self._films[label] = _class_film(self.samples, label)
        return self._films[label]


def digests(
    subject: Subject, prior: Any, patches: Any, settings: dict[str, Any], rank_by: str
) -> Iterator[Digest | Progress | None]:
    """Sample, and digest the first samples, the last, and some of those between."""
    yield from subject.prepare()
    shown, shown_at = None, -float("inf")
    stages = iter_sample(subject.evidence(prior), adjusted(prior, patches), **settings)
    for stage, samples in enumerate(stages):
        if samples is shown or time.perf_counter() - shown_at < _REFRESH_SECONDS:
            yield None
        else:
            yield _digest(samples, rank_by, [], stage)
            shown, shown_at = samples, time.perf_counter()
    yield _digest(samples, rank_by, _chain(samples), stage)


def _class_film(samples: Samples, label: Any) -> list[Outlines]:
    """Some samples of one class, evenly spread from the highest energy to the lowest."""
    indices = samples.indices(label)
    stride = max(-(-len(indices) // _CLASS_FRAMES), 1)
    return [outlines_of(samples.shapes[index]) for index in indices[::stride][::-1]]


def point_estimate(
    subject: Subject, prior: Any, patches: Any, kernel_size: float | None
) -> Iterator[Segmentation]:
    """Find the estimate of Kim et al., to set beside the samples."""
    yield from iter_segment(subject.evidence(prior), adjusted(prior, patches, kernel_size))


def _digest(samples: Samples, rank_by: str, chain: list[Outlines], stage: int) -> Digest:
    return Digest(samples, ranking(samples, rank_by) if samples.found else [], chain, stage)


def _chain(samples: Samples) -> list[Outlines]:
    stride = max(-(-len(samples.frames) // _MOST_FRAMES), 1)
    return [outlines_of(samples.frames[i]) for i in range(0, len(samples.frames), stride)]
