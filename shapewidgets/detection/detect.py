"""``detect``: whether an image shows an object, and how a prior's examples lie on it."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import ndimage

from ..appearance.evidence import Evidence
from ..geometry.fitting import Objective, fit_shapes, mask_moments
from ..geometry.integrals import running_sums
from ..geometry.masks import TOUCHING, bounding_box
from ..priors.exemplars import Exemplars
from .detection import Detection, Placement
from .regions import Regions

_MOST_CANDIDATES = 4
# The evidence in clutter is heavy-tailed: it exceeds x with a chance that falls as this power.
_CLUTTER_TAIL = 2.0
# A region with less than this share of the strongest one's evidence is not searched.
_LEAST_SHARE = 0.05
# Under a shape, background may be a missing part, so it costs less than the object gains. So does
# what lies beyond the image.
_MISS = 0.45
_REACH = 3.0  # How far an object extends from one of its parts, in radii of gyration.
_LEAST_NATS = 3.0  # What a region needs when a start points to it.
# An object's area is log-normal beyond the range of the examples', with a floor for other units.
_LOG_AREA_SD, _MOST_SURPRISE = 0.5, 3.0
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
        A start. Only regions that it touches count or, if it touches none, those close by.
    least_odds : float
        Regions with lower log-odds of being an object are left out.
    """
    regions = Regions.of(evidence.log_ratio)
    exemplars: Exemplars | None = None if prior is None else prior.exemplars
    labels = _candidates(regions, near)
    if not len(labels):
        return []
    field = np.where(evidence.hidden, np.float32(0), regions.likeness(labels[0]))
    found = []
    for label in labels:
        region = regions.labels == label
        window = _window(region, exemplars)
        # A region's faint parts may be below 0 in the map, and join it to other regions.
        pieces, _ = ndimage.label(region[window] | (field[window] > 0), TOUCHING)
        extent = pieces == pieces[region[window]][0]
        # Noise has more chances the more pixels there are, unless a start says where to look.
        chance = np.log(region.size) / 2 if near is None else _LEAST_NATS
        odds = _CLUTTER_TAIL * np.log(regions.nats[label] / chance)
        if near is None:
            odds -= _surprise(region, int(extent.sum()), evidence, exemplars)
        if odds > least_odds:
            # What is far stronger than this region is another object.
            stronger = (regions.nats > 3 * regions.nats[label])[regions.labels[window]]
            others = stronger | (np.isin(pieces, pieces[stronger]) & ~extent)
            local = np.where(others, np.float32(-1), field[window])
            placement = _place(exemplars, field, local, region, window) if exemplars else None
            found.append(Detection(float(odds), window, region, regions, field, placement))
    return sorted(found, key=lambda each: (each.log_odds <= 0, -each.log_odds - each.log_fit))


def _candidates(regions: Regions, near: np.ndarray | None) -> np.ndarray:
    """The labels of the strongest regions: of all, or of those that a start points to."""
    nats = regions.nats
    if near is not None:
        touched = np.bincount(regions.labels[near], minlength=len(nats)) > 0
        if not (nats[touched] > _LEAST_NATS).any():
            # The start may be in a hole of the object, or on a missing part.
            strong = np.flatnonzero(nats > _LEAST_NATS)
            gaps = ndimage.minimum(ndimage.distance_transform_edt(~near), regions.labels, strong)
            touched[strong] = gaps < np.sqrt(regions.areas[strong]) / 2
        nats = nats * touched
    labels = np.argsort(-nats, kind="stable")[:_MOST_CANDIDATES]
    return labels[nats[labels] > _LEAST_SHARE * nats.max()]


def _surprise(
    region: np.ndarray, extent: int, evidence: Evidence, exemplars: Exemplars | None
) -> float:
    """How unlike an object a region is, in nats. ``extent`` is its area with its faint parts."""
    area = np.count_nonzero(region)
    smallest, largest = _SPECK_AREA if evidence.estimated else 1, np.inf
    # Examples that cannot be in the image's pixels say nothing of size.
    if exemplars is not None and 1 < exemplars.moments.area.min() < region.size / 2:
        smallest, largest = exemplars.moments.area.min(), exemplars.moments.area.max()
    ratio = max(smallest / (area if evidence.estimated else extent), area / largest, 1)
    surprise = (np.log(ratio) / _LOG_AREA_SD) ** 2 / 2
    if not evidence.estimated:
        return min(surprise, _MOST_SURPRISE)
    # A map that was fitted to the image overstates its evidence, and takes uneven brightness for
    # an object. Such a patch runs off the image, where an object has an edge all round.
    on_border = area - np.count_nonzero(region[1:-1, 1:-1])
    return min(surprise + 2 * _MOST_SURPRISE * on_border / np.sqrt(area), 2 * _MOST_SURPRISE)


def _window(region: np.ndarray, exemplars: Exemplars | None) -> tuple[slice, slice]:
    """The part of the image that the object with this region may cover."""
    box = bounding_box(region)
    own = float(np.sqrt(mask_moments(region[box]).spread))
    radius = own if exemplars is None else np.clip(exemplars.radius, 1.5 * own, 3 * own)
    return bounding_box(region, int(_REACH * radius - 1.5 * own) + 2)


def _place(
    exemplars: Exemplars,
    field: np.ndarray,
    local: np.ndarray,
    region: np.ndarray,
    window: tuple[slice, slice],
) -> Placement:
    """Fit the examples to the map in a window, from the region and from all that is near it."""
    corner = complex(window[0].start, window[1].start)
    lenient = field.clip(-_MISS, 0)
    lenient[window] = local.clip(-_MISS)
    mass = float(local.clip(0).sum()) + 1e-9
    targets = [
        mask_moments(part, corner) for part in (region[window], region[window] | (local > 0))
    ]
    targets = targets[: 1 + (targets[1].area > 1.1 * targets[0].area)]
    starts = np.concatenate([exemplars.starts(target) for target in targets], axis=1)
    objective = Objective(
        running_sums(lenient + np.float32(_MISS)),
        _MISS,
        mass,
        exemplars.usual,
        exemplars.spread,
    )
    return Placement(exemplars, *fit_shapes(exemplars.edges, objective, starts, tries=2))
