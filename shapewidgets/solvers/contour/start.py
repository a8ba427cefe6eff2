"""The first curves of a contour. The curve round a hole has a negative area."""

import numpy as np
from scipy import ndimage

from ...detection.detection import Detection
from ...detection.regions import Regions
from ...geometry.masks import bounding_box, outlines_of
from ...geometry.outlines import curve_area, to_curve
from ...priors.elastic.curves import POINTS, blur
from .problem import Problem

# Another piece, and a hole, need these shares of the main piece's evidence.
_LEAST_PIECE, _LEAST_HOLE = 0.3, 0.03


def first_curves(problem: Problem, force: np.ndarray, single: bool) -> list[np.ndarray]:
    """The start that was given, or else the outlines of the object where a force is outward.

    With ``single`` there is one curve. Otherwise the object keeps its holes and, if no start
    chose one of them, its other pieces.
    """
    start, detection = problem.start, problem.detection
    curves = []
    if detection is not None:
        mask = _object(detection, force, holes=not single, pieces=not single and start is None)
        curves = _outlines(mask, force, problem.weakness * problem.thickness / 3)
    if start is None:
        return curves[:1] if single else curves
    holes = [curve for curve in curves if curve_area(curve) < 0]
    if not start.is_point:
        return [to_curve(start.points), *holes]
    if holes or (curves and problem.placement_force is not None):
        return curves  # A small circle cannot grow round a hole, or across a missing part.
    radius = max(problem.thickness / 3, 2)
    return [to_curve(start.points) + radius * np.exp(2j * np.pi * np.arange(POINTS) / POINTS)]


def _object(detection: Detection, force: np.ndarray, holes: bool, pieces: bool) -> np.ndarray:
    """The pixels of outward force that belong to a detected object."""
    regions = Regions.above_zero(force)
    overlaps = np.bincount(regions.labels[detection.region], minlength=len(regions.nats))
    if not overlaps[1:].any():
        return detection.region
    main = overlaps[1:].argmax() + 1
    kept = np.arange(len(overlaps)) == main
    if pieces:
        nats = np.bincount(regions.labels.ravel(), detection.regions.smooth.clip(0).ravel())
        kept[1:] |= nats[1:] > _LEAST_PIECE * nats[main]
    mask = kept[regions.labels]
    box = bounding_box(mask)
    mask[box] = ndimage.binary_fill_holes(mask[box])
    if holes:
        gaps = Regions.above_zero(np.where(mask[box], -force[box], 0))
        mask[box] &= ~(gaps.nats > _LEAST_HOLE * regions.nats[main])[gaps.labels]
    return mask


def _outlines(mask: np.ndarray, force: np.ndarray, rounding: float) -> list[np.ndarray]:
    """A mask's outlines, where the force changes sign, and rounded over some pixels."""
    box = bounding_box(mask, 1)
    heights = np.where(mask[box], 1, -1) * np.abs(force[box]).clip(1e-3)
    corner = complex(box[0].start, box[1].start)
    curves = [to_curve(points) + corner for points in outlines_of(heights, 0)]
    return [blur(curve, min(rounding, len(curve) / 20)) for curve in curves]
