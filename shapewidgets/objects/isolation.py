"""The evidence for one object of a crowd, so that the solvers for one object can work on it."""

from dataclasses import replace

import numpy as np

from ..appearance.evidence import Evidence
from ..geometry.masks import bounding_box, signed_distance
from ..geometry.resizing import resize_mask
from ..results.objects import Object

_REACH = 0.5  # The object may grow by this many roots of its area.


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
    return replace(evidence, log_ratio=alone, area=float(own.sum()) or None, estimated=False)
