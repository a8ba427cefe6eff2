"""Setting a contour up: its terrain, the examples' vote, and its first outline."""

import weakref
from dataclasses import dataclass

import numpy as np

from ...appearance.evidence import Evidence
from ...geometry.outlines import signed_area, to_curve
from ...geometry.starts import Start
from ...priors.elastic.curves import POINTS, blur
from ...priors.elastic.prior import ElasticPrior
from .placement import Placement, place_examples
from .terrain import Terrain, survey


@dataclass(frozen=True, eq=False)
class Setting:
    """All that an evolution needs but its weights. ``curve`` is None if there is no object."""

    terrain: Terrain
    prior: ElasticPrior | None
    vote: np.ndarray | None
    curve: np.ndarray | None


# The last setting for each piece of evidence, so that a change of weights starts at once.
_recent: "weakref.WeakKeyDictionary[Evidence, tuple[object, Setting]]" = weakref.WeakKeyDictionary()


def set_up(evidence: Evidence, prior: ElasticPrior | None, start: Start | None) -> Setting:
    """Survey the evidence round the start, and place the prior's examples on it."""
    key = prior, None if start is None else start.points.tobytes()
    known_key, known = _recent.get(evidence, (None, None))
    if known is not None and known_key == key:
        return known
    expected = min(map(signed_area, prior.typical_examples)) if prior else 1
    terrain = survey(evidence.log_ratio, None if start is None else start.mask, expected)
    placement = place_examples(terrain, prior) if prior and terrain.blobs else None
    vote = placement.vote if placement else None
    setting = Setting(terrain, prior, vote, _first_curve(terrain, placement, start))
    _recent[evidence] = key, setting
    return setting


def _first_curve(
    terrain: Terrain, placement: Placement | None, start: Start | None
) -> np.ndarray | None:
    if start is not None and not start.is_point:
        return to_curve(start.points)
    if placement is not None:
        return placement.curve
    if start is not None:
        radius = max(terrain.thickness / 3, 2)
        return to_curve(start.points) + radius * np.exp(2j * np.pi * np.arange(POINTS) / POINTS)
    # Rounded off, so that the weights decide which of the blob's details to keep.
    return blur(terrain.blobs[0], terrain.thickness / 2) if terrain.blobs else None
