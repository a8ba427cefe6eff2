"""The evidence for one object of a crowd, so that the solvers for one object can work on it."""

from dataclasses import replace

import numpy as np

from ..appearance.evidence import Evidence
from ..geometry.masks import bounding_box, signed_distance
from ..geometry.overlap import expected_overlap
from ..geometry.resizing import resize_mask
from ..geometry.stack import MaskStack
from ..results.objects import Object
from ..results.perturbation import Perturbation

_REACH = 0.5  # The object may grow by this many roots of its area.
_DRAWS, _LEAST_LOSS = 100, 0.01


def isolate(evidence: Evidence, one: Object) -> Evidence:
    """The same evidence, in which all that lies nearer to another object counts as background."""
    log_ratio, shape = evidence.log_ratio, evidence.hidden.shape
    own, near = resize_mask(one.mask, shape), np.zeros(shape, bool)
    if own.any():
        reach = _REACH * np.sqrt(own.sum())
        box = bounding_box(own, int(reach) + 1)
        others = resize_mask(one.among.mask, shape)[box] & ~own[box]
        near[box] = signed_distance(own[box]) < np.minimum(signed_distance(others), reach)
    alone = np.where(near, log_ratio, -np.abs(log_ratio))
    evidence = replace(evidence, log_ratio=alone, area=float(own.sum()) or None, estimated=False)
    return _as_doubtful(evidence, own, one.confidence) if own.any() else evidence


def _as_doubtful(evidence: Evidence, own: np.ndarray, confidence: float) -> Evidence:
    """Evidence with its error scaled until a mask has this confidence, which was calibrated.

    The overlap that is lost grows nearly in step with the error, so two rounds are enough.
    """
    for _ in range(2):
        around, error = Perturbation(evidence, own), evidence.error
        draws = MaskStack.pack(around.masks(_DRAWS, np.random.default_rng(0)), around.answer.shape)
        lost = 1 - expected_overlap(draws, around.answer)
        factor = max(1 - confidence, _LEAST_LOSS) / max(lost, _LEAST_LOSS)
        error = replace(error, local=factor * error.local, common=factor * error.common)
        evidence = replace(evidence, error=error)
    return evidence
