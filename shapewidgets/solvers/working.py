"""What every solver needs round it: a prior at the working scale, and the user's marks obeyed."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..appearance.clicks import condition
from ..appearance.error import margin
from ..appearance.evidence import Evidence
from ..appearance.gathering import Scorer, gather_evidence, refocus
from ..detection.detect import detect
from ..geometry.marks import Marks
from ..geometry.masks import mask_within, outlines_of, over_border, signed_distance
from ..geometry.resizing import move_points
from ..geometry.starts import Start, as_start

# A prior's examples may differ in size from the appearance's by this factor, and share their units.
_SAME_UNITS = 1.5
# An inside mark further than this from what was found, in roots of its area, means another object.
_ANOTHER_OBJECT = 0.75


def prepare(
    image: ArrayLike | Evidence,
    prior: Any,
    appearance: Scorer | None,
    hidden: ArrayLike | None,
    inside: ArrayLike | None,
    outside: ArrayLike | None,
    init: ArrayLike | None = None,
) -> tuple[Evidence, Start | None]:
    """The evidence, given the user's marks, and the start in its working pixels."""
    evidence = gather_evidence(image, appearance, hidden, prior)
    if marks := Marks.of(inside, outside, evidence.size):
        evidence = replace(evidence, marks=marks)
    start = None if init is None else as_start(init, evidence.size)
    if evidence.estimated and (start is not None or len(marks.inside)):
        chosen = np.zeros(evidence.size, bool) if start is None else start.mask
        evidence = refocus(evidence, Marks(marks.inside).enforce(chosen), prior)
    if start is not None:
        start = start.moved(evidence.hidden.shape)
    return (_conditioned(evidence, prior, start), start) if marks else (evidence, start)


def working_factor(prior: Any, evidence: Evidence) -> float:
    """What takes a prior's lengths to working pixels, even if its examples are in other units."""
    if prior is None or evidence.area is None:
        return evidence.zoom
    needed = np.sqrt(evidence.area / prior.area)
    nearest = min(1.0, evidence.zoom, key=lambda factor: abs(np.log(factor / needed)))
    return nearest if abs(np.log(nearest / needed)) < np.log(_SAME_UNITS) else float(needed)


def working_prior(prior: Any, evidence: Evidence) -> Any:
    """A prior in working pixels."""
    factor = round(working_factor(prior, evidence), 3)
    return prior if prior is None or factor == 1 else _scaled(prior, factor)


def in_image(outlines: Any, evidence: Evidence) -> tuple[np.ndarray, ...]:
    """Outlines in working pixels, in the image's own. One that rests on the border stays there."""
    shape, size = evidence.hidden.shape, evidence.size
    if shape == size:
        return tuple(outlines)
    moved = (move_points(points, shape, size) for points in over_border(outlines, shape))
    return tuple(points.clip(-0.5, np.subtract(size, 0.5)) for points in moved)


def obeying(outlines: tuple[np.ndarray, ...], evidence: Evidence) -> tuple[np.ndarray, ...]:
    """Outlines in working pixels, in the image's own, and moved if a mark is on the wrong side."""
    marks, found = evidence.marks, in_image(outlines, evidence)
    if not marks or marks.are_obeyed(mask_within(found, evidence.size)):
        return found
    field = corrected_margin(evidence, mask_within(outlines, evidence.hidden.shape))
    found = in_image(outlines_of(field, 0), evidence)
    mask = mask_within(found, evidence.size)
    # Marks of both kinds within one working pixel are settled in the image's own.
    return found if marks.are_obeyed(mask) else tuple(outlines_of(marks.enforce(mask)))


def corrected_margin(evidence: Evidence, answer: np.ndarray) -> np.ndarray:
    """The margin of an answer, which may be empty, conditioned on the marks."""
    if answer.any():
        field, area = (
            margin(evidence.error.log_odds(evidence.log_ratio, answer), answer),
            answer.sum(),
        )
    else:
        field, area = np.full(answer.shape, -1, np.float32), 9 * (evidence.area or answer.size / 64)
    return condition(field, evidence.working_marks, evidence.image, float(np.sqrt(area)))


def _conditioned(evidence: Evidence, prior: Any, start: Start | None) -> Evidence:
    """Evidence whose map agrees with its marks, and has lost any object that they pass over."""
    inside, log_ratio = evidence.working_marks.inside, evidence.log_ratio
    answer = np.zeros(log_ratio.shape, bool)
    regions = [each.region for each in detect(evidence, near=None if start is None else start.mask)]
    level = float(np.median(log_ratio[regions[0]])) if regions else 1.0
    if len(inside):
        marked = Marks(inside).enforce(answer)
        for detection in detect(evidence, near=marked):
            answer |= detection.region
    # A region far from the inside marks is kept only if the object has room for another piece.
    area = evidence.area or (prior.area * evidence.zoom**2 if prior else 0)
    for region in regions:
        gap = signed_distance(region)[tuple(inside.T)].min() if len(inside) else 0
        has_room = answer.any() and (answer | region).sum() < _SAME_UNITS * area
        if gap < _ANOTHER_OBJECT * np.sqrt(region.sum()) or has_room:
            answer |= region
        else:
            log_ratio = np.where(ndimage.binary_dilation(region), -np.abs(log_ratio), log_ratio)
    evidence = replace(evidence, log_ratio=log_ratio)
    before = margin(evidence.error.log_odds(log_ratio, answer), answer) if answer.any() else -1
    after = corrected_margin(evidence, answer)
    change = np.tanh(np.abs(after - before))
    told = abs(level) * np.tanh(after)
    log_ratio = ((1 - change) * log_ratio + change * told).astype(np.float32)
    hidden = evidence.hidden & (change < 0.5)
    return replace(evidence, log_ratio=np.where(hidden, 0, log_ratio), hidden=hidden)


@functools.lru_cache(4)
def _scaled(prior: Any, factor: float) -> Any:
    return prior.scaled(factor)
