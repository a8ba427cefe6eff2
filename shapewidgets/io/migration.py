"""Bringing the fields of an older saved format up to date. New fields take their defaults."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..appearance.error import MapError
from ..appearance.evidence import Evidence

# The scale of a map's error that changes the logarithm of a compact object's area by 1.
_ERROR_PER_LOG_AREA = 5.0


def from_version_1(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Today's fields of a type that format version 1 saved."""
    if name == "Segmentation":
        log_ratio = fields.pop("log_ratio")
        hidden = np.zeros(log_ratio.shape, bool)
        fields["evidence"] = Evidence(fields.pop("image"), log_ratio, hidden)
    if name == "Model" and fields["appearance"] and np.size(fields["errors"]) > 1:
        # Intervals came from the held-out errors of the measurements, and now from the map's.
        scale = max(_ERROR_PER_LOG_AREA * float(np.sqrt(np.mean(fields["errors"][:, 0] ** 2))), 0.1)
        fields["appearance"] = replace(fields["appearance"], error=MapError(None, scale, scale))
    return fields
