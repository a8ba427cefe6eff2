"""What a contour descends on: the image's force, the placed examples' force, and its start."""

import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from ...appearance.evidence import Evidence
from ...detection.detect import detect
from ...detection.detection import Detection
from ...detection.regions import Regions
from ...geometry.masks import bounding_box, outlines_of
from ...geometry.outlines import curve_area, curve_length, to_curve
from ...geometry.starts import Start
from ...priors.elastic.curves import POINTS, blur

_REPULSION, _SATURATION = 1.0, 0.7
_HOLD, _POWER, _FILL, _OUT = 0.02, 1.0, 0.5, 1.0
_LEAST_PIECE, _LEAST_HOLE = 0.3, 0.03
_ROUNDING = 0.3


@dataclass(frozen=True, eq=False)
class Problem:
    """All that an evolution needs but its weights.

    Attributes
    ----------
    detection : Detection or None
        None if the image shows no object, or none at the start.
    start : Start or None
    image_force : (H, W) float32 array
        Outward, from -1 to 1.
    placement_force : (H, W) float32 array or None
        Outward where the placed examples agree that a pixel is inside. None with no prior.
    area, thickness : float
        Of the object. Thickness is the radius of a disc, and the width of a strip.
    """

    detection: Detection | None
    start: Start | None
    image_force: np.ndarray
    placement_force: np.ndarray | None
    area: float
    thickness: float

    def first_curves(self, force: np.ndarray, whole: bool) -> list[np.ndarray]:
        """The start, or else the outlines of the object where a force is outward.

        The outline of a hole has a negative area. Only with ``whole`` are there holes, or more
        pieces than one.
        """
        start, detection = self.start, self.detection
        drawn = start is not None and not start.is_point
        if detection is None or not (force[detection.region] > 0).any() or (drawn and not whole):
            return [] if start is None else [self._given_curve(start)]
        regions = Regions.above_zero(force)
        overlaps = np.bincount(regions.labels[detection.region], minlength=len(regions.nats))
        main = overlaps[1:].argmax() + 1
        kept = np.arange(len(regions.nats)) == main
        if whole and start is None:
            nats = np.bincount(regions.labels.ravel(), detection.regions.smooth.clip(0).ravel())
            kept[1:] |= nats[1:] > _LEAST_PIECE * nats[main]
        pieces = kept[regions.labels]
        box = bounding_box(pieces, 1)
        mask = ndimage.binary_fill_holes(pieces[box])
        if whole:
            holes = Regions.above_zero(np.where(mask, -force[box], 0))
            mask &= ~(holes.nats > _LEAST_HOLE * regions.nats[main])[holes.labels]
        heights = np.where(mask, 1, -1) * np.abs(force[box]).clip(1e-3)
        corner = complex(box[0].start, box[1].start)
        curves = [to_curve(points) + corner for points in outlines_of(heights, 0)]
        curves = [blur(curve, max(_ROUNDING * self.thickness, 0.1)) for curve in curves]
        if start is not None and drawn:
            return [self._given_curve(start), *(c for c in curves if curve_area(c) < 0)]
        return curves if whole else curves[:1]

    def _given_curve(self, start: Start) -> np.ndarray:
        if not start.is_point:
            return to_curve(start.points)
        return to_curve(start.points) + 2 * np.exp(2j * np.pi * np.arange(POINTS) / POINTS)


# The last problem for each piece of evidence, so that a change of weights starts at once.
_recent: "weakref.WeakKeyDictionary[Evidence, tuple[object, Problem]]" = weakref.WeakKeyDictionary()


def set_up(evidence: Evidence, prior: Any, start: Start | None) -> Problem:
    """Detect the object, at the start if there is one, and place the prior's examples on it."""
    key = prior, None if start is None else (start.points.tobytes(), start.mask.tobytes())
    known_key, problem = _recent.get(evidence, (None, None))
    if problem is None or known_key != key:
        problem = _problem(evidence, prior, start)
        _recent[evidence] = key, problem
    return problem


def _problem(evidence: Evidence, prior: Any, start: Start | None) -> Problem:
    found = detect(evidence, prior, near=None if start is None else start.mask)
    if not found:
        area = max(0 if start is None else float(start.mask.sum()), 16)
        field = _image_force(Regions.of(evidence.log_ratio), 0)
        return Problem(None, start, field, None, area, np.sqrt(area / np.pi))
    best = found[0]
    area = float(best.region.sum())
    length = curve_length(to_curve(outlines_of(best.region)[0]))
    force = _image_force(best.regions, best.regions.labels[best.region][0])
    placement = None if prior is None else _placement_force(best, force, prior.exemplars.error)
    return Problem(best, start, force, placement, area, 2 * area / length)


def _image_force(regions: Regions, label: int) -> np.ndarray:
    """The map, bounded so that a few extreme pixels cannot decide."""
    return np.tanh(regions.smooth / np.float32(_SATURATION * regions.level(label))).clip(
        -_REPULSION
    )


def _placement_force(detection: Detection, force: np.ndarray, error: float) -> np.ndarray:
    """The examples' pull, which is the firmer the closer they fit shapes that they have not seen.

    Where a part is missing, it also cancels the push of what looks like background.
    """
    lean, missing = 2 * detection.inside - 1, detection.missing
    hold = min((_HOLD / error) ** _POWER, 3)
    lean = np.where(lean > 0, lean, _OUT * lean)
    return ((hold + _FILL * missing) * lean - missing * np.minimum(force, 0)).astype(np.float32)
