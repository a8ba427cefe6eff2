"""What a contour descends on: the image's force, and that of the placed examples."""

import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...appearance.evidence import Evidence
from ...detection.detect import detect
from ...detection.detection import Detection
from ...detection.regions import Regions
from ...geometry.masks import outlines_of
from ...geometry.outlines import curve_length, to_curve
from ...geometry.starts import Start

# The image's force levels off at this share of the object's mean evidence.
_SATURATION = 0.7
# Beyond this much evidence in the object, in nats, smoothness and shape count for less.
_USUAL_NATS, _LEAST_WEAKNESS = 200.0, 0.25
# The examples' pull is a prior's force, 1 / error, in units of the image's, which is the object's
# nats. Past the most, the contour already follows the examples.
_PULL, _MOST_PULL = 5.0, 2.0
# No occluder explains an object that spills out of the placed examples. Past this share of it, the
# object is unlike them all, and their pull fades.
_SPILL = 0.07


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
    weakness : float
        From 0.25 for strong evidence to 1 for weak: a factor on smoothness and shape.
    """

    detection: Detection | None
    start: Start | None
    image_force: np.ndarray
    placement_force: np.ndarray | None
    area: float
    thickness: float
    weakness: float = 1.0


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
    nats = float(best.regions.smooth[best.window].clip(0).sum())
    placement = None
    if prior is not None:
        pull = min(_PULL / (prior.exemplars.error * nats), _MOST_PULL)
        pull /= 1 + (np.mean(best.inside[best.region] < 0.5) / _SPILL) ** 4
        # Under an occluder the examples decide, and what looks like background does not push.
        lean, missing = 2 * best.inside - 1, best.missing
        placement = (pull + missing) * lean - missing * np.minimum(force, 0)
    weakness = float(np.clip(_USUAL_NATS / nats, _LEAST_WEAKNESS, 1))
    return Problem(best, start, force, placement, area, 2 * area / length, weakness)


def _image_force(regions: Regions, label: int) -> np.ndarray:
    """The map, bounded so that a few extreme pixels cannot decide."""
    return np.tanh(regions.smooth / np.float32(_SATURATION * regions.level(label)))
