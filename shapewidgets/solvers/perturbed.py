"""Samples that allow for the error of the map, round a contour or round a sampler's shapes.

Each sample adds one draw of the error to the margin of an answer. That is a first-order
approximation to solving again on a map with that error, and its size is set so that the bounds
held on held-out examples.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..appearance.error import DISTANCE_SHARE, margin
from ..appearance.evidence import Evidence
from ..geometry.masks import outlines_of
from ..geometry.resizing import move_points
from ..geometry.stack import MaskStack
from ..results.perturbation import Perturbation
from ..results.samples import Diagnostics, Samples
from ..results.segmentation import Segmentation
from .contour.projection import ShapeProjection
from .working import in_image, obeying

_FILM, _FIRST_PREVIEW = 40, 16


def sample_round(
    answer: Segmentation, prior: Any, n_samples: int, rng: np.random.Generator
) -> Iterator[Samples]:
    """Ever more samples round a contour. An elastic prior, in working pixels, smooths each."""
    evidence, shape = answer.evidence, answer.evidence.hidden.shape
    if not answer.working_mask.any():
        yield _samples(answer, MaskStack.of_outlines([answer.contours] * n_samples, evidence.size))
        return
    around, project = Perturbation(evidence, answer.working_mask), None
    if prior is not None and len(answer.contours) == 1:
        noise = evidence.error.local * around.size / DISTANCE_SHARE / 2
        outline = move_points(answer.contours[0], evidence.size, shape)
        project = ShapeProjection(prior, outline, shape, noise)
    stacks: list[MaskStack] = []
    errors = (error for batch in around.errors(n_samples, rng) for error in batch)
    for count, error in enumerate(errors, 1):
        outlines = _outlines(around.margin + error, around)
        smoothed = [project(outlines[0])] if project is not None and outlines else outlines
        stacks.append(_packed([smoothed], evidence))
        if count == n_samples or (count >= _FIRST_PREVIEW and count.bit_count() == 1):
            yield _samples(answer, MaskStack.join(stacks))


def in_image_samples(
    stages: Iterator[Samples], evidence: Evidence, n_samples: int, rng: np.random.Generator | None
) -> Iterator[Samples]:
    """A sampler's stages in the image's pixels, with every shape obeying the marks.

    With ``rng``, each shape of the last stage gets a draw of the map's error.
    """
    latest = None
    for samples in stages:
        if samples is not latest:  # A preview may stand for several steps.
            latest = samples
            shown = _in_image(samples, evidence, rng if len(samples) == n_samples else None)
        yield shown


def _in_image(samples: Samples, evidence: Evidence, rng: np.random.Generator | None) -> Samples:
    changes: dict[str, Any] = {"image": evidence.image, "familiarity": evidence.familiarity}
    zoomed = evidence.hidden.shape != evidence.size
    if rng is not None and samples.mask.any():
        around = Perturbation(evidence, samples.mask, samples.shapes.coverage() > 0)
        masks, stacks = iter(samples.shapes), []
        for errors in around.errors(len(samples.shapes), rng):
            margins = [margin(around.log_odds, next(masks)[around.box]) for _ in errors]
            stacks.append(_positive(errors + margins, around, evidence))
        changes["shapes"] = MaskStack.join(stacks)
        changes["answer"] = _packed([outlines_of(samples.mask)], evidence)
    elif zoomed or evidence.marks:
        changes["shapes"] = _packed([outlines_of(mask) for mask in samples.shapes], evidence)
    for name in ("frames", "occluders") if zoomed else ():
        if (masks := getattr(samples, name)) is not None:
            outlines = [in_image(outlines_of(mask), evidence) for mask in masks]
            changes[name] = MaskStack.of_outlines(outlines, evidence.size)
    return replace(samples, found=samples.found or len(evidence.marks.inside) > 0, **changes)


def _positive(fields: np.ndarray, around: Perturbation, evidence: Evidence) -> MaskStack:
    """Where each of some fields on the box is positive, as masks of the image."""
    if evidence.marks or evidence.hidden.shape != evidence.size:
        return _packed([_outlines(field, around) for field in fields], evidence)
    return MaskStack.pack(fields > 0, evidence.size, around.corner)


def _outlines(field: np.ndarray, around: Perturbation) -> list[np.ndarray]:
    return [outline + around.corner for outline in outlines_of(field, 0)]


def _packed(drawn: Sequence[Sequence[np.ndarray]], evidence: Evidence) -> MaskStack:
    """Shapes given by their outlines in working pixels, as masks that obey the marks."""
    return MaskStack.of_outlines([obeying(tuple(own), evidence) for own in drawn], evidence.size)


def _samples(answer: Segmentation, shapes: MaskStack) -> Samples:
    energies = -shapes.sums(answer.log_ratio) * answer.evidence.zoom**2
    return Samples(
        image=answer.image,
        method="posterior",
        classes=(0,),
        probabilities=np.ones(1),
        n_samples=len(shapes),
        shapes=shapes,
        shape_classes=np.zeros(len(shapes), int),
        shape_energies=energies,
        traces=np.full((1, 1), energies.mean()),
        frames=shapes.select(slice(_FILM)),
        diagnostics=Diagnostics(1.0, effective_size=float(len(shapes))),
        found=answer.found,
        familiarity=answer.familiarity,
        answer=MaskStack.of_outlines([answer.contours], answer.evidence.size),
    )
