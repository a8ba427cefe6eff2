"""``detect``: whether an image shows an object, and how a prior's examples lie on it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..appearance.evidence import Evidence
from ..geometry.fitting import mask_moments
from ..geometry.masks import bounding_box
from ..priors.exemplars import Exemplars
from .detection import Detection, Placement
from .regions import Regions

_MOST_CANDIDATES = 4
# The evidence in clutter is heavy-tailed: it exceeds x with a chance that falls as this power.
_CLUTTER_TAIL = 2.0
# A region with less than this share of the strongest one's evidence is not searched.
_LEAST_SHARE = 0.1
# Background under a shape may be a missing part, so it costs less than the object gains.
_MISS = 0.45
_REACH = 3.0  # How far an object extends from one of its parts, in radii of gyration.
_LEAST_NATS = 3.0  # What a region needs when a start points to it.
# An object's area is log-normal beyond the range of the examples', with a floor for other units.
_LOG_AREA_SD, _MOST_SURPRISE = 0.5, 6.0
# With neither examples nor an appearance, this is the least usual area. Speckle has bright specks.
_SPECK_AREA = 120


def detect(
    evidence: Evidence,
    prior: Any = None,
    *,
    near: np.ndarray | None = None,
    least_odds: float = 0.0,
) -> list[Detection]:
    """The places where an image may show an object, best first; none if it shows no object.

    Each is a connected region of positive evidence. The prior's examples are fitted to the map
    round it, and regions that they fit well rank higher.

    Parameters
    ----------
    evidence : Evidence
    prior : ElasticPrior, KernelPrior or None
    near : mask, optional
        Only regions that this touches count.
    least_odds : float
        Regions with lower log-odds of being an object are left out.
    """
    regions = Regions.of(evidence.log_ratio)
    exemplars: Exemplars | None = None if prior is None else prior.exemplars
    odds = _log_odds(regions, evidence, exemplars, near)
    labels = np.argsort(-odds, kind="stable")[:_MOST_CANDIDATES]
    labels = labels[odds[labels] > least_odds]
    if not len(labels):
        return []
    labels = labels[regions.nats[labels] >= _LEAST_SHARE * regions.nats[labels[0]]]
    field = np.where(evidence.hidden, np.float32(0), regions.likeness(labels[0]))
    found = []
    for label in labels:
        region = regions.labels == label
        window = _window(region, exemplars)
        placement = _place(exemplars, field, region, window) if exemplars else None
        found.append(Detection(float(odds[label]), window, region, regions, field, placement))
    return sorted(found, key=lambda each: -each.log_odds - each.log_fit)


def _log_odds(
    regions: Regions, evidence: Evidence, exemplars: Exemplars | None, near: np.ndarray | None
) -> np.ndarray:
    """The log-odds that each region is an object, and not clutter.

    Noise has more chances the more pixels there are, and a region of an unusual size has more
    to prove. A start answers both doubts for the regions that it touches, and rules out the rest.
    """
    size = regions.labels.size
    with np.errstate(divide="ignore"):
        odds = _CLUTTER_TAIL * np.log(regions.nats)
    if near is not None:
        touched = np.bincount(regions.labels[near], minlength=len(odds)) > 0
        return np.where(touched, odds - _CLUTTER_TAIL * np.log(_LEAST_NATS), -np.inf)
    # Examples that would not fit in the image are in other units, and say nothing of size.
    smallest, largest = _SPECK_AREA if evidence.estimated else 1, np.inf
    if exemplars is not None and 1 < exemplars.moments.area.min() < size / 2:
        smallest, largest = exemplars.moments.area.min(), exemplars.moments.area.max()
    areas = regions.areas.clip(1)
    surprise = (np.log(areas / areas.clip(smallest, largest)) / _LOG_AREA_SD) ** 2 / 2
    return odds - _CLUTTER_TAIL * np.log(np.log(size) / 2) - surprise.clip(0, _MOST_SURPRISE)


def _window(region: np.ndarray, exemplars: Exemplars | None) -> tuple[slice, slice]:
    """The part of the image that the object with this region may cover."""
    box = bounding_box(region)
    own = float(np.sqrt(mask_moments(region[box]).spread))
    radius = own if exemplars is None else np.clip(exemplars.radius, own, 3 * own)
    return bounding_box(region, int(_REACH * radius - 1.5 * own) + 2)


def _place(
    exemplars: Exemplars, field: np.ndarray, region: np.ndarray, window: tuple[slice, slice]
) -> Placement:
    """Fit the examples to the map in a window, from the region and from all that is near it."""
    corner = complex(window[0].start, window[1].start)
    lenient = field.clip(-_MISS, 0)
    lenient[window] = field[window].clip(-_MISS)
    mass = float(field[window].clip(0).sum())
    targets = [mask_moments(part, corner) for part in (region[window], field[window] > 0)]
    targets = targets[: 1 + (targets[1].area > 1.1 * targets[0].area)]
    starts = np.concatenate([exemplars.starts(target) for target in targets], axis=1)
    return Placement(exemplars, *exemplars.fit(lenient, mass, starts, tries=2))
